"""Symmetric matrices whose rows may be on very different scales."""

from typing import cast

import numpy as np

from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.gee.kernels.low_rank import Arrowhead, LowRank


@np.errstate(all="ignore")
def invert(information: Array) -> Array:
    """The inverse of a symmetric matrix whose rows may be on very different scales; NaN if it is singular."""
    if isinstance(information, Arrowhead):
        parts = information.complement()
        return cast(Array, LowRank(parts.reciprocals, parts.basis @ invert(parts.corner), parts.basis))
    root = np.sqrt(information.diagonal())
    scales = root * root[:, None]
    try:
        inverse = np.linalg.inv(information / scales) / scales
    except np.linalg.LinAlgError:
        return np.full_like(information, np.nan)
    return (inverse + inverse.T) / 2


def is_positive(matrices: Array) -> bool:
    """Whether a symmetric matrix, or each of a stack, is positive definite."""
    if isinstance(matrices, Arrowhead):
        parts = matrices.complement()
        return bool(np.all(parts.own > 0)) and is_positive(parts.corner)
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return False
    return True


def positive_eigenvalues(matrix: Array) -> int:
    """How many a symmetric matrix has, which by Sylvester's law of inertia is the same in any basis."""
    if isinstance(matrix, Arrowhead):
        parts = matrix.complement()
        return int(np.count_nonzero(parts.own > 0)) + positive_eigenvalues(parts.corner)
    return int(np.count_nonzero(np.linalg.eigvalsh(unit_diagonal(matrix)[0]) > 0))


def diagonal_like(matrix: Array, values: Array) -> Array:
    """diag(values), kept in the same form as `matrix`."""
    if isinstance(matrix, Arrowhead):
        return cast(Array, Arrowhead(values, matrix.common, np.zeros_like(matrix.border)))
    return np.diag(values)


def with_corner(matrix: Array, common: Codes, corner: Array) -> Array:
    """The identity, in the same form as `matrix`, but with `corner` in the common rows and columns."""
    spine, border = np.ones(len(matrix)), np.zeros((len(common), len(matrix)))
    spine[common], border[:, common] = 0, corner
    out = Arrowhead(spine, common, border)
    return cast(Array, out) if isinstance(matrix, Arrowhead) else np.asarray(out)


def column_products(left: Array, right: Array) -> Array:
    """The diagonal of left′·right, without the rest of it."""
    if isinstance(left, LowRank) and isinstance(right, LowRank):
        return (left.T @ right).diagonal()
    return np.einsum("pq,pq->q", left, right)


def square_root(matrices: Array) -> Array:
    """W with WW′ equal to a matrix, or to each of a stack."""
    scales = np.sqrt(matrices.diagonal(axis1=-2, axis2=-1))[..., None]
    values, vectors = np.linalg.eigh(matrices / scales / scales.mT)
    return scales * vectors * np.sqrt(np.maximum(values, 0))[..., None, :]


def whitener(gram: Array) -> Array:
    """The lower triangular W with W·gram·W′ = I."""
    unit, lengths = unit_diagonal(gram)
    return np.linalg.inv(np.linalg.cholesky(unit)) / lengths


def unit_diagonal(gram: Array) -> tuple[Array, Array]:
    """The Gram matrix of the columns at unit length, and their lengths."""
    lengths = np.sqrt(np.abs(gram.diagonal()))
    lengths[lengths == 0] = 1
    return gram / lengths / lengths[:, None], lengths
