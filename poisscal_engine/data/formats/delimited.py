"""CSV, TSV and other text with one row to a line."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from poisscal_engine.core.errors import DataError
from poisscal_engine.core.parallel import keep_freed_memory
from poisscal_engine.core.phrases import quoted
from poisscal_engine.data.cells import SAMPLE, Cells, Grid, transposed, trimmed
from poisscal_engine.data.formats.damage import check_density, damaged
from poisscal_engine.data.formats.decoding import as_utf8, not_text
from poisscal_engine.data.source import Source, check_size

SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
"""Where two fit equally, the earlier is meant: commas and spaces also occur inside values."""

_BARE_IN_R = {"NA", "NaN", "Inf", "TRUE", "FALSE", "e"}
_BLOCK = 2**20
_ARROW_BLOCK = 2**24  # and so the longest line
_OPENING = 5  # lines


def load(source: Source) -> Grid:
    keep_freed_memory()
    data, encoding, notices = as_utf8(source)
    head = data[:_BLOCK].decode(errors="ignore")
    if head.count("\0") > len(head) / 100:
        raise not_text(source)
    separator = source.options.separator or _find_separator(head)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise DataError(f"The separator must be one plain character, not {quoted(separator)}.", code="bad_choice")
    width = _usual_width(head, separator)[1]
    blocks = np.split(np.frombuffer(data, np.uint8), range(_BLOCK, len(data), _BLOCK))
    lines = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks) + (not data.endswith(b"\n"))
    del blocks  # they would keep the bytes that are replaced below
    check_size(lines - 1, width)
    check_density(lines, width, len(data), f"Some lines of the file have {width:,} cells")
    if separator == " ":
        data = _with_tabs(data)
    delimiter = "\t" if separator == " " else separator
    try:
        columns, ragged = _split(data, delimiter, width, ["NA"] if _quotes_all_text(head) else [])
    except (pa.ArrowInvalid, csv.Error) as error:
        raise damaged(source, "a table", "a quotation mark is never closed, or a line is too long") from error
    if b'"' in data and len(columns[0]) != lines:
        _check_quotes(columns, delimiter, width)
    if f'{delimiter} "' in head:  # a space before a quotation mark hides it from the parser
        columns = [pc.replace_substring_regex(cells, r'^ +"(.*)" *$', r"\1") for cells in columns]
    for place in range(len(columns)):  # one at a time, so that each takes the memory of the last
        columns[place] = trimmed(columns[place])
    return Grid(columns, {"encoding": encoding, "separator": separator}, ragged=ragged, notices=notices)


def _find_separator(head: str) -> str:
    if declared := re.match(r'"?sep=(.)"?[\r\n]', head):  # Excel's own note
        return declared[1]
    fits = {separator: _usual_width(head, separator)[0] for separator in SEPARATORS}
    fits[" "] //= 3  # titles and labels are full of spaces
    top = "".join(head.splitlines(keepends=True)[:_OPENING])
    for separator in "\t;|,":  # a table that opens the file outweighs any number of notes under it
        rows, width = _usual_width(top, separator)
        if rows == _OPENING and width > 2 and _usual_width(top, max(fits, key=fits.__getitem__))[0] < 2:
            return separator
    return max(fits, key=fits.__getitem__) if any(fits.values()) else ","


def _usual_width(head: str, separator: str) -> tuple[int, int]:
    """How many of the first rows share the commonest number of cells above one, and that number."""
    lines = io.StringIO(head, newline=None)
    rows = csv.reader((line.strip(" \n") + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    widths: Counter[int] = Counter()
    try:
        widths.update(len(row) for row in islice(rows, SAMPLE) if len(row) > 1)
    except csv.Error:  # a cell without end, which the parser will report
        widths[1] = 0
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _with_tabs(data: bytes) -> bytes:
    """With one tab between the cells of a line, which blanks or quotation marks had set apart."""
    parts = data.split(b'"')
    if len(parts) % 2 == 0 or any(blank in data for blank in (b"\t", b"\f", b"\v")):  # cell by cell, which is slow
        return re.sub(rb"\t(?=[\r\n]|\Z)", b"", re.sub(rb'[ \t]*("[^"]*"|[^\s"]+)[ \t]*', rb"\1\t", data))
    bare = b' " '.join(parts[::2])  # one mark stands for each quoted cell
    while len(shorter := bare.replace(b"  ", b" ")) < len(bare):
        bare = shorter
    for end in (b"\n", b"\r"):
        if end in bare:
            bare = bare.replace(end + b" ", end).replace(b" " + end, end)
    parts[::2] = bare.strip(b" ").replace(b" ", b"\t").split(b'"')
    return b'"'.join(parts)


def _quotes_all_text(head: str) -> bool:
    """Whether the file is as R writes one, where "NA" in quotation marks is a label and a bare NA is missing."""
    header, _, rows = head[: _BLOCK // 16].rpartition("\n")[0].partition("\n")
    bare = re.sub(r'"[^"]*(?:"|\Z)', " ", f"{header}\n{rows}")
    return '"' in header and '"' in rows and set(re.findall(r"[^\W\d]+", bare)) <= _BARE_IN_R


def _split(data: bytes, delimiter: str, width: int, missing: list[str]) -> tuple[list[Cells], dict[int, int]]:
    """The columns, and the number of cells in each row that does not fill them all. Bare `missing` codes become '.'."""
    odd: dict[int, str] = {}
    quotes = data.rfind(b'"') > data.find(b"\n")  # without any under the first line, blocks are quicker to find

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(place) for place in range(width)]
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        check_utf8=False,  # as_utf8 has
        null_values=missing,
        strings_can_be_null=bool(missing),
        quoted_strings_can_be_null=False,
    )

    def parsed(*, regular: bool) -> list[Cells]:
        """Threads lose the rows' numbers, so they serve only where no row is to be set aside."""
        reading = pyarrow.csv.ReadOptions(column_names=names, use_threads=regular, block_size=_ARROW_BLOCK)
        parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=quotes, ignore_empty_lines=False)
        if not regular:
            parsing.invalid_row_handler = set_aside
        return pyarrow.csv.read_csv(pa.BufferReader(data or b"\n"), reading, parsing, converting).columns

    try:
        columns = parsed(regular=len(data) > _ARROW_BLOCK)
    except pa.ArrowInvalid:
        odd.clear()
        columns = parsed(regular=False)
    columns = [cells.fill_null(".") if cells.null_count else cells for cells in columns]
    if not odd:
        return columns, {}
    rows = [next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)) for text in odd.values()]
    ragged, regular = dict(zip(odd, map(len, rows), strict=True)), len(columns[0])
    for row in rows:
        while len(row) > width and not row[-1].strip():
            row.pop()
    line, longest = max(zip(odd, map(len, rows), strict=True), key=lambda pair: pair[1])
    check_size(0, longest)
    held = regular * width + sum(map(len, rows))
    check_density(regular + len(rows), longest, held, f"Row {line + 1} of the file has a value in column {longest:,}")
    aside = transposed([*rows, [""] * width])
    places = np.delete(np.arange(regular + len(odd)), list(odd))
    order = np.argsort(np.concatenate([places, list(odd)]), kind="stable")
    columns += [pa.chunked_array([pa.repeat("", regular)])] * (len(aside) - width)
    columns = [pa.chunked_array(a.chunks + b.chunks).take(order) for a, b in zip(columns, aside, strict=True)]
    return columns, ragged if len(aside) == width else dict.fromkeys(places.tolist(), width) | ragged


def _check_quotes(columns: list[Cells], delimiter: str, width: int) -> None:
    """A quotation mark that is never closed, or is meant as a ditto mark, turns rows into one cell."""
    mark = rf"\x{{{ord(delimiter):x}}}"
    row_inside = rf"[\r\n](?:[^\r\n]*{mark}){{{min(max(width - 1, 1), 100)}}}"
    dittos = rf"^{mark}[^\r\n]*[\r\n]+(?:[^\r\n]*{mark})?$"
    for cells in columns:
        if (row := pc.index(pc.match_substring_regex(cells, f"{row_inside}|{dittos}"), True).as_py()) >= 0:
            raise DataError(
                f"A quotation mark in row {row + 1} of the file is not closed, so the rows after it would be lost. "
                "Close it or remove it.",
                code="open_quote",
            )
