"""A table made ready to lay out: its cells as text, their alignment, and the widths of its columns."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from poisscal_engine.report.document import Cell, Column, Facts, Number, SignOff, Table
from poisscal_engine.report.formatting import cell_text

Measure = Callable[[str], float]
"""The width of a line of text, in the renderer's own unit."""

_AFTER_UNITS = re.compile(r"[.%e].*")
_LONGEST_WORD = "0" * 22  # a longer one, such as a hash, may be broken
_READABLE_LINE = "0" * 16  # text is not squeezed narrower than this to make a table fit


@dataclass(frozen=True)
class Strip:
    """One column. A numeric column is set flush right, and `pads` then lines up its decimal points."""

    column: Column
    cells: tuple[Cell, ...]

    @cached_property
    def texts(self) -> list[str]:
        return [cell_text(cell) for cell in self.cells]

    @cached_property
    def numeric(self) -> bool:
        numbers = sum(isinstance(cell, Number) for cell in self.cells)
        return numbers > 0 and all(isinstance(cell, Number) or len(cell) <= 24 for cell in self.cells)

    def pads(self, measure: Measure) -> list[float]:
        """The space to leave to the right of each cell. Text and numbers with an exponent have none."""
        tails: list[float | None] = []
        for cell, text in zip(self.cells, self.texts, strict=True):
            if self.numeric and isinstance(cell, Number) and math.isfinite(cell.value) and "e" not in text:
                tail = _AFTER_UNITS.search(text)
                tails.append(measure(re.sub(r"\d", "0", tail[0])) if tail else 0)
            else:
                tails.append(None)
        longest = max(filter(None, tails), default=0)
        return [0 if tail is None else longest - tail for tail in tails]

    def extent(self, measure: Measure) -> tuple[float, float]:
        """The least width that the column can be read at, and the width at which nothing in it wraps."""
        heading = max(map(measure, self.column.title.split()), default=0)
        if self.numeric:
            least = most = max(measure(text) + pad for text, pad in zip(self.texts, self.pads(measure), strict=True))
        else:
            lines = {line for text in self.texts for line in text.splitlines()}
            most = max(map(measure, lines), default=0)
            longest_word = max(map(measure, {word for line in lines for word in line.split()}), default=0)
            least = min(most, max(min(longest_word, measure(_LONGEST_WORD)), measure(_READABLE_LINE)))
        whole_heading = measure(self.column.title)
        least = max(least, min(max(heading, whole_heading / 3), measure(_LONGEST_WORD)))
        return least, max(least, most, whole_heading)


Panel = list[tuple[Strip, float]]
"""Columns that stand side by side, each with its width."""


def strips(table: Table) -> list[Strip]:
    """The table's columns."""
    return [Strip(column, tuple(row[index] for row in table.rows)) for index, column in enumerate(table.columns)]


def fitted(table: Table, measure: Measure, room: float, gap: float) -> Panel:
    """All columns side by side, wrapped to fit `room` with `gap` beside each. They overflow only if they must."""
    columns = strips(table)
    return _share(columns, [strip.extent(measure) for strip in columns], room, gap)


def panels(table: Table, measure: Measure, room: float, gap: float) -> list[Panel]:
    """As `fitted`, for paper: a table too wide is cut into panels of like size, each repeating the naming columns."""
    columns = strips(table)
    extents = [strip.extent(measure) for strip in columns]
    needs = [least + gap for least, _ in extents]
    if sum(needs) <= room or len(columns) < 3:
        return [_share(columns, extents, room, gap)]
    first_names_rows = len(set(columns[0].texts)) == len(table.rows)
    stub = 1 if first_names_rows or columns[1].numeric or sum(needs[:2]) > room / 2 else 2
    free, total = room - sum(needs[:stub]), sum(needs[stub:])
    fair = total / math.ceil(total / max(free, 1))
    groups: list[list[int]] = [[]]
    for index in range(stub, len(columns)):
        used = sum(needs[member] for member in groups[-1])
        if groups[-1] and (used + needs[index] > free or used >= fair):
            groups.append([])
        groups[-1].append(index)
    chosen = [[*range(stub), *group] for group in groups]
    return [_share([columns[i] for i in group], [extents[i] for i in group], room, gap) for group in chosen]


def _share(columns: list[Strip], extents: Sequence[tuple[float, float]], room: float, gap: float) -> Panel:
    """Spare room goes first to unwrap text, then to unwrap the headings of numbers; within each, to the least needy."""
    widths = [least for least, _ in extents]
    spare = max(room - sum(widths) - gap * len(widths), 0)
    for numeric in (False, True):
        wanting = sorted((most - least, i) for i, (least, most) in enumerate(extents) if columns[i].numeric == numeric)
        for served, (want, index) in enumerate(wanting):
            given = min(want, spare / (len(wanting) - served))
            widths[index] += given
            spare -= given
    return list(zip(columns, widths, strict=True))


def facts_table(facts: Facts) -> Table:
    """Facts as a table with no headings. Values are text, so that they are all set flush left."""
    return Table("", (Column(""), Column("")), tuple((fact.label, cell_text(fact.value)) for fact in facts.items))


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
