"""The document as PDF/A, set by typst. The template is fixed; the document reaches it as JSON, never as markup."""

import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, assert_never

import typst

from poisscal_engine.core.errors import OutputError
from poisscal_engine.core.notices import Notice
from poisscal_engine.document.blocks import (
    Banner,
    Block,
    Document,
    Facts,
    Figure,
    Paragraph,
    Section,
    SignOff,
    Table,
)
from poisscal_engine.render.colours import LIGHT, SIGNS, Tone, notice_tone
from poisscal_engine.render.drawing import WIDTH, unlettered
from poisscal_engine.render.fonts import MISSING_NOTE, fonts_for
from poisscal_engine.render.grid import (
    PAPER_SIZES,
    SMALL_FIGURE,
    UNBROKEN_ROWS,
    Panel,
    continued,
    digits_wide,
    facts_table,
    has_headings,
    introduced,
    is_paired,
    panels,
    sign_off_table,
)
from poisscal_engine.render.plot_layout import SIZE

_DIGIT = 0.465 * 9.5  # points, in the template's tables
_GAP = 10.0
_SMALL_TEXT = 0.9  # the size of an appendix's, as a share of the usual


def render_document(document: Document) -> bytes:
    """The file's bytes."""
    fonts = fonts_for(document)
    document = fonts.spelled(document)
    blocks = [item for section in document.sections if not section.appendix for item in _items(section, 1)]
    if fonts.missing:
        blocks[:0] = _items(Notice("missing_font", MISSING_NOTE, "note"), 1)
    data = {
        "title": document.title,
        "subtitle": document.subtitle,
        "footer": document.footer,
        "contents": document.has_contents,
        "article": document.article,
        "paper": {"a4": "a4", "letter": "us-letter"}[document.paper],
        "margin": (PAPER_SIZES[document.paper][0] - WIDTH) / 2,
        "fonts": fonts.families,
        "colours": {"ink": LIGHT.ink, "muted": LIGHT.muted, "rule": LIGHT.rule},
        "width": WIDTH,
        "gap": _GAP,
        "blocks": blocks,
        "appendices": [item for section in document.appendices for item in _items(section, 1, small=True)],
        "small": _SMALL_TEXT,
    }
    folders = list(dict.fromkeys(Path(path).parent for path in fonts.paths))
    try:
        return typst.compile(
            files("poisscal_resources").joinpath("templates", "report.typ").read_bytes(),
            font_paths=typst.Fonts(include_system_fonts=False, font_paths=folders),
            sys_inputs={"document": json.dumps(data)},
            pdf_standards="a-2b",
        )
    except typst.TypstError as error:
        raise OutputError(
            f"The report could not be set as PDF/A: {error.message}. Export it to Word or HTML instead.",
            code="cannot_typeset",
        ) from error


def _items(block: Block, level: int, sticky: bool = False, small: bool = False) -> Iterator[dict[str, Any]]:
    match block:
        case Section():
            yield {"kind": "heading", "text": block.title, "level": level}
            for child, sticky in introduced(block.blocks):
                yield from _items(child, level + 1, sticky, small)
        case Table():
            yield from _table(block, small)
        case Facts():
            paired = small and is_paired(block)
            yield from (item | {"paired": paired} for item in _table(facts_table(block), small))
        case Paragraph():
            yield {"kind": block.style, "text": block.text, "sticky": sticky}
        case Banner():
            yield _callout("banner", block.tone, block.headline, block.detail)
        case Notice():
            yield _callout("notice", notice_tone(block), f"{block.level.capitalize()}.", block.message)
        case Figure():
            yield from _figure(block, small)
        case SignOff():
            headings = [column.title for column in sign_off_table(block).columns]
            yield {"kind": "sign-off", "headings": headings, "roles": block.roles}
        case _:
            assert_never(block)


def _callout(kind: str, tone: Tone, headline: str, detail: str) -> dict[str, Any]:
    look = {"sign": SIGNS[tone], "tone": LIGHT.tone(tone), "wash": LIGHT.wash(tone)}
    return {"kind": kind, "headline": headline, "detail": detail, **look}


def _figure(figure: Figure, small: bool) -> Iterator[dict[str, Any]]:
    """typst sets the text itself: in an SVG, it would silently leave out the characters of a variable font."""
    sheets = unlettered(figure.plot)
    captions = continued(figure.title, (figure.caption,), len(sheets))
    for (image, labels), (title, notes) in zip(sheets, captions, strict=True):
        drawing: dict[str, Any] = {
            "svg": image.content.decode(),
            "labels": [vars(label) for label in labels],
            "size": SIZE,
        }
        drawing["scale"] = SMALL_FIGURE if small else 1
        yield {"kind": "figure", "title": title, "alt": figure.caption, "notes": notes, **drawing}


def _table(table: Table, small: bool) -> Iterator[dict[str, Any]]:
    digit = _DIGIT * (_SMALL_TEXT if small else 1)
    parts = panels(table, lambda text: digit * digits_wide(text), WIDTH, _GAP)
    for panel, (title, notes) in zip(parts, continued(table.title, table.notes, len(parts)), strict=True):
        yield {
            "kind": "table" if has_headings(table) else "facts",
            "title": title,
            "notes": notes,
            "breakable": len(table.rows) > UNBROKEN_ROWS or any(len(t) > 200 for s, _ in panel for t in s.texts),
            **_columns(panel),
        }


def _columns(panel: Panel) -> dict[str, Any]:
    cells = [list(zip(strip.texts, strip.pads, strict=True)) for strip, _ in panel]
    return {
        "widths": [width for _, width in panel],
        "numeric": [strip.numeric for strip, _ in panel],
        "headings": [strip.column.title for strip, _ in panel],
        "cells": [cell for row in zip(*cells, strict=True) for cell in row],
    }
