"""Which columns of the design a block stores, and the products that depend on it.

A cluster is zero in nearly all the columns of a factor with many levels. `Slots` leaves those out, so that the factor
costs about as much as one number does. A stack holds a grid, or a row of one value a cluster, for each stored column.
"""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.gee.kernels.low_rank import Arrowhead, LowRank

_WIDE = 256  # columns, from which it pays not to write out a p × p matrix
_FEW = 12  # columns, whose products are quickest one triangle only, a column at a time
_PART = 1_024  # cells
_THIN = range(16, 950)  # multiplications for each cell


def flat(grids: Array) -> Array:
    """p × m × k as p × mk."""
    return grids.reshape(len(grids), -1)


def each_cluster(left: Array, right: Array) -> Array:
    """k × p × p: each cluster's sum over rows of `left` times `right`, transposed."""
    return np.ascontiguousarray(left.transpose(2, 0, 1)) @ np.ascontiguousarray(right.T)


def _in_parts(cells: Array) -> tuple[Array, Array]:
    """Views of p × n values: a stack of equal parts, and what is left over."""
    edge = cells.shape[1] - cells.shape[1] % _PART
    return cells[:, :edge].reshape(len(cells), -1, _PART).swapaxes(0, 1), cells[:, edge:]


def _is_thin(height: int, cells: Array) -> bool:
    """Whether a product is quicker in parts. BLAS copies the arguments of a large one, which doubles a thin one's time.

    NumPy's `@` lets other threads run only if its result is large, so whole products use `dot`.
    """
    return height * len(cells) in _THIN and cells.shape[1] > 4 * _PART


class Columns:
    """All p columns, in order."""

    def keeping(self, kept: Mask | Codes | slice) -> Self:
        """The stored columns of the chosen clusters."""
        return self

    def common_part(self, stack: Array, wanted: Codes) -> Array:
        """The grids of the `wanted` columns, which are those that every cluster of the panel stores."""
        return stack[wanted]

    def combine(self, weights: Array, stack: Array) -> Array:
        """Xw, for a vector of p weights or for each row of a matrix of them."""
        if isinstance(stack, LowRank):
            return weights @ stack
        cells = flat(stack)
        if weights.ndim == 1 or not _is_thin(len(weights), cells):
            return weights.dot(cells).reshape(weights.shape[:-1] + stack.shape[1:])
        out = np.empty((len(weights), *stack.shape[1:]))
        for part, place in zip(_in_parts(cells), _in_parts(flat(out)), strict=True):
            np.matmul(weights, part, out=place)
        return out

    def total(self, stack: Array, grid: Array) -> Array:
        """X′v."""
        return flat(stack).dot(grid.ravel())

    def group_totals(self, stack: Array, grid: Array, codes: Codes, groups: int) -> Array:
        """X′v within each group of cells, p × groups."""
        return np.array([np.bincount(codes.ravel(), (column * grid).ravel(), groups) for column in stack])

    def cross(self, left: Array, right: Array) -> Array:
        """p × p: the sum over cells of one stack times another, transposed. That must be symmetric."""
        left, right = flat(left), flat(right)
        if not _is_thin(len(left), right):
            return left.dot(right.T)
        if len(left) <= _FEW:
            out = np.empty((len(left), len(left)))
            for column in range(len(left)):
                out[column, column:] = out[column:, column] = left[column:].dot(right[column])
            return out
        parts, rest = (one @ other.mT for one, other in zip(_in_parts(left), _in_parts(right), strict=True))
        return parts.sum(axis=0) + rest

    def assemble(self, matrices: Array) -> Array:
        """p × p: the sum of a matrix for each cluster, of which the stored rows and columns are given."""
        return matrices.sum(axis=0)

    def times(self, matrix: Array, stack: Array) -> Array:
        """The stored part of a p × p matrix times each cell's values."""
        return self.combine(matrix, stack)

    def square(self, matrix: Array) -> Array:
        """The stored rows and columns of a p × p matrix, for each cluster or once for all."""
        return matrix[None]

    def expand(self, stack: Array) -> Array:
        """The stack with all p columns, p × … × k: those not stored are zero."""
        return stack

    def quadratic(self, matrices: Array, vectors: Array) -> Array:
        """v′Mv for each cluster's symmetric matrix and each row of `vectors`: k × rows."""
        first, second = np.triu_indices(vectors.shape[1])
        products = vectors[:, first] * vectors[:, second] * (2 - (first == second))
        return matrices[:, first, second] @ products.T


WHOLE = Columns()


@dataclass(frozen=True, eq=False)
class Slots(Columns):
    """The `common` columns, then s slots, each of which holds another column for each cluster."""

    width: int
    common: Codes
    own: Codes  # s × k; 0 marks a slot that the cluster does not need, whose values are zero

    @property
    def _stored(self) -> Codes:
        return np.vstack([self.common[:, None].repeat(self.own.shape[1], axis=1), self.own])

    def _split(self, stack: Array) -> tuple[Array, Array]:
        return stack[: len(self.common)], stack[len(self.common) :]

    def keeping(self, kept: Mask | Codes | slice) -> Self:
        return replace(self, own=self.own[:, kept])

    def common_part(self, stack: Array, wanted: Codes) -> Array:
        return stack[: len(wanted)]

    def combine(self, weights: Array, stack: Array) -> Array:
        common, slots = self._split(stack)
        out = super().combine(weights[..., self.common], common)
        cells = "mk" if stack.ndim == 3 else "k"
        out += np.einsum(f"...sk,s{cells}->...{cells}", weights.take(self.own, axis=-1), slots)
        return out

    def total(self, stack: Array, grid: Array) -> Array:
        common, slots = self._split(stack)
        out = np.bincount(self.own.ravel(), np.einsum("smk,mk->sk", slots, grid).ravel(), self.width)
        out[self.common] = super().total(common, grid)
        return out

    def group_totals(self, stack: Array, grid: Array, codes: Codes, groups: int) -> Array:
        common, slots = self._split(stack)
        places = self.own[:, None] * groups + codes
        out = np.bincount(places.ravel(), (slots * grid).ravel(), self.width * groups).reshape(self.width, groups)
        out[self.common] = super().group_totals(common, grid, codes, groups)
        return out

    def cross(self, left: Array, right: Array) -> Array:
        common, slots = self._split(left)
        return self._symmetric(super().cross(common, self._split(right)[0]), np.einsum("smk,qmk->sqk", slots, right))

    def assemble(self, matrices: Array) -> Array:
        edge = len(self.common)
        return self._symmetric(matrices[:, :edge, :edge].sum(axis=0), matrices[:, edge:].transpose(1, 2, 0))

    def _symmetric(self, corner: Array, rows: Array) -> Array:
        """p × p, from its common `corner` and each cluster's `rows` for its slots: s × stored columns × k."""
        if len(self.own) == 1 and self.width >= _WIDE:
            sums = np.array([np.bincount(self.own[0], row, self.width) for row in rows[0]])
            sums[:-1, self.common], sums[-1, self.common] = corner, 0
            return cast(Array, Arrowhead(sums[-1], self.common, sums[:-1]))
        places = self.own[:, None] * self.width + self._stored
        out = np.bincount(places.ravel(), rows.ravel(), self.width**2).reshape(self.width, self.width)
        out[self.common] = out[:, self.common].T
        out[np.ix_(self.common, self.common)] = corner
        return out

    def times(self, matrix: Array, stack: Array) -> Array:
        rows = matrix.take(self.own[:, None] * self.width + self._stored) * (self.own > 0)[:, None]
        return np.concatenate([self.combine(matrix[self.common], stack), np.einsum("sqk,q...k->s...k", rows, stack)])

    def square(self, matrix: Array) -> Array:
        stored = self._stored.T
        return matrix[stored[:, :, None], stored[:, None]]

    def expand(self, stack: Array) -> Array:
        common, slots = self._split(stack)
        out = np.zeros((self.width, *stack.shape[1:]))
        out[self.own, ..., np.arange(self.own.shape[1])] = np.moveaxis(slots, -1, 1)
        out[self.common] = common
        return out

    def quadratic(self, matrices: Array, vectors: Array) -> Array:
        edge, common = len(self.common), vectors[:, self.common]
        own = np.ascontiguousarray(vectors.T).take(self.own.T, axis=0)  # k × s × rows
        rest = (matrices[:, edge:, :edge].reshape(-1, edge) @ (2 * common.T)).reshape(own.shape)
        rest += (np.multiply if len(self.own) == 1 else np.matmul)(matrices[:, edge:, edge:], own)
        out = super().quadratic(matrices, common)
        out += np.einsum("ksq,ksq->kq", rest, own)
        return out
