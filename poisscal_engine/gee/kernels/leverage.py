"""Scores corrected for leverage, (I − HᵢB)^power·Uᵢ with B = H⁻¹, for the k clusters of a block.

Each `correct_` function returns those (s × k, for s stored columns), the leverages trace(BHᵢ) (k), and a row for each
direction of β in which a cluster's leverage is 1. The inverse is then a generalised one, which leaves those out.
"""

from collections.abc import Callable

import numpy as np

from poisscal_engine.core.arrays import Array
from poisscal_engine.gee.kernels.levels import Levels
from poisscal_engine.gee.kernels.panel import BLOCK_CELLS
from poisscal_engine.gee.kernels.stored_columns import Columns, each_cluster
from poisscal_engine.gee.matrices import square_root

_SERIES_LEVERAGE = 0.7  # below this a power series is quicker than an eigendecomposition for each cluster
_SHORT = 8  # up to this many rows, the series is quicker with each cluster's hat matrix written out
_UNIT = 1 - 1e-8  # an eigenvalue of BHᵢ above this is information that only cluster i has

Corrections = tuple[Array, Array, Array]


def correct_by_rows(columns: Columns, bread: Array, z: Array, solved: Array, r: Array, power: float) -> Corrections:
    """From Z and R⁻¹Z (s × m × k) and the residuals (m × k)."""
    spread = columns.times(bread, z)
    leverage, u = np.einsum("pmk,pmk->k", spread, solved), np.einsum("pmk,mk->pk", solved, r)
    high = leverage > _SERIES_LEVERAGE
    if not high.all():
        hat = np.einsum("pak,pbk->abk", spread, solved) if len(r) <= min(_SHORT, len(u)) else None

        def times_hat(term: Array) -> Array:
            if hat is None:
                return np.einsum("pmk,pk->mk", spread, np.einsum("pmk,mk->pk", solved, term))
            return np.einsum("abk,bk->ak", hat, term)

        u += np.einsum("pmk,mk->pk", solved, _series(np.einsum("pmk,pk->mk", spread, u * ~high), times_hat, power))
    directions = [bread[:0]]
    clusters, batch = np.flatnonzero(high), max(1, BLOCK_CELLS // len(u) ** 2)
    for some in (clusters[start : start + batch] for start in range(0, len(clusters), batch)):
        information = each_cluster(z[..., some], solved[..., some])
        u[:, some], _, found = correct_by_eigenvalues(columns.keeping(some), bread, information, u[:, some], power)
        directions.append(found)
    return u, leverage, np.vstack(directions)


def correct_by_levels(
    levels: Levels, bread: Array, slope: Array, pooling: tuple[float, Array | float], r: Array, power: float
) -> Corrections | None:
    """The same where Z = slope·X and R⁻¹ = precision·(I − share·11′), by sums by level. None if a leverage is high."""
    (precision, share), sums = pooling, levels.cluster_totals(slope)
    squares = np.einsum("mk,mk->k", levels.row_squares(bread), slope * slope)
    leverage = precision * (squares - share * np.einsum("pk,pk->k", bread @ sums, sums))
    if leverage.max() > _SERIES_LEVERAGE:
        return None

    def scores(residual: Array) -> Array:
        return levels.cluster_totals(precision * slope * (residual - share * residual.sum(axis=0)))

    def times_hat(term: Array) -> Array:
        return slope * levels.combine_each(bread @ scores(term))

    return scores(r + _series(times_hat(r), times_hat, power)), leverage, bread[:0]


def correct_by_eigenvalues(columns: Columns, bread: Array, h: Array, u: Array, power: float) -> Corrections:
    """From each Hᵢ (k × s × s) and Uᵢ (s × k)."""
    root = square_root(stored := columns.square(bread))
    values, vectors = np.linalg.eigh(root.mT @ h @ root)
    directions, unit = root @ vectors, values > _UNIT
    images, values = h @ directions, values.clip(1e-30)
    growth = np.where(unit, -1.0, np.expm1(power * np.log1p(-values))) / values
    u = u + np.einsum("kpe,ke->pk", images, growth * np.einsum("kpe,pk->ke", directions, u))
    cluster, direction = np.nonzero(unit)
    found = columns.keeping(cluster).combine(bread, images[cluster, :, direction].T).T
    return u, np.sum(stored * h, axis=(1, 2)), found


def _series(first: Array, times_hat: Callable[[Array], Array], power: float) -> Array:
    """(I − P)^power·r − r by the binomial series, where P = ZᵢBZᵢ′R⁻¹ is the hat matrix and `first` is Pr.

    Terms are summed as values for the rows, where they have no units.
    """
    term = first * -power
    result, negligible = term.copy(), 1e-26 * np.vdot(term, term)
    for order in range(2, 100):
        term = times_hat(term)
        if power != -1:
            term *= (order - 1 - power) / order
        result += term
        if np.vdot(term, term) <= negligible:
            break
    return result
