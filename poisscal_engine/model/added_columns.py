"""Score tests of columns that a model leaves out, from its residuals and with no refit.

The relative residuals e = y/μ − 1 are regressed on the design by weighted least squares, which is one scoring step
from the fit. The weights are those of counts with a gamma effect for each row and each cluster, whatever the fit's own
variance and correlation: e has the variance 1/μ + κ + τ, and the covariance τ within a cluster. They only bring
precision. A score's variance comes from the clusters' own scores, as in the generalised score test of Boos (1992).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from poisscal_engine.core.arrays import Array, total
from poisscal_engine.core.parallel import map_blocks
from poisscal_engine.gee.kernels.panel import Block
from poisscal_engine.gee.kernels.stored_columns import flat
from poisscal_engine.gee.matrices import invert
from poisscal_engine.model.fit import Fit

Product = tuple[Array, ...]
"""A column, as the factors that it is the product of. Each has an entry for each used row."""

MOST_CORRECTED = 1_000  # clusters; with more, estimating the coefficients takes next to nothing from a variance
_REDUNDANT = 1e-8  # the share of a column's information that must be left by those before it


class Scores(NamedTuple):
    """An entry for each added column z, less its regression on the design; NaN if nothing of it is left.

    Cluster i has the score ψᵢ and the information Iᵢ.
    """

    score: Array  # Σψᵢ
    squares: Array  # Σψᵢ²
    fourth_powers: Array  # Σψᵢ⁴
    information: Array  # ΣIᵢ
    effective_clusters: Array  # (ΣIᵢ)²/ΣIᵢ²
    shortfall: Array  # the share by which estimating the coefficients is expected to lower Σψᵢ²
    skewness: Array  # of the score, under the gamma effects
    spread: Array  # the root mean square of z, with the rows' weights


class _Grids(NamedTuple):
    """One block's e, the events expected, and the user's weights: m × k, with e and the weights zero in the padding."""

    block: Block
    residual: Array
    events: Array
    weight: Array


class _Weighted(NamedTuple):
    """One block's inverse covariance, which for a cluster is diag(a) − c·aa′ with a in `rows` and c in `pooling`."""

    grids: _Grids
    rows: Array
    pooling: Array

    def __call__(self, stack: Array) -> Array:
        """Times each grid of a stack."""
        out = stack - (np.einsum("qmk,mk->qk", stack, self.rows) * self.pooling)[:, None]
        out *= self.rows
        return out

    def with_design(self, stack: Array) -> Array:
        """Each grid of a stack, times this, times the design: q × p."""
        block = self.grids.block
        if block.is_whole:
            return flat(stack).dot(flat(self(block.x)).T)
        return np.array([block.total(self(grid[None])[0]) for grid in stack])

    def squares(self, stack: Array) -> Array:
        """Each grid of a stack, times this, times itself."""
        sums = np.einsum("qmk,mk->qk", stack, self.rows)
        return np.einsum("qn,qn,n->q", flat(stack), flat(stack), self.rows.ravel()) - np.square(sums) @ self.pooling


@dataclass(frozen=True, eq=False)
class Weighting:
    """A fit's residuals, with the κ and τ to weight them by."""

    _grids: list[_Grids]
    kappa: float
    tau: float

    @classmethod
    def estimated(cls, fit: Fit, rates: bool) -> Self:
        """By moments, with each row counting as μ/(1 + μ). `rates` says that the weights are the counts' denominators.

        τ is 0 if other weights vary within a cluster, since pooling its rows would then bias the scores.
        """
        mean = fit.mean

        def lay_out(block: Block) -> _Grids:
            own, real, weight = mean.take(block.rows), block.real, block.weight
            residual = (block.count / own - 1) * real
            if rates:
                return _Grids(block, residual, np.where(real, own * weight, 1.0), real.astype(float))
            return _Grids(block, residual, own, weight)

        def moments(own: _Grids) -> Array:
            share = own.events / (1 + own.events) * own.block.real
            part = share * own.residual
            sums, shares = part.sum(axis=0), share.sum(axis=0)
            uneven = np.any((np.abs(own.weight - own.weight[0]) > 1e-9 * own.weight[0]) & own.block.real)
            products = (part, part), (share, share), (share, share / own.events), (sums, sums), (shares, shares)
            return np.array([*(np.vdot(*pair) for pair in products), uneven])

        grids = fit.state.panel.map(lay_out)
        squares, size, poisson, cluster_squares, cluster_size, uneven = total(map_blocks(moments, grids))
        pooled = fit.state.panel.largest > 1 and not uneven
        tau = max(0.0, (cluster_squares - squares) / (cluster_size - size)) if pooled else 0.0
        return cls(grids, float(max(0.0, (squares - poisson) / size - tau)), float(tau))

    @cached_property
    def _blocks(self) -> list[_Weighted]:
        def weigh(own: _Grids) -> _Weighted:
            rows = own.weight / (1 / own.events + self.kappa)
            return _Weighted(own, rows, self.tau / (own.weight[0] + self.tau * rows.sum(axis=0)))

        return map_blocks(weigh, self._grids)

    @cached_property
    def _bread(self) -> Array:
        def information(weighted: _Weighted) -> Array:
            block = weighted.grids.block
            sums = block.cluster_totals(weighted.rows)[:, None]
            return block.gram(weighted.rows) - block.columns.cross(sums * weighted.pooling, sums)

        return invert(total(map_blocks(information, self._blocks)))


@dataclass(frozen=True, eq=False)
class AddedColumns:
    """q columns beside the design. If `of_clusters`, their factors have an entry for each cluster instead."""

    weighting: Weighting
    products: Sequence[Product]
    of_clusters: bool = False

    def scores(self, wanted: Sequence[int] | None = None, given: Sequence[int] = ()) -> Scores:
        """Of the `wanted` columns, by default all, each added alone to the design and the columns `given`."""
        chosen = list(range(len(self.products)) if wanted is None else wanted)
        products = [self.products[place] for place in (*chosen, *given)]
        q, weighting = len(chosen), self.weighting
        on_design, sizes = self._regression(products)
        on_given = self._on_given(products, on_design, sizes, q) if given else None
        corrected = sum(len(own.block.sizes) for own in weighting._grids) <= MOST_CORRECTED
        kappa, tau = weighting.kappa, weighting.tau

        def sums(weighted: _Weighted) -> Array:
            block, _, events, _ = weighted.grids
            left = self._left(weighted, products, on_design)
            if on_given is not None:
                left = np.tensordot(on_given, left, 1)
            residual, z = left[0], left[1:]
            pulls = weighted(z)  # of each row's residual on the score
            psi, information = np.einsum("qmk,mk->qk", pulls, residual), np.einsum("qmk,qmk->qk", pulls, z)
            by_row = (1 / events + kappa) * (1 / events + 2 * kappa) * ((1 + tau) * (1 + 2 * tau))
            together = pulls.sum(axis=1)
            third = np.array([np.vdot(pull * pull, pull * by_row) for pull in pulls])
            third += 2 * tau**2 * np.vecdot(together * together, together)
            lost = np.zeros(q)
            for place in range(q if corrected else 0):
                slopes = block.cluster_totals(pulls[place])
                lost[place] = np.vdot(block.columns.times(weighting._bread, slopes), slopes)
            squares = psi * psi
            by_cluster = psi, squares, squares * squares, information, information * information
            spread = flat(np.square(z, out=z)).dot(weighted.rows.ravel())
            return np.array(
                [*(v.sum(axis=1) for v in by_cluster), lost, third, spread, np.full(q, weighted.rows.sum())]
            )

        found = total(map_blocks(sums, weighting._blocks))
        found[:, ~(found[3] > _REDUNDANT * sizes[:q])] = np.nan
        score, squares, fourth, information, uneven, lost, third, spread, weight = found
        shares = information**2 / uneven, lost / information, third / information**1.5
        return Scores(score, squares, fourth, information, *shares, np.sqrt(spread / weight))

    def _stack(self, weighted: _Weighted, products: Sequence[Product]) -> Array:
        """The block's e, and then its columns."""
        block = weighted.grids.block
        factors = {id(factor): factor for product in products for factor in product}
        rows = block.clusters if self.of_clusters else block.rows.astype(np.intp)
        grids = {key: factor.take(rows, mode="clip") for key, factor in factors.items()}
        stack = np.empty((1 + len(products), *block.rows.shape))
        stack[0] = weighted.grids.residual
        for out, (first, *others) in zip(stack[1:], products, strict=True):
            np.multiply(grids[id(first)], grids[id(others[0])] if others else 1.0, out=out)
            for factor in others[1:]:
                out *= grids[id(factor)]
        return stack

    def _regression(self, products: Sequence[Product]) -> tuple[Array, Array]:
        """The coefficients of e and of each column on the design, (1 + q) × p; and each column's information."""

        def sums(weighted: _Weighted) -> Array:
            stack = self._stack(weighted, products)
            return np.column_stack([weighted.squares(stack), weighted.with_design(stack)])

        found = total(map_blocks(sums, self.weighting._blocks))
        return found[:, 1:] @ self.weighting._bread, found[1:, 0]

    def _left(self, weighted: _Weighted, products: Sequence[Product], on_design: Array) -> Array:
        """The block's stack, less its regression on the design."""
        block, stack = weighted.grids.block, self._stack(weighted, products)
        stack -= block.combine(on_design)
        return stack

    def _on_given(self, products: Sequence[Product], on_design: Array, sizes: Array, q: int) -> Array:
        """The matrix that takes e and the first q columns to what their regression on the later ones leaves."""

        def gram(weighted: _Weighted) -> Array:
            left = self._left(weighted, products, on_design)
            return flat(left).dot(flat(weighted(left)).T)

        whole = total(map_blocks(gram, self.weighting._blocks))
        taken = np.eye(len(whole))
        for place in range(1 + q, len(whole)):
            products_with = taken @ whole @ taken[place]
            if products_with[place] > _REDUNDANT * sizes[place - 1]:
                taken = taken - np.outer(products_with / products_with[place], taken[place])
        return taken[: 1 + q]
