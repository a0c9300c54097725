"""Clusters that are not independent, because they lie within the groups of another column: patients in sites.

With no cluster column each row is a cluster, and the groups may be the subjects themselves.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
from scipy import special

from poisscal_engine.core.arrays import Array, Codes, crossed, determines
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import listed, quoted
from poisscal_engine.data.factors import is_number
from poisscal_engine.design.design import Design
from poisscal_engine.model.checks.screening import (
    Screening,
    column_codes,
    names_groups,
    names_subjects,
    standardised,
)
from poisscal_engine.model.fit import Fit

_CHANCE = 0.025  # for all the columns tried, together
_SUBJECT_CHANCE = 0.05  # for a column named as subjects' ids are, which should not repeat at all
_MATERIAL = 1.3  # the ratio of variances; below it, 95% intervals still cover more than 91%
_LINE, _CURVE = 3.84, 1.65  # the 5% points of χ² and of the normal
_MANY_GROUPS = 20
_FEWEST_GROUPS = 6  # unless the column is named as sites are; fewer are more likely a predictor that was left out


@dataclass(frozen=True, eq=False)
class Grouping:
    """`groups` has each cluster's code, and `predictors` are constant within each group, whose combination of them
    is its code in `strata`. `spent` is the number of the groups' totals that the model fits. `values` has each group's
    own, if they may be measurements. Where no cluster is chosen, `is_id` says that the column looks like an id,
    and `of_subjects` that it is named as a subject's."""

    name: str
    groups: Codes
    predictors: tuple[str, ...]
    strata: Codes
    spent: int
    values: Array | None
    is_id: bool
    of_subjects: bool


def wider_cluster(fit: Fit, screening: Screening) -> Iterator[Notice]:
    """Asks about the grouping in which residuals go together most."""
    design = fit.design
    nesting = (name for name in screening.unused_columns() if _may_group(screening, name))
    distinct = {own.groups.tobytes(): own for name in nesting if (own := _grouping(design, name))}
    if not distinct:
        return
    weights = 1.0 if design.weights is None else design.weights / design.weights.mean()
    z = standardised(*(np.bincount(design.clusters.codes, weights * own) for own in (design.count, fit.mean)))
    tests = [(*_variance_ratio(z, grouping), grouping) for grouping in distinct.values()]
    found = [
        (ratio, own)
        for ratio, p, own in tests
        if ratio >= _MATERIAL and p < (_SUBJECT_CHANCE if own.of_subjects else _CHANCE / len(tests))
    ]
    if found:
        yield _question(design, z, max(found, key=lambda pair: pair[0])[1])
        return
    for ratio, _, own in tests:
        if own.of_subjects:
            yield _repeated_subjects(own)
        elif ratio > 1 and own.predictors and names_groups(own.name):
            yield _note(own)


def _may_group(screening: Screening, name: str) -> bool:
    """From the sample alone: whether the column keeps each cluster whole. Fractions name no group of rows."""
    design = screening.design
    if design.spec.cluster:
        return determines(screening.clusters, screening.codes(name))
    sampled = design.table[name].take(design.rows[screening.rows])
    return sampled.dtype.kind != "f" or not (sampled.dropna().clip(-1e15, 1e15) % 1).any() or _named_as_id(name)


def _named_as_id(name: str) -> bool:
    return names_groups(name) or names_subjects(name)


def _question(design: Design, z: Array, grouping: Grouping) -> Notice:
    sizes, totals = np.bincount(grouping.groups), np.bincount(grouping.groups, z)
    widening = np.sqrt(totals**2 @ (1 / sizes) / (len(sizes) - grouping.spent) / np.mean(z**2))
    name, shared = quoted(grouping.name), listed([*map(quoted, grouping.predictors)])
    if design.spec.cluster:
        opening = f"The {len(z):,} clusters of {quoted(design.spec.cluster)} lie within"
    else:
        opening = f"No cluster is chosen, so each row stands alone. But the {len(z):,} rows lie within"
    affected = "intervals" if shared or not design.values else f"the intervals of {design.measure.plural}"
    message = (
        f"{opening} {len(sizes):,} groups of {name}, and those in one group have counts that go together. "
        + (f"Each group has one value of {shared}, so the " if shared else "The ")
        + f"groups are the independent units, and {affected} should be about {widening:.1f} times as wide."
    )
    return Notice("wider_cluster", message, remedies=_cluster_by(grouping))


def _repeated_subjects(grouping: Grouping) -> Notice:
    message = (
        f"Each row stands alone, but the {len(grouping.groups):,} rows have only {grouping.groups.max() + 1:,} values "
        f"of {quoted(grouping.name)}. If rows with one value are of one subject, make it the cluster."
    )
    return Notice("repeated_subjects", message, "note", "errors", _cluster_by(grouping))


def _note(grouping: Grouping) -> Notice:
    name = quoted(grouping.name)
    message = (
        f"Each {name} has one value of {listed([*map(quoted, grouping.predictors)])}. The data do not show clearly "
        f"that counts within a {name} go together, but if it was given to whole groups, they are the units to compare."
    )
    return Notice("assigned_by_group", message, "note", "errors", _cluster_by(grouping), with_finding=True)


def _cluster_by(grouping: Grouping) -> tuple[Remedy, ...]:
    return (Remedy(f"Cluster by {grouping.name}", {"cluster": grouping.name}),)


def _grouping(design: Design, name: str) -> Grouping | None:
    """None unless the column puts whole clusters in groups, with some predictor constant in each.

    Where no cluster is chosen, a column that looks like an id needs no such predictor.
    """
    codes, clusters = column_codes(design, name), design.clusters.codes
    first = np.empty(len(design.clusters), dtype=np.intp)
    first[clusters] = np.arange(len(clusters))
    blank = codes[first] < 0
    if blank.mean() > 0.5 or (codes[first][clusters] != codes).any():
        return None
    groups = pd.factorize(np.where(blank, -1 - np.arange(len(first)), codes[first]))[0]  # a blank stands alone
    alone = not design.spec.cluster
    size, of_subjects = int(groups.max()) + 1, alone and names_subjects(name)
    named = of_subjects or names_groups(name)
    if size > (len(groups) - 1 if of_subjects else 0.9 * len(groups)) or size < (3 if named else _FEWEST_GROUPS):
        return None
    predictors = tuple(own for own, values in design.values.items() if determines(groups[clusters], values))
    spans = design.coding.spans.items()
    spent = 1 + sum(span.stop - span.start for term, span in spans if set(term) <= set(predictors))
    is_id = alone and size >= _FEWEST_GROUPS and (named or _looks_like_id(design.table[name], groups))
    if spent >= size or ((design.values or alone) and not predictors and not is_id):
        return None
    rows = first[np.unique(groups, return_index=True)[1]]  # one of each group
    strata = reduce(crossed, (pd.factorize(design.values[own][rows])[0] for own in predictors), np.zeros(size, np.intp))
    measured = not named and is_number(design.table[name]) and not blank.any()
    values = design.table[name].to_numpy(dtype=float)[design.rows[rows]] if measured else None
    return Grouping(name, groups, predictors, strata, spent, values, is_id, of_subjects)


def _looks_like_id(series: pd.Series, groups: Codes) -> bool:
    """Whether a column, whatever its name, has many groups, and is text or keeps each group's rows together."""
    if series.dtype.kind in "mM" or groups.max() + 1 < _MANY_GROUPS:
        return False
    return not is_number(series) or bool((np.diff(groups) >= 0).all())


def _variance_ratio(z: Array, grouping: Grouping) -> tuple[float, float]:
    """The F ratio of the clusters' residuals between groups to those within, and its p-value."""
    sizes = np.bincount(grouping.groups)
    means = np.bincount(grouping.groups, z) / sizes
    degrees = len(sizes) - grouping.spent, len(z) - len(sizes)
    between, within = float(sizes @ means**2) / degrees[0], (z @ z - sizes @ means**2) / degrees[1]
    if not within > 0:
        return 0.0, 1.0
    if grouping.values is not None and _follow(means, sizes, between, grouping.values, grouping.strata):
        if not grouping.is_id:
            return 0.0, 1.0
        # Ids too can show a trend by chance. What no curve explains has about two thirds of the degrees of freedom.
        between, degrees = _roughness(means, sizes, grouping.values), (2 * degrees[0] // 3, degrees[1])
    return float(between / within), float(special.fdtrc(*degrees, between / within))


def _follow(means: Array, sizes: Codes, variance: float, values: Array, strata: Codes) -> bool:
    """Whether the groups' mean residuals follow their numbers, as they do a measurement such as age: in a line within
    the predictors' strata, or in any smooth curve, by von Neumann's ratio of successive differences."""
    centred = values - (np.bincount(strata, sizes * values) / np.bincount(strata, sizes))[strata]
    if (sizes * centred @ means) ** 2 > _LINE * variance * (sizes @ centred**2) > 0:
        return True
    return bool(_roughness(means, sizes, values) < variance * (1 - _CURVE / np.sqrt(len(sizes))))


def _roughness(means: Array, sizes: Codes, values: Array) -> float:
    """The mean square between groups, from the differences between those whose `values` are neighbours."""
    order = values.argsort()
    return float(np.mean(np.diff(means[order]) ** 2 / (1 / sizes[order][1:] + 1 / sizes[order][:-1])))
