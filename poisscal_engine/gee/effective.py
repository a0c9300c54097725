"""How many clusters a contrast rests on in effect, which sets its degrees of freedom. B is H⁻¹."""

import numpy as np

from poisscal_engine.arrays import Array, total
from poisscal_engine.gee.basis import invert, square_root
from poisscal_engine.gee.columns import each_cluster
from poisscal_engine.gee.covariance import Sandwich
from poisscal_engine.gee.equations import Local
from poisscal_engine.gee.panel import BLOCK_CELLS


def effective_clusters(sandwich: Sandwich, contrasts: Array) -> Array:
    """For each row c, (Σaᵢ)²/Σaᵢ², where aᵢ = c′BHᵢBc is cluster i's share of its variance."""
    directions = contrasts @ sandwich.bread
    with np.errstate(all="ignore"):
        directions /= np.sqrt(np.einsum("qp,qp->q", directions, contrasts))[:, None]  # so that Σaᵢ = 1

    def by_rows(local: Local) -> Array:
        batch = max(len(local.block.x), BLOCK_CELLS // local.slope.size)
        squares = []
        for start in range(0, len(directions), batch):
            g = local.block.columns.combine(directions[start : start + batch], local.block.x)
            g *= local.slope
            shares = np.einsum("qmk,qmk->qk", g, local.solve(g))
            squares.append(np.einsum("qk,qk->q", shares, shares))
        return np.concatenate(squares)

    def by_clusters(local: Local) -> Array:
        information, squares = each_cluster(z := local.z, local.solve(z)), np.zeros(len(directions))
        batch = max(1, BLOCK_CELLS // 2 // len(directions))
        for start in range(0, len(information), batch):
            some = slice(start, start + batch)
            shares = local.block.columns.keeping(some).quadratic(information[some], directions)
            squares += np.einsum("kq,kq->q", shares, shares)
        return squares

    def work(local: Local) -> Array:
        """Each cluster's Hᵢ is worth writing out if it is small, and serves many contrasts."""
        stored, rows, _ = local.block.x.shape
        return (by_clusters if len(directions) > 3 * stored and stored < 12 * rows else by_rows)(local)

    return 1 / total(sandwich.state.map(work))


def joint_effective_clusters(sandwich: Sandwich, contrasts: Array) -> float:
    """The same for q contrasts together, however they are coded: q(q + 1)/Σ(trace(Aᵢ²) + trace(Aᵢ)²).

    Aᵢ is cluster i's share of their covariance, scaled so that ΣAᵢ = I.
    """
    directions = square_root(invert(contrasts @ sandwich.bread @ contrasts.T)).T @ contrasts @ sandwich.bread
    metric = directions.T @ directions

    def work(local: Local) -> float:
        columns, z = local.block.columns, local.z
        if len(directions) > len(z):  # these two have the same traces, and are smaller
            left, right = columns.times(metric, z), local.solve(z)
        else:
            right = local.solve(left := columns.combine(directions, z))
        if len(left) > left.shape[1]:  # and so has the m × m product
            left, right = left.swapaxes(0, 1), right.swapaxes(0, 1)
        shares = each_cluster(left, right)
        return float(np.einsum("kab,kba->", shares, shares) + np.sum(np.einsum("kaa->k", shares) ** 2))

    return len(contrasts) * (len(contrasts) + 1) / sum(sandwich.state.map(work))
