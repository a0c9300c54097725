"""Numbers as people write them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from poisscal_engine.core.arrays import Mask
from poisscal_engine.data.cells import SAMPLE, Cells, characters, every, first_texts, matches
from poisscal_engine.data.source import Decimal

MARKS: tuple[Decimal, ...] = (".", ",")
MISSING = ("NA", "NaN", "nan")  # in a column of numbers or dates; in a column of text they are labels
WHOLE = r"-?(?:0|[1-9]\d{0,14})"
PADDED = r"0\d[\d.]*|\d{16,}"  # a number would lose the leading zeros or the last digits
_SPACE = " '’\u00a0\u2009\u202f"
_WITH_UNIT = r"(?P<before>[$€£¥]?) ?(?P<number>[-+(]?\d(?:[\d.,]*\d)?[-)]?) ?(?P<after>[%$€£¥]|[\pL°][\pL/²³. ]*|)"


def pattern(mark: Decimal, *, padded: bool = True) -> str:
    """A number with this decimal mark. Thousands may be set off by the other mark, spaces or apostrophes."""
    other = "," if mark == "." else "."
    digits = r"\d+" if padded else r"0|[1-9]\d{0,14}"
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{other}]\d{{3}})+|(?:[{_SPACE}]\d{{3}})+)"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    return rf"[-+−]?(?:(?:{digits}|{grouped}{lakhs})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE](?:-\d{{1,3}}|\+?[012]?\d\d?))?"


ANY = "|".join(pattern(mark) for mark in MARKS)
_PLAIN = pattern(".", padded=False)
_FIRST = 8  # cells, which rule out most patterns


@dataclass(frozen=True)
class Plain:
    """Cells that all match `pattern(".", padded=False)` or are missing; `whole` if all of them match `WHOLE`."""

    values: NDArray[np.float64] | NDArray[np.int64]
    whole: bool


def plain(cells: Cells) -> Plain | None:
    """Numbers as programs write them, known without matching every cell. None proves nothing about the cells.

    A cell that Arrow reads as a number, that has only digits, a point and a minus sign, and that has neither a leading
    zero nor 16 digits before the point, fits the pattern. Only the other cells are matched against it.
    """
    if cells.type != pa.string() or cells.null_count == len(cells) or not _opens_with(cells, _PLAIN):
        return None
    try:
        values = cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    unusual = np.concatenate([*map(_unusual, cells.chunks)]) | (np.abs(values) >= 1e15)
    rest = cells.filter(unusual) if unusual.any() else None
    if rest is not None and not every(rest, _PLAIN):
        return None
    if _opens_with(cells, WHOLE) and not any((characters(chunk)[0] == ord(".")).any() for chunk in cells.chunks):
        return Plain(narrowed(values), whole=rest is None or every(rest, WHOLE))
    return Plain(narrowed(values), whole=all_match(cells, WHOLE))


def _unusual(chunk: pa.StringArray) -> Mask:
    """Which cells have a leading zero, or a byte outside the range from the minus sign to 9."""
    text, edges = characters(chunk)
    if not len(text):
        return np.zeros(len(chunk), bool)
    first = edges[:-1] + (text.take(edges[:-1], mode="clip") == ord("-"))
    unusual = (text.take(first, mode="clip") == ord("0")) & (text.take(first + 1, mode="clip") != ord("."))
    unusual &= first + 1 < edges[1:]
    foreign = np.flatnonzero(text - np.uint8(ord("-")) > ord("9") - ord("-"))
    unusual[np.searchsorted(edges, foreign.astype(np.int32), "right") - 1] = True
    return unusual


def all_match(cells: Cells, form: str) -> bool:
    """`every`, for a pattern that means the same to Python as to Arrow, which compiles it anew for each column."""
    return _opens_with(cells, form) and every(cells, form)


def _opens_with(cells: Cells, form: str) -> bool:
    return all(text is None or re.fullmatch(form, text, re.ASCII) for text in first_texts(cells, _FIRST))


def parse(cells: Cells, mark: Decimal) -> NDArray[np.float64] | NDArray[np.int64]:
    """The values of cells that all match the mark's pattern or are missing."""
    if mark == ",":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
    try:
        numbers = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.replace_substring_regex(pc.replace_substring(cells, "−", "-"), f"[,{_SPACE}]", "").cast("float64")
    return narrowed(numbers.to_numpy())


def narrowed(values: NDArray[np.float64]) -> NDArray[np.float64] | NDArray[np.int64]:
    """As integers, if all are whole and none is missing."""
    whole = all(np.all(part == np.rint(part)) and np.all(np.abs(part) < 2**53) for part in (values[:SAMPLE], values))
    return values.astype(np.int64) if whole else values


def without_unit(cells: Cells) -> Cells | None:
    """'12 kg' as '12' and '(3)' as '-3', if every cell is then a number and no two name different units."""
    if not every(cells, f"{_WITH_UNIT}|{ANY}"):
        return None
    parts = pc.extract_regex(cells, f"^{_WITH_UNIT}$")
    units = pc.binary_join_element_wise(pc.struct_field(parts, "before"), pc.struct_field(parts, "after"), "")
    if len(set(pc.unique(units).to_pylist()) - {"", None}) > 1:
        return None
    bare = pc.coalesce(pc.struct_field(parts, "number"), cells)
    bare = pc.replace_substring_regex(bare, r"^\((.*)\)$|^(.*)-$", r"-\1\2")
    return bare if every(bare, ANY) else None


def twin_codes(cells: Cells, values: NDArray[np.float64] | NDArray[np.int64]) -> list[str]:
    """Two cells that are one number, if they are written as codes are: 1E2 and 10E1, or a book's 1.1 and 1.10.

    Measurements that are merely written in two ways, as 1.5 and 1.50 may be, give none.
    """
    if not (values[:SAMPLE] % 1 > 0).any() and pc.any(pc.match_substring(cells, "e", ignore_case=True)).as_py():
        odd = matches(cells, r"\d+[eE]\d+")
    elif all_match(cells, r"\d+(?:[.,][1-9]\d*)?"):
        odd = matches(cells, r"\d+[.,]\d+0")
        if odd.any() and not every(cells, r"[1-9]\d*[.,]\d+") and not matches(cells, r"\d+[.,]9").any():
            return []
    else:
        return []
    alike = np.isin(values, values[odd])
    spellings = pd.Series(values[alike], cells.filter(alike).to_numpy())
    spellings = spellings[~spellings.index.duplicated()]
    twins = spellings[spellings.duplicated(keep=False)]
    return sorted(twins.index[twins == twins.iloc[0]][:2], key=len) if len(twins) else []


def looks_measured(cells: Cells) -> bool:
    """Whether most cells are a number with something attached, such as '<5' or '12 kg'."""
    return bool(matches(cells, rf"[<>≤≥~]?=? ?{_WITH_UNIT}").mean() > 0.5)
