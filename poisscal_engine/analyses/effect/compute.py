"""Standardised rates of the effect's groups, their ratios and differences, and the verdict against a margin.

Intervals are by the delta method, with the fit's covariance and degrees of freedom: on the log scale for rates and
ratios, and on the natural scale for differences.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from poisscal_engine.analyses.common.crude import crude_groups
from poisscal_engine.analyses.common.unit import Unit
from poisscal_engine.analyses.effect.intervals import rate_columns, ratio_columns
from poisscal_engine.analyses.effect.points import Plan
from poisscal_engine.analyses.effect.subgroups import Subgroups
from poisscal_engine.analyses.effect.variation import variation
from poisscal_engine.core.arrays import Array
from poisscal_engine.core.progress import Progress
from poisscal_engine.model import Fit
from poisscal_engine.model.standardised import Standardised, standardised

Verdict = Literal["superior", "non_inferior", "not_shown", "inferior", "no_interval"]


@dataclass(frozen=True, eq=False)
class Effect:
    """Rates are per unit of exposure.

    groups:       level, rate, rate_low and rate_high; for groups also clusters, rows, events, exposure and crude_rate.
    comparisons:  level, reference, rate, reference_rate, crude_ratio, ratio with its limits, se and df (of its
                  logarithm), p, and difference with its limits and difference_se. For risks also nnt, with nnt_low and
                  nnt_high, which are 1 over the size of each limit. With a margin also margin_p and verdict.
    subgroups:    one for each column.
    """

    plan: Plan
    groups: pd.DataFrame
    comparisons: pd.DataFrame
    margin: float | None = None
    subgroups: tuple[Subgroups, ...] = ()

    @property
    def column(self) -> str:
        return self.plan.column

    @property
    def subgroup_table(self) -> pd.DataFrame:
        tables = [one.table for one in self.subgroups]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def to_json(self) -> dict[str, Any]:
        return {
            "column": self.column,
            "step": self.plan.step,
            "margin": self.margin,
            "groups": self.groups.to_dict("records"),
            "comparisons": self.comparisons.to_dict("records"),
            "subgroups": self.subgroup_table.to_dict("records"),
        }


def estimate_effect(fit: Fit, plan: Plan, margin: float | None, progress: Progress) -> Effect:
    shown = standardised(fit, plan.column, plan.shown.values)
    groups = pd.DataFrame({"level": plan.shown.labels, **rate_columns(fit, shown)})
    if fit.design.measure.is_risk:
        groups["rate_high"] = groups["rate_high"].clip(upper=groups["rate"].clip(lower=1))
    compared = shown if plan.compared is plan.shown else standardised(fit, plan.column, plan.compared.values)
    comparisons = _comparisons(fit, plan, compared)
    if plan.kind == "groups":
        crude = crude_groups(fit.design, (plan.column,), Unit("", 1.0))
        observed = pd.DataFrame({"level": crude.levels[plan.column], **crude.totals})
        groups = observed.merge(groups, "left", on="level")
        rates = groups.set_index("level")["crude_rate"]
        comparisons["crude_ratio"] = rates[comparisons["level"]].to_numpy() / rates[comparisons["reference"]].to_numpy()
    else:
        comparisons["crude_ratio"] = _crude_ratios(fit, plan, progress)
    return Effect(plan, groups, comparisons if margin is None else _against_margin(comparisons, margin), margin)


def _comparisons(fit: Fit, plan: Plan, found: Standardised) -> pd.DataFrame:
    reference, rates = plan.compared.reference, np.exp(found.log_rates)
    slopes = rates[:, None] * found.gradients
    differences = np.delete(rates - rates[reference], reference)
    wald = fit.estimates(np.delete(slopes - slopes[reference], reference, axis=0))
    reach = wald.ci_high - wald.estimate
    table = pd.DataFrame(
        {
            "level": plan.compared.others,
            "reference": plan.compared.labels[reference],
            "rate": np.delete(rates, reference),
            "reference_rate": rates[reference],
            **ratio_columns(fit, found.against(reference)),
            "difference": differences,
            "difference_low": differences - reach,
            "difference_high": differences + reach,
            "difference_se": wald.se,
        }
    )
    if fit.design.measure.is_risk and plan.kind == "groups":
        ends = 1 / table[["difference_low", "difference_high"]].abs()
        table = table.assign(nnt=1 / np.abs(differences), nnt_low=ends.min(axis=1), nnt_high=ends.max(axis=1))
    return table


def _crude_ratios(fit: Fit, plan: Plan, progress: Progress) -> Array:
    """The ratios from an unweighted Poisson regression on the measurement alone."""
    alone = variation(
        fit,
        progress,
        terms=((plan.column,),),
        correlation="independence",
        variance="poisson",
        kappa=None,
        se="model",
        weights=None,
    )
    return np.exp(standardised(alone, plan.column, plan.compared.values).against(plan.compared.reference).log_rates)


def _against_margin(table: pd.DataFrame, margin: float) -> pd.DataFrame:
    """A margin above 1 means that lower ratios are better. `margin_p` is one-sided, for a ratio at the margin."""
    towards_harm = np.sign(np.log(margin))
    ends = towards_harm * np.log(table[["ratio_low", "ratio_high"]].to_numpy())
    best, worst, limit = ends.min(axis=1), ends.max(axis=1), abs(np.log(margin))
    verdicts: dict[Verdict, np.ndarray] = {
        "no_interval": np.isnan(worst),
        "superior": worst < 0,
        "non_inferior": worst < limit,
        "inferior": best > limit,
    }
    return table.assign(
        margin_p=special.stdtr(table["df"], towards_harm * np.log(table["ratio"] / margin) / table["se"]),
        verdict=np.select([*verdicts.values()], [*verdicts], "not_shown"),
    )
