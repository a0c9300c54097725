"""Tell rows apart, and match them between tables, by the values of some columns."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from poisscal_engine.core.arrays import Codes
from poisscal_engine.core.labels import label
from poisscal_engine.core.phrases import joined, quoted
from poisscal_engine.data import dates, numbers
from poisscal_engine.data.cells import Cells, matches, series_cells
from poisscal_engine.data.columns import as_text, column_kind
from poisscal_engine.data.steps.base import KIND_NAMES, refusal

_NUMERAL = r"[-+]?0*\d{1,15}(?:\.\d+)?"  # a longer one would lose digits as a number


def combinations(parts: Sequence[Codes]) -> Codes:
    """Each row's place among the sorted combinations of the parts' codes, or -1 if any part is blank (-1)."""
    complete = np.all([part >= 0 for part in parts], axis=0)
    places = np.zeros(complete.sum(), np.intp)
    for part in parts:
        places = pd.factorize(places * (int(part.max(initial=0)) + 1) + part[complete], sort=True)[0]
    codes = np.full(len(complete), -1)
    codes[complete] = places
    return codes


def shared_codes(left: pd.Series, right: pd.Series) -> tuple[Codes, Codes]:
    """Codes that are equal where the two columns' values are. A blank is -1, as is a left value that the right lacks.

    Text is read as numbers or dates if the other column holds them, so that '007' is 7. Text meets text as written.
    """
    kinds = {column_kind(left), column_kind(right)}
    kind = "date" if "date" in kinds else "number" if "number" in kinds else "text"
    (left_codes, left_values), (right_codes, right_values) = (_distinct(side, kind) for side in (left, right))
    known = np.flatnonzero(right_values.notna())
    places = np.append(known, -1)[right_values[known].get_indexer(left_values)]
    return np.append(places, -1)[left_codes], right_codes


def respelt(labels: pd.Index, known: pd.Index) -> dict[str, str]:
    """The labels that differ from a known one only by case, spacing, a full stop or zeros, each with that one."""
    new = labels[known.get_indexer(labels) < 0]
    if not len(new):
        return {}
    bare = _bare(known)
    first = ~bare.duplicated()
    places = bare[first].get_indexer(_bare(new))
    return dict(zip(new[places >= 0], known[first][places[places >= 0]], strict=True))


def _bare(labels: pd.Index) -> pd.Index:
    bare = pc.replace_substring_regex(pc.utf8_lower(series_cells(labels)), r"\s|\.0*$", "")
    return pd.Index(pd.array(pc.replace_substring_regex(bare, r"^0+(\d)", r"\1"), dtype="str"))


def _distinct(column: pd.Series, kind: str) -> tuple[Codes, pd.Index]:
    """Each row's place among the distinct values, and those values as this kind: missing where they are not of it."""
    if column_kind(column) == kind != "text":
        return pd.factorize(column)
    codes, texts = pd.factorize(as_text(column))
    texts = pd.Index(texts).astype("str")
    if kind == "text":
        return codes, texts
    cells = series_cells(texts)
    if kind == "number":
        values = pd.Index(numbers.parse(pc.if_else(matches(cells, _NUMERAL), cells, None), "."))
    else:
        values = _as_dates(cells, str(column.name))
    if len(twins := values[values.duplicated() & values.notna()]):
        raise refusal(
            f"Column {quoted(column.name)} has {joined([quoted(text) for text in texts[values == twins[0]]])}, which "
            f"would both match {label(twins[0])} in a column of {KIND_NAMES[column_kind(values)]}. "
            "Merge them if they are the same, or have both columns read as text."
        )
    return codes, values


def _as_dates(cells: Cells, name: str) -> pd.Index:
    """The cells as dates, day first or month first, whichever reads more of them."""
    day_first, month_first = pd.Index(dates.parse(cells, "dmy")), pd.Index(dates.parse(cells, "mdy"))
    surplus = day_first.notna().sum() - month_first.notna().sum()
    if not surplus and not day_first.equals(month_first):
        raise refusal(f"The dates in {quoted(name)} can be read day first or month first. Set its type to date first.")
    return day_first if surplus > 0 else month_first


def describe_keys(keys: Mapping[str, str]) -> str:
    """The columns that two tables are matched on."""
    return joined([quoted(a) if a == b else f"{quoted(a)} = {quoted(b)}" for a, b in keys.items()])
