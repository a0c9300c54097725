"""Errors for one series, or too few for a sandwich. They come from the run of residuals, not from clusters.

The estimates stay the independence fit's. With the standardised design Z, Pearson residuals r and B = (Z′Z)⁻¹:

    autocorrelated   φ·B Z′R(ρ)Z B, with R an AR(1) in elapsed periods, and ρ and φ by restricted likelihood
    quasi-poisson    B·r′r/(n − p)
    newey-west       B(Σ kₛₜ rₛrₜ zₛzₜ′)B, with Bartlett's weights k (Newey and West, 1987)
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, special

from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.gee.inference import Estimates, Inference, JointTest
from poisscal_engine.gee.kernels.stored_columns import WHOLE, Columns
from poisscal_engine.gee.matrices import invert
from poisscal_engine.options.model import ErrorMethod

RHOS = np.arange(-90, 100) / 100
"""The values of ρ over which the likelihood is maximised and averaged."""
_BATCH_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Series:
    """The n rows in order of unit and time. `z` is n × p, in the panel's basis."""

    z: Array
    pearson: Array
    gaps: Codes  # periods since the row before; 0 for a unit's first

    @cached_property
    def places(self) -> Codes:
        """Each row's period, on one line along which the units lie further apart than any is long."""
        return np.cumsum(np.where(self.gaps > 0, self.gaps, 2 * self.gaps.sum() + 1))

    def partners(self, lag: int) -> tuple[Codes, Codes]:
        """The earlier and the later row of each pair in a unit that are `lag` periods apart."""
        later = np.searchsorted(self.places, self.places + lag).clip(max=len(self.places) - 1)
        earlier = np.flatnonzero(self.places[later] == self.places + lag)
        return earlier, later[earlier]

    def autocorrelation(self, lag: int) -> float:
        """Of the Pearson residuals, about zero."""
        earlier, later = self.partners(lag)
        return float(self.pearson[earlier] @ self.pearson[later] / (self.pearson @ self.pearson))

    def newey_west(self, lags: int) -> Array:
        """The meat, p × p."""
        scores = self.z * self.pearson[:, None]
        meat = scores.T @ scores
        for lag in range(1, min(lags, int(self.gaps.sum())) + 1):
            earlier, later = self.partners(lag)
            cross = scores[earlier].T @ scores[later]
            meat += (1 - lag / (lags + 1)) * (cross + cross.T)
        return meat

    def restricted(self, rhos: Array) -> tuple[Array, Array]:
        """For each of g values of ρ, the restricted log likelihood (Patterson and Thompson, 1971) with φ profiled out,
        and the meat φZ′RZ (g × p × p).

        R⁻¹ = W′W, where W takes from each row ρ^gap times the row before, and standardises what is left.
        """
        (n, p), carried = self.z.shape, np.where(self.gaps > 0, rhos[:, None] ** self.gaps, 0.0)
        spread = np.sqrt(1 - carried**2)
        both = np.column_stack([self.z, self.pearson])
        whitened = (both - carried[..., None] * np.roll(both, 1, axis=0)) / spread[..., None]
        roots = np.abs(np.linalg.qr(whitened, mode="r").diagonal(axis1=1, axis2=2)).clip(min=np.finfo(float).tiny)
        likelihoods = -np.log(spread).sum(axis=1) - np.log(roots[:, :p]).sum(axis=1) - (n - p) * np.log(roots[:, p])
        bands = np.array([-carried / spread, 1 / spread]).reshape(2, -1)  # every W′, along one diagonal
        coloured = linalg.solve_banded((0, 1), bands, np.tile(self.z, (len(rhos), 1))).reshape(-1, n, p)
        return likelihoods, roots[:, p, None, None] ** 2 / (n - p) * (coloured.swapaxes(1, 2) @ coloured)


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesInference(Inference):
    """`asked` is one of the three kinds. Only "autocorrelated" takes a t reference; the others are as published."""

    series: Series | None  # quasi-Poisson errors need none
    lags: int = 0

    @cached_property
    def _profile(self) -> tuple[Array, Array]:
        """For each of `RHOS`, its share of the likelihood, and the covariance under it."""
        assert self.series
        batches = np.array_split(RHOS, min(len(RHOS), 1 + len(RHOS) * self.series.z.size // _BATCH_CELLS))
        likelihoods, meats = map(np.concatenate, zip(*map(self.series.restricted, batches), strict=True))
        return special.softmax(likelihoods), self.sandwich.bread @ meats @ self.sandwich.bread

    @property
    def rho(self) -> float:
        return float(RHOS[self._profile[0].argmax()])

    @property
    def corrected(self) -> bool:
        return self.method == "autocorrelated"

    @cached_property
    def effective_clusters(self) -> Array:
        """Here each coefficient's degrees of freedom."""
        return self._contrast_df(self.transform.T)

    def rests_on_one_cluster(self, contrasts: Array | None = None, columns: Columns = WHOLE) -> Mask:
        """None is lost for that reason."""
        return np.zeros(len(self.transform if contrasts is None else contrasts), dtype=bool)

    def estimates(self, contrasts: Array, level: float) -> Estimates:
        own = contrasts @ self.transform.T
        return self._with_intervals(own, self.standard_errors(contrasts), self._contrast_df(own), level)

    def coefficients(self, level: float) -> Estimates:
        return self.estimates(np.eye(len(self.transform)), level)

    def joint_test(self, contrasts: Array) -> JointTest:
        """F, on degrees of freedom from the geometric mean of the contrasts' variances; or χ²."""
        own, q = contrasts @ self.transform.T, len(contrasts)
        if np.isnan(self.standard_errors(contrasts)).any():
            return JointTest(np.nan, q, np.nan, np.nan, np.nan)
        estimate = own @ self.sandwich.state.beta
        statistic = float(estimate @ invert(own @ self._by(self.method) @ own.T) @ estimate)
        if not self.corrected:
            return JointTest(statistic, q, np.inf, statistic / q, float(special.chdtrc(q, statistic)))
        degrees = float(self._allowing_for_rho(np.linalg.slogdet(own @ self._profile[1] @ own.T)[1] / q))
        return JointTest(statistic, q, degrees, statistic / q, float(special.fdtrc(q, degrees, statistic / q)))

    @property
    def _residual_df(self) -> int:
        return self.sandwich.state.panel.rows - self.sandwich.state.panel.width

    @np.errstate(all="ignore")
    def _contrast_df(self, own: Array) -> Array:
        if not self.corrected:
            return np.full(len(own), np.inf)
        batches = np.array_split(own, 1 + len(RHOS) * own.size // _BATCH_CELLS)
        return np.concatenate([self._allowing_for_rho(np.log((c @ self._profile[1] * c).sum(axis=2))) for c in batches])

    def _allowing_for_rho(self, log_variances: Array) -> Array:
        """2/(2/(n − p) + the variance of the log variance over the likelihood of ρ), as by Satterthwaite (1946)."""
        shares = self._profile[0]
        return 2 / (2 / self._residual_df + shares @ (log_variances - shares @ log_variances) ** 2)

    def _by(self, method: ErrorMethod) -> Array:
        if method != self.asked:
            return super()._by(method)
        if method == "autocorrelated":
            return self._profile[1][self._profile[0].argmax()]
        if method not in self._computed:
            self._computed[method] = self._newey_west() if method == "newey-west" else self._quasi_poisson()
        return self._computed[method]

    def _newey_west(self) -> Array:
        assert self.series
        return self.sandwich.bread @ self.series.newey_west(self.lags) @ self.sandwich.bread

    def _quasi_poisson(self) -> Array:
        state = self.sandwich.state
        squares = sum(state.map(lambda local: float(np.vdot(local.residual, local.residual))))
        return squares / max(self._residual_df, 1) * self.sandwich.bread
