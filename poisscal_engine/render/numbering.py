"""The numbers of an article's tables and figures, and the letters of its appendices."""

from dataclasses import replace
from itertools import count
from typing import TypeGuard

from poisscal_engine.document.blocks import Block, Document, Figure, Section, Table
from poisscal_engine.render.grid import has_headings


def numbered(document: Document) -> Document:
    """'Table 1. Rate ratios'. One with no title takes its section's."""
    numbers = {"Table": count(1), "Figure": count(1)}

    def within(section: Section) -> Section:
        return replace(section, blocks=tuple(one for block in section.blocks for one in titled(block, section.title)))

    def titled(block: Block, heading: str) -> tuple[Block, ...]:
        if isinstance(block, Section):
            return (within(block),) if _needs_heading(block) else within(block).blocks
        if _takes_number(block):
            kind = type(block).__name__
            return (replace(block, title=f"{kind} {next(numbers[kind])}. {block.title or heading}"),)
        return (block,)

    return replace(document, sections=tuple(map(within, document.sections)))


def _needs_heading(subsection: Section) -> bool:
    """Not if it is one table or figure, or opens with one whose title would repeat the heading."""
    first, *rest = subsection.blocks or (subsection,)
    return not _takes_number(first) or bool(first.title and rest)


def _takes_number(block: Block) -> TypeGuard[Table | Figure]:
    return isinstance(block, Figure) or (isinstance(block, Table) and has_headings(block))


def lettered(document: Document) -> Document:
    """'Appendix A. Rates'."""
    places = count()

    def titled(section: Section) -> Section:
        return replace(section, title=f"Appendix {_letters(next(places))}. {section.title}")

    return replace(document, sections=tuple(titled(one) if one.appendix else one for one in document.sections))


def _letters(place: int) -> str:
    """A to Z, then AA."""
    before, last = divmod(place, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
