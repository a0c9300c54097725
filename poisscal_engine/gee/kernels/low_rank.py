"""p × p matrices that are kept in a few columns, for a factor with thousands of levels of which a cluster has one.

The information is then an arrowhead: zero but for its diagonal and the rows and columns of the c common predictors. Its
inverse, and products of the two, are a diagonal plus a low rank. So a fit takes time in p and not in p³.

Both classes stand in for arrays. What they cannot do in their own form they do with the matrix written out.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from poisscal_engine.core.arrays import Array, Codes


class LowRank(NDArrayOperatorsMixin):
    """diag(spine) + left·right′, where `left` and `right` are p × r."""

    ndim = 2

    def __init__(self, spine: Array, left: Array, right: Array) -> None:
        self.spine, self.left, self.right = spine, left, right

    def __len__(self) -> int:
        return len(self.spine)

    @cached_property
    def _written_out(self) -> Array:
        out = self.left @ self.right.T
        out.flat[:: len(self) + 1] += self.spine
        return out

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        return self._written_out.copy() if copy else self._written_out

    def __getitem__(self, places: Any) -> Array:
        return self._written_out[places]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._written_out, name)

    @property
    def T(self) -> "LowRank":
        return LowRank(self.spine, self.right, self.left)

    def diagonal(self) -> Array:
        return self.spine + np.vecdot(self.left, self.right)

    def dot(self, other: Any) -> Any:
        if not isinstance(other, LowRank):
            return (self.spine * other.T).T + self.left @ (self.right.T @ other)
        left = np.hstack([self.spine[:, None] * other.left, self.left])
        return LowRank(self.spine * other.spine, left, np.hstack([other.right, other.T.dot(self.right)]))

    def _scaled(self, factor: float) -> "LowRank":
        return LowRank(factor * self.spine, factor * self.left, self.right)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        first, last = inputs[0], inputs[-1]
        if method == "__call__" and not options:
            if ufunc is np.matmul and first.ndim <= 2 and last.ndim <= 2:
                return self.dot(last) if first is self else self.T.dot(first.T).T
            if ufunc is np.multiply and isinstance(factor := last if first is self else first, int | float):
                return self._scaled(factor)
            if ufunc is np.divide and isinstance(last, int | float):
                return self._scaled(1 / last)
            if ufunc in (np.add, np.subtract) and isinstance(first, Arrowhead) and isinstance(last, Arrowhead):
                return Arrowhead(ufunc(first.spine, last.spine), first.common, ufunc(first.border, last.border))
        plain = (np.asarray(one) if isinstance(one, LowRank) else one for one in inputs)
        return getattr(ufunc, method)(*plain, **options)


@dataclass(frozen=True)
class Complement:
    """An arrowhead is congruent to diag(`own`) beside its Schur complement `corner` (c × c)."""

    own: Array  # the diagonal, outside the common columns
    corner: Array
    reciprocals: Array  # of the whole diagonal, with 0 in the common columns
    basis: Array  # p × c: each common column, less its regression on the others


class Arrowhead(LowRank):
    """diag(spine), plus `border` (c × p) in the `common` rows. Outside their corner, the columns mirror those rows."""

    def __init__(self, spine: Array, common: Codes, border: Array) -> None:
        self.spine, self.common, self.border = spine, common, border

    @cached_property
    def _units(self) -> Array:
        """The common columns of the identity, p × c."""
        return (np.arange(len(self))[:, None] == self.common).astype(float)

    @cached_property
    def left(self) -> Array:  # type: ignore[override]
        return np.hstack([self._units, self.border.T * ~self._units.any(axis=1, keepdims=True)])

    @cached_property
    def right(self) -> Array:  # type: ignore[override]
        return np.hstack([self.border.T, self._units])

    def _scaled(self, factor: float) -> "Arrowhead":
        return Arrowhead(factor * self.spine, self.common, factor * self.border)

    @np.errstate(all="ignore")
    def complement(self) -> Complement:
        reciprocals = 1 / self.spine
        reciprocals[self.common] = 0
        basis = self._units - self.border.T * reciprocals[:, None]
        corner = self.border @ basis + np.diag(self.spine[self.common])
        return Complement(np.delete(self.spine, self.common), (corner + corner.T) / 2, reciprocals, basis)
