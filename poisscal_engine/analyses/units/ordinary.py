"""How ordinary units vary: their counts are negative binomial, with a centre and a variance that outliers barely move.

A unit that expects E events has the mean cE and the variance cE + τ(cE)². c and τ solve Huber's (1964) proposal 2 for
the counts' normal scores, clipped at ±2. Counts need not be whole: the incomplete beta function joins the steps.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import special

from poisscal_engine.core.arrays import Array

FEWEST_UNITS = 5
TAILS = {"95": 0.025, "99.8": 0.001}
"""The chance that an ordinary unit lies beyond each of the limits, on one side."""

_CLIP = 2.0
_CLIPPED = float(special.ndtr(-_CLIP))  # the chance of a score below −2
_VARIANCES = (0.0, *(4.0**power for power in range(-4, 3)))  # searched in order, for the least τ that is enough
_MOST_ASIDE = 3
_CROWD = 100  # among more units than this, one clipped score has no weight to speak of
_SMALLEST_TAIL = 1e-100


@dataclass(frozen=True)
class Ordinary:
    """`centre` is c, the mean of ordinary units' true ratios. `variance` is τ, their variance over c²."""

    centre: float
    variance: float = 0.0
    units: int = 0  # how many they were estimated from; 0 if they are taken as known

    def critical(self, limits: str) -> float:
        """The mid-p value at the "95" or "99.8" per cent limits. Student's t allows for estimating c and τ."""
        if not self.units:
            return TAILS[limits]
        return float(special.ndtr(special.stdtrit(self.units - 1, TAILS[limits]) * np.sqrt(1 + 1 / self.units)))

    def at_least(self, count: Array, expected: Array) -> Array:
        """The chance of this count or more."""
        mean, some = self.centre * expected, np.maximum(count, 1e-300)
        if not self.variance:
            return np.where(count > 0, special.gammainc(some, mean), 1.0)
        odds = self.variance * mean
        return np.where(count > 0, special.betainc(some, 1 / self.variance, odds / (1 + odds)), 1.0)

    def under(self, count: Array, expected: Array) -> Array:
        """The chance of less than this count, which keeps its digits where it is small."""
        mean, some = self.centre * expected, np.maximum(count, 1e-300)
        if not self.variance:
            return np.where(count > 0, special.gammaincc(some, mean), 0.0)
        return np.where(count > 0, special.betainc(1 / self.variance, some, 1 / (1 + self.variance * mean)), 0.0)

    def mid_p(self, count: Array, expected: Array, *, above: bool) -> Array:
        """The chance of a count further out on one side, plus half that of this count."""
        tail = self.at_least if above else self.under
        return (tail(count, expected) + tail(count + 1, expected)) / 2

    def tail(self, count: Array, expected: Array) -> Array:
        """The mid-p value on the side where the count lies."""
        return np.minimum(self.mid_p(count, expected, above=True), self.mid_p(count, expected, above=False))

    def limit(self, expected: Array, limits: str, *, above: bool) -> Array:
        """The ratio whose mid-p value is `critical`, by bisection. NaN where even a count of 0 is within it."""
        mean, tail = self.centre * expected, self.critical(limits)
        low, high = np.zeros(len(expected)), 200 * (1 + mean) * (1 + self.variance)
        for _ in range(45):
            middle = (low + high) / 2
            too_high = (self.mid_p(middle, expected, above=above) < tail) == above
            low, high = np.where(too_high, low, middle), np.where(too_high, middle, high)
        return np.where(low > 0, low / expected, np.nan)

    def clipped_scores(self, count: Array, expected: Array) -> tuple[float, float]:
        """The totals of the clipped normal scores and of their squares.

        A count stands for a range of probabilities, and is given the mean over that range. So the scores of ordinary
        units have the moments of clipped normal ones, however few the events.
        """
        ends = 1 - self.at_least(np.array([count, count + 1]), expected)
        (first, last), (first_square, last_square) = _integrals(ends)
        below, above, width = ends[1] <= _CLIPPED, ends[0] >= 1 - _CLIPPED, np.maximum(ends[1] - ends[0], 1e-300)
        scores = np.where(below, -_CLIP, np.where(above, _CLIP, (last - first) / width))
        return float(scores.sum()), float(np.where(below | above, _CLIP**2, (last_square - first_square) / width).sum())


def _integrals(probability: Array) -> tuple[Array, Array]:
    """Integrals over the probability of the clipped normal score and of its square, each up to a constant."""
    inner = np.minimum(np.maximum(probability, _CLIPPED), 1 - _CLIPPED)
    score, beyond = special.ndtri(inner), probability - inner
    density = np.exp(-(score**2) / 2) / np.sqrt(2 * np.pi)
    return _CLIP * np.abs(beyond) - density, _CLIP**2 * beyond + inner - score * density


_MEAN_SQUARE = float(np.diff(_integrals(np.array([0.0, 1.0]))[1])[0])  # 0.9205


def proposal_2(count: Array, expected: Array) -> Ordinary:
    """The least variance at which the scores, centred on zero, have no more than the mean square that they should."""
    from scipy.optimize import brentq

    start = float(np.log(count.sum() / expected.sum()))

    @cache
    def centred(variance: float) -> Ordinary:
        @cache
        def total(log_centre: float) -> float:
            return Ordinary(np.exp(log_centre), variance).clipped_scores(count, expected)[0]

        reach = 0.1 if total(start) > 0 else -0.1
        while total(start + reach) * reach > 0:
            reach *= 2
        return Ordinary(float(np.exp(brentq(total, start, start + reach, xtol=1e-13))), variance, len(count))

    def excess(variance: float) -> float:
        return centred(variance).clipped_scores(count, expected)[1] - _MEAN_SQUARE * (len(count) - 1)

    if excess(0.0) <= 0:
        return centred(0.0)
    for low, high in pairwise(_VARIANCES):
        if excess(high) <= 0:
            return centred(brentq(excess, low, high, xtol=1e-16, rtol=1e-11))
    return centred(_VARIANCES[-1])


def ordinary_units(count: Array, expected: Array) -> Ordinary:
    """Fit how units vary. Among few, even a clipped score widens the limits, so the most extreme may be left out.

    The largest set is left out whose members all lie beyond the rest's 99.8% limits; or failing that, the most extreme
    unit if it is beyond their 95% limits.
    """
    units, whole = len(count), proposal_2(count, expected)
    if units > _CROWD:
        return whole
    order = most_unusual_first(whole, count, expected)
    for size in range(min(_MOST_ASIDE, (units - 1) // 4), 0, -1):
        aside, rest = order[:size], order[size:]
        if count[rest].any():
            found = proposal_2(count[rest], expected[rest])
            if (found.tail(count[aside], expected[aside]) < found.critical("99.8" if size > 1 else "95")).all():
                return found
    return whole


def most_unusual_first(ordinary: Ordinary, count: Array, expected: Array) -> np.ndarray:
    """Positions, in order of the mid-p value, and beyond its range by the Poisson residual."""
    residual = np.abs(count - ordinary.centre * expected) / np.sqrt(expected)
    return np.lexsort((-residual, np.maximum(ordinary.tail(count, expected), _SMALLEST_TAIL)))
