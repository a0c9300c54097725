"""Residuals summed by cluster and by group of rows, allowing for the estimation of the coefficients.

With weights w, each of G groups has O = Σwy and M = Σwμ. Cluster i contributes ψᵢ = uᵢ − JH⁻¹Uᵢ to O − M, where uᵢ
holds its Σw(y − μ) in each group and row g of J is Σwμx′ over the group. The J term is there only if these rows gave
the coefficients. Nothing that is returned depends on the basis of the coefficients.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from poisscal_engine.core.arrays import Array, Codes, total
from poisscal_engine.core.parallel import map_blocks
from poisscal_engine.core.progress import Progress
from poisscal_engine.gee.correlation import Independence
from poisscal_engine.gee.covariance import Sandwich
from poisscal_engine.gee.equations import Equations
from poisscal_engine.gee.failures import Failure
from poisscal_engine.gee.inference import Estimates, Inference
from poisscal_engine.gee.kernels.block_layout import Rows, lay_out
from poisscal_engine.gee.kernels.panel import Block, Panel
from poisscal_engine.gee.kernels.stored_columns import each_cluster
from poisscal_engine.gee.matrices import invert
from poisscal_engine.gee.solver import solve
from poisscal_engine.model.fit import Fit

_Sum = Callable[[Array], Array]  # sums an m × k grid within groups and clusters, to G × k
_HIGHEST_RISK = 0.99


def yes_no_variance(risk: Array) -> Array:
    """p(1 − p), with p no higher than 0.99, so that a predicted risk of 1 or more still has a variance."""
    risk = np.minimum(risk, _HIGHEST_RISK)
    return risk * (1 - risk)


class _Grids(NamedTuple):
    """One block's w(y − μ), wμ and Poisson variance of wy: m × k, and zero in the padding."""

    place: int
    block: Block
    residual: Array
    predicted: Array
    variance: Array


@dataclass(frozen=True, eq=False)
class Residuals:
    """Clustered counts beside their predicted means μ.

    The Poisson variance of wy is w²μ; or wμ if the counts are `rates` and the weights their denominators. If they are
    `yes_no`, what is called the Poisson variance here is w²μ(1 − μ), by `yes_no_variance`.
    """

    _panel: Panel
    _inference: Inference | None
    mean: Array
    rates: bool
    yes_no: bool = False

    @classmethod
    def of_fit(cls, fit: Fit, rates: bool) -> Self:
        return cls(fit.state.panel, fit.inference, fit.mean, rates, fit.design.measure.is_risk)

    @classmethod
    def of_predictions(
        cls,
        count: Array,
        rate: Array,
        mean: Array,
        weights: Array | None,
        cluster: Codes,
        rates: bool,
        yes_no: bool = False,
    ) -> Self:
        """For predictions made without these rows, held as a regression on the log `rate` with `mean` as offset."""
        centred = np.log(rate)
        centred -= centred.mean()

        def fill(out: Array, chosen: Codes) -> None:
            out[0], out[1] = 1, centred.take(chosen)

        return cls(lay_out(Rows(fill, 2, count, mean, weights, cluster, None)), None, mean, rates, yes_no)

    @property
    def clusters(self) -> int:
        return self._panel.clusters

    @property
    def df_limit(self) -> int:
        """The most degrees of freedom that a variance between clusters can have."""
        return self._inference.df_limit if self._inference else self.clusters - 1

    @cached_property
    def cluster_sums(self) -> Array:
        """Each cluster's O − M, M and Poisson variance of O: 3 × K, with the clusters in no set order."""
        return np.hstack(map_blocks(lambda own: np.array([grid.sum(axis=0) for grid in own[2:]]), self._grids))

    def kappa(self) -> float:
        """The moment estimate of κ in the variance μ + κμ²."""
        beta = self._inference.sandwich.state.beta if self._inference else np.zeros(2)
        return Equations(self._panel, Independence(), kappa=None).at(beta).kappa

    def regression(self, level: float, progress: Progress) -> Estimates | None:
        """The intercept and slope of the regression in `of_predictions`, with clustered errors; None if it fails."""
        try:
            root = solve(Equations(self._panel, Independence()), progress, np.zeros(2))
        except Failure:
            return None
        if root.degenerate:
            return None
        return Inference(Sandwich.at(root.state), np.eye(2), "auto", 1.0, 1.0, "auto-capped").coefficients(level)

    @cached_property
    def _grids(self) -> list[_Grids]:
        def build(place: int) -> _Grids:
            block = self._panel.blocks[place]
            predicted = self.mean.take(block.rows)
            residual = block.count - predicted
            if self.yes_no:
                weight = block.weight
                variance = weight**2 * yes_no_variance(predicted)
                return _Grids(place, block, weight * residual, weight * predicted, variance)
            if block.root_weight is None and not block.padded:
                return _Grids(place, block, residual, predicted, predicted)
            weight = block.weight
            predicted *= weight
            variance = predicted if block.root_weight is None or self.rates else weight * predicted
            return _Grids(place, block, weight * residual, predicted, variance)

        return map_blocks(build, range(len(self._panel.blocks)))


@dataclass(frozen=True, eq=False)
class GroupSums:
    """Residuals in G `groups`, with each row's group in `codes`."""

    residuals: Residuals
    codes: np.ndarray  # of any integer type
    groups: int

    def over_clusters(self, work: Callable[[Array, Array, Array], Array]) -> Array:
        """The total of `work(ψ, M, Poisson variance of O)`, each G × k, over batches of k clusters.

        G × K values at once may not fit in memory. Where the variance equals M, it is the same array.
        """
        psi = self._contributions()

        def batch(own: _Grids, sums: _Sum) -> Array:
            predicted = sums(own.predicted)
            return work(psi(own, sums), predicted, predicted if own.variance is own.predicted else sums(own.variance))

        return total(self._map(batch))

    def covariance(self) -> Array:
        """Σψᵢψᵢ′, the G × G covariance of O − M; corrected for leverage where the plain sandwich is not enough."""
        inference = self.residuals._inference
        psi = self._halfway(inference.sandwich) if inference and not inference.plain_is_enough else None
        psi = psi or self._contributions()
        return total(self._map(lambda own, sums: (part := psi(own, sums)).dot(part.T)))

    def explained(self) -> Array:
        """The diagonal of J(Σwμxx′)⁻¹J′ (G), which equals M if a group's indicator is a combination of predictors."""
        grids = self.residuals._grids
        gram = total(map_blocks(lambda own: own.block.gram(own.predicted), grids))
        return np.einsum("gp,gp->g", self._jacobian @ invert(gram), self._jacobian)

    def sign_flipped(self, signs: Array, order: Codes, shape: Array, *, leverage: bool) -> Array:
        """Wild cluster bootstrap draws Σsᵢψᵢ of `shape` @ (O − M), for `signs` (draws × K) of the clusters in `order`.

        If these rows gave the coefficients, each draw re-estimates them in one step and is studentised by the residuals
        that are left. `leverage` first takes each cluster's residuals halfway to those from a fit without it.
        """
        panel, inference = self.residuals._panel, self.residuals._inference
        plain = panel.by_cluster(self._map(self._contributions()))[order] @ shape.T
        if not inference:
            return signs @ plain
        sandwich = inference.sandwich
        psi, steps = plain, panel.mapped(sandwich.bread, sandwich.scores, order)
        slopes = self._slopes(sandwich)[order] @ shape.T
        if leverage:
            deletions = panel.mapped(sandwich.bread, sandwich.deletions.scores, order)
            psi, steps = psi + np.einsum("kp,kpg->kg", deletions, slopes) / 2, (steps + deletions) / 2

        # Re-estimation moves β by δ = Σsᵢ·stepᵢ and leaves sᵢψᵢ − Aᵢδ, whose sum of squares is a quadratic in δ.
        moves = signs @ steps
        linear = signs @ np.einsum("kpg,kg->kp", slopes, psi)
        quadratic = moves @ np.tensordot(slopes, slopes, ([0, 2], [0, 2]))
        squares = np.vdot(psi, psi) + np.einsum("bp,bp->b", quadratic - 2 * linear, moves)
        before = np.vdot(plain, plain)
        return (signs @ psi) * np.sqrt(before / np.maximum(squares, 1e-12 * before))[:, None]

    def _map(self, work: Callable[[_Grids, _Sum], Array]) -> list[Array]:
        def split(own: _Grids) -> Array:
            k = len(own.block.sizes)
            cells = (self.codes.take(own.block.rows).astype(np.intp) * k + np.arange(k)).ravel()
            return work(own, lambda grid: np.bincount(cells, grid.ravel(), self.groups * k).reshape(-1, k))

        return map_blocks(split, self.residuals._grids)

    @cached_property
    def _jacobian(self) -> Array:
        """J, G × p, in the panel's basis."""

        def totals(own: _Grids) -> Array:
            codes = self.codes.take(own.block.rows).astype(np.intp)
            return own.block.group_totals(own.predicted, codes, self.groups)

        return total(map_blocks(totals, self.residuals._grids)).T

    def _contributions(self) -> Callable[[_Grids, _Sum], Array]:
        """The function that gives a block's ψ, G × k."""
        if not (inference := self.residuals._inference):
            return lambda own, sums: sums(own.residual)
        response, scores = self._jacobian @ inference.sandwich.bread, inference.sandwich.scores
        return lambda own, sums: sums(own.residual) - own.block.columns.combine(response, scores[own.place])

    def _halfway(self, sandwich: Sandwich) -> Callable[[_Grids, _Sum], Array]:
        """The same for the mean of ψᵢ and of its value at the coefficients without cluster i, uᵢ + (Jᵢ − J)dᵢ."""
        plain, response, scores = self._contributions(), self._jacobian @ sandwich.bread, sandwich.deletions.scores

        def halfway(own: _Grids, sums: _Sum) -> Array:
            columns, score = own.block.columns, scores[own.place]
            change = own.predicted * own.block.combine_each(columns.times(sandwich.bread, score))
            return (plain(own, sums) + sums(own.residual + change) - columns.combine(response, score)) / 2

        return halfway

    def _slopes(self, sandwich: Sandwich) -> Array:
        """Aᵢ = Jᵢ − JH⁻¹Hᵢ, by which ψᵢ falls as β rises: K × p × G."""
        response = self._jacobian @ sandwich.bread

        def slopes(own: _Grids, sums: _Sum) -> Array:
            local, columns = sandwich.state.local(own.block), own.block.columns
            direct = np.array([sums(own.predicted * column) for column in own.block.x])
            through_the_fit = each_cluster(local.solve(z := local.z), columns.combine(response, z)).transpose(1, 2, 0)
            return columns.expand(direct - through_the_fit).swapaxes(0, 1)

        return sandwich.state.panel.by_cluster(self._map(slopes))
