"""The range of one axis of a plot, and its ticks."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from poisscal_engine.core.arrays import Array
from poisscal_engine.document.formatting import MINUS
from poisscal_engine.document.plot import Values
from poisscal_engine.render.date_ticks import date_choices

Tick = tuple[float, str]
_MARGIN = 0.05
_LADDERS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3))
_LARGEST = 1e150  # a value beyond this is off the scale, like an infinite one


@dataclass(frozen=True)
class Scale:
    """`start` and `end` are logarithms, to base 10, if the scale is."""

    start: float
    end: float
    log: bool = False
    dates: bool = False
    whole: bool = False  # whether every value is a whole number, so that ticks should be too

    def fraction(self, values: Values) -> Array:
        """How far along the axis each value lies. On a log scale, zero and less lie infinitely far down."""
        return (_transformed(values, self.log) - self.start) / (self.end - self.start)

    def sweep(self) -> Array:
        """Values evenly spaced from one end of the axis to the other."""
        steps = np.linspace(self.start, self.end, 50)
        return 10**steps if self.log else steps

    def ticks(self, length: float, space: Callable[[str], float]) -> list[Tick]:
        """The most round values that an axis of this length has room for, if each label needs its `space`."""
        for ticks in date_choices(self.start, self.end) if self.dates else self._number_choices():
            values = [value for value, _ in ticks]
            places = zip(self.fraction(values) * length, (space(text) for _, text in ticks), strict=True)
            if all(abs(b - a) >= (need_a + need_b) / 2 for (a, need_a), (b, need_b) in pairwise(places)):
                return ticks
        return []

    def _number_choices(self) -> Iterator[list[Tick]]:
        for values in self._log_choices() if self.log else _even_choices(self.start, self.end):
            if not self.whole or all(value == round(value) for value in values):
                yield list(zip(values, _labels(values, even=not self.log), strict=True))

    def _log_choices(self) -> Iterator[list[float]]:
        low, high = 10.0**self.start, 10.0**self.end
        if high < 4 * low:
            yield from _even_choices(low, high)
        furthest = round(math.log10(_LARGEST)) - 1
        decades = range(max(math.floor(self.start), -furthest), min(math.ceil(self.end), furthest) + 1)
        for ladder in _LADDERS:
            yield [value for decade in decades for rung in ladder if low <= (value := rung * 10.0**decade) <= high]
        for stride in (1, 2, 3, 5, 10, 20, 50, 100):
            yield [10.0**decade for decade in decades if decade % stride == 0 and self.start <= decade <= self.end]


def spanning(values: Array, log: bool, dates: bool = False) -> Scale:
    """A scale that shows every value that can be shown, with a margin."""
    shown = _transformed(values, log)
    shown = shown[np.isfinite(shown)]
    low, high = (float(shown.min()), float(shown.max())) if shown.size else (0.0, 1.0)
    margin = _MARGIN * (high - low)
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-3):
        margin = 0.3 if log else 3.0 if dates else 0.1 * abs(high) if abs(high) > 1e-9 else 1.0
    whole = not log and high - low >= 1 and bool((shown == shown.round()).all())
    return Scale(low - margin, high + margin, log, dates, whole)


def within_reach(values: Array, core: Array, log: bool) -> Array:
    """Finite values are drawn in to a factor of ten from the `core`; on a plain scale, to twice its largest value."""
    span = spanning(core, log)
    reach = 1.0 if log else 2 * max(abs(span.start), abs(span.end))
    ends = np.array([span.start - reach, span.end + reach])
    return values[np.isfinite(_transformed(values, log))].clip(*(10**ends if log else ends))


def _transformed(values: Values, log: bool) -> Array:
    array = np.asarray(values, dtype=float)
    array = np.where(np.abs(array) > _LARGEST, np.copysign(np.inf, array), array)
    with np.errstate(divide="ignore"):
        return np.log10(np.where(array < 1 / _LARGEST, 0, array)) if log else array


def _even_choices(low: float, high: float) -> Iterator[list[float]]:
    """Evenly spaced round values, from close together to far apart."""
    unit = 10.0 ** math.floor(math.log10((high - low) / 10))
    for step in (unit * multiple for multiple in (1, 2, 5, 10, 20, 50, 100)):
        values = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
        if len(values) <= 10:
            yield values


def _labels(values: list[float], even: bool) -> list[str]:
    """Evenly spaced values share their number of decimals."""
    sizes = [abs(value) for value in values if value]
    if sizes and (max(sizes) >= 1e9 or min(sizes) < 1e-5):
        texts = [np.format_float_scientific(value, 9, trim="-", exp_digits=1) if value else "0" for value in values]
    else:
        rounded = (np.format_float_positional(value, 12, fractional=False, trim="-") for value in values)
        needed = [len(text.partition(".")[2]) for text in rounded]
        decimals = [max(needed)] * len(needed) if even and needed else needed
        texts = [f"{value:,.{places}f}" for value, places in zip(values, decimals, strict=True)]
    return [text.replace("-", MINUS).replace("e+", "e") for text in texts]
