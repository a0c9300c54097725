"""A table's column as numbers or as integer codes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.core.column_doubts import settled, settled_ids, settled_table
from poisscal_engine.core.errors import DataError, ModelError
from poisscal_engine.core.labels import label, natural_key
from poisscal_engine.core.phrases import listed, named_rows, quoted

_FIRST_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Factor:
    """Row i holds `values[codes[i]]`; a code of -1 is a blank."""

    codes: Codes
    values: pd.Index
    arranged: bool = False  # whether `values` already stand in the order of levels
    all_used: bool = False  # whether every value is known to be in some row

    def __len__(self) -> int:
        return len(self.values)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(label, self.values.tolist()))

    def label(self, code: int) -> str:
        return label(self.values[code])

    def keeping(self, kept: Codes) -> Self:
        """Only the values at `kept`, in that order; rows with any other become blank."""
        if len(kept) == len(self) and (kept == np.arange(len(kept))).all():
            return self
        recode = np.full(len(self) + 1, -1)
        recode[kept] = np.arange(len(kept))
        return type(self)(recode[self.codes], self.values[kept], self.arranged)

    def at(self, rows: Codes | slice) -> Self:
        """These rows, which hold no blank, with the values that they do not use dropped."""
        if self.all_used and isinstance(rows, slice) and rows == slice(None):
            return self
        chosen = type(self)(self.codes[rows], self.values, self.arranged)
        used = np.zeros(len(self), dtype=bool)
        used[chosen.codes[:_FIRST_ROWS]] = True  # which usually have every level
        if not used.all():
            used[chosen.codes] = True
        return replace(chosen.keeping(np.flatnonzero(used)), all_used=True)

    def in_order(self) -> Self:
        """Numbers and dates ascending, text in natural order, a categorical column in its own order."""
        if self.arranged:
            return self
        if self.values.dtype.kind in "biufmM":
            return self.keeping(self.values.argsort())
        labels = self.labels
        return self.keeping(np.array(sorted(range(len(labels)), key=lambda code: natural_key(labels[code]))))


def column(table: pd.DataFrame, name: str) -> pd.Series:
    """The one column called `name`. Python objects, such as Decimals, are typed as a file's cells are."""
    if name not in table.columns:
        from difflib import get_close_matches

        names = [str(other) for other in table.columns]
        close = [other for other in names if other.casefold() == name.casefold()] or get_close_matches(name, names, 1)
        hint = f"Did you mean {quoted(close[0])}?" if close else f"Choose from {listed([*map(quoted, names)])}."
        raise ModelError(f"The data have no column {quoted(name)}. {hint}", code="unknown_column")
    series = table[name]
    if isinstance(series, pd.DataFrame):
        raise DataError(f"More than one column is called {quoted(name)}. Rename one of them.", code="repeated_column")
    if series.dtype.kind == "O" and (series.dtype == object or str(series.dtype).startswith("decimal")):
        from poisscal_engine.data.frames import typed_objects

        return typed_objects(series)
    return series


def labelled(table: pd.DataFrame, name: str) -> Factor:
    """The column as codes, unless there is doubt about how it should be read."""
    return factor(settled(column(table, name), as_labels=True))


def identified(table: pd.DataFrame, name: str) -> Factor:
    """The same for clusters and visits, where a label such as 'NA' is in doubt too."""
    return factor(settled_ids(column(table, name)))


def is_number(series: pd.Series) -> bool:
    return series.dtype.kind in "iuf"


def numbers(table: pd.DataFrame, name: str, role: str) -> Array:
    """The column as floats, with NaN for blanks. `role` names it in a refusal: 'the count'."""
    return as_numbers(column(settled_table(table), name), role)


def as_numbers(series: pd.Series, role: str) -> Array:
    name = series.name
    if series.dtype.kind in "mM":
        raise DataError(
            f"Column {quoted(name)} holds dates or times, but {role} must be a number. Derive the time between two "
            "dates in the unit that you want, and use that.",
            code="not_a_number",
        )
    if series.dtype.kind not in "biuf":
        text = factor(settled(series))
        parsed = pd.to_numeric(text.values.astype(object), errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        values = np.append(parsed, np.nan)[text.codes]
        if len(wrong := np.flatnonzero(np.isnan(values) & (text.codes >= 0))):
            raise DataError(
                f"Column {quoted(name)} is {role} and must hold numbers, but has text such as "
                f"{quoted(text.label(text.codes[wrong[0]]))} in {named_rows(series, wrong)}. Correct those cells, "
                "declare the text a missing code, or choose another column.",
                code="not_a_number",
            )
        return values
    if isinstance(series.dtype, np.dtype):
        return np.asarray(series.to_numpy(), dtype=float)
    return series.to_numpy(dtype=float, na_value=np.nan)


def factor(series: pd.Series) -> Factor:
    """The column as codes. Spaces around text do not count, and text of nothing else is blank."""
    plain = isinstance(series.dtype, np.dtype) and is_number(series) and len(series) > 0
    if isinstance(series.dtype, pd.CategoricalDtype):
        found = Factor(series.array.codes.astype(np.intp), series.dtype.categories, arranged=True)
    elif plain and series.dtype.kind in "iu" and (close := _close_integers(series.to_numpy())):
        return close
    elif plain and (runs := _sorted_runs(series.to_numpy())):
        return runs
    else:
        codes, values = series.factorize()
        found = Factor(codes, values)
    if found.values.dtype.kind in "biufmM":
        return found
    return _trimmed(found)


def _trimmed(found: Factor) -> Factor:
    """With values merged that have the same label, as 1 and '1' do, or 'P1' and 'P1 '."""
    mixed = found.values.dtype == object
    written = pd.Index(found.labels, dtype="str") if mixed else found.values.astype(str)
    texts = written.str.strip()
    if (texts == written).all() and (texts != "").all() and (not mixed or texts.is_unique):
        return found
    merged, values = texts.where(texts != "").factorize()
    return Factor(np.append(merged, -1)[found.codes], values, found.arranged)


def _close_integers(values: np.ndarray) -> Factor | None:
    """Codes without hashing, for ids and visits that are numbered more or less consecutively."""
    low, high = int(values.min()), int(values.max())
    if high - low > len(values) or high >= 2**63:
        return None
    return Factor(np.subtract(values, low, dtype=np.intp, casting="unsafe"), pd.RangeIndex(low, high + 1), True).at(
        slice(None)
    )


def _sorted_runs(values: np.ndarray) -> Factor | None:
    """Codes without hashing, for the usual file that is sorted by id."""
    if values[0] != values[0] or not (values[1:] >= values[:-1]).all():
        return None
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
    codes = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(values)))
    return Factor(codes, pd.Index(values[starts], copy=False), arranged=True, all_used=True)
