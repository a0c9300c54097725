"""Working correlations that need one factorisation for each pattern of observed visits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from poisscal_engine.arrays import Array, Codes
from poisscal_engine.gee.correlation import MARGIN, Correlation, Solve
from poisscal_engine.gee.lags import Lags, spread, visits
from poisscal_engine.gee.panel import Block, Panel

_SHORT = 12  # up to this many rows, elementwise products beat a matrix product for each cluster


@dataclass(frozen=True, eq=False)
class Patterns:
    """A block's distinct sets of visits, a row each with -1 for padding, and the one that each cluster has."""

    visits: Codes
    of_cluster: Codes

    @classmethod
    def of(cls, block: Block) -> Self:
        own = np.where(block.real, visits(block), -1) if block.padded else visits(block)
        if (own == own[:, :1]).all():
            return cls(own[:, :1].T, np.zeros(0, dtype=np.intp))
        rows = np.ascontiguousarray(own.T)
        _, first, index = np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_index=True, return_inverse=True)
        return cls(rows[first], index)


def find_patterns(panel: Panel) -> dict[Block, Patterns]:
    return dict(zip(panel.blocks, panel.map(Patterns.of), strict=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class Patterned(Correlation):
    """A correlation for each pair of visits, given by `between`."""

    patterns: dict[Block, Patterns]

    def between(self, first: Codes, second: Codes) -> Array:
        raise NotImplementedError

    def matrix(self, visits: np.ndarray) -> Array:
        """Also for a stack of patterns, in which padding is uncorrelated with everything."""
        first, second = visits[..., :, None], visits[..., None, :]
        matrices = np.where((first < 0) | (second < 0), 0.0, self.between(np.maximum(first, 0), np.maximum(second, 0)))
        return np.where(np.eye(visits.shape[-1], dtype=bool), 1.0, matrices)

    def is_valid(self) -> bool:
        for own in self.patterns.values():
            try:
                np.linalg.cholesky(self.matrix(own.visits) - MARGIN * np.eye(own.visits.shape[1]))
            except np.linalg.LinAlgError:
                return False
        return True

    def inverse(self, block: Block) -> Solve:
        own = self.patterns[block]
        inverses = np.linalg.inv(self.matrix(own.visits))
        if len(inverses) == 1:
            return lambda v: inverses[0] @ v
        if len(block.count) <= _SHORT:
            each = np.ascontiguousarray(inverses.T).take(own.of_cluster, axis=-1)
            return lambda v: np.einsum("abk,...bk->...ak", each, v)

        def solve(v: Array) -> Array:
            stack = np.ascontiguousarray(v.reshape(-1, *v.shape[-2:]).T)
            return np.ascontiguousarray((inverses[own.of_cluster] @ stack).T).reshape(v.shape)

        return solve


@dataclass(frozen=True, eq=False, kw_only=True)
class Unstructured(Patterned):
    """A parameter for each pair of visits, in the order 1:2, 1:3, … 2:3, …"""

    upper: tuple[Codes, Codes]  # the two visits of each parameter
    visit_count: int

    @cached_property
    def _whole(self) -> Array:
        whole = np.zeros((self.visit_count, self.visit_count))
        whole[self.upper] = np.where(np.isnan(self.alpha), 0, self.alpha)
        return whole + whole.T

    def sums(self, v: Array, block: Block) -> Array:
        if len(v) < self.visit_count or len(self.patterns[block].visits) > 1 or block.padded:
            v = spread(v, visits(block), self.visit_count)
        return (v @ v.T)[self.upper]

    def between(self, first: Codes, second: Codes) -> Array:
        return self._whole[first, second]


@dataclass(frozen=True, eq=False, kw_only=True)
class Stationary(Patterned):
    """A parameter for each lag in visits, as far as there are parameters; no correlation past that."""

    lags: Lags

    def sums(self, v: Array, block: Block) -> Array:
        by_lag = np.bincount(self.lags.values.astype(np.intp), self.lags.sums(v, block), len(self.alpha) + 1)
        return by_lag[1 : len(self.alpha) + 1]

    def between(self, first: Codes, second: Codes) -> Array:
        by_lag = np.concatenate([[1], np.where(np.isnan(self.alpha), 0, self.alpha), [0]])
        return by_lag.take(np.abs(first - second), mode="clip")
