"""The effect, for R to repeat. R is told the choices and the subgroups' columns, and finds the rest itself."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from poisscal_engine.analyses.common.crude import observed_rows
from poisscal_engine.analyses.effect.report import Report
from poisscal_engine.analyses.effect.subgroups import Subgroups
from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.data.factors import labelled, numbers
from poisscal_engine.design.variables import Categorical
from r_crosscheck import Check, Claim
from r_crosscheck.claims import Kind

if TYPE_CHECKING:
    from poisscal_engine.verification import Subject

_RATIOS: dict[str, Kind] = {"ratio": "ratio", "ratio_low": "ratio", "ratio_high": "ratio", "p": "p"}
_OTHERS: dict[str, Kind] = {"se": "value", "df": "value", "margin_p": "p"}


def checks(analysis: Report, subject: "Subject") -> Iterator[Check]:
    """Numbers are claimed in the unit in which they are printed; risks as shares."""
    effect, fit, words = analysis.result, analysis.fit, analysis.words
    plan, groups, table = effect.plan, effect.groups, effect.comparisons
    chosen = _chosen(analysis, subject)
    risk = fit.design.measure.is_risk
    per, modelled = 1.0 if risk else words.per, groups[groups["level"].isin(plan.shown.labels)]

    names = plan.compared.others
    claims = {
        name: Claim(modelled[name] * per, "ratio", items=plan.shown.labels)
        for name in ("rate", "rate_low", "rate_high")
    }
    claims |= {
        name: Claim(table[name], kind, items=names) for name, kind in (_RATIOS | _OTHERS).items() if name in table
    }
    for name in ("difference", "difference_low", "difference_high", "difference_se"):
        claims[name] = Claim(table[name] * words.per, scale="spread", items=names)
    if "nnt" in table:
        claims |= {name: Claim(table[name], "ratio", items=names) for name in ("nnt", "nnt_low", "nnt_high")}
    if plan.kind != "groups":
        claims["crude_ratio"] = Claim(table["crude_ratio"], "ratio", items=names)
        claims["values"] = Claim([*plan.shown.values, *plan.compared.values], scale="range")
    arguments = {"chosen": chosen, "per": per, "difference_per": words.per, "risk": risk, "margin": effect.margin}
    yield Check("Effect", __file__, "check_effect", arguments, claims)

    if plan.kind == "groups":
        yield _crude_check(analysis, per)
    for one in effect.subgroups:
        yield _subgroup_check(analysis, subject, chosen, one)


def _chosen(analysis: Report, subject: "Subject") -> dict[str, Any]:
    """For a category, R's codes of its levels in the order shown; for a number, only what the user typed."""
    plan, options = analysis.result.plan, analysis.options
    category = isinstance(analysis.fit.design.coding.variables[plan.column], Categorical)
    return {
        "name": subject.name(plan.column),
        "kind": plan.kind,
        "codes": subject.codes(plan.column, plan.shown.labels) if category else None,
        "at": np.array(options.effect_at, dtype=float),
        "step": options.effect_per or 1.0,
    }


def _crude_check(analysis: Report, per: float) -> Check:
    effect, size = analysis.result, analysis.words.exposure_size
    groups, levels = effect.groups, effect.groups["level"].tolist()
    rows, count, exposure, clusters = observed_rows(analysis.fit.design, (effect.column,))
    claims = {name: Claim(groups[name], "count", items=levels) for name in ("clusters", "rows")}
    for name, factor in (("events", 1), ("exposure", 1 / size), ("crude_rate", per)):
        claims[name] = Claim(groups[name] * factor, items=levels)
    claims["crude_ratio"] = Claim(effect.comparisons["crude_ratio"], "ratio", items=effect.plan.compared.others)
    arguments = {
        "group": places(analysis.fit.table, effect.column, levels, rows),
        "count": count,
        "exposure": np.ones(len(rows)) if exposure is None else exposure,
        "cluster": clusters,
        "size": size,
        "per": per,
        "reference": levels.index(effect.comparisons["reference"].iloc[0]) + 1,
    }
    return Check("Effect: as observed", __file__, "check_crude", arguments, claims, "base R", takes_fit=False)


def _subgroup_check(analysis: Report, subject: "Subject", chosen: dict[str, Any], one: Subgroups) -> Check:
    fit, table = analysis.fit, one.table
    kinds: dict[str, Kind] = {**_RATIOS, "events": "value", "reference_events": "value", "interaction_p": "p"}
    claims = {name: Claim(table[name], kind, items=table["level"].tolist()) for name, kind in kinds.items()}
    claims["blanks"] = Claim(one.blanks, "count")
    if one.cut is None:
        values = places(fit.table, one.column, table["level"].unique().tolist(), fit.design.rows)
    else:
        values = numbers(fit.table, one.column, "a subgroup")[fit.design.rows]
        claims["cut"] = Claim(one.cut)
    within = subject.name(one.column) if one.cut is None and one.column in fit.spec.predictors else "subgroup"
    arguments = {"chosen": chosen, "within": within, "values": values, "halved": one.cut is not None}
    arguments["size"] = table["level"].nunique()
    return Check(f"Effect: subgroups of {one.column}", __file__, "check_subgroups", arguments, claims)


def places(table: pd.DataFrame, name: str, labels: list[str], rows: Codes) -> Array:
    """Each of these rows' place among the labels, from 1; NaN for a blank."""
    found = labelled(table, name)
    known = {label: place for place, label in enumerate(labels, 1)}
    return np.array([*(known.get(label, np.nan) for label in found.labels), np.nan], dtype=float)[found.codes[rows]]
