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
from poisscal_engine.gee.equations import Local, State
from poisscal_engine.gee.panel import BLOCK_CELLS, combine

_SERIES_LEVERAGE = 0.7  # below this a power series is quicker than an eigendecomposition for each cluster
_SERIES_ROWS = 20  # for each coefficient, in a cluster; likewise
_ALONE = 1 - 1e-8  # an eigenvalue of BHᵢ above this is information that only cluster i has
_FAY_GRAUBARD_BOUND = 0.75


@dataclass(frozen=True, eq=False)
class Adjusted:
    """Each block's dᵢ (p × k) and leverages trace(BHᵢ); and the directions of β that one cluster alone determines."""

    terms: list[Array]
    leverages: list[Array]
    lone: Array  # a row for each direction, of unit length in the metric of H

    @property
    def covariance(self) -> Array:
        return outer_sum(self.terms)


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The scores and the information at a solution."""

    state: State
    bread: Array
    meat: Array

    @classmethod
    def at(cls, state: State) -> Self:
        parts = state.map(lambda local: (local.information(), outer_sum([local.scores()])))
        information, meat = np.sum(parts, axis=0)
        return cls(state, invert(information), meat)

    @cached_property
    def scores(self) -> list[Array]:
        """p × k for each block."""
        return self.state.map(Local.scores)

    @property
    def plain(self) -> Array:
        return self.bread @ self.meat @ self.bread

    @cached_property
    def deletions(self) -> Adjusted:
        return self.adjusted(-1.0)

    def adjusted(self, power: float) -> Adjusted:
        """dᵢ = (I − BHᵢ)^power·BUᵢ, worked in the coordinates in which H is the identity."""
        root = _root(self.bread)

        def work(local: Local) -> tuple[Array, Array, Array]:
            z = combine(root.T, local.block.x)
            z *= local.slope
            solved = local.solve(z)
            leverage = np.einsum("pmk,pmk->k", z, solved)
            u = np.einsum("pmk,mk->pk", solved, local.residual)
            high = (leverage > _SERIES_LEVERAGE) | (z.shape[1] > _SERIES_ROWS * len(z))
            d = np.empty_like(u) if high.all() else _series(z, solved, u * ~high, power)
            lone = [np.zeros((0, len(u)))]
            clusters, batch = np.flatnonzero(high), max(1, BLOCK_CELLS // len(u) ** 2)
            for some in (clusters[start : start + batch] for start in range(0, len(clusters), batch)):
                values, vectors = np.linalg.eigh(_each_cluster(z[..., some], solved[..., some]))
                factors = np.where(values > _ALONE, 0.0, np.abs(1 - values) ** power)
                d[:, some] = np.einsum("kpe,ke->pk", vectors, factors * np.einsum("kpe,pk->ke", vectors, u[:, some]))
                lone.append(vectors.swapaxes(1, 2)[values > _ALONE])
            return root @ d, leverage, np.vstack(lone) @ root.T

        terms, leverages, lone = zip(*self.state.map(work), strict=True)
        return Adjusted(list(terms), list(leverages), np.vstack(lone))

    def fay_graubard(self, transform: Array) -> Array:
        """Each element of Uᵢ over √(1 − min(0.75, (HᵢB)ⱼⱼ)). This depends on the basis, so it uses the user's."""
        back = np.linalg.inv(transform)

        def work(local: Local) -> Array:
            z = local.z
            shares = np.einsum("pmk,pmk->pk", combine(back, z), local.solve(combine(transform.T @ self.bread, z)))
            scores = back @ local.scores() / np.sqrt(1 - np.minimum(_FAY_GRAUBARD_BOUND, shares))
            return self.bread @ transform @ scores

        return outer_sum(self.state.map(work))

    def effective_clusters(self, contrasts: Array) -> Array:
        """For each row c, (Σaᵢ)²/Σaᵢ², where aᵢ = c′BHᵢBc is cluster i's share of its variance."""
        directions = contrasts @ self.bread
        with np.errstate(all="ignore"):
            directions /= np.sqrt(np.einsum("qp,qp->q", directions, contrasts))[:, None]  # so that Σaᵢ = 1

        def work(local: Local) -> Array:
            batch = max(len(self.bread), BLOCK_CELLS // local.slope.size)
            squares = []
            for start in range(0, len(directions), batch):
                g = combine(directions[start : start + batch], local.block.x)
                g *= local.slope
                shares = np.einsum("qmk,qmk->qk", g, local.solve(g))
                squares.append(np.einsum("qk,qk->q", shares, shares))
            return np.concatenate(squares)

        return 1 / np.sum(self.state.map(work), axis=0)

    def joint_effective_clusters(self, contrasts: Array) -> float:
        """The same for q contrasts together, however they are coded: q(q + 1)/Σ(trace(Aᵢ²) + trace(Aᵢ)²).

        Aᵢ is cluster i's share of their covariance, scaled so that ΣAᵢ = I.
        """
        directions = _root(invert(contrasts @ self.bread @ contrasts.T)).T @ contrasts @ self.bread

        def work(local: Local) -> float:
            g = combine(directions, local.block.x) * local.slope
            solved = local.solve(g)
            if len(g) > g.shape[1]:  # the m × m product has the same traces, and is smaller
                g, solved = g.swapaxes(0, 1), solved.swapaxes(0, 1)
            shares = _each_cluster(g, solved)
            return float(np.einsum("kab,kba->", shares, shares) + np.sum(np.einsum("kaa->k", shares) ** 2))

        return len(contrasts) * (len(contrasts) + 1) / sum(self.state.map(work))


def outer_sum(pieces: list[Array]) -> Array:
    return total(piece @ piece.T for piece in pieces)


def _root(matrix: Array) -> Array:
    """W with WW′ = `matrix`."""
    scales = np.sqrt(np.diag(matrix))
    values, vectors = np.linalg.eigh(matrix / np.outer(scales, scales))
    return scales[:, None] * vectors * np.sqrt(np.maximum(values, 0))


def _each_cluster(left: Array, right: Array) -> Array:
    """k × p × p: each cluster's sum over rows of `left` times `right`, transposed."""
    return np.ascontiguousarray(left.transpose(2, 0, 1)) @ np.ascontiguousarray(right.T)


def _series(z: Array, solved: Array, u: Array, power: float) -> Array:
    """(I − Hᵢ)^power·uᵢ by the binomial series, which needs only products with each cluster's rows."""
    result, term = u.copy(), u
    negligible = 1e-26 * np.vdot(u, u)
    for order in range(1, 100):
        term = np.einsum("pmk,mk->pk", solved, np.einsum("pmk,pk->mk", z, term) * ((order - 1 - power) / order))
        result += term
        if np.vdot(term, term) <= negligible:
            break
    return result
