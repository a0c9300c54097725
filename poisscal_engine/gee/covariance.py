"""The sandwich covariance and its small-sample corrections, in the panel's basis. Each is Σdᵢdᵢ′, and B is H⁻¹."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from poisscal_engine.core.arrays import Array, total
from poisscal_engine.gee.equations import BlockTerms, State
from poisscal_engine.gee.kernels.condensed import condense
from poisscal_engine.gee.kernels.levels import Levels
from poisscal_engine.gee.kernels.leverage import Corrections, correct_by_eigenvalues, correct_by_levels, correct_by_rows
from poisscal_engine.gee.kernels.panel import Block
from poisscal_engine.gee.kernels.stored_columns import Slots
from poisscal_engine.gee.matrices import column_products, diagonal_like, invert

_LONG = 12  # rows in a cluster, for each column that it stores
_FAY_GRAUBARD_BOUND = 0.75
_CANCELLED = 1e5  # a variance may be this much smaller than its terms
_LARGE = 300_000  # rows
_MANY = 50_000  # clusters, with which `most_leverage` is usually small enough to be of use


@dataclass(frozen=True, eq=False)
class Corrected:
    """A corrected sandwich, with each block's corrected scores Hdᵢ (their stored part) and leverages trace(BHᵢ)."""

    covariance: Array
    scores: list[Array]
    leverages: list[Array]
    unit_leverage_directions: Array  # a row for each direction of β that one cluster alone determines; d′Hd = 1


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The bread B and the meat ΣUᵢUᵢ′ at a solution, each p × p."""

    state: State
    bread: Array
    meat: Array
    long: dict[Block, tuple[Array, Array]]  # each Hᵢ and Uᵢ, for blocks in which they are far smaller than the rows
    heaviest: float  # the largest trace of any Hᵢ, with the columns at unit length; infinite if it was not looked for

    @classmethod
    def at(cls, state: State) -> Self:
        long, units = {}, 1 / state.panel.gram.diagonal()

        def work(local: BlockTerms) -> tuple[Array, Array, float]:
            block, scores, heaviest = local.block, local.scores(), np.inf
            if len(block.count) > _LONG * block.stored:
                long[block] = (informations := local.informations()), scores
                information = block.columns.assemble(informations)
            elif block.is_whole and state.panel.clusters > _MANY:
                solved = local.solve(z := local.z)
                information = block.columns.cross(z, solved)
                heaviest = (units @ np.einsum("pmk,pmk->pk", z, solved)).max()
            else:
                information = local.information()
            return information, _meat(block, scores), heaviest

        informations, meats, traces = zip(*state.map(work), strict=True)
        return cls(state, invert(total(informations)), total(meats), long, max(traces))

    @property
    def most_leverage(self) -> float:
        """A bound on every trace(BHᵢ), and so on any cluster's share in the variance of any contrast."""
        if not np.isfinite(self.heaviest):
            return np.inf
        lengths = np.sqrt(self.state.panel.gram.diagonal())
        return self.heaviest * float(np.abs(self.bread * lengths * lengths[:, None]).sum(axis=0).max())

    @cached_property
    def scores(self) -> list[Array]:
        """For each block, the stored part of each Uᵢ."""
        return self.state.map(BlockTerms.scores)

    @cached_property
    def condensed(self) -> tuple[Slots, Array]:
        """A few matrices that stand for all the Hᵢ in Σ(v′Hᵢv)², for a panel that is `worth_condensing`."""
        return condense(self.state.panel, self.state.map(BlockTerms.informations))

    @cached_property
    def plain(self) -> Array:
        """The sandwich B(ΣUᵢUᵢ′)B of Liang and Zeger (1986)."""
        return self._between_bread(self.meat, lambda block: self.state.local(block).scores())

    @cached_property
    def mancl_derouen(self) -> Corrected:
        """Mancl and DeRouen (2001): dᵢ = (H − Hᵢ)⁻¹Uᵢ. The scores are left out if they would take much memory."""
        known = "deletions" in vars(self) or self.state.panel.rows < _LARGE
        return self.deletions if known else self._leverage_corrected(-1.0, keep_scores=False)

    @cached_property
    def deletions(self) -> Corrected:
        """Mancl–DeRouen with its scores: dᵢ is the effect of deleting cluster i (Preisser and Qaqish, 1996)."""
        return self._leverage_corrected(-1.0, keep_scores=True)

    def kauermann_carroll(self) -> Array:
        """Kauermann and Carroll (2001): dᵢ = (I − BHᵢ)^−½·BUᵢ."""
        return self._leverage_corrected(-0.5, keep_scores=False).covariance

    def fay_graubard(self, transform: Array) -> Array:
        """Fay and Graubard (2001): element j of Uᵢ over √(1 − min(0.75, (HᵢB)ⱼⱼ)), in the user's basis."""
        back, forth = np.linalg.inv(transform), transform.T @ self.bread

        def scores(block: Block) -> Array:
            local, columns = self.state.local(block), block.columns
            z = local.z
            shares = np.einsum("pmk,pmk->pk", columns.times(back, z), local.solve(columns.times(forth, z)))
            own = columns.times(back, local.scores()) / np.sqrt(1 - np.minimum(_FAY_GRAUBARD_BOUND, shares))
            return columns.times(transform, own)

        return self._between_bread(total(self.state.panel.map(lambda block: _meat(block, scores(block)))), scores)

    def _leverage_corrected(self, power: float, *, keep_scores: bool) -> Corrected:
        """dᵢ = B(I − HᵢB)^power·Uᵢ, in which all but the first B involves only the cluster's own columns."""

        def corrected(block: Block) -> Corrections:
            if block in self.long:
                return correct_by_eigenvalues(block.columns, self.bread, *self.long[block], power)
            local, levels = self.state.local(block), block.design
            if isinstance(levels, Levels) and local.pooling:
                found = correct_by_levels(levels, self.bread, local.slope, local.pooling, local.residual, power)
                if found:
                    return found
            return correct_by_rows(block.columns, self.bread, z := local.z, local.solve(z), local.residual, power)

        def work(block: Block) -> tuple[Array, Array, Array, Array]:
            u, leverage, directions = corrected(block)
            return _meat(block, u), u if keep_scores else np.empty(0), leverage, directions

        meats, scores, leverages, directions = zip(*self.state.panel.map(work), strict=True)
        covariance = self._between_bread(total(meats), lambda block: corrected(block)[0])
        return Corrected(covariance, list(scores), list(leverages), np.vstack(directions))

    def _between_bread(self, meat: Array, scores: Callable[[Block], Array]) -> Array:
        """B·meat·B. If that cancels too many digits, as a rare reference level makes it, Σdᵢdᵢ′ is summed as such."""
        product = self.bread @ meat @ self.bread
        terms = column_products(self.bread, diagonal_like(meat, meat.diagonal()) @ self.bread)
        if np.all(terms <= _CANCELLED * product.diagonal()):
            return product
        return total(self.state.panel.map(lambda block: (d := block.columns.combine(self.bread, scores(block))) @ d.T))


def _meat(block: Block, scores: Array) -> Array:
    return block.columns.cross(scores[:, None], scores[:, None])
