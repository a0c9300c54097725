"""A cluster, visit or level that is the sum of the others, so that every event is counted twice."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.core.labels import label
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import named_rows, quoted
from poisscal_engine.data.factors import Factor, column, factor, numbers
from poisscal_engine.design.design import Design
from poisscal_engine.design.outcome import counts
from poisscal_engine.design.variables import Categorical

Levels: TypeAlias = pd.Index | tuple[str, ...]

_DRAWS, _BLOCKS = 400, 10_000
_LARGE_SHARE = 0.35  # of the events drawn; a total has half, and 400 draws fall this low once in 10⁹
_FEWEST_EVENTS = 10
_MANY_EVENTS, _MANY_OTHERS = 30, 6  # with these, chance hardly ever gives one level exactly half


def questions(design: Design) -> Iterator[Notice]:
    """A total holds half of the events in few rows. Events drawn at random show which level could be one."""
    drawn, evenly = _rows_of_random_events(design.count), _random_rows(len(design.count))
    for name, (codes, levels) in _groupings(design).items():
        if not name or len(levels) < 3:
            continue
        found, events = np.unique(codes[drawn], return_counts=True)
        for code in found[events >= _LARGE_SHARE * len(drawn)]:
            few_rows = np.mean(codes[evenly] == code) < 0.42  # it has at most a third of them
            if few_rows and (rows := _rows_of_total(design, name, design.rows[np.argmax(codes == code)])) is not None:
                yield _question(design, name, label(levels[code]), rows)


def _groupings(design: Design) -> dict[str, tuple[Codes, Levels]]:
    """The codes of the used rows, and the levels, for each column that sorts them into groups."""
    groupings: dict[str, tuple[Codes, Levels]] = {design.spec.cluster: (design.clusters.codes, design.clusters.values)}
    for name, variable in design.coding.variables.items():
        if isinstance(variable, Categorical):
            groupings[name] = design.values[name], variable.levels
    if design.spec.time and column(design.table, design.spec.time).dtype.kind not in "iufmM":
        visits = factor(column(design.table, design.spec.time))
        groupings[design.spec.time] = visits.codes[design.rows if design.exclusions else slice(None)], visits.values
    return groupings


def _random_rows(rows: int) -> Codes:
    return np.arange(rows) if rows <= 5 * _DRAWS else np.random.default_rng(0).integers(rows, size=5 * _DRAWS)


def _rows_of_random_events(count: Array) -> Codes:
    """Rows drawn in proportion to their counts: first a block of rows, and then a row within it."""
    size = 1 + len(count) // _BLOCKS
    starts = np.arange(0, len(count), size)
    ends = np.cumsum(sums := np.add.reduceat(count, starts))
    events = np.random.default_rng(0).random(_DRAWS) * ends[-1]
    blocks = np.searchsorted(ends, events)
    running = count.take(starts[blocks, None] + np.arange(size), mode="clip").cumsum(axis=1)
    within = (running < (events - ends[blocks] + sums[blocks])[:, None]).sum(axis=1)
    return np.minimum(starts[blocks] + within, len(count) - 1)


def _rows_of_total(design: Design, name: str, row: int) -> Codes | None:
    """The table's rows that share this row's level of `name`, if they are a total.

    Rows left out of the fit are counted here, since they were counted in the total.
    """
    table, spec = design.table, design.spec
    levels = factor(column(table, name))
    own = levels.codes == levels.codes[row]
    others = ~own & (levels.codes >= 0)
    count = np.nan_to_num(counts(table, spec))
    if not _adds_up(count, own, others) or 2 * own.sum() > others.sum() or count @ own < _FEWEST_EVENTS:
        return None
    beyond_chance = (
        (count @ own >= _MANY_EVENTS and len(np.unique(levels.codes[others & (count > 0)])) >= _MANY_OTHERS)
        or (spec.exposure and _adds_up(np.nan_to_num(numbers(table, spec.exposure, "the exposure")), own, others, 1e-3))
        or any(_adds_up_within(factor(column(table, other)), count, own, others) for other in spec.columns)
    )
    return np.flatnonzero(own) if beyond_chance else None


def _adds_up(values: Array, own: Mask, others: Mask, rounding: float = 1e-9) -> bool:
    return bool(np.isclose(values @ own, values @ others, rounding, 0))


def _adds_up_within(strata: Factor, count: Array, own: Mask, others: Mask) -> bool:
    """Whether the rows are the sum of the others in each of three or more strata."""
    total, rest = (np.bincount(strata.codes + 1, count * rows) for rows in (own, others))
    return bool(np.count_nonzero(total) >= 3 and np.allclose(total, rest, 1e-9, 0))


def _question(design: Design, name: str, level: str, rows: Codes) -> Notice:
    message = (
        f"In column {quoted(name)}, {quoted(level)} ({named_rows(design.table, rows)}) has exactly as many events as "
        "all the others together, so it looks like their total. Every event would be counted twice, and the "
        "confidence intervals would be wrong."
    )
    step = {"step": "filter", "conditions": [{"column": name, "test": "is", "values": [level]}], "keep": False}
    return Notice(
        "total_among_rows", message, about="data", remedies=(Remedy(f"Leave out {level}", {}, steps=(step,)),)
    )
