"""A table made ready to lay out: its cells as text, their alignment, and the widths of its columns."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from poisscal_engine.document.blocks import Block, Cell, Column, Facts, Number, Paragraph, Section, SignOff, Table
from poisscal_engine.document.formatting import cell_text

Measure = Callable[[str], float]
"""The width of a line of text, in the renderer's own unit."""

PAPER_SIZES = {"a4": (595.28, 841.89), "letter": (612.0, 792.0)}  # points
SMALL_FIGURE = 0.78  # the size of an appendix's figure, as a share of the usual
UNBROKEN_ROWS = 16  # a table no longer than this is kept on one page

_UP_TO_UNITS = re.compile(r"[^.%]*")
_LONGEST_WORD = "0" * 22  # a longer one, such as a hash, may be broken
_READABLE_LINE = "0" * 16  # text is not squeezed narrower than this to make a table fit
_LIST_COLUMN = "0" * 21  # so that the values of one list stand under those of the last
_MOST_SPREAD = 5  # gaps
_DIGITS_WIDE = {
    char: width
    for chars, width in ((" .,:;'|", 0.5), ("fijlrtI()[]-/", 0.78), ("0123456789aces", 1.0), ("mwMW%&—∞@", 1.8))
    for char in chars
}


class Strip:
    """One column. A numeric column is set flush right, and `pads`, the space after each cell, lines up its points.

    `least` is the narrowest that it can be read at, and `most` the width at which nothing in it wraps.
    """

    def __init__(self, column: Column, cells: Sequence[Cell], measure: Measure, bold: Measure, listed: bool) -> None:
        self.column, self.cells = column, cells
        self.texts = [cell_text(cell) for cell in cells]
        remarks = [cell for cell in cells if isinstance(cell, str)]
        self.numeric = not listed and len(remarks) < len(cells) and all(len(text) <= 24 for text in remarks)
        if self.numeric:
            self.pads = self._pads(measure)
            least = most = max(measure(text) + pad for text, pad in zip(self.texts, self.pads, strict=True))
        else:
            self.pads = [0.0] * len(cells)
            lines = {line for text in self.texts for line in text.split("\n")}
            most = max(map(measure, lines), default=0)
            longest_word = max(map(measure, {word for line in lines for word in line.split()}), default=0)
            least = min(most, max(min(longest_word, measure(_LONGEST_WORD)), measure(_READABLE_LINE)))
        heading = bold(column.title)
        words = column.title.split(" ")
        halves = min(max(bold(" ".join(words[:cut])), bold(" ".join(words[cut:]))) for cut in range(len(words)))
        squeezed = halves if halves <= measure(_READABLE_LINE) else max([heading / 2.5, *map(bold, words)])
        self.least = max(least, min(squeezed, measure(_LONGEST_WORD)), measure(_LIST_COLUMN) * listed)
        self.most = max(self.least, most, heading)

    def _pads(self, measure: Measure) -> list[float]:
        """Text, dashes and numbers with an exponent take no part."""
        tails = {
            index: measure(_UP_TO_UNITS.sub("", text, count=1))
            for index, (cell, text) in enumerate(zip(self.cells, self.texts, strict=True))
            if isinstance(cell, Number) and math.isfinite(cell.value) and "e" not in text
        }
        longest = max(tails.values(), default=0)
        return [longest - tails.get(index, longest) for index in range(len(self.cells))]


Panel = list[tuple[Strip, float]]
"""Columns that stand side by side, each with its width."""


def strips(table: Table, measure: Measure, bold: Measure | None = None) -> list[Strip]:
    """The table's columns. `bold` measures the headings, if they are set differently."""
    listed = not has_headings(table)
    return [
        Strip(column, [row[i] for row in table.rows], measure, bold or measure, listed)
        for i, column in enumerate(table.columns)
    ]


def fitted(columns: Sequence[Strip], room: float, gap: float, spread: bool = True) -> Panel:
    """All columns side by side, wrapped to fit `room` with `gap` beside each. They overflow only if they must.

    Spare room is shared out to unwrap text. What is left unwraps the headings of numbers: all of them, or none.
    With `spread`, the columns then widen so that tables end at the same edge, unless that would set them far apart.
    """
    widths = [strip.least for strip in columns]
    spare = max(room - sum(widths) - gap * len(widths), 0)
    wanting = sorted((strip.most - strip.least, index) for index, strip in enumerate(columns) if not strip.numeric)
    for served, (want, index) in enumerate(wanting):
        share = spare / (len(wanting) - served)
        widths[index] = columns[index].most if want <= share else widths[index] + share
        spare -= min(want, share)
    if sum(strip.most + gap for strip in columns) <= room:
        widths = [strip.most for strip in columns]
    extra = min(max((room - sum(widths)) / max(len(widths), 1) - gap, 0), _MOST_SPREAD * gap) * spread
    return [(strip, width + extra) for strip, width in zip(columns, widths, strict=True)]


def panels(table: Table, measure: Measure, room: float, gap: float, spread: bool = True) -> list[Panel]:
    """As `fitted`, for paper: a table too wide is cut into panels of like size, each repeating the naming columns."""
    columns = strips(table, measure)
    needs = [strip.least + gap for strip in columns]
    if sum(needs) <= room or len(columns) < 3:
        return [fitted(columns, room, gap, spread and has_headings(table))]
    first_names_rows = len(set(columns[0].texts)) == len(table.rows)
    stub = 1 if first_names_rows or columns[1].numeric or sum(needs[:2]) > room / 2 else 2
    free, total = room - sum(needs[:stub]), sum(needs[stub:])
    fair = total / math.ceil(total / max(free, 1))
    groups: list[list[Strip]] = []
    used = math.inf
    for strip, need in zip(columns[stub:], needs[stub:], strict=True):
        if used + need > free or used >= fair:
            groups.append(columns[:stub])
            used = 0
        groups[-1].append(strip)
        used += need
    return [fitted(group, room, gap, spread) for group in groups]


def continued(title: str, notes: tuple[str, ...], parts: int) -> list[tuple[str, tuple[str, ...]]]:
    """The title and notes of each part of a table or figure that has been cut to fit the page."""
    titles = [title, *[f"{title} (continued)" if title else "(continued)"] * (parts - 1)]
    return list(zip(titles, [*[()] * (parts - 1), notes], strict=True))


def introduced(blocks: Sequence[Block]) -> Iterator[tuple[Block, bool]]:
    """Each block, and whether what follows cannot stand alone and so belongs on the same page."""
    for block, following in zip_longest(blocks, blocks[1:]):
        match following:
            case SignOff() | Facts() | Table(title="") | Section(title="References") | Paragraph(style="note"):
                yield block, True
            case _:
                yield block, False


def facts_table(facts: Facts) -> Table:
    """Facts as a table with no headings."""
    return Table("", (Column(""), Column("")), tuple((fact.label, fact.value) for fact in facts.items))


def is_paired(facts: Facts) -> bool:
    """Whether an appendix sets the list in two columns: it is long, and its values are short."""
    return len(facts.items) > 5 and all(len(cell_text(one.value)) < 60 for one in facts.items)


def has_headings(table: Table) -> bool:
    """A table without them is a list: it has no rules, and is all set flush left."""
    return any(column.title for column in table.columns)


def sign_off_table(sign_off: SignOff) -> Table:
    """A sign-off as a table whose cells are left empty for the pen."""
    columns = tuple(map(Column, ("Role", "Name", "Signature", "Date")))
    return Table("", columns, tuple((role, "", "", "") for role in sign_off.roles))


def cells_wide(text: str) -> int:
    """The width of `text` in a fixed-width font, where a Chinese character takes two cells and an accent none."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(char) in ("Mn", "Cf") else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def digits_wide(text: str) -> float:
    """A little more than the width of `text` in an ordinary font, in digits: for formats that we cannot measure."""
    return sum(_DIGITS_WIDE.get(char) or (1.55 if char.isupper() else 1.18 * cells_wide(char)) for char in text)


def wrapped(text: str, room: float, measure: Measure) -> list[str]:
    """Lines no wider than `room`, broken at spaces where there are any. Nothing is left out."""
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for word in paragraph.split(" "):
            joined = f"{line} {word}" if line else word
            if measure(joined) <= room:
                line = joined
                continue
            if line:
                lines.append(line)
            line = ""
            for char in word:
                if line and measure(line + char) > room:
                    lines.append(line)
                    line = ""
                line += char
        lines.append(line)
    return lines
