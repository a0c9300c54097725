"""How many clusters a contrast rests on in effect, which sets its degrees of freedom (Satterthwaite, 1946). B = H⁻¹."""

import numpy as np

from poisscal_engine.core.arrays import Array, total
from poisscal_engine.gee.correlation import Pooling
from poisscal_engine.gee.covariance import Sandwich
from poisscal_engine.gee.equations import BlockTerms
from poisscal_engine.gee.kernels.condensed import worth_condensing
from poisscal_engine.gee.kernels.levels import Levels
from poisscal_engine.gee.kernels.panel import BLOCK_CELLS, Block, Panel
from poisscal_engine.gee.kernels.stored_columns import Columns, each_cluster
from poisscal_engine.gee.matrices import column_products, invert, positive_eigenvalues, square_root

_BETWEEN = 0.95  # share of a column's variance that lies between clusters, above which it is cluster-level


def cluster_level_coefficients(panel: Panel) -> int:
    """How many independent combinations of the columns hardly vary within clusters, the intercept included."""

    def between(block: Block) -> Array:
        sums = block.cluster_totals(np.ones(block.count.shape))[:, None]
        return block.columns.cross(sums / block.sizes, sums)

    return positive_eigenvalues(total(panel.map(between)) - _BETWEEN * panel.rows * panel.gram)


def effective_clusters(sandwich: Sandwich, contrasts: Array) -> Array:
    """For each row c of `contrasts` (q × p), (Σaᵢ)²/Σaᵢ², where aᵢ = c′BHᵢBc is cluster i's share of its variance."""
    directions = contrasts @ sandwich.bread
    with np.errstate(all="ignore"):
        directions = directions / np.sqrt(column_products(directions.T, contrasts.T))[:, None]  # so that Σaᵢ = 1

    def by_rows(local: BlockTerms) -> Array:
        fewest = 1 if isinstance(local.block.design, Levels) else local.block.stored
        batch = max(fewest, BLOCK_CELLS // local.slope.size)
        squares = []
        for start in range(0, len(directions), batch):
            g = local.block.combine(directions[start : start + batch])
            g *= local.slope
            shares = np.einsum("qmk,qmk->qk", g, local.solve(g))
            squares.append(np.einsum("qk,qk->q", shares, shares))
        return np.concatenate(squares)

    def by_clusters(columns: Columns, informations: Array) -> Array:
        batch, squares = max(1, BLOCK_CELLS // 2 // len(directions)), np.zeros(len(directions))
        for start in range(0, len(informations), batch):
            some = slice(start, start + batch)
            shares = columns.keeping(some).quadratic(informations[some], directions)
            squares += np.einsum("kq,kq->q", shares, shares)
        return squares

    def by_levels(levels: Levels, slope: Array, pooling: Pooling) -> Array:
        shares = levels.quadratic(slope**2, directions).T
        if np.any(pooling.share):
            shares -= pooling.share * directions.dot(levels.cluster_totals(slope)) ** 2
        return pooling.precision**2 * np.einsum("qk,qk->q", shares, shares)

    def work(block: Block) -> Array:
        if block in sandwich.long:
            return by_clusters(block.columns, sandwich.long[block][0])
        local, stored, rows = sandwich.state.local(block), block.stored, len(block.count)
        if isinstance(levels := block.design, Levels):
            if local.pooling and len(levels.columns) == 1 and len(directions) > len(levels.common):
                return by_levels(levels, local.slope, local.pooling)
            return by_rows(local)
        if len(directions) > 3 * stored and stored < 12 * rows:  # each Hᵢ is small, and serves many contrasts
            return by_clusters(block.columns, local.informations())
        return by_rows(local)

    if worth_condensing(sandwich.state.panel, len(directions)):
        return 1 / by_clusters(*sandwich.condensed)
    return 1 / total(sandwich.state.panel.map(work))


def joint_effective_clusters(sandwich: Sandwich, contrasts: Array) -> float:
    """The effective clusters of q contrasts together, however they are coded: q(q + 1)/Σ(trace(Aᵢ²) + trace(Aᵢ)²).

    Aᵢ is cluster i's share of their covariance, scaled so that ΣAᵢ = I.
    """
    directions = square_root(invert(contrasts @ sandwich.bread @ contrasts.T)).T @ contrasts @ sandwich.bread
    metric = directions.T @ directions

    def shares(block: Block) -> Array:
        """For each cluster, the smallest matrix with the traces of Aᵢ."""
        if block in sandwich.long:
            return block.columns.square(metric) @ sandwich.long[block][0]
        local = sandwich.state.local(block)
        if len(directions) > len(z := local.z):
            left, right = block.columns.times(metric, z), local.solve(z)
        else:
            right = local.solve(left := block.columns.combine(directions, z))
        if len(left) > left.shape[1]:
            left, right = left.swapaxes(0, 1), right.swapaxes(0, 1)
        return each_cluster(left, right)

    def traces(block: Block) -> float:
        own = shares(block)
        return float(np.einsum("kab,kba->", own, own) + np.sum(np.einsum("kaa->k", own) ** 2))

    return len(contrasts) * (len(contrasts) + 1) / sum(sandwich.state.panel.map(traces))
