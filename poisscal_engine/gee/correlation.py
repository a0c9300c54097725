"""Working correlations that need no matrix: independence, exchangeable and AR(1).

Every structure is estimated as in geepack, by weighted least squares on the products of Pearson residuals over the
pairs of rows within clusters. `sums` totals such products by kind of pair. Given the weights it counts the pairs.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from poisscal_engine.arrays import Array, total
from poisscal_engine.gee.lags import Lags
from poisscal_engine.gee.panel import Block

Solve = Callable[[Array], Array]
"""Multiplies each cluster of a grid, or of a stack of grids, by R⁻¹. It may return its argument."""

MARGIN = 1e-8  # a matrix with an eigenvalue below this counts as singular


@dataclass(frozen=True, eq=False, kw_only=True)
class Correlation:
    """Independence, and the base of the other structures. A parameter that no pair informs is NaN, and acts as 0."""

    alpha: Array = field(default_factory=lambda: np.zeros(0))
    fixed: bool = False

    @property
    def parameters(self) -> Array:
        """As reported."""
        return self.alpha

    def sums(self, v: Array, block: Block) -> Array:
        return np.zeros(0)

    def join(self, sums: Sequence[Array]) -> Array:
        """The blocks' sums, as the panel's."""
        return total(sums)

    def estimate(self, products: Array, pairs: Array) -> Self:
        """From the sums of wⱼwₖeⱼeₖ/φ and of wⱼwₖ."""
        return replace(self, alpha=np.divide(products, pairs, out=np.full(len(pairs), np.nan), where=pairs > 0))

    def is_valid(self) -> bool:
        return True

    def inverse(self, block: Block) -> Solve:
        return lambda v: v

    def matrix(self, visits: np.ndarray) -> Array:
        """R for one cluster with rows at these visits; for display."""
        return np.eye(len(visits))


@dataclass(frozen=True, eq=False, kw_only=True)
class Exchangeable(Correlation):
    """Equal correlation between any two rows of a cluster."""

    largest: int

    @property
    def _rho(self) -> float:
        return float(self.alpha[0]) if self.largest > 1 else 0.0

    def sums(self, v: Array, block: Block) -> Array:
        totals = np.ones(len(v)).dot(v)
        return np.array([(totals.dot(totals) - np.vdot(v, v)) / 2 if len(v) > 1 else 0.0])

    def is_valid(self) -> bool:
        return 1 - self._rho > MARGIN and 1 + (self.largest - 1) * self._rho > MARGIN

    def inverse(self, block: Block) -> Solve:
        """R⁻¹ = (I − c·11′)/(1 − α), with c = α/(1 + (m − 1)α)."""
        rho = self._rho
        c = rho / (1 + ((block.sizes if block.padded else len(block.count)) - 1) * rho)
        ones = np.ones((1, len(block.count)))  # `sum` is slow down a few long columns

        def solve(v: Array) -> Array:
            out = v - c * (ones @ v)
            out *= 1 / (1 - rho)
            return out

        return solve

    def matrix(self, visits: np.ndarray) -> Array:
        return np.where(np.eye(len(visits)), 1.0, self._rho)


@dataclass(frozen=True, eq=False, kw_only=True)
class Autoregressive(Correlation):
    """Correlation α^lag. Elapsed time is measured in mean gaps, so the search for α is the same in any units."""

    lags: Lags
    times: Array
    gap: float  # the mean time between neighbouring rows
    elapsed: bool  # if so α must be positive: its fractional powers have no meaning otherwise
    first_lag_only: bool  # SAS's estimator

    @property
    def unit(self) -> float:
        return self.gap if self.elapsed else 1.0

    @property
    def parameters(self) -> Array:
        return self.alpha ** (1 / self.unit)

    def sums(self, v: Array, block: Block) -> Array:
        return self.lags.sums(v, block)

    def join(self, sums: Sequence[Array]) -> Array:
        joined = self.lags.join(sums)
        return joined[self.lags.values == 1].sum(keepdims=True) if self.first_lag_only else joined

    def estimate(self, products: Array, pairs: Array) -> Self:
        if not len(used := pairs.nonzero()[0]):
            return replace(self, alpha=np.array([np.nan]))
        lags = np.ones(1) if self.first_lag_only else self.lags.values[used] / self.unit
        signed = not self.elapsed and lags.min() == 1
        start = float(self.alpha[0]) or (0.0 if signed else 0.5 ** (self.unit / self.gap))
        return replace(self, alpha=np.array([_fit_decay(lags, products[used], pairs[used], start, -1.0 * signed)]))

    def is_valid(self) -> bool:
        alpha = float(self.alpha[0])
        return not (abs(alpha) > 1 - MARGIN or (self.elapsed and 0 < alpha < MARGIN))

    def inverse(self, block: Block) -> Solve:
        """R⁻¹ = D′D, where D takes each row less ρ times the row above, over √(1 − ρ²)."""
        rho = self._decay(self.lags.of(block)).take(self.lags.gaps(block))
        precision = 1 / (1 - rho * rho)

        def solve(v: Array) -> Array:
            out = np.empty_like(v)
            later = out[..., 1:, :]
            out[..., 0, :] = v[..., 0, :]
            np.multiply(v[..., :-1, :], -rho, out=later)
            later += v[..., 1:, :]
            later *= precision
            out[..., :-1, :] -= rho * later
            return out

        return solve

    def matrix(self, visits: np.ndarray) -> Array:
        times = self.times[visits]
        return self._decay(np.abs(times[:, None] - times)) + np.eye(len(times))

    def _decay(self, lags: Array) -> Array:
        """α^lag, but 0 at lag 0, which marks padding."""
        alpha = float(self.alpha[0])
        return (0.0 if math.isnan(alpha) else alpha) ** (lags / self.unit) * (lags > 0)


def _fit_decay(lags: Array, products: Array, pairs: Array, alpha: float, low: float) -> float:
    """The α between `low` and 1 that minimises Σ pairs·(products/pairs − α^lag)², by Newton's method in a bracket."""
    high, exponents = 1.0, lags - 1
    observed, fitted = lags * products, lags * pairs
    linear, square = np.array([observed, observed * exponents]), np.array([fitted, fitted * (lags + exponents)])
    for _ in range(100):
        power = alpha**exponents
        (pull, pull_change), (push, push_change) = linear.dot(power).tolist(), square.dot(power * power).tolist()
        descent, curvature = pull - alpha * push, push_change - (pull_change / alpha if alpha else 0.0)
        low, high = (alpha, high) if descent > 0 else (low, alpha)
        proposal = alpha + descent / curvature if curvature > 0 else np.nan
        if abs(proposal - alpha) < 1e-7 * abs(alpha) and low <= proposal <= high:  # Newton squares what error is left
            return proposal
        alpha = proposal if low < proposal < high else (low + high) / 2
        if high - low < 1e-15:
            break
    return alpha
