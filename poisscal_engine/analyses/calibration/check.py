"""A calibration, for R to repeat: it predicts the rows, forms the groups, and tests with the same random numbers."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import numpy as np

from poisscal_engine.analyses.calibration import random_draws, resampling, sources
from poisscal_engine.analyses.calibration.checking import Calibration
from poisscal_engine.analyses.calibration.curves import CUMULATIVE_BINS
from poisscal_engine.analyses.calibration.folds import assign_folds
from poisscal_engine.analyses.calibration.grouping import Grouping
from poisscal_engine.analyses.calibration.options import PredictionSpec
from poisscal_engine.analyses.calibration.report import Report
from poisscal_engine.analyses.calibration.sample import Grouped
from poisscal_engine.analyses.common import check as common
from poisscal_engine.core.column_doubts import settled
from poisscal_engine.data.factors import column, factor, numbers
from poisscal_engine.design.outcome import counts
from poisscal_engine.design.rows import clusters_of, levels_in
from poisscal_engine.options.model import ModelSpec
from r_crosscheck import Check, Claim
from r_crosscheck.claims import Kind

if TYPE_CHECKING:
    from poisscal_engine.verification import Subject

SCRIPTS = tuple(f"{__file__.rpartition('.')[0]}_{part}.R" for part in ("sources", "groups", "table", "tests"))
_KINDS: dict[Kind, tuple[str, ...]] = {
    "count": ("rows", "clusters", "small_expected", "own_coefficient", "forced"),
    "value": ("observed", "predicted", "exposure", "observed_rate", "predicted_rate"),
    "ratio": ("ratio", "ratio_low", "ratio_high"),
    "statistic": ("poisson_residual", "pearson_contribution", "scaled_residual", "adjusted_residual"),
}
_SHARED = {
    "cross-validation": "The fold of each cluster, and any fold that could not be fitted.",
    "second-file": "Which rows of the second file are left out of the calibration.",
}


def checks(analysis: Report, subject: "Subject") -> Iterator[Check]:
    """The groups that were asked for, and any that the page shows instead."""
    yield _check(analysis.result, analysis.kind.title, subject)
    if instead := analysis.result.instead:
        yield _check(instead, f"{analysis.kind.title}, regrouped", subject)


def _check(calibration: Calibration, title: str, subject: "Subject") -> Check:
    """The whole page in one check, so that R cross-validates only once."""
    options, sample, groups = calibration.options, calibration.checked.sample, calibration.groups
    bins = [sample.by_rate.evenly(CUMULATIVE_BINS), *calibration.against.values()]
    by: dict[str, Any] = {"rule": options.group_by, "most": options.groups, "cuts": options.cuts}
    if options.group_by == "column":
        by |= _column(calibration, options.column or "", options.groups)
    along: list[dict[str, Any]] = [{"rule": "rate", "most": CUMULATIVE_BINS}]
    along += [_column(calibration, name, CUMULATIVE_BINS) for name in calibration.against]
    arguments = {
        "source": _source(calibration, subject),
        "by": by,
        "along": along,
        "level": calibration.spec.level,
        "unit": calibration.unit.exposure,
        "random": _random(calibration, [calibration.grouping, *bins]),
        # R consults these only where its own value lies within rounding error of a tie or a threshold.
        "rounding": {
            "rate": sample.by_rate.values,
            "sign": np.sign(np.append(groups["discrepancy"], calibration.overall["discrepancy"])),
            "small": np.append(groups["small_expected"], calibration.overall["small_expected"]),
            "few_events": resampling.has_few_events(sample),
        },
    }
    shared = ["The random signs of the calibration tests.", *filter(None, [_SHARED.get(calibration.source)])]
    if not all(one.get("numeric", True) for one in (by, *along)):
        shared.append("The order of the text or dates that calibration goes along.")
    if sample.rows.holds_rates:
        shared.append("That the counts are rates, and the weights their denominators.")
    claims = _table_claims(calibration, by) | _curve_claims(calibration) | _performance_claims(calibration)
    supplied, refits = calibration.source == "supplied", options.folds * (calibration.source == "cross-validation")
    return Check(
        title,
        __file__,
        "check_supplied" if supplied else "check_calibration",
        arguments,
        claims,
        takes_fit=not supplied,
        uses=(common.__file__, *SCRIPTS),
        shared=tuple(shared),
        seconds=1e-5 * len(sample.rate) * (len(along) + 1 + refits),
    )


def _source(calibration: Calibration, subject: "Subject") -> dict[str, Any]:
    """What R needs to predict the rows. Those of another table are read again from its columns."""
    checked, spec, options = calibration.checked, calibration.spec, calibration.options
    source: dict[str, Any] = {"kind": calibration.source, "yes_no": calibration.measure.is_risk}
    source["holds_rates"] = checked.sample.rows.holds_rates
    if calibration.source == "fitted":
        return source
    if calibration.source == "cross-validation":
        fit = subject.fit
        rows = sources.fitted(fit).sample.rows
        folds = assign_folds(rows, min(options.folds, len(fit.design.clusters)), options.seed) + 1
        fitted = np.unique(folds[rows.cluster[np.isin(fit.design.rows, checked.rows)]])
        return source | {"folds": folds, "fitted": fitted, "groups": options.groups, "rounded": fit.rate}
    table, kept = checked.table, checked.rows
    named = {"exposure": spec.exposure, "weight": spec.weights}
    columns = {role: numbers(table, name, role)[kept] for role, name in named.items() if name}
    columns["cluster"] = clusters_of(table, ModelSpec(cluster=spec.cluster or "")).codes[kept].astype(float)
    columns["count"] = counts(table, ModelSpec(count=spec.count, event=spec.event))[kept]
    if isinstance(spec, PredictionSpec):
        columns["predicted"] = numbers(table, spec.predicted, "the prediction")[kept]
        return source | {"rows": {"columns": columns}, "as_rate": spec.predicted_as == "rate"}
    return source | {"rows": subject.rows(table.iloc[kept], **columns)}


def _column(calibration: Calibration, name: str, most: int) -> dict[str, Any]:
    """A column to group by: its numbers, or else each row's place in the order of its values. A blank is NaN."""
    spec, checked = calibration.spec, calibration.checked
    found = factor(settled(column(checked.table, name), as_labels=True).iloc[checked.rows])
    found, kind = levels_in(found, slice(None)).in_order(), found.values.dtype.kind
    of_level = found.values.to_numpy(dtype=float) if kind in "iuf" else np.arange(len(found))
    values = np.append(of_level, np.nan)[found.codes]
    categorical = kind not in "iufM" or name in (spec.cluster, *spec.categories)
    return {"rule": "column", "most": most, "values": values, "categorical": categorical, "numeric": kind in "iuf"}


def _random(calibration: Calibration, groupings: list[Grouping]) -> dict[str, Any]:
    """The signs, a bit each; and for each test a row of each cluster in the order of dealing, or else its normals."""
    sample, seed = calibration.checked.sample, calibration.options.seed
    a_row = np.empty(sample.clusters)
    a_row[sample.rows.cluster] = np.arange(1, len(sample.rate) + 1)
    tests, signs = [], None
    for grouping, curve in zip(groupings, (None, *calibration.cumulative), strict=True):
        if (order := resampling.sign_order(Grouped(sample, grouping))) is None:
            size = len(curve.total) if curve else len(grouping)
            tests.append({"normals": random_draws.normals(seed, resampling.DRAWS, size)})
            continue
        tests.append({"dealt": a_row[order]})
        if signs is None:
            positive = random_draws.signs(seed, resampling.DRAWS, sample.clusters) > 0
            signs = np.packbits(positive.T, bitorder="little").tobytes()
    return {"draws": resampling.DRAWS, "signs": signs, "tests": tests}


def _table_claims(calibration: Calibration, by: dict[str, Any]) -> dict[str, Claim]:
    """Each column, ending with all rows together; and the tallies of groups that sentences give."""
    groups, sample = calibration.groups, calibration.checked.sample
    items = [*(f"group {name}" for name in groups["group"]), "all rows"]

    def whole(name: str) -> np.ndarray:
        return np.append(groups[name].to_numpy(dtype=float), calibration.overall[name])

    claims = {name: Claim(whole(name), kind, items=items) for kind, names in _KINDS.items() for name in names}
    claims["discrepancy"] = Claim(whole("discrepancy"), scale="deviation", items=items)
    if by.get("numeric", True):
        claims |= {edge: Claim(groups[edge], items=items) for edge in ("low", "high")}
    rates = [whole("observed_rate"), whole("predicted_rate")]
    rates += [groups["low"].to_numpy(), groups["high"].to_numpy()] if calibration.by_rate else []
    claims["in_unit"] = Claim(np.concatenate(rates) * calibration.unit.exposure)
    free = groups[~groups["own_coefficient"].to_numpy()]
    tallies = {
        "groups": len(groups),
        "informative": len(free),
        "uninformative": len(groups) - len(free),
        "above": (free["discrepancy"] > 0).sum(),
        "below": (free["discrepancy"] < 0).sum(),
        "with few predicted": groups["small_expected"].sum(),
        "with no interval": free["ratio_low"].isna().sum(),
        "clusters": sample.clusters,
    }
    return claims | {"tally": Claim([*tallies.values()], "count", items=[*tallies]), "p": Claim(calibration.p, "p")}


def _curve_claims(calibration: Calibration) -> dict[str, Claim]:
    curves, reliability, variability = calibration.cumulative, calibration.reliability, calibration.variability
    items = [f"along {curve.against or 'the predicted rate'}" for curve in curves]
    return {
        "cumulative": Claim(np.concatenate([curve.total for curve in curves]), scale="total_deviation"),
        "band": Claim([curve.bound for curve in curves], items=items),
        "cumulative_p": Claim([curve.test.p for curve in curves], "p", items=items),
        "blank_rows": Claim([curve.blank_rows for curve in curves], "count", items=items),
        "reliability": Claim(np.column_stack([reliability.predicted_rate, reliability.observed_rate])),
        "variability": Claim(np.column_stack([variability.mean, variability.variance]), scale="small_variance"),
        "dispersion": Claim(variability.dispersion, scale="small"),
        "kappa": Claim(variability.kappa, scale="small"),
    }


def _performance_claims(calibration: Calibration) -> dict[str, Claim]:
    if not (found := calibration.performance):
        return {}
    ends = ("estimate", "low", "high")
    return {
        "intercept": Claim(astuple(found.intercept), "statistic", items=ends),
        "slope": Claim(astuple(found.slope), "statistic", items=ends),
        "deviance": Claim([found.deviance, found.constant_deviance], scale="small", items=("own", "constant rate")),
        "gain": Claim(astuple(found.gain), scale="small_gain", items=ends),
    }


def fits(analysis: Report) -> float:
    """R's work, in fits."""
    options = analysis.result.options
    return 1 + len(options.against) / 2 + options.folds * (analysis.result.source == "cross-validation")
