"""A block's design with each row's level in place of a factor's columns.

Where every cluster has most levels, as it has most weeks, slots save nothing. But a row is still zero in all the
factor's columns but one, so the products that a fit needs are sums by level.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.gee.kernels.stored_columns import WHOLE, each_cluster


@dataclass(frozen=True, eq=False)
class Levels:
    """Of p columns, the c `common` ones as grids; and t terms, in each of which a cell has one column at most."""

    width: int
    common: Codes
    grids: Array  # c × m × k
    columns: Codes  # t × m × k; any where the value is zero
    values: Array  # t × m × k

    def keeping(self, kept: Mask) -> Self:
        """The design of the clusters marked in `kept` (k)."""
        grids, columns, values = self.grids, self.columns, self.values
        return replace(
            self, grids=grids.compress(kept, -1), columns=columns.compress(kept, -1), values=values.compress(kept, -1)
        )

    def whole(self) -> Array:
        """All the columns, p × m × k."""
        out = np.zeros((self.width, *self.grids.shape[1:]))
        np.put_along_axis(out, self.columns, self.values, axis=0)
        out[self.common] = self.grids
        return out

    def combine(self, weights: Array) -> Array:
        """Xw, for a vector of p weights or for each row of a matrix of them."""
        out = WHOLE.combine(weights[..., self.common], self.grids)
        for columns, values in zip(self.columns, self.values, strict=True):
            part = weights.take(columns, axis=-1)
            part *= values
            out += part
        return out

    def combine_each(self, weights: Array) -> Array:
        """Xᵢwᵢ, with a column of p weights for each cluster."""
        own = weights[self.columns, np.arange(weights.shape[1])]
        return np.einsum("cmk,ck->mk", self.grids, weights[self.common]) + np.einsum("tmk,tmk->mk", own, self.values)

    def total(self, grid: Array) -> Array:
        """X′v."""
        (out,) = self._by_level(self.values, grid[None])
        out[self.common] = WHOLE.total(self.grids, grid)
        return out

    def cluster_totals(self, grid: Array) -> Array:
        """X′v within each cluster, p × k."""
        (out,) = self._by_level_and_cluster((self.values * grid)[None])
        out[self.common] = np.einsum("cmk,mk->ck", self.grids, grid)
        return out

    def group_totals(self, grid: Array, codes: Codes, groups: int) -> Array:
        """X′v within each group of cells, p × groups."""
        places, cells = (self.columns * groups + codes).ravel(), (self.values * grid).ravel()
        out = np.bincount(places, cells, self.width * groups).reshape(self.width, groups)
        out[self.common] = WHOLE.group_totals(self.grids, grid, codes, groups)
        return out

    def row_squares(self, matrix: Array) -> Array:
        """x′Mx for each cell, where M is symmetric."""
        image = WHOLE.combine(matrix[np.ix_(self.common, self.common)], self.grids)
        out = np.zeros(self.grids.shape[1:])
        for columns, values in zip(self.columns, self.values, strict=True):
            image += matrix[self.common].take(columns, axis=1) * (2 * values)
            out += values * np.einsum("tmk,tmk->mk", matrix[columns, self.columns], self.values)
        return out + np.einsum("cmk,cmk->mk", image, self.grids)

    def gram(self, weight: Array) -> Array:
        """X′WX, for a grid of weights."""
        width, weighted = self.width, self.values * weight
        out = np.zeros((width, width))
        out[self.common] = self._by_level(weighted, self.grids)
        for one, other in combinations(range(len(weighted)), 2):
            pairs, products = self.columns[one] * width + self.columns[other], weighted[one] * self.values[other]
            out += np.bincount(pairs.ravel(), products.ravel(), width**2).reshape(width, width)
        out = out + out.T
        np.fill_diagonal(out, self._by_level(self.values * self.values, weight[None]))
        out[np.ix_(self.common, self.common)] = WHOLE.cross(self.grids * weight, self.grids)
        return out

    def quadratic(self, weight: Array, vectors: Array) -> Array:
        """v′Xᵢ′WXᵢv for each cluster and each row of `vectors`: k × rows. There must be one term only."""
        (values,), common = self.values, vectors[:, self.common]
        weighted = self.grids * weight
        mixed = self._by_level_and_cluster(weighted * values).mT @ vectors.T  # c × k × rows
        (squares,) = self._by_level_and_cluster((weight * values * values)[None])
        out = WHOLE.quadratic(each_cluster(weighted, self.grids), common)
        out += np.einsum("ckq,cq->kq", mixed, np.ascontiguousarray(2 * common.T))
        out += squares.T @ np.square(vectors.T)
        return out

    @cached_property
    def _aligned(self) -> bool:
        """Whether the clusters have their levels in the same rows of the grid, as they have weeks if none skips one."""
        return bool(np.all((self.columns == self.columns[..., :1]) | (self.values == 0)))

    def _by_level(self, values: Array, stack: Array) -> Array:
        """The sums, in each of the p columns, of multiples of the terms' `values` times each of n grids: n × p."""
        if self._aligned:
            by_row = stack.swapaxes(0, 1) @ values.transpose(1, 2, 0)  # m × n × t
            columns, products = self.columns[..., 0].T, iter(by_row.swapaxes(0, 1))
        else:
            columns, products = self.columns, (values * grid for grid in stack)
        return np.array([np.bincount(columns.ravel(), cells.ravel(), self.width) for cells in products])

    def _by_level_and_cluster(self, stack: Array) -> Array:
        """The sums in each column and cluster of each of n sets of t × m × k values: n × p × k."""
        clusters = self.columns.shape[-1]
        places = (self.columns * clusters + np.arange(clusters)).ravel()
        sums = [np.bincount(places, cells.ravel(), self.width * clusters) for cells in stack]
        return np.reshape(sums, (len(stack), self.width, clusters))
