"""The document as a Word file, with named styles, real tables and page numbers.

Paragraphs and tables are written as XML, which is many times faster than python-docx's cell-by-cell calls.
"""

import datetime
import io
import re
from collections.abc import Iterable
from html import escape
from itertools import zip_longest
from typing import assert_never

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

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
from poisscal_engine.render.characters import RIGHT_TO_LEFT
from poisscal_engine.render.colours import LIGHT, Tone, notice_tone
from poisscal_engine.render.drawing import PAGE, WIDTH, images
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
    strips,
)

_DIGIT = 0.556 * 8  # points, in Arial at the size of tables
_GAP = 9.0
_DPI = 220
_NO_MARGINS = {f"dist{side}": "0" for side in "TBLR"}  # or LibreOffice pushes a figure into the page's margin
_RUNS = re.compile(f"([{RIGHT_TO_LEFT}](?:[^A-Za-z“”\n]*[{RIGHT_TO_LEFT}])?)")

# name: size, bold, muted, space before, space after, kept with what follows
_STYLES = {
    "Normal": (9.5, False, False, 0, 6, False),
    "Title": (18, True, False, 0, 6, True),
    "Subtitle": (9.5, False, True, 0, 4, False),
    "Heading 1": (12, True, False, 11, 4, True),
    "Heading 2": (10.5, True, False, 9, 4, True),
    "Heading 3": (10, True, False, 8, 4, True),
    "Caption": (9, True, False, 6, 3, True),
    "Footer": (8, False, True, 0, 0, False),
    "Appendix Text": (8.5, False, False, 0, 5, False),
    "Lead": (10, False, False, 0, 6, False),
    "Code": (8.5, False, False, 2, 8, False),
    "Note": (8, False, True, 3, 4, False),
    "Verdict": (10.5, True, False, 0, 2, False),
    "Table Text": (8, False, False, 0, 0, False),
    "Table Label": (8, False, True, 0, 0, False),
    "Table Heading": (8, True, False, 0, 0, True),
    "Table End": (5, False, False, 0, 0, False),
}


def render_document(document: Document) -> bytes:
    """The file's bytes."""
    writer = _Writer(document)
    writer.add(_paragraph(document.title, "Title"), _paragraph(document.subtitle, "Subtitle"))
    for section in document.sections:
        writer.in_appendix = section.appendix
        writer.block(section, 1, new_page=section is next(iter(document.appendices), None))
    file = io.BytesIO()
    writer.file.save(file)
    return file.getvalue()


class _Writer:
    def __init__(self, document: Document) -> None:
        self.file = docx.Document()
        self.in_appendix = False  # where text and figures are smaller
        about = self.file.core_properties
        about.title, about.author, about.comments = document.title[:255], "", ""
        about.created = about.modified = datetime.datetime.now(datetime.UTC)
        self._define_styles()
        self._lay_out_page(document.footer, *PAPER_SIZES[document.paper])

    def add(self, *parts: str) -> None:
        end = self.file.element.body.sectPr
        for element in _parsed("".join(parts)):
            end.addprevious(element)

    def _add_table(self, frame: str, rows: list[str]) -> None:
        """Row by row, since lxml takes quadratic time to adopt one large element."""
        self.add(frame)
        self.file.element.body.sectPr.getprevious().extend(_parsed("".join(rows)))

    def block(self, block: Block, level: int, sticky: bool = False, new_page: bool = False) -> None:
        prose = "AppendixText" if self.in_appendix else "Normal"
        match block:
            case Section():
                self.add(_paragraph(block.title, f"Heading{min(level, 3)}", "<w:pageBreakBefore/>" * new_page))
                for child, sticky in introduced(block.blocks):
                    self.block(child, level + 1, sticky)
            case Table():
                self._table(block)
            case Facts():
                self._table(_in_two_columns(block) if self.in_appendix and is_paired(block) else facts_table(block))
            case Paragraph():
                lead = prose if self.in_appendix else "Lead"
                style = {"body": prose, "lead": lead, "code": "Code", "note": "Note"}[block.style]
                self.add(_paragraph(block.text, style, "<w:keepNext/><w:keepLines/>" * sticky))
            case Banner():
                detail = _paragraph(block.detail, prose, '<w:spacing w:after="0"/>') if block.detail else ""
                self.add(_callout(block.tone, _paragraph(block.headline, "Verdict") + detail))
            case Notice():
                runs = _runs(f"{block.level.capitalize()}. ", "<w:b/>") + _runs(block.message)
                layout = f'<w:pPr><w:pStyle w:val="{prose}"/><w:spacing w:after="0"/></w:pPr>'
                self.add(_callout(notice_tone(block), f"<w:p>{layout}{runs}</w:p>"))
            case Figure():
                self._figure(block)
            case SignOff():
                columns = strips(sign_off_table(block), digits_wide)
                self._add_table(*_grid([(strip, WIDTH / len(columns) - _GAP) for strip in columns], True, 36))
                self.add(_END)
            case _:
                assert_never(block)

    def _table(self, table: Table) -> None:
        parts = panels(table, lambda text: _DIGIT * digits_wide(text), WIDTH, _GAP)
        for panel, (title, notes) in zip(parts, continued(table.title, table.notes, len(parts)), strict=True):
            self.add(_paragraph(title, "Caption") if title else "")
            self._add_table(*_grid(panel, has_headings(table), noted=bool(notes)))
            self.add("".join(_paragraph(note, "Note") for note in notes) or _END)

    def _figure(self, figure: Figure) -> None:
        drawn = images(figure.plot, "png", PAGE, _DPI)
        for image, (title, notes) in zip(drawn, continued(figure.title, (figure.caption,), len(drawn)), strict=True):
            self.add(_paragraph(title, "Caption") if title else "")
            holder = self.file.add_paragraph()
            holder.paragraph_format.keep_with_next = bool(notes)
            holder.paragraph_format.space_after = Pt(0)
            width = image.width * (SMALL_FIGURE if self.in_appendix else 1)
            holder.add_run().add_picture(io.BytesIO(image.content), Pt(width))
            next(holder._p.iter(qn("wp:inline"))).attrib.update(_NO_MARGINS)
            next(holder._p.iter(qn("wp:docPr"))).set("descr", figure.caption)
            self.add(*(_paragraph(note, "Note") for note in notes))

    def _define_styles(self) -> None:
        styles = self.file.styles
        for name, (size, bold, muted, before, after, kept) in _STYLES.items():
            style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            for inherited in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:tabs"):
                inherited.getparent().remove(inherited)
            style.font.name, style.font.size, style.font.bold = (
                "Consolas" if name == "Code" else "Arial",
                Pt(size),
                bold,
            )
            style.font.color.rgb = RGBColor.from_string((LIGHT.muted if muted else LIGHT.ink)[1:])
            style.element.rPr.extend(_parsed(f'<w:szCs w:val="{round(2 * size)}"/><w:lang w:val="en-GB"/>'))
            spacing = style.paragraph_format
            spacing.space_before, spacing.space_after, spacing.keep_with_next = Pt(before), Pt(after), kept
            spacing.line_spacing = 1.1 if name in ("Normal", "Lead") else 1.0

    def _lay_out_page(self, footer: str, width: float, height: float) -> None:
        page = self.file.sections[0]
        page.page_width, page.page_height = Pt(width), Pt(height)
        page.left_margin = page.right_margin = Pt((width - WIDTH) / 2)
        page.top_margin = page.bottom_margin = Mm(18)
        page.footer_distance = Mm(10)
        number, total = (f'<w:fldSimple w:instr="{name}">{_runs("1")}</w:fldSimple>' for name in ("PAGE", "NUMPAGES"))
        line = page.footer.paragraphs[0]
        line.paragraph_format.tab_stops.add_tab_stop(Pt(WIDTH), WD_TAB_ALIGNMENT.RIGHT)
        line._p.extend(_parsed(f"{_runs(footer)}<w:r><w:tab/></w:r>{_runs('Page ')}{number}{_runs(' of ')}{total}"))


def _in_two_columns(facts: Facts) -> Table:
    """The second half of the list beside the first."""
    table, half = facts_table(facts), -(-len(facts.items) // 2)
    pairs = zip_longest(table.rows[:half], table.rows[half:], fillvalue=("", ""))
    return Table("", table.columns * 2, tuple(left + right for left, right in pairs))


def _parsed(xml: str) -> list:
    return list(parse_xml(f"<w:body {nsdecls('w')}>{xml}</w:body>"))


def _runs(text: str, look: str = "") -> str:
    """Word orders Hebrew and Arabic words rightly only in a run that is marked as right to left."""
    return "".join(
        f'<w:r><w:rPr>{look}{"<w:rtl/>" * (index % 2)}</w:rPr><w:t xml:space="preserve">'
        + escape(part, quote=False).replace("\n", '</w:t><w:br/><w:t xml:space="preserve">')
        + "</w:t></w:r>"
        for index, part in enumerate(_RUNS.split(text))
        if part
    )


def _paragraph(text: str, style: str, layout: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{layout}</w:pPr>{_runs(text)}</w:p>'


_END = _paragraph("", "TableEnd")  # or Word joins a table to the next


def _twips(points: float) -> int:
    return round(20 * points)


def _rules(sides: Iterable[str], colour: str = LIGHT.ink, eighths: int = 6) -> str:
    return "".join(f'<w:{side} w:val="single" w:sz="{eighths}" w:color="{colour[1:]}"/>' for side in sides)


def _frame(widths: list[float], rules: str, margin: tuple[float, float], row: str = "") -> str:
    across, down = (_twips(points) for points in margin)
    sides = zip(("top", "left", "bottom", "right"), (down, across) * 2, strict=True)
    margins = "".join(f'<w:{side} w:w="{size}" w:type="dxa"/>' for side, size in sides)
    columns = "".join(f'<w:gridCol w:w="{_twips(width)}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblW w:w="{_twips(sum(widths))}" w:type="dxa"/><w:tblInd w:w="{across}" w:type="dxa"/>'
        f'<w:tblBorders>{rules}</w:tblBorders><w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar>'
        f"</w:tblPr><w:tblGrid>{columns}</w:tblGrid>{row}</w:tbl>"
    )


def _cell(width: float, content: str, look: str = "") -> str:
    return f'<w:tc><w:tcPr><w:tcW w:w="{_twips(width)}" w:type="dxa"/>{look}</w:tcPr>{content}</w:tc>'


def _callout(tone: Tone, content: str) -> str:
    cell = _cell(WIDTH, content, f'<w:shd w:val="clear" w:fill="{LIGHT.wash(tone)[1:]}"/>')
    row = f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{cell}</w:tr>"
    return _frame([WIDTH], _rules(["left"], LIGHT.tone(tone), 24), (8, 5), row) + _END


def _grid(panel: Panel, headed: bool, writing_room: float = 0, noted: bool = False) -> tuple[str, list[str]]:
    """An empty table, and its rows. With `writing_room`, rows are that tall and fully ruled. A note stays with it."""
    length = len(panel[0][0].cells)
    rows = []
    for row in range(-headed, length):
        cells = []
        for index, (strip, width) in enumerate(panel):
            layout = "<w:keepNext/>" * (noted if row == length - 1 else length <= UNBROKEN_ROWS)
            if strip.numeric:
                layout += f'<w:ind w:right="{_twips(strip.pads[row]) if row >= 0 else 0}"/><w:jc w:val="right"/>'
            if row < 0:
                look = f'<w:tcBorders>{_rules(["bottom"], eighths=4)}</w:tcBorders><w:vAlign w:val="bottom"/>'
                cells.append(_cell(width + _GAP, _paragraph(strip.column.title, "TableHeading", layout), look))
            else:
                style = "TableText" if headed or index % 2 else "TableLabel"
                cells.append(_cell(width + _GAP, _paragraph(strip.texts[row], style, layout)))
        kind = "<w:tblHeader/>" if row < 0 else f'<w:trHeight w:val="{_twips(writing_room)}"/>' * bool(writing_room)
        rows.append(f"<w:tr><w:trPr><w:cantSplit/>{kind}</w:trPr>{''.join(cells)}</w:tr>")
    sides = ("top", "left", "bottom", "right", "insideH", "insideV") if writing_room else ("top", "bottom") * headed
    return _frame([width + _GAP for _, width in panel], _rules(sides), (_GAP / 2 - 1, 1.2)), rows
