"""Find the table in a grid of cells: its header, and the titles, notes and totals that are not data."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from poisscal_engine.arrays import Codes, Mask
from poisscal_engine.data import dates, numbers
from poisscal_engine.data.cells import SAMPLE, Cells, Grid, matches, matches_by_column, normalised, text_cells
from poisscal_engine.data.source import ReadOptions
from poisscal_engine.errors import DataError
from poisscal_engine.notices import Notice
from poisscal_engine.phrases import SHOWN, counted, listed, quoted
from poisscal_engine.questions import choice, reading_notice

_VALUE = f"{numbers.ANY}|{dates.ANY}"
_TOTAL = r"(?i:(?:.* )?(?:sub-?)?totals?(?: ?[:(].*)?|sum|summe|gesamt|totaal|totale)"
_AVERAGE = r"(?i:(?:mean|average|median|overall|all)(?: ?[:(].*)?)"
_SUMMARY = (
    rf"{_TOTAL}|{_AVERAGE}|(?i:(?:min|max)(?:imum)?|n|count|range|var(?:iance)?|s\.?[de]\.?|st(?:d|dev|andard)\b.*)"
)
_MOST_NOTES = 30


@dataclass(frozen=True)
class Body:
    """The data's cells by column name. `rows` are their places in the file, from 0."""

    columns: dict[str, Cells]
    rows: Codes
    found: dict[str, Any]
    notices: tuple[Notice, ...]

    def without_totals(self, totals: Mask, options: ReadOptions, evidence: str) -> "Body":
        """Leave out rows of totals if the user has said to; otherwise ask."""
        where = _file_rows(self.rows[totals])
        if options.totals is None:
            raise DataError(
                f"The file seems to have totals in {where}: {evidence}. Totals must not be analysed as data.",
                code="totals_row",
                remedies=(choice("Leave out the totals", totals="drop"), choice("They are data", totals="keep")),
            )
        if totals.all():
            raise DataError("The file has totals, but no rows of data.", code="no_rows")
        return replace(
            self,
            columns={name: cells.filter(~totals) for name, cells in self.columns.items()},
            rows=self.rows[~totals],
            notices=(*self.notices, reading_notice("totals_left_out", f"Left out as totals: {where} of the file.")),
        )


def find_body(grid: Grid, options: ReadOptions) -> Body:
    filled = np.zeros(len(grid.columns[0]), np.intp)
    for cells in grid.columns:
        filled += pc.not_equal(cells, "").to_numpy()
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise DataError("The file holds no table: every cell is empty.", code="empty_file")
    header = _find_header(grid, rows[:SAMPLE]) if options.header_row is None else options.header_row - 1
    first = max(header + 1, (options.first_row or 0) - 1)
    above, rows = rows[(rows < first) & (rows != header)], rows[rows >= first]
    rows, repeats = _without_repeated_header(grid, header, rows)
    footer = _count_notes(grid, rows, filled) if options.footer_rows is None else options.footer_rows
    rows, below = np.split(rows, [max(len(rows) - footer, 0)])
    if not len(rows):
        raise DataError("The file has no rows of data under the columns' names.", code="no_rows")

    titles = grid.rows(header, header + 1)[0] if header >= 0 else ("",) * len(grid.columns)
    unbroken = rows[-1] - rows[0] == len(rows) - 1
    body = [cells[rows[0] : rows[-1] + 1] if unbroken else cells.take(rows) for cells in grid.columns]
    used = [place for place, cells in enumerate(body) if titles[place] or pc.any(pc.not_equal(cells, "")).as_py()]
    _check_widths(grid, header, rows, used[-1] + 1, options)
    names, notices = unique_names([titles[place] or f"Column {place + 1}" for place in used])
    columns = {name: body[place] for name, place in zip(names, used, strict=True)}

    if len(above):
        notices.append(reading_notice("title_rows", f"Left out above the data: {_quoted_rows(grid, above)}."))
    if len(repeats):
        message = f"Left out for repeating the columns' names: {_file_rows(repeats)} of the file."
        notices.append(reading_notice("repeated_header", message))
    if len(below):
        message = f"Left out under the data: {_quoted_rows(grid, below)}."
        notices.append(reading_notice("footer_rows", message, choice("They are data", footer_rows=0)))
    if options.header_row is None and 2 * matches(text_cells(titles), _VALUE).sum() >= len(used):
        message = f"The columns' names were taken from row {header + 1} of the file, which looks like data."
        notices.append(reading_notice("header_like_data", message, choice("It is data", header_row=0), warn=True))
    if options.first_row is None and header >= 0:
        _check_second_header(columns, int(rows[0]))
    found = {"header_row": header + 1, "first_row": int(rows[0]) + 1, "footer_rows": footer}
    return _without_named_totals(Body(columns, rows, found, tuple(notices)), options)


def unique_names(titles: list[str]) -> tuple[list[str], list[Notice]]:
    """Columns that share a name are all numbered, so that none is picked by mistake."""
    names = [re.sub(r"\s+", " ", title) for title in normalised(text_cells(titles), "NFC").to_pylist()]
    repeated = [name for name, uses in Counter(names).items() if uses > 1]
    if not repeated:
        return names, []
    taken, numbered = set(names), Counter(dict.fromkeys(repeated, 0))
    for place, name in enumerate(names):
        while name in numbered and names[place] in taken:
            numbered[name] += 1
            names[place] = f"{name} ({numbered[name]})"
    message = f"Several columns are named {listed([quoted(name) for name in repeated])}, so they were numbered."
    return names, [reading_notice("repeated_names", message, warn=True)]


def summed_column(table: pd.DataFrame) -> str | None:
    """A column whose last value is the sum of those above, where that is unlikely to be chance."""
    gap = table.iloc[-1:].isna().any(axis=None)
    for name, column in table.select_dtypes("number").items():
        above, last = column.to_numpy()[:-1], column.iloc[-1]
        fewest = 2 if gap and name != table.columns[0] else 6  # ids 1, 2 and 3 are no sum
        if last > 0 and np.isclose(np.nansum(above), last, 1e-9, 0) and np.sum(above > 0) >= fewest:
            return str(name)
    return None


def _find_header(grid: Grid, rows: Codes) -> int:
    """The first row to fill the columns that the data fill, or a row of names with gaps just above it."""
    sample = [cells.take(rows) for cells in grid.columns]
    filled = np.array([pc.not_equal(cells, "").to_numpy() for cells in sample]).T
    values = matches_by_column(sample, _VALUE).any(axis=0)
    widths = filled.sum(axis=1)
    core = filled[2 * widths > widths.max()].mean(axis=0) >= 0.5
    share = filled[:, core].mean(axis=1) if core.any() else widths
    first = int(np.argmax(share))
    if values[first]:
        names = np.flatnonzero(~values[:first] & (share[:first] >= 0.5) & (widths[:first] > 1))
        if len(names):
            first = names[-1]
        elif first and share[first - 1] > 0.5:
            first -= 1
    return int(rows[first])


def _without_repeated_header(grid: Grid, header: int, rows: Codes) -> tuple[Codes, Codes]:
    """The other rows, and those that repeat the header, as where files were joined or its cells are merged down."""
    titles = grid.rows(header, header + 1)[0] if 0 <= header < len(grid.columns[0]) else ()
    if sum(map(bool, titles)) < 2 or matches(text_cells(titles), _VALUE).all():
        return rows, rows[:0]
    same = np.ones(len(rows), bool)
    for cells, title in zip(grid.columns, titles, strict=True):
        if same.any():
            same &= pc.equal(cells, title).to_numpy()[rows]
    return (rows[~same] if same.any() else rows), rows[same]


def _count_notes(grid: Grid, rows: Codes, filled: Codes) -> int:
    """Notes end the file, fill few cells, and hold no number or date, nor any value from higher in their column."""
    width = filled[rows].max(initial=0)
    for count, row in enumerate(rows[::-1][:_MOST_NOTES]):
        if 2 * filled[row] > width:
            return count
        cells = grid.rows(row, row + 1)[0]
        if matches(text_cells(cells), _VALUE).any() or any(
            cell and _resembles(cell, column[rows[0] : row]) for cell, column in zip(cells, grid.columns, strict=True)
        ):
            return count
    return 0


def _resembles(cell: str, above: Cells) -> bool:
    """Whether the column already holds this text, or text like it with other digits, as ids are."""
    shapes = pc.replace_substring_regex(above[-SAMPLE:], r"\d+", "0")
    return pc.index(above, cell).as_py() >= 0 or pc.index(shapes, re.sub(r"\d+", "0", cell)).as_py() >= 0


def _check_widths(grid: Grid, header: int, rows: Codes, width: int, options: ReadOptions) -> None:
    """In a text file, a row with too few or too many cells may have its values under the wrong names."""
    if not grid.ragged:
        return
    widths = np.full(len(grid.columns[0]), len(grid.columns))
    widths[list(grid.ragged)] = list(grid.ragged.values())
    named = widths[header] if header >= 0 else width
    if width > named:
        spilt = np.any([pc.not_equal(cells.take(rows), "").to_numpy() for cells in grid.columns[named:width]], axis=0)
        in_r = " From R, save with row.names = FALSE." if spilt.all() else ""
        raise DataError(
            f"The file names {counted(named, 'column')}, but has more cells than that in {_file_rows(rows[spilt])}. "
            f"Put quotes round any value that contains the separator, or add the missing name to the header.{in_r}",
            code="long_rows",
        )
    if not options.fill_short_rows and (short := widths[rows] < width).any():
        cause = "The file may have been cut short." if short[-1] and short.sum() == 1 else "A cell may have been lost."
        raise DataError(
            f"The file has {counted(width, 'column')}, but fewer cells than that in {_file_rows(rows[short])}. {cause}",
            code="short_rows",
            remedies=(choice("Treat their last cells as missing", fill_short_rows=True),),
        )


def _check_second_header(columns: dict[str, Cells], row: int) -> None:
    """Words at the top of every column of numbers are units or further names."""
    below = matches_by_column([cells[1:20] for cells in columns.values()], _VALUE)
    numeric = compress(columns.values(), below.all(axis=1) & (below.shape[1] > 1))
    tops = text_cells([cells[0].as_py() for cells in numeric])
    words = [text for text in tops.to_pylist() if text not in ("", ".", *numbers.MISSING)]
    if len(words) > 1 and not matches(tops, _VALUE).any():
        raise DataError(
            f"Row {row + 1} of the file has {listed([quoted(word) for word in words])} above columns of numbers. "
            "It seems to hold units or a second line of names.",
            code="second_header",
            remedies=(
                choice(f"Leave out row {row + 1}", first_row=row + 2),
                choice(f"Take the names from row {row + 1}", header_row=row + 1),
                choice("It is data", first_row=row + 1),
            ),
        )


def _without_named_totals(body: Body, options: ReadOptions) -> Body:
    if options.totals == "keep":
        return body
    totals, word = np.zeros(len(body.rows), bool), ""
    for place, cells in enumerate(body.columns.values()):
        start = 0 if place < 2 else len(cells) - 1  # subtotals are named at the left
        named = matches(cells[start:], _TOTAL)
        if named.any() and (place == 0 or matches(cells, _TOTAL).mean() < 0.2 or named.sum() == 1 == named[-1]):
            totals[start:] |= named
            word = cells[start + int(named.argmax())].as_py()
    first = next(iter(body.columns.values()))
    if summaries := _count_summaries(first):
        totals[-summaries:], word = True, first[len(first) - summaries].as_py()
    return body.without_totals(totals, options, f"a cell reads {quoted(word)}") if totals.any() else body


def _count_summaries(cells: Cells) -> int:
    """How many rows at the end are named as 'Mean' and 'SD' are, with words that no row of data has."""
    count = int(np.cumprod(matches(cells[-_MOST_NOTES:], _SUMMARY)[::-1]).sum())
    names = cells[len(cells) - count :]
    if not matches(names, _AVERAGE).any() or pc.sum(pc.is_in(cells, names)).as_py() > len(pc.unique(names)):
        return 0
    return count


def _file_rows(rows: Codes) -> str:
    return f"{'row' if len(rows) == 1 else 'rows'} {listed(list(rows[:SHOWN] + 1), len(rows))}"


def _quoted_rows(grid: Grid, rows: Codes) -> str:
    start = " ".join(filter(None, grid.rows(rows[0], rows[0] + 1)[0]))
    return f"{_file_rows(rows)} of the file, beginning {quoted(start[:60])}"
