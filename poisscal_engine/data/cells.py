"""What a format's reader hands on, and the operations on text cells that the later stages share."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from poisscal_engine.core.arrays import Mask
from poisscal_engine.core.notices import Notice

Cells: TypeAlias = pa.ChunkedArray
"""One column, or its distinct values."""

SAMPLE = 200  # rows that show how a file is laid out
PADDING = " \t\r\n\x00\x1a\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"
UNCALCULATED = "#UNCALCULATED"  # stands in a cell for a formula that has no result
_MAY_CHANGE = r"[^\x00-\x7f\x{c0}-\x{131}]"  # no Unicode form alters text of these Latin letters alone


@dataclass(frozen=True)
class Grid:
    """Every cell of a text file or a sheet, as trimmed text, before any row is known to be the header."""

    columns: list[Cells]
    found: Mapping[str, Any]  # the reading options that the reader settled
    sheets: tuple[str, ...] = ()
    ragged: Mapping[int, int] = field(default_factory=dict)  # row → its cells, where not one for each column
    notices: tuple[Notice, ...] = ()
    sure_points: bool = False  # whether every cell such as 1.234 was stored as a number, so that its point is decimal
    hidden: Sequence[range] = ()  # rows
    others: Mapping[str, "Grid"] = field(default_factory=dict)  # sheets that continue it, or the tops of any that may

    def rows(self, start: int, stop: int) -> list[tuple[str, ...]]:
        return list(zip(*(column[start:stop].to_pylist() for column in self.columns), strict=True))


@dataclass(frozen=True)
class Stored:
    """A column of a file that declares its types. `labels` are its value labels, in their order."""

    name: str
    values: Cells
    labels: Mapping[Any, str] = field(default_factory=dict)
    ordered: bool = False
    description: str = ""
    counts: Cells | None = None  # the numbers that dates or times were stored as
    misfits: Mapping[int, str] = field(default_factory=dict)  # row → a stored number that is no date
    notices: tuple[Notice, ...] = ()


def text_cells(texts: Sequence[str | None]) -> Cells:
    return pa.chunked_array([pa.array(texts, pa.string())])


def series_cells(texts: pd.Index | pd.Categorical) -> Cells:
    """pandas's text, which Arrow may already hold in one piece or several."""
    return pa.table({"": pa.array(texts)})[0].cast(pa.string())


def transposed(rows: Sequence[Sequence[str]]) -> list[Cells]:
    return [text_cells(column) for column in zip_longest(*rows, fillvalue="")]


def first_texts(cells: Cells, most: int) -> Iterator[str | None]:
    """One at a time, since the first often settles a question."""
    return (cells[row].as_py() for row in range(min(most, len(cells))))


def characters(chunk: pa.StringArray) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of n cells, end to end and not copied, and the n + 1 places at which the cells begin and end."""
    if not len(chunk):
        return np.zeros(0, np.uint8), np.zeros(1, np.int32)
    _, places, text = (chunk if chunk.type == pa.string() else chunk.cast(pa.string())).buffers()
    edges = np.frombuffer(places, np.int32, len(chunk) + 1, 4 * chunk.offset)
    return np.frombuffer(text or b"", np.uint8)[edges[0] : edges[-1]], edges - edges[0]


def trimmed(cells: Cells) -> Cells:
    """Without `PADDING`, all of which is a space, below it, or beyond ASCII and so negative as a signed byte."""
    bare = all(characters(chunk)[0].view(np.int8).min(initial=127) > ord(" ") for chunk in cells.chunks)
    return cells if bare else pc.utf8_trim(cells, PADDING)


def normalised(cells: Cells, form: Literal["NFC", "NFKC"]) -> Cells:
    """In one Unicode form. Arrow's own function decomposes accents and does not put them together again."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    wide = pc.match_substring_regex(cells, _MAY_CHANGE).fill_null(False).combine_chunks()
    if not wide.true_count:
        return cells
    texts = [unicodedata.normalize(form, text).replace("\u00a0", " ") for text in cells.filter(wide).to_pylist()]
    return pc.replace_with_mask(cells, wide, pa.array(texts, pa.string()))


def blanked(cells: Cells, codes: Sequence[str]) -> Cells:
    """With these codes made missing."""
    wanted = pa.array(codes, cells.type)
    if len(cells) > 10 * SAMPLE and cells.type == pa.string():  # measuring cells is quicker than looking them up
        short = pc.less_equal(pc.binary_length(cells), pc.max(pc.binary_length(wanted)))
        if 4 * (pc.sum(short).as_py() or 0) < len(cells) and not pc.any(pc.is_in(cells.filter(short), wanted)).as_py():
            return cells
    coded = pc.is_in(cells, wanted)
    return pc.if_else(coded, None, cells) if pc.any(coded).as_py() else cells


def matches(cells: Cells, pattern: str) -> Mask:
    """Which cells match as a whole. A missing cell does not."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").fill_null(False).to_numpy()


def matches_by_column(columns: Sequence[Cells], pattern: str) -> Mask:
    """`matches` of columns of one length, a row each. Compiling the pattern takes longer than a few cells do."""
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
    return matches(pa.chunked_array([cells.combine_chunks()]), pattern).reshape(len(columns), -1)


def every(cells: Cells, pattern: str) -> bool:
    """Whether all cells match or are missing. Most long columns that fail do so at the top, which is tried first."""
    parts = (cells[:SAMPLE], cells) if len(cells) > 10 * SAMPLE else (cells,)
    return all(matches(part, pattern).sum() + part.null_count == len(part) for part in parts)
