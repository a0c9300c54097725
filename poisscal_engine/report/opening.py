"""The short report's pages: the finding, its cautions, the verdict, one table, one figure, and the methods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from poisscal_engine.analyses.procedure import Procedure
from poisscal_engine.core.notices import Notice
from poisscal_engine.document.blocks import Block, Figure, Paragraph, Section, Table
from poisscal_engine.document.walk import changed
from poisscal_engine.pipeline.stages import Outcome
from poisscal_engine.report.pages import Placed, finding_cautions, lead
from poisscal_engine.report.sections import methods, verification

MOST_ROWS = 30  # of the main table
OFFERS = " PoissCal offers: "


@dataclass(frozen=True, eq=False)
class Main:
    """A leading section, divided between the first page and the appendices."""

    placed: Placed
    words: tuple[Block, ...]  # the paragraphs that open it, and its warnings
    exhibits: tuple[Block, ...]  # its first table and its first figure
    rest: Section


def leader(outcome: Outcome) -> Procedure[Any] | None:
    """The analysis whose finding leads. None if that is the fit's own; a check on other rows takes its place."""
    stating = next((own for own in outcome.found if own.finding()), None)
    checks = (own for own in outcome.found if own.kind.key == "calibration")
    return stating or next((own for own in checks if not outcome.fit or own.result.source != "fitted"), None)


def main_of(outcome: Outcome, placed: Sequence[Placed]) -> Main | None:
    """Of the leader's section; or of the fit's ratios, if the leader has neither table nor figure."""
    own = leader(outcome)
    for key in (*([own.kind.key] if own else []), "ratios"):
        for one in placed:
            if one.section.key == key and any(map(_is_exhibit, one.section.blocks)):
                return _divided(one)
    return None


def cautions(outcome: Outcome, main: Main | None, of_data: Sequence[Notice]) -> list[Notice]:
    """All that a reader of the first page alone must be warned of, each once."""
    others = [*(outcome.fit.notices if outcome.fit else ()), *of_data, *(main.words if main else ())]
    found = [*finding_cautions(outcome), *(one for one in others if isinstance(one, Notice) and one.level == "warning")]
    return [*{notice.message: notice for notice in found}.values()]


def summary_section(outcome: Outcome, main: Main | None, warnings: Sequence[Block], exhibits: bool) -> Section:
    """The verdict is always there for a fit. `exhibits` says whether the table and the figure are."""
    verdict = [verification.verdict_banner(outcome.verification)]
    blocks = (
        *lead(outcome),
        *(block for block in (main.words if main else ()) if isinstance(block, Paragraph)),
        *(_on_paper(block) if isinstance(block, Notice) else block for block in warnings),
        *verdict,
        *(main.exhibits if main and exhibits else ()),
    )
    return Section("summary", "Finding", blocks)


def methods_sections(outcome: Outcome) -> tuple[Section, Section]:
    """One paragraph for what the first page rests on; and for the appendices, one for each page's other analyses."""
    first = leader(outcome)
    paragraph = [
        methods.model_methods(outcome.fit) if outcome.fit else "",
        *(first.methods() if first else ()),
        methods.software_methods(outcome.verification),
    ]
    others = [
        " ".join(text for own in outcome.found if own.kind.page == page and own is not first for text in own.methods())
        for page in ("results", "calibration")
    ]
    references = [work for own in outcome.found for work in own.references.items()]
    short = methods.methods_section([" ".join(filter(None, paragraph))], references)
    further = replace(methods.methods_section(others, references), key="further-methods", title="Further methods")
    cited = [work for block in short.blocks if isinstance(block, Section) for work in block.blocks]
    return _small_references(short), _small_references(changed(further, lambda b: None if b in cited else b))


def _small_references(section: Section) -> Section:
    def small(listing: Section) -> Section:
        return changed(listing, lambda work: replace(work, style="note") if isinstance(work, Paragraph) else work)

    return changed(section, lambda block: small(block) if isinstance(block, Section) else block)


def _is_exhibit(block: Block) -> bool:
    return isinstance(block, Table | Figure)


def _divided(placed: Placed) -> Main:
    section = placed.section
    opening = takewhile(lambda block: not _is_exhibit(block), section.blocks)
    words: list[Block] = [block for block in opening if isinstance(block, Paragraph)]
    words += [block for block in section.blocks if isinstance(block, Notice) and block.level == "warning"]
    exhibits: dict[type, Block] = {}
    rest: list[Block] = []
    for block in section.blocks:
        if isinstance(block, Table) and Table not in exhibits:
            exhibits[Table], *more = _cut(replace(block, title=block.title or section.title))
            rest += more
        elif isinstance(block, Figure) and Figure not in exhibits:
            exhibits[Figure] = block
        elif not any(block is one for one in words):
            rest.append(block)
    further = replace(section, title=f"{section.title}, continued", blocks=tuple(rest))
    return Main(placed, tuple(words), tuple(exhibits.values()), further)


def _cut(table: Table) -> list[Table]:
    """Its first rows, and any others as a second table."""
    if len(table.rows) <= MOST_ROWS:
        return [table]
    note = f"The first {MOST_ROWS} of its rows are shown. The full report continues the table."
    return [
        replace(table, rows=table.rows[:MOST_ROWS], notes=(note, *table.notes)),
        replace(table, title=f"{table.title}: the other rows", rows=table.rows[MOST_ROWS:], notes=()),
    ]


def _on_paper(notice: Notice) -> Notice:
    """With its buttons in words."""
    offers = "; ".join(remedy.label for remedy in notice.remedies)
    return replace(notice, message=f"{notice.message}{OFFERS}{offers}.", remedies=()) if offers else notice
