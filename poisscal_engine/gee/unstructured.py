"""The unstructured and stationary working correlations (Liang and Zeger, 1986), whose matrices must be inverted."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.gee.correlation import MARGIN, Correlation, Solve
from poisscal_engine.gee.kernels.lag_sums import Lags, cells_at, spread, visits
from poisscal_engine.gee.kernels.panel import Block
from poisscal_engine.gee.kernels.patterns import Patterns, solve_by_gaps
from poisscal_engine.gee.matrices import invert, is_positive

_SHORT = 12  # up to this many rows, elementwise products beat a matrix product for each cluster
_LONG = 300  # rows
_FEW_VISITS = 100
_MOST_VISITS = 1.5  # for each that a cluster has; up to this, its gaps make a much smaller matrix than its rows
_LARGEST_NORM = 3e3  # of R⁻¹ for all visits; above this, working from it would cost digits that matter


@dataclass(frozen=True, eq=False, kw_only=True)
class Patterned(Correlation):
    """A correlation for each pair of visits, given by `between`."""

    patterns: dict[Block, tuple[Patterns, Codes]]
    visit_count: int
    suspects: list[Codes] = field(default_factory=list)  # patterns that last failed; later estimates share the list
    _inverses: dict[Patterns, Array] = field(default_factory=dict, init=False)

    @property
    def patience(self) -> int:
        """With hundreds of visits each try factorises a large matrix for every cluster, and β hardly moves."""
        return super().patience if max(len(block.count) for block in self.patterns) <= _LONG else 2

    def between(self, first: Codes, second: Codes) -> Array:
        raise NotImplementedError

    def matrix(self, visits: np.ndarray) -> Array:
        """R for one pattern of visits or a stack of them, in which padding is uncorrelated with everything."""
        first, second = visits[..., :, None], visits[..., None, :]
        matrices, rows = self.between(np.maximum(first, 0), np.maximum(second, 0)), np.arange(visits.shape[-1])
        matrices[visits < 0] = matrices.mT[visits < 0] = 0
        matrices[..., rows, rows] = 1
        return matrices

    @cached_property
    def _of_all_visits(self) -> Array | None:
        """R for all the visits, unless they are many and no cluster has most of them."""
        most = max(_FEW_VISITS, _MOST_VISITS * max(len(block.count) for block in self.patterns))
        return self.matrix(np.arange(self.visit_count)) if self.visit_count <= most else None

    @cached_property
    def _precision(self) -> Array | None:
        """Its inverse, if the visits are many and it is far from singular. It need not be positive."""
        if self.visit_count <= _FEW_VISITS or self._of_all_visits is None:
            return None
        precision = invert(self._of_all_visits)
        return precision if np.linalg.norm(precision) < _LARGEST_NORM else None

    def is_valid(self) -> bool:
        """Each cluster's matrix is part of the one for all visits, so that is enough, though not needed."""
        if self._of_all_visits is not None and _positive(self._of_all_visits):
            return True
        stacks = (stack for own in {own for own, _ in self.patterns.values()} for stack in own.in_stacks())
        for stack in (*self.suspects, *stacks):
            if not _positive(self.matrix(stack)):
                self.suspects[:] = [stack]
                return False
        return True

    def inverse(self, block: Block) -> Solve:
        own, of_cluster = self.patterns[block]
        if self.visit_count <= _MOST_VISITS * block.sizes.mean() and self._precision is not None:
            return solve_by_gaps(self._precision, own.visits[of_cluster])
        if (inverses := self._inverses.get(own)) is None:
            inverses = np.linalg.inv(self.matrix(own.visits))
            if own.kept:
                self._inverses[own] = inverses
        if len(inverses) == 1:
            return lambda v: inverses[0] @ v
        if len(block.count) <= _SHORT:
            each = np.ascontiguousarray(inverses.take(of_cluster, axis=0).T)
            return lambda v: np.einsum("abk,...bk->...ak", each, v)

        def solve(v: Array) -> Array:
            stack = np.ascontiguousarray(v.reshape(-1, *v.shape[-2:]).T)
            return np.ascontiguousarray((inverses[of_cluster] @ stack).T).reshape(v.shape)

        return solve


@dataclass(frozen=True, eq=False, kw_only=True)
class Unstructured(Patterned):
    """A parameter for each pair of visits, in the order 1:2, 1:3, … 2:3, …: the mean of that pair's products."""

    upper: tuple[Codes, Codes]  # the two visits of each parameter

    @cached_property
    def _whole(self) -> Array:
        whole = np.zeros((self.visit_count, self.visit_count))
        whole[self.upper] = np.where(np.isnan(self.alpha), 0, self.alpha)
        return whole + whole.T

    def sums(self, v: Array, block: Block) -> Array:
        if len(v) < self.visit_count or block.padded:
            v = spread(v, cells_at(visits(block)), self.visit_count)
        return v.dot(v.T)[self.upper]

    def between(self, first: Codes, second: Codes) -> Array:
        return self._whole[first, second]


@dataclass(frozen=True, eq=False, kw_only=True)
class Stationary(Patterned):
    """Toeplitz or m-dependent: the mean product at each lag in visits, and no correlation past the last parameter."""

    lags: Lags

    def sums(self, v: Array, block: Block) -> Array:
        by_lag = np.bincount(self.lags.of(block).astype(np.intp), self.lags.sums(v, block), len(self.alpha) + 1)
        return by_lag[1 : len(self.alpha) + 1]

    def between(self, first: Codes, second: Codes) -> Array:
        by_lag = np.concatenate([[1], np.where(np.isnan(self.alpha), 0, self.alpha), [0]])
        return by_lag.take(np.abs(first - second), mode="clip")


def _positive(matrices: Array) -> bool:
    return is_positive(matrices - MARGIN * np.eye(matrices.shape[-1]))
