"""A fitted Poisson GEE: its estimates, their errors, and each cluster's part in them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.core.notices import Notice
from poisscal_engine.design.design import Design
from poisscal_engine.design.variables import Categorical
from poisscal_engine.gee.equations import State, row_rates
from poisscal_engine.gee.inference import Estimates, Inference, JointTest
from poisscal_engine.model.build_panel import pieces
from poisscal_engine.model.cautions import impossible
from poisscal_engine.options.model import ErrorMethod, ModelSpec

_COLUMNS = pd.Index(["term", "estimate", "se", "se_sandwich", "se_model", "ci_low", "ci_high", "p", "df", "label"])


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Arrays over rows follow `design.rows`, over clusters `design.clusters`, over coefficients `design.coding`.

    Cluster i has the score Uᵢ and the information Hᵢ, and H = ΣHᵢ. `inference` and `state` are the solver's own, in
    its basis and its layout, and analyses do not use them.
    """

    design: Design
    inference: Inference
    iterations: int
    notices: tuple[Notice, ...]

    def __repr__(self) -> str:
        clusters = f" in {len(self.design.clusters):,} clusters" if self.spec.cluster else ""
        return f"<Fit of {self.spec.outcome}: {len(self.design.rows):,} rows{clusters}>"

    @property
    def spec(self) -> ModelSpec:
        return self.design.spec

    @property
    def table(self) -> pd.DataFrame:
        return self.design.table

    @property
    def state(self) -> State:
        return self.inference.sandwich.state

    @cached_property
    def beta(self) -> Array:
        return self.state.beta @ self.inference.transform

    @property
    def scale(self) -> float:
        """φ, as the convention prints it."""
        return float(self.inference.model_scale)

    @property
    def dispersion(self) -> float:
        """φ as estimated, even where the convention prints 1."""
        return float(self.state.scale)

    @property
    def exact_fit(self) -> bool:
        """Whether the residuals are all zero, but for rounding."""
        return self.inference.exact_fit

    @property
    def kappa(self) -> float:
        """κ of the variance φ(μ + κμ²); 0 for Poisson."""
        return self.state.kappa

    @property
    def correlation_parameters(self) -> Array:
        """NaN for one that no pair of rows informs, and for all if the residuals are nothing but rounding."""
        correlation = self.state.correlation
        return correlation.parameters * (np.nan if self.exact_fit and not correlation.fixed else 1)

    @property
    def se_method(self) -> ErrorMethod:
        """The method in use; never 'auto'."""
        return self.inference.method

    @property
    def corrected(self) -> bool:
        """Whether `se_method` has a small-sample correction."""
        return self.inference.corrected

    @property
    def has_df(self) -> bool:
        """Whether there are enough clusters to leave a sandwich any degrees of freedom."""
        return self.inference.has_df

    @property
    def prescribed_df(self) -> bool:
        """Whether every contrast takes the same degrees of freedom, by the user's rule."""
        return self.inference.prescribed_df

    @property
    def effective_clusters(self) -> Array:
        """The number of clusters that each coefficient rests on in effect (p)."""
        return self.inference.effective_clusters

    def rests_on_one_cluster(self, weights: Array | None = None) -> Mask:
        """Whether one cluster alone determines part of each contrast (q × p), or by default of each coefficient."""
        return self.inference.rests_on_one_cluster(weights)

    @property
    def covariance(self) -> Array:
        """The coefficients' covariance by `se_method`, p × p."""
        return self.inference.covariance(self.se_method)

    @property
    def sandwich(self) -> Array:
        """The convention's sandwich covariance, with no small-sample correction."""
        return self.inference.covariance("sandwich")

    @property
    def model_covariance(self) -> Array:
        return self.inference.covariance("model")

    @property
    def deletion_covariance(self) -> Array:
        """Σdᵢdᵢ′ over the `deletions`, which is the covariance of Mancl and DeRouen (2001)."""
        return self.inference.covariance("mancl-derouen")

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The coefficient table, on the log scale. A level with no events has a row of NaN after the others."""
        columns, found = self.design.coding.columns, self.estimates()
        others = (self.inference.standard_errors(method=method) for method in ("sandwich", "model"))
        numbers = np.array([found.estimate, found.se, *others, found.ci_low, found.ci_high, found.p, found.df])
        absent = [Categorical.part(name, level) for name, level in self.design.eventless]
        numbers = np.hstack([numbers, np.full((len(numbers), len(absent)), np.nan)])
        terms = [column.name for column in columns] + [part.name for part in absent]
        labels = [column.label for column in columns] + [part.label for part in absent]
        values = (pd.array(terms, "str"), *numbers, pd.array(labels, "str"))
        table = pd.DataFrame(dict(enumerate(values)), pd.RangeIndex(len(terms)), copy=False)
        table.columns = _COLUMNS.copy()  # quicker than having the constructor read the names
        return table

    def estimates(self, weights: Array | None = None, level: float | None = None) -> Estimates:
        """The Wald interval and test of each contrast (q × p), or by default of each coefficient."""
        level = level or self.spec.level
        return self.inference.coefficients(level) if weights is None else self.inference.estimates(weights, level)

    def contrasts(self, weights: Array) -> pd.DataFrame:
        """estimate, se, df, ci_low, ci_high and p of each row of `weights` times the coefficients."""
        return pd.DataFrame(vars(self.estimates(np.atleast_2d(weights))), copy=False)

    def joint_test(self, weights: Array) -> JointTest:
        """The Wald test that every row of `weights` times the coefficients is zero."""
        return self.inference.joint_test(np.atleast_2d(weights))

    @cached_property
    def rate(self) -> Array:
        """Each used row's fitted events per unit of exposure."""
        return row_rates(self.state.panel, self.state.beta)

    @cached_property
    def mean(self) -> Array:
        """Each used row's fitted count."""
        return self.rate if self.design.exposure is None else self.rate * self.design.exposure

    @property
    def risks_above_one(self) -> int | None:
        """The number of used rows whose fitted risk is above 1; None if the fit is of rates."""
        return int(np.count_nonzero(impossible(self.rate))) if self.design.measure.is_risk else None

    def predict(self, table: pd.DataFrame) -> Array:
        """Events per unit of exposure for each row of any table; NaN where a predictor is blank or a level is new."""
        coding = self.design.coding
        values, unknown = coding.encode(table)
        rate = np.empty(len(table))
        for rows, columns, x in pieces(coding, self.state.panel, values, len(table)):
            with np.errstate(over="ignore"):
                rate[rows] = np.exp(columns.combine(self.beta, x))
        for missing in unknown.values():
            rate[missing] = np.nan
        return rate

    @cached_property
    def scores(self) -> Array:
        """Uᵢ, K × p."""
        return self.state.panel.mapped(np.linalg.inv(self.inference.transform), self.inference.sandwich.scores)

    @cached_property
    def influences(self) -> Array:
        """H⁻¹Uᵢ, K × p."""
        return self._steps(self.inference.sandwich.scores)

    @cached_property
    def deletions(self) -> Array:
        """(H − Hᵢ)⁻¹Uᵢ, K × p: how much higher the coefficients are with cluster i than without, in one step."""
        return self.deletions_of(None)

    def deletions_of(self, clusters: Codes | None) -> Array:
        """The chosen clusters' rows of `deletions`, the whole of which may be large."""
        return self._steps(self.inference.sandwich.deletions.scores, clusters)

    def influences_on(self, weights: Array, *, deleted: bool) -> Array:
        """K × q: the `influences`, or the `deletions`, times each of q contrasts, without the whole of those."""
        sandwich = self.inference.sandwich
        scores = sandwich.deletions.scores if deleted else sandwich.scores
        return self.state.panel.mapped(weights @ self.inference.transform.T @ sandwich.bread, scores)

    def _steps(self, scores: list[Array], clusters: Codes | None = None) -> Array:
        return self.state.panel.mapped(self.inference.transform.T @ self.inference.sandwich.bread, scores, clusters)

    @cached_property
    def leverage(self) -> Array:
        """trace(H⁻¹Hᵢ) for each cluster. They sum to p."""
        return self.state.panel.by_cluster(self.inference.sandwich.mancl_derouen.leverages)

    @cached_property
    def deletion_distances(self) -> Array:
        """dᵢ′Hdᵢ for each cluster's row dᵢ of `deletions`. Over pφ it is Cook's distance."""
        panel, sandwich = self.state.panel, self.inference.sandwich
        stored = zip(panel.blocks, sandwich.deletions.scores, strict=True)
        return panel.by_cluster([np.einsum("pk,pk->k", b.columns.times(sandwich.bread, u), u) for b, u in stored])

    def to_json(self) -> dict[str, Any]:
        design = self.design
        return {
            "rows_used": len(design.rows),
            "rows_excluded": len(self.table) - len(design.rows),
            "exclusions": [{"code": e.code, "reason": e.reason, "rows": len(e.rows)} for e in design.exclusions],
            "clusters": len(design.clusters),
            "measure": design.measure.noun,
            "risks_above_one": self.risks_above_one,
            "scale": self.scale,
            "kappa": None if self.spec.variance == "poisson" else self.kappa,
            "se_method": self.se_method,
            "level": self.spec.level,
            "correlation": {"structure": self.spec.correlation, "parameters": self.correlation_parameters.tolist()},
            "coefficients": self.coefficients.to_dict("records"),
        }
