"""The base of the working correlations, and the two that need no time: independence and exchangeable.

Every α is estimated as in geepack (Halekoh, Højsgaard and Yan, 2006): it minimises Σ wⱼwₖ(eⱼeₖ/φ − ρⱼₖ(α))² over the
pairs of rows within clusters, for weights w and Pearson residuals e.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from poisscal_engine.core.arrays import Array, total
from poisscal_engine.gee.kernels.panel import Block

Solve = Callable[[Array], Array]
"""Multiplies each cluster of a grid, or of a stack of grids, by R⁻¹. It may return its argument."""

MARGIN = 1e-8  # a matrix with an eigenvalue below this counts as singular


class Pooling(NamedTuple):
    """R⁻¹ = precision·(I − share·11′), which needs only sums over a cluster's rows."""

    precision: float
    share: Array | float  # for each cluster, or one for all


@dataclass(frozen=True, eq=False, kw_only=True)
class Correlation:
    """A working correlation R(α); by default R = I. A parameter that no pair informs is NaN, and acts as 0."""

    alpha: Array = field(default_factory=lambda: np.zeros(0))
    fixed: bool = False

    @property
    def patience(self) -> int:
        """How many invalid estimates in a row a fit may pass through."""
        return 10

    @property
    def parameters(self) -> Array:
        """α in the user's units of time."""
        return self.alpha

    def sums(self, v: Array, block: Block) -> Array:
        """For each parameter, Σ vⱼvₖ over its pairs of rows in a grid `v` (m × k). Given weights, it counts pairs."""
        return np.zeros(0)

    def join(self, sums: Sequence[Array]) -> Array:
        """The panel's `sums`, from each block's."""
        return total(sums)

    def estimate(self, products: Array, pairs: Array) -> Self:
        """The moment estimate: each parameter's Σwⱼwₖeⱼeₖ/φ over its Σwⱼwₖ."""
        return replace(self, alpha=np.divide(products, pairs, out=np.full(len(pairs), np.nan), where=pairs > 0))

    def is_valid(self) -> bool:
        return True

    def inverse(self, block: Block) -> Solve:
        return lambda v: v

    def pooling(self, block: Block) -> Pooling | None:
        """The same inverse, if it has that form."""
        return None

    def matrix(self, visits: np.ndarray) -> Array:
        """R for one cluster with rows at these visits; for display."""
        return np.eye(len(visits))


class Independence(Correlation):
    """R = I: the estimates are those of Poisson regression, and only the errors allow for clusters."""

    def pooling(self, block: Block) -> Pooling:
        return Pooling(1.0, 0.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Exchangeable(Correlation):
    """Equal correlation between any two rows of a cluster (Liang and Zeger, 1986): the mean product of all pairs."""

    largest: int  # rows in a cluster

    @property
    def _rho(self) -> float:
        return float(self.alpha[0]) if self.largest > 1 else 0.0

    def sums(self, v: Array, block: Block) -> Array:
        totals = np.ones(len(v)).dot(v)
        return np.array([(totals.dot(totals) - np.vdot(v, v)) / 2 if len(v) > 1 else 0.0])

    def is_valid(self) -> bool:
        return 1 - self._rho > MARGIN and 1 + (self.largest - 1) * self._rho > MARGIN

    def pooling(self, block: Block) -> Pooling:
        """R⁻¹ = (I − c·11′)/(1 − α), with c = α/(1 + (m − 1)α)."""
        rho = self._rho
        return Pooling(1 / (1 - rho), rho / (1 + ((block.sizes if block.padded else len(block.count)) - 1) * rho))

    def inverse(self, block: Block) -> Solve:
        precision, share = self.pooling(block)
        ones = np.ones((1, len(block.count)))  # `sum` is slow down a few long columns

        def solve(v: Array) -> Array:
            out = v - share * (ones @ v)
            out *= precision
            return out

        return solve

    def matrix(self, visits: np.ndarray) -> Array:
        return np.where(np.eye(len(visits)), 1.0, self._rho)
