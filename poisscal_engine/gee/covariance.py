"""Covariances of the coefficients, and how many clusters each rests on. All are in the panel's basis.

With B = H⁻¹, each sandwich is Σdᵢdᵢ′. The plain one has dᵢ = BUᵢ; Kauermann–Carroll (I − BHᵢ)^−½·BUᵢ; and
Mancl–DeRouen (I − BHᵢ)⁻¹·BUᵢ, which is the one-step change in β from deleting cluster i.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from poisscal_engine.arrays import Array, total
from poisscal_engine.gee.basis import invert
from poisscal_engine.gee.columns import Columns, each_cluster
from poisscal_engine.gee.equations import Local, State
from poisscal_engine.gee.panel import BLOCK_CELLS

_SERIES_LEVERAGE = 0.7  # below this a power series is quicker than an eigendecomposition for each cluster
_SERIES_ROWS = 20  # for each coefficient, in a cluster; likewise
_SHORT = 8  # up to this many rows, the series is quicker with each cluster's hat matrix written out
_ALONE = 1 - 1e-8  # an eigenvalue of BHᵢ above this is information that only cluster i has
_FAY_GRAUBARD_BOUND = 0.75
_LARGE = 300_000  # rows


@dataclass(frozen=True, eq=False)
class Adjusted:
    """A corrected sandwich, with each block's corrected scores Hdᵢ (their stored part) and leverages trace(BHᵢ)."""

    covariance: Array
    scores: list[Array]
    leverages: list[Array]
    lone: Array  # a row for each direction of β that one cluster alone determines, of unit length in the metric of H


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The scores and the information at a solution."""

    state: State
    bread: Array
    meat: Array

    @classmethod
    def at(cls, state: State) -> Self:
        def work(local: Local) -> Array:
            scores = local.scores()[:, None]
            return np.array([local.information(), local.block.columns.cross(scores, scores)])

        information, meat = total(state.map(work))
        return cls(state, invert(information), meat)

    @cached_property
    def scores(self) -> list[Array]:
        """For each block, the stored part of each Uᵢ."""
        return self.state.map(Local.scores)

    @property
    def plain(self) -> Array:
        return self.bread @ self.meat @ self.bread

    @cached_property
    def deletions(self) -> Adjusted:
        return self.adjusted(-1.0, keep_scores=True)

    @cached_property
    def jackknife(self) -> Adjusted:
        """`deletions`, without the scores if those would take much memory."""
        known = "deletions" in vars(self) or self.state.panel.rows < _LARGE
        return self.deletions if known else self.adjusted(-1.0, keep_scores=False)

    def adjusted(self, power: float, *, keep_scores: bool) -> Adjusted:
        """dᵢ = B(I − HᵢB)^power·Uᵢ, in which all but the first B involves only the cluster's own columns."""

        def work(local: Local) -> tuple[Array, Array, Array, Array]:
            columns, z = local.block.columns, local.z
            solved, spread = local.solve(z), columns.times(self.bread, z)
            leverage = np.einsum("pmk,pmk->k", spread, solved)
            plain = np.einsum("pmk,mk->pk", solved, local.residual)
            high = (leverage > _SERIES_LEVERAGE) | (z.shape[1] > _SERIES_ROWS * len(z))
            u = plain * ~high
            if not high.all():
                u += _series(spread, solved, u, power)
            sums = np.array([columns.cross(u[:, None], u[:, None]), np.zeros_like(self.bread)])
            lone = [self.bread[:0]]
            clusters, batch = np.flatnonzero(high), max(1, BLOCK_CELLS // len(u) ** 2)
            for some in (clusters[start : start + batch] for start in range(0, len(clusters), batch)):
                own, information = columns.keeping(some), each_cluster(z[..., some], solved[..., some])
                u[:, some], alone = self._exactly(own, information, plain[:, some], power)
                d = own.combine(self.bread, u[:, some])
                sums[1] += d @ d.T  # in the meat, scores that may be so large would swamp the others
                lone.append(alone)
            return sums, u if keep_scores else np.empty(0), leverage, np.vstack(lone)

        sums, scores, leverages, lone = zip(*self.state.map(work), strict=True)
        meat, rest = total(sums)
        return Adjusted(self.bread @ meat @ self.bread + rest, list(scores), list(leverages), np.vstack(lone))

    def _exactly(self, columns: Columns, information: Array, u: Array, power: float) -> tuple[Array, Array]:
        """(I − HᵢB)^power·Uᵢ from the eigenvalues of each BHᵢ, and the directions in which one of those is 1."""
        root = _root(columns.square(self.bread))
        values, vectors = np.linalg.eigh(root.mT @ information @ root)
        directions, alone = root @ vectors, values > _ALONE
        images = information @ directions
        values = values.clip(1e-30)
        growth = np.where(alone, -1.0, np.expm1(power * np.log1p(-values))) / values
        u = u + np.einsum("kpe,ke->pk", images, growth * np.einsum("kpe,pk->ke", directions, u))
        cluster, direction = np.nonzero(alone)
        return u, columns.keeping(cluster).combine(self.bread, images[cluster, :, direction].T).T

    def fay_graubard(self, transform: Array) -> Array:
        """Each element of Uᵢ over √(1 − min(0.75, (HᵢB)ⱼⱼ)). This depends on the basis, so it uses the user's."""
        back, forth = np.linalg.inv(transform), transform.T @ self.bread

        def work(local: Local) -> Array:
            columns, z = local.block.columns, local.z
            shares = np.einsum("pmk,pmk->pk", columns.times(back, z), local.solve(columns.times(forth, z)))
            scores = columns.times(back, local.scores()) / np.sqrt(1 - np.minimum(_FAY_GRAUBARD_BOUND, shares))
            scores = columns.times(transform, scores)[:, None]
            return columns.cross(scores, scores)

        return self.bread @ total(self.state.map(work)) @ self.bread

    def effective_clusters(self, contrasts: Array) -> Array:
        """For each row c, (Σaᵢ)²/Σaᵢ², where aᵢ = c′BHᵢBc is cluster i's share of its variance."""
        directions = contrasts @ self.bread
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
            stored, rows, _ = local.block.x.shape
            return (by_clusters if len(directions) > 3 * stored and stored < 12 * rows else by_rows)(local)

        return 1 / total(self.state.map(work))

    def joint_effective_clusters(self, contrasts: Array) -> float:
        """The same for q contrasts together, however they are coded: q(q + 1)/Σ(trace(Aᵢ²) + trace(Aᵢ)²).

        Aᵢ is cluster i's share of their covariance, scaled so that ΣAᵢ = I.
        """
        directions = _root(invert(contrasts @ self.bread @ contrasts.T)).T @ contrasts @ self.bread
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

        return len(contrasts) * (len(contrasts) + 1) / sum(self.state.map(work))


def _root(matrices: Array) -> Array:
    """W with WW′ equal to a matrix, or to each of a stack."""
    scales = np.sqrt(matrices.diagonal(axis1=-2, axis2=-1))[..., None]
    values, vectors = np.linalg.eigh(matrices / scales / scales.mT)
    return scales * vectors * np.sqrt(np.maximum(values, 0))[..., None, :]


def _series(spread: Array, solved: Array, u: Array, power: float) -> Array:
    """(I − HᵢB)^power·Uᵢ − Uᵢ by the binomial series, which needs only products with each cluster's rows.

    `spread` is BZᵢ′ and `solved` is Zᵢ′R⁻¹. Terms are summed as values for the rows, where they have no units.
    """
    hat = np.einsum("pak,pbk->abk", spread, solved) if spread.shape[1] <= min(_SHORT, len(u)) else None
    term = np.einsum("pmk,pk->mk", spread, u) * -power
    result, negligible = term.copy(), 1e-24 * np.vdot(term, term)
    for order in range(2, 100):
        if hat is None:
            term = np.einsum("pmk,pk->mk", spread, np.einsum("pmk,mk->pk", solved, term))
        else:
            term = np.einsum("abk,bk->ak", hat, term)
        if power != -1:
            term *= (order - 1 - power) / order
        result += term
        if np.vdot(term, term) <= negligible:
            break
    return np.einsum("pmk,mk->pk", solved, result)
