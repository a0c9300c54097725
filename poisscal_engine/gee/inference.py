"""Intervals and tests, under the chosen kind of standard error."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from poisscal_engine.core.arrays import Array, Mask
from poisscal_engine.gee.covariance import Sandwich
from poisscal_engine.gee.effective_clusters import (
    cluster_level_coefficients,
    effective_clusters,
    joint_effective_clusters,
)
from poisscal_engine.gee.kernels.stored_columns import WHOLE, Columns
from poisscal_engine.gee.matrices import column_products, invert
from poisscal_engine.options.model import DfRule, ErrorMethod

PLAIN_ENOUGH = 300
"""Effective clusters that every coefficient needs before `auto` trusts the plain sandwich; from simulation."""

FEWEST_CLUSTERS = 3
_VANISHED = 1e-12  # a sandwich variance below this share of the Poisson model's is rounding error


@dataclass(frozen=True, eq=False)
class Estimates:
    """Linear combinations of the coefficients. `df` is infinite for a normal reference; NaN is undefined."""

    estimate: Array
    se: Array
    df: Array
    ci_low: Array
    ci_high: Array
    p: Array


@dataclass(frozen=True)
class JointTest:
    """A Wald test that several combinations are all zero: χ² if `denominator_df` is infinite, otherwise F."""

    chi_square: float
    df: int
    denominator_df: float
    f: float
    p: float


@dataclass(frozen=True, eq=False)
class Inference:
    """Wald inference on contrasts of the user's coefficients, computed in the panel's basis to lose no digits."""

    sandwich: Sandwich
    transform: Array
    asked: ErrorMethod
    model_scale: float  # multiplies B in the model-based covariance
    sandwich_factor: float  # multiplies the plain sandwich
    df_rule: DfRule = "auto"
    _computed: dict[ErrorMethod, Array] = field(default_factory=dict, init=False)

    @cached_property
    def effective_clusters(self) -> Array:
        """The number of clusters that each coefficient rests on in effect (p)."""
        return effective_clusters(self.sandwich, self.transform.T)

    @cached_property
    def coefficient_errors(self) -> Array:
        return self.standard_errors()

    @cached_property
    def plain_is_enough(self) -> bool:
        return self.sandwich.most_leverage * PLAIN_ENOUGH <= 1 or bool(self.effective_clusters.min() >= PLAIN_ENOUGH)

    @cached_property
    def method(self) -> ErrorMethod:
        if self.asked != "auto":
            return self.asked
        return "sandwich" if self.plain_is_enough else "mancl-derouen"

    @property
    def corrected(self) -> bool:
        return self.method not in ("sandwich", "model")

    @property
    def prescribed_df(self) -> bool:
        """Whether every contrast takes the same degrees of freedom, whatever the kind of error."""
        return self.df_rule in ("k-p", "k-2")

    @property
    def uses_t(self) -> bool:
        """Whether the references are t and F, not the normal and χ²."""
        return self.corrected or self.prescribed_df

    @cached_property
    def df_limit(self) -> int:
        """The most degrees of freedom that the rule allows; 0 if it, or the number of clusters, allows none.

        Under "auto" only cluster-level coefficients cost any. A coefficient for each cluster removes all comparison
        between clusters, and leaves K − 1 for the comparisons within them.
        """
        panel = self.sandwich.state.panel
        if panel.clusters < FEWEST_CLUSTERS:
            return 0
        if self.df_rule == "auto":
            return panel.clusters - cluster_level_coefficients(panel) or panel.clusters - 1
        return max(0, panel.clusters - (2 if self.df_rule == "k-2" else panel.width))

    @property
    def has_df(self) -> bool:
        """Whether `df_limit` is positive, which seldom needs its pass over the rows."""
        return self.sandwich.state.panel.clusters >= FEWEST_CLUSTERS and (self.df_rule == "auto" or self.df_limit > 0)

    def covariance(self, method: ErrorMethod) -> Array:
        """The covariance of the user's coefficients, p × p."""
        return np.asarray(self.transform.T @ self._by(method) @ self.transform)

    def rests_on_one_cluster(self, contrasts: Array | None = None, columns: Columns = WHOLE) -> Mask:
        """Whether a single cluster determines some part of each contrast, so that no sandwich can see its error."""
        if self.plain_is_enough or not len(directions := self.sandwich.mancl_derouen.unit_leverage_directions):
            return np.zeros(len(self.transform if contrasts is None else contrasts), dtype=bool)
        own = self._in_basis(contrasts, columns)
        unseen = columns.combine(directions, own)
        return column_products(unseen, unseen) > 1e-10 * _variances(own, columns, self.sandwich.bread)

    def standard_errors(
        self, contrasts: Array | None = None, method: ErrorMethod | None = None, columns: Columns = WHOLE
    ) -> Array:
        """NaN where the method can say nothing: the variance has vanished, or one cluster determines the contrast."""
        own, method = self._in_basis(contrasts, columns), method or self.method
        variance = _variances(own, columns, self._by(method))
        defined = variance > _VANISHED * self._smallest_scale * _variances(own, columns, self.sandwich.bread)
        if method == self.method != "model":
            defined &= ~self.rests_on_one_cluster(contrasts, columns)
        return np.sqrt(np.where(defined, variance, np.nan))

    def _in_basis(self, contrasts: Array | None, columns: Columns) -> Array:
        """A column for each contrast. None stands for the coefficients themselves."""
        return self.transform if contrasts is None else columns.times(self.transform, contrasts.T)

    def estimates(self, contrasts: Array, level: float) -> Estimates:
        """The Wald interval and test of each row of `contrasts` (q × p)."""
        own = contrasts @ self.transform.T
        effective = effective_clusters(self.sandwich, own) if self.corrected else np.full(len(own), np.inf)
        return self._with_intervals(own, self.standard_errors(contrasts), self._degrees(effective), level)

    def coefficients(self, level: float) -> Estimates:
        effective = self.effective_clusters if self.corrected else np.full(len(self.transform), np.inf)
        return self._with_intervals(self.transform.T, self.coefficient_errors, self._degrees(effective), level)

    def _with_intervals(self, own: Array, se: Array, degrees: Array, level: float) -> Estimates:
        estimate = own @ self.sandwich.state.beta
        reach = se * special.stdtrit(degrees, (1 + level) / 2)
        p = 2 * special.stdtr(degrees, -np.abs(estimate / se))
        return Estimates(estimate, se, np.where(np.isnan(se), np.nan, degrees), estimate - reach, estimate + reach, p)

    def joint_test(self, contrasts: Array) -> JointTest:
        """Rows must be linearly independent. Where intervals use t, the reference is Hotelling's T², as an F."""
        q = len(contrasts)
        # Of thousands of clusters' own coefficients, the first already shows that there is no test.
        if any(np.isnan(self.standard_errors(some)).any() for some in (contrasts[:1], contrasts)):
            return JointTest(np.nan, q, np.nan, np.nan, np.nan)
        own = contrasts @ self.transform.T
        estimate, covariance = own @ self.sandwich.state.beta, own @ self._by(self.method) @ own.T
        shares = np.linalg.eigvals(invert(own @ self.sandwich.bread @ own.T) @ covariance).real
        if shares.min() <= _VANISHED * self._smallest_scale:
            return JointTest(np.nan, q, np.nan, np.nan, np.nan)
        statistic = float(estimate @ invert(covariance) @ estimate)
        effective = joint_effective_clusters(self.sandwich, own) if self.corrected else np.inf
        degrees = float(self._degrees(np.array(effective)))
        if np.isinf(degrees):
            return JointTest(statistic, q, np.inf, statistic / q, float(special.chdtrc(q, statistic)))
        denominator = degrees - q + 1
        if not denominator > 0:
            return JointTest(statistic, q, np.nan, np.nan, np.nan)
        f = statistic / q * denominator / degrees
        return JointTest(statistic, q, denominator, f, float(special.fdtrc(q, denominator, f)))

    def _degrees(self, effective: Array) -> Array:
        if self.prescribed_df or (self.method != "model" and not self.has_df):
            return np.full_like(effective, self.df_limit or np.nan)
        return np.minimum(effective, self.df_limit) if self.corrected else effective

    @property
    def _smallest_scale(self) -> float:
        """φ, unless the fit is exact: then every variance counts as vanished."""
        return self.sandwich.state.scale if not self.exact_fit else np.inf

    @cached_property
    def exact_fit(self) -> bool:
        """Whether the residuals are all zero, but for rounding."""
        state = self.sandwich.state
        slope = state.local(state.panel.blocks[0]).slope
        return bool(state.scale <= 1e-18 * np.mean(slope[0] ** 2))

    def _by(self, method: ErrorMethod) -> Array:
        """The covariance in the panel's basis."""
        if method not in self._computed:
            self._computed[method] = {
                "model": lambda: self.model_scale * self.sandwich.bread,
                "sandwich": lambda: self.sandwich_factor * self.sandwich.plain,
                "mancl-derouen": lambda: self.sandwich.mancl_derouen.covariance,
                "kauermann-carroll": self.sandwich.kauermann_carroll,
                "fay-graubard": lambda: self.sandwich.fay_graubard(self.transform),
            }[method]()
        return self._computed[method]


def _variances(contrasts: Array, columns: Columns, covariance: Array) -> Array:
    return column_products(columns.times(covariance, contrasts), contrasts)
