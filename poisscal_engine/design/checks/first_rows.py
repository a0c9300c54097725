"""Ids and predictors that are written on a cluster's first row alone, as in a report or a REDCap export."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Codes, Mask
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import counted, joined, named_rows, quoted
from poisscal_engine.data.factors import column, factor
from poisscal_engine.design.design import Design
from poisscal_engine.options.model import ModelSpec

_NEARLY_ALL = 0.9


def questions(design: Design) -> Iterator[Notice]:
    if any(exclusion.code == "blank" for exclusion in design.exclusions):
        yield from table_questions(design.table, design.spec)


def table_questions(table: pd.DataFrame, spec: ModelSpec) -> Iterator[Notice]:
    """Ask from the table itself, because the blanks may leave too few rows to build a design."""
    if not spec.cluster:
        return
    counts = column(table, spec.count).notna().to_numpy()
    ids = factor(column(table, spec.cluster)).codes
    lost, names, steps = (ids < 0) & counts, [], []
    if lost.any() and _heads_its_rows(ids):
        names.append(spec.cluster)
        steps.append({"step": "fill_down", "columns": [spec.cluster], "within": None})
        ids = ids[np.maximum.accumulate(np.where(ids >= 0, np.arange(len(ids)), 0))]
    else:
        lost = np.zeros(len(table), bool)
    blanks = {name: column(table, name).isna().to_numpy() for name in spec.predictors if name != spec.cluster}
    if predictors := [name for name, blank in blanks.items() if _on_first_rows(blank, ids, counts)]:
        names += predictors
        steps.append({"step": "fill_down", "columns": predictors, "within": spec.cluster})
        lost |= counts & np.any([blanks[name] for name in predictors], axis=0)
    if names:
        rows = np.flatnonzero(lost)
        message = (
            f"{'Column' if len(names) == 1 else 'Columns'} {joined([*map(quoted, names)])} "
            f"{'is' if len(names) == 1 else 'are'} filled in on each cluster's first row alone. So "
            f"{counted(len(rows), 'row')} with a count would be left out as blank: {named_rows(table, rows)}."
        )
        fill = Remedy("Fill the blanks from the row above", {}, steps=tuple(steps))
        yield Notice("first_row_only", message, about="data", remedies=(fill,))


def _heads_its_rows(ids: Codes) -> bool:
    """Whether the ids stand as headings do: followed by blanks, and hardly ever by themselves."""
    filled = np.flatnonzero(ids[:-1] >= 0)
    following = ids[filled + 1]
    if np.sum(following < 0) < 2 or np.mean(following != ids[filled]) < _NEARLY_ALL:
        return False
    each_once = np.bincount(ids[filled]).max() == 1
    return bool(np.mean(following < 0) >= (0.25 if each_once else _NEARLY_ALL))


def _on_first_rows(blank: Mask, ids: Codes, counts: Mask) -> bool:
    """Whether, in the clusters that have more rows, the column has values on the first and hardly any other."""
    if not blank.any() or 4 * np.sum(blank & counts) < counts.sum():
        return False
    clusters = pd.Series(ids)
    longer = clusters.duplicated(keep=False).to_numpy() & (ids >= 0)
    first = ~clusters.duplicated().to_numpy()[longer & ~blank]
    return len(first) >= 2 and bool(first.mean() >= _NEARLY_ALL)
