"""Questions about a column that is not what its role says: a rate or a yes/no code as the count, a logged exposure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import named_rows, quoted
from poisscal_engine.design.asking import unused_name
from poisscal_engine.options.model import ModelSpec

_LOG_NAME = re.compile(
    r"(?<![A-Za-z])(?:[Ll](?:og|n)(?![a-z])|L(?:OG|N)(?![A-Za-z])|(?i:offset|log(?:time|exp|pop|py)))"
)
_RATE_NAME = re.compile(r"(?<![a-z])(rate(?![a-z])|per[ _]?10(0|[, ]?000))", re.IGNORECASE)
_SAMPLE = 2_000  # rows
_MOST_DECIMALS = 4
_UNROUNDED = 8  # decimals
_LARGEST_LOG = 25
_FEWEST_CODED = 10  # rows; so many counts are all 1 or 2 by chance less than once in 300
_CHANCE = 0.005


@dataclass(frozen=True, eq=False)
class Measured:
    """The count, exposure, weight and cluster code of the table's `rows`. `roles` names their columns."""

    table: pd.DataFrame
    roles: ModelSpec
    rows: Codes
    count: Array
    exposure: Array | None
    weights: Array | None
    clusters: Codes

    @property
    def sample(self) -> slice:
        """Rows spread over the table, enough to tell what a column is."""
        return slice(None, None, max(1, len(self.rows) // _SAMPLE))

    def other_numbers(self) -> Iterator[tuple[str, Array]]:
        """The sample of each column of numbers but the count."""
        sampled = self.table.select_dtypes("number").take(self.rows[self.sample])
        for name, values in sampled.items():
            if name != self.roles.count:
                yield str(name), values.to_numpy(dtype=float, na_value=np.nan)


def questions(measured: Measured) -> Iterator[Notice]:
    """About the count, then the exposure."""
    if measured.roles.event is None:
        yield from _rate_as_count(measured)
    yield from _yes_no_coded(measured)
    if measured.exposure is not None:
        yield from _logged_exposure(measured, measured.exposure[measured.sample])


def weights_are_denominators(count: Array, weights: Array | None) -> bool:
    """Whether the counts are rates and the weights their denominators, so that a weighted total counts events."""
    if weights is None or (count == np.rint(count)).all():
        return False
    eventful = np.flatnonzero(count)
    sample = eventful[:: max(1, len(eventful) // _SAMPLE)]
    return _events_per(count[sample], weights[sample]) == 1


def _rate_as_count(measured: Measured) -> Iterator[Notice]:
    """A rate that is weighted by its own exposure is sound: it gives the same fit as the count does."""
    name, count, weights = measured.roles.count, measured.count, measured.weights
    fractional = count != np.rint(count)
    if fractional.any():
        if measured.exposure is None and weights_are_denominators(count, weights):
            return
        found = np.flatnonzero(fractional)
        rows = named_rows(measured.table, measured.rows[found])
        sign = f"has fractions, such as {count[found[0]]:.10g}, in {rows}, so it looks like a rate"
    elif _RATE_NAME.search(name):
        sign = "is named as a rate"
    else:
        return
    message = (
        f"The count {quoted(name)} {sign}. A rate hides how many events it rests on, so rows would get the wrong "
        "weight, and with an exposure it would be divided twice. Choose the number of events as the count, and their "
        "time at risk as the exposure."
    )
    yield Notice("fractional_counts", message, about="data", remedies=_back_to_counts(measured))


def _back_to_counts(measured: Measured) -> tuple[Remedy, ...]:
    """Find the exposure that the rate was divided by; then the events' own column, or else the steps that make it."""
    name, rate = measured.roles.count, measured.count[measured.sample]
    others = dict(measured.other_numbers())
    for exposure in sorted(others, key=lambda other: other != measured.roles.exposure):
        if not (per := _events_per(rate, others[exposure])):
            continue
        events = np.rint(rate * others[exposure] / per)
        if own := next((other for other, values in others.items() if np.array_equal(values, events)), None):
            return (
                Remedy(f"Use {own} as the count and {exposure} as the exposure", {"count": own, "exposure": exposure}),
            )
        names = (f"{name} × {exposure}", "unrounded events", "events")
        product, unrounded, whole = (unused_name(measured.table, own) for own in names)
        steps = (
            _arithmetic(product, {"column": name}, "*", {"column": exposure}),
            _arithmetic(unrounded, {"column": product}, "/", per),
            {"step": "transform", "name": whole, "column": unrounded, "function": "round"},
        )
        label = f"It is a rate per {per:,} of {exposure}: work out the events"
        return (Remedy(label, {"count": whole, "exposure": exposure}, steps=steps),)
    return ()


def _events_per(rate: Array, exposure: Array) -> int:
    """The greatest power of ten that makes rate × exposure ÷ it whole, as far as rounding shows; 0 if there is none."""
    if not (exposure > 0).all() or not (rate > 0).any():
        return 0
    rate, exposure = rate[rate > 0], exposure[rate > 0]
    roundings = {_rounding(rate), _rounding(rate, _UNROUNDED)}  # only the finer can tell thousands of events are whole
    for per in (10**power for power in range(6, -1, -1)):
        events = rate * exposure / per
        slacks = (rounding * exposure / per + 1e-6 * events for rounding in roundings)
        if np.rint(events).any() and any(_whole_beyond_chance(events, slack) for slack in slacks):
            return per
    return 0


def _yes_no_coded(measured: Measured) -> Iterator[Notice]:
    name, count = measured.roles.count, measured.count
    if count[0] not in (1, 2) or len(count) < _FEWEST_CODED or (count.min(), count.max()) != (1, 2):
        return
    message = (
        f"The count {quoted(name)} is 1 or 2 in every row, so it looks like a code for no and yes. Counted as they "
        "stand, every row would have an event, and the ratios would be too near 1. Say which code is the event."
    )
    remedies = (
        Remedy("2 is yes, and 1 is no", {"event": "2"}),
        Remedy("1 is yes, and 2 is no", {"event": "1"}),
    )
    yield Notice("yes_no_coded", message, about="data", remedies=remedies)


def _logged_exposure(measured: Measured, sample: Array) -> Iterator[Notice]:
    name = str(measured.roles.exposure)
    if sample.max() > _LARGEST_LOG:
        return
    fractional, raw = bool((sample != np.rint(sample)).any()), None
    if fractional and (raw := _raw_column(measured, sample)):
        sign = f"it equals the logarithm of {quoted(raw)}"
    elif _LOG_NAME.search(name):
        sign = "its name says so"
    elif fractional and _logs_of_whole_numbers(sample):
        sign = "its values are logarithms of whole numbers"
    elif fractional and _counts_grow_exponentially(measured, sample):
        sign = "the counts are not in proportion to it, but to e raised to it"
    else:
        return
    message = (
        f"The exposure {quoted(name)} looks already logged: {sign}. It would be logged twice, and the rates would be "
        "wrong. The exposure must be raw, such as days or person-years."
    )
    unlogged = unused_name(measured.table, "raw exposure")
    undo = (
        Remedy(label, {"exposure": unlogged}, steps=({"step": "transform", "name": unlogged, "column": name} | how,))
        for label, how in (
            ("Undo a natural logarithm", {"function": "exp"}),
            ("Undo a base-10 logarithm", {"function": "exp10"}),
        )
    )
    remedies = (Remedy(f"Use {raw} as the exposure", {"exposure": raw}),) if raw else tuple(undo)
    yield Notice("logged_exposure", message, about="data", remedies=remedies)


def _raw_column(measured: Measured, sample: Array) -> str | None:
    """The column of which the sample is the natural or base-10 logarithm, to its own rounding."""
    table, rows, slack = measured.table, measured.rows[measured.sample], 1.01 * _rounding(sample)
    if slack > max(1e-3, np.ptp(sample) / 10):  # so coarse that many columns would match
        return None
    for index, first in enumerate(table.iloc[rows[0]].tolist()):  # one row rules out nearly every column
        for log in (np.log, np.log10):
            if isinstance(first, float | int | np.number) and first > 0 and abs(log(first) - sample[0]) <= slack:
                values = pd.to_numeric(table.iloc[rows, index], errors="coerce").to_numpy(float, na_value=np.nan)
                if (values > 0).all() and (np.abs(log(values) - sample) <= slack).all():
                    return str(table.columns[index])
    return None


def _logs_of_whole_numbers(sample: Array) -> bool:
    raw = np.exp(sample)
    return bool(raw.min() > 1.5) and _whole_beyond_chance(raw, _rounding(sample) * raw * 1.01)


def _counts_grow_exponentially(measured: Measured, exposure: Array) -> bool:
    """Whether crude rates differ between the longer and the shorter exposures about as much as logging would cause."""
    count, longer = measured.count[measured.sample], exposure > exposure.mean()
    halves = np.array([longer, ~longer], dtype=float)
    events, exposures, unlogged = halves @ count, halves @ exposure, halves @ np.exp(exposure)
    if not events.all():
        return False
    seen, if_logged = (-np.diff(np.log(totals / exposures))[0] for totals in (events, unlogged))
    if not (if_logged > 0.3 and 0.6 * if_logged < seen < 1.6 * if_logged):
        return False
    influence = np.array([1, -1]) @ (halves * (count / events[:, None] - exposure / exposures[:, None]))
    by_cluster = np.bincount(pd.factorize(measured.clusters[measured.sample])[0], influence)
    return len(by_cluster) >= 10 and seen > 4 * np.linalg.norm(by_cluster)


def _rounding(values: Array, most: int = _MOST_DECIMALS) -> float:
    """Half of the last decimal place that the values use, taken to be no finer than `most` significant ones."""
    finest = most + max(0, -int(np.floor(np.log10(values.max()))))
    places = (place for place in range(finest) if np.abs(values - values.round(place)).max() < 1e-7 * values.max())
    return 0.5 * 0.1 ** next(places, finest)


def _whole_beyond_chance(values: Array, slack: Array) -> bool:
    """Whether each value is within its `slack` of a whole number, where so many would seldom be by chance."""
    if not (np.abs(values - np.rint(values)) <= slack).all():
        return False
    distinct = np.unique(values, return_index=True)[1]
    return bool(np.prod(np.minimum(1, 2 * slack[distinct])) < _CHANCE)


def _arithmetic(name: str, left: object, operator: str, right: object) -> dict[str, Any]:
    return {"step": "arithmetic", "name": name, "left": left, "operator": operator, "right": right}
