"""Columns described by group. One that is constant within clusters counts each cluster once in each of its groups.

A standardised difference is the difference from the reference group in means, or in shares, over the root of the two
groups' average variance (Austin, 2009).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from poisscal_engine.analyses.common.crude import observed_rows
from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.core.errors import LimitError
from poisscal_engine.core.phrases import quoted
from poisscal_engine.data.factors import column, is_number, labelled, numbers
from poisscal_engine.design.design import Design
from poisscal_engine.design.rows import levels_in
from poisscal_engine.design.variables import Categorical

MOST_LEVELS = 40
Summary = Literal["mean", "median", "share"]
STATISTICS = ("n", "blanks", "share", "mean", "sd", "median", "q1", "q3", "standardised_difference")


@dataclass(frozen=True, eq=False)
class Sample:
    """Positions in the table, with the code of each one's cluster and of its group."""

    rows: Codes
    clusters: Codes
    groups: Codes
    labels: tuple[str, ...]
    reference: int


@dataclass(frozen=True, eq=False)
class Baseline:
    """`table` has column, level, group, summary, counted ('clusters' or 'rows') and the `STATISTICS` that apply.

    `n` counts the level, or for a number all that are not blank. `sizes` has each group's clusters and rows.
    """

    by: str | None
    sample: Sample
    sizes: pd.DataFrame
    table: pd.DataFrame

    def to_json(self) -> dict[str, Any]:
        return {"by": self.by, "groups": self.sizes.to_dict("records"), "table": self.table.to_dict("records")}


def describe(
    design: Design, by: str | None, reference: str, names: tuple[str, ...], medians: tuple[str, ...]
) -> Baseline:
    """Table 1 of the rows used, unweighted. A group that the fit set aside for having no events is described too."""
    rows, _, _, clusters = observed_rows(design, (by,) if by else ())
    if by:
        groups = labelled(design.table, by).at(rows).in_order()
        sample = Sample(rows, clusters, groups.codes, groups.labels, groups.labels.index(reference))
    else:
        sample = Sample(rows, clusters, np.zeros(len(rows), dtype=np.intp), ("All",), 0)
    size = len(sample.labels)
    pairs = pd.unique(clusters.astype(np.intp) * size + sample.groups)
    sizes = {"group": sample.labels, "clusters": np.bincount(pairs % size), "rows": np.bincount(sample.groups)}
    tables = [_described(design, sample, pairs, name, name in medians) for name in dict.fromkeys(names)]
    return Baseline(by, sample, pd.DataFrame(sizes), pd.concat(tables, ignore_index=True))


def _described(design: Design, sample: Sample, pairs: Codes, name: str, median: bool) -> pd.DataFrame:
    values, levels = _values(design, name, sample.rows, median)
    groups, size, known = sample.groups, len(sample.labels), ~np.isnan(values)
    of_cluster = np.full(sample.clusters.max() + 1, np.nan)
    of_cluster[sample.clusters[known]] = values[known]
    constant = (of_cluster[sample.clusters[known]] == values[known]).all()
    if constant:
        values, groups = of_cluster[pairs // size], pairs % size
    parts = [pd.Series(values[groups == group]) for group in range(size)]
    summary: Summary = "share" if levels is not None else "median" if median else "mean"
    common = {"group": sample.labels, "summary": summary, "counted": "clusters" if constant else "rows"}
    blanks, tables = [part.isna().sum() for part in parts], []
    for level, statistics, means, variances in _numbers(parts) if levels is None else _shares(parts, levels):
        spread = np.sqrt((variances + variances[sample.reference]) / 2)
        difference = (means - means[sample.reference]) / np.where(spread > 0, spread, np.nan)
        difference[sample.reference] = np.nan
        found = {**statistics, "blanks": blanks, "standardised_difference": difference}
        ordered = {key: found.get(key, np.nan) for key in STATISTICS}
        tables.append(pd.DataFrame({"column": name, "level": level, **common, **ordered}))
    return pd.concat(tables)


_Lines = Iterator[tuple[str, dict[str, Any], Array, Array]]
"""For each line of the table: its level, and each group's statistics, mean and variance."""


def _numbers(parts: list[pd.Series]) -> _Lines:
    n, mean, sd, _, q1, median, q3, _ = np.array([part.describe() for part in parts]).T
    yield "", {"n": n, "mean": mean, "sd": sd, "median": median, "q1": q1, "q3": q3}, mean, sd**2


def _shares(parts: list[pd.Series], levels: tuple[str, ...]) -> _Lines:
    counts = np.array([np.bincount(part.dropna().astype(np.intp), minlength=len(levels)) for part in parts])
    for level, n, share in zip(levels, counts.T, counts.T / counts.sum(axis=1), strict=True):
        yield level, {"n": n, "share": share}, share, share * (1 - share)


def _values(design: Design, name: str, rows: Codes, median: bool) -> tuple[Array, tuple[str, ...] | None]:
    """Numbers, or the codes of levels with their labels; NaN for a blank. A number with two values has levels."""
    if is_number(column(design.table, name)):
        values = numbers(design.table, name, "described")[rows]
        distinct = pd.Series(values).nunique()
        category = isinstance(design.coding.variables.get(name), Categorical) or distinct <= 2
        if median or not category or not distinct:
            return values, None
    found = levels_in(labelled(design.table, name), rows)
    if not len(found):
        return np.full(len(rows), np.nan), None
    if len(found) > MOST_LEVELS:
        raise LimitError(
            f"{quoted(name)} has {len(found):,} levels; the limit is {MOST_LEVELS}. Merge levels, or leave it out.",
            code="too_many_groups",
        )
    found = found.in_order()
    return np.where(found.codes < 0, np.nan, found.codes), found.labels
