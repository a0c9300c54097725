"""The effect within each level of a column, from the model with that column and its interaction with the effect."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from poisscal_engine.analyses.effect.intervals import ratio_columns
from poisscal_engine.analyses.effect.points import Plan, written
from poisscal_engine.analyses.effect.variation import reference_first, variation
from poisscal_engine.core.arrays import Array, Codes, Mask, determines
from poisscal_engine.core.errors import LimitError, ModelError
from poisscal_engine.core.phrases import joined, quoted
from poisscal_engine.core.progress import Progress
from poisscal_engine.data.factors import column, is_number, labelled, numbers
from poisscal_engine.design.rows import levels_in
from poisscal_engine.design.variables import Categorical, Spline
from poisscal_engine.model import Fit
from poisscal_engine.model.standardised import Standardised, log_ratios, partners

MOST_LEVELS = 30
MOST_NUMBERED = 6  # a number with more values than this is a measurement
RATIO_COLUMNS = ("ratio", "ratio_low", "ratio_high", "p")


@dataclass(frozen=True, eq=False)
class Levels:
    """Each used row's code, which is −1 for a blank. `cut` is the median at which a measurement was divided."""

    labels: tuple[str, ...]
    codes: Codes
    cut: float | None = None


@dataclass(frozen=True, eq=False)
class Subgroups:
    """`table` has a row for each level and comparison: column, level, compared, reference, events, reference_events,
    ratio, ratio_low, ratio_high, p, interaction_p, and a note that says why there is no ratio.

    For a measurement's effect, `events` are all those of the level.
    """

    column: str
    table: pd.DataFrame
    cut: float | None
    blanks: int  # rows that are in no level


def subgroup_effects(fit: Fit, plan: Plan, name: str, progress: Progress) -> Subgroups:
    progress(f"Subgroups of {name}")
    if plan.kind == "curve":
        raise ModelError("A spline's effect is not one ratio. Make it a straight line, or bands.", code="bad_choice")
    levels, points = levels_of(fit, name), plan.compared
    rows, events = _cells(fit, plan, levels)
    notes = [_why_no_ratio(plan, *cells) for cells in zip(rows, events, strict=True)]
    usable, count = np.array([not note for note in notes]), len(points.others)
    found = {key: np.full((len(usable), count), np.nan) for key in RATIO_COLUMNS}
    interaction_p = np.nan
    if usable.any():
        other, ratios = _within_levels(fit, plan, name, levels, usable, progress)
        estimates = ratio_columns(other, Standardised(*map(np.concatenate, zip(*ratios, strict=True))))
        for key, values in found.items():
            values[usable] = estimates[key].reshape(-1, count)
        if len(ratios) > 1:
            differences = Standardised(*map(np.array, zip(*ratios, strict=True))).against(0)
            interaction_p = _test_of_zero(other, differences)
    grouped = plan.kind == "groups"
    table = pd.DataFrame(
        {
            "column": name,
            "level": np.repeat(levels.labels, count),
            "compared": points.others * len(usable),
            "reference": points.labels[points.reference],
            "events": (np.delete(events, points.reference, axis=1) if grouped else events).ravel(),
            "reference_events": events[:, points.reference].repeat(count) if grouped else np.nan,
            **{key: values.ravel() for key, values in found.items()},
            "interaction_p": interaction_p,
            "note": np.repeat(notes, count),
        }
    )
    return Subgroups(name, table, levels.cut, int(np.count_nonzero(levels.codes < 0)))


def levels_of(fit: Fit, name: str) -> Levels:
    """A column's subgroups among the rows used, in order; then any that the fit set aside for having no events."""
    design, variable = fit.design, fit.design.coding.variables.get(name)
    if isinstance(variable, Categorical):
        set_aside = (level for predictor, level in design.eventless if predictor == name)
        levels = Levels((*variable.levels, *set_aside), design.values[name])
    elif is_number(column(fit.table, name)) and (measured := _halves(fit, name, isinstance(variable, Spline))):
        levels = measured
    else:
        found = levels_in(labelled(fit.table, name), design.rows)
        if not len(found):
            raise ModelError(f"{quoted(name)} is blank in every row used. Choose another column.", code="no_rows")
        ordered = found if len(found) > MOST_LEVELS else found.in_order()
        levels = Levels(ordered.labels, ordered.codes)
    if len(levels.labels) > MOST_LEVELS:
        raise LimitError(
            f"{quoted(name)} has {len(levels.labels):,} levels; the limit for subgroups is {MOST_LEVELS}. Merge some.",
            code="too_many_groups",
        )
    return levels


def _halves(fit: Fit, name: str, always: bool) -> Levels | None:
    """A measurement cut at its median, but never at its highest value; None for a number with few values."""
    values = numbers(fit.table, name, "a subgroup")[fit.design.rows]
    known = values[~np.isnan(values)]
    if not always and all(len(pd.unique(some)) <= MOST_NUMBERED for some in (known[:1000], known)):
        return None
    cut = min(float(np.quantile(known, 0.5, method="inverted_cdf")), known[known < known.max()].max())
    return Levels((f"≤ {written(cut)}", f"> {written(cut)}"), np.where(np.isnan(values), -1, values > cut), cut)


def _cells(fit: Fit, plan: Plan, levels: Levels) -> tuple[Codes, Array]:
    """The rows and the events, levels × the effect's groups. A measurement is one group."""
    groups, cells = 1, levels.codes.astype(np.intp) + 1
    if plan.kind == "groups":
        groups = len(plan.compared.values)
        cells = cells * groups + np.searchsorted(plan.compared.values, fit.design.values[plan.column])
    size = (len(levels.labels) + 1) * groups
    rows, events = np.bincount(cells, minlength=size), np.bincount(cells, fit.design.count, size)
    return rows.reshape(-1, groups)[1:], events.reshape(-1, groups)[1:]


def _why_no_ratio(plan: Plan, rows: Codes, events: Array) -> str:
    if not events.any():
        return "no events"
    for lacking, totals in (("rows", rows), ("events", events)):
        if not totals.all():
            return f"no {lacking} for {joined([plan.compared.labels[i] for i in np.flatnonzero(totals == 0)], 'or')}"
    return ""


def _within_levels(
    fit: Fit, plan: Plan, name: str, levels: Levels, usable: Mask, progress: Progress
) -> tuple[Fit, list[Standardised]]:
    """The fit to the rows of the usable levels, and the log ratios in each. A measurement keeps its own terms.

    A predictor that the subgroups determine, as countries do regions, is redundant and is left out.
    """
    within = name if levels.cut is None else f"{name} (halves)"
    terms = (*fit.spec.terms, (within,), (plan.column, within))
    if usable.sum() == 1:
        terms = tuple(term for term in terms if within not in term)
    own = isinstance(fit.design.coding.variables.get(within), Categorical)
    columns = {} if own else {within: pd.Categorical.from_codes(levels.codes, pd.Index(levels.labels))}
    kept = np.append(usable, False)[levels.codes]
    rows = np.flatnonzero(kept)
    for covariate in _covariates(fit, {plan.column, within}):
        values, variable = fit.design.values[covariate], fit.design.coding.variables[covariate]
        if _determines(levels.codes, values, rows):
            terms = tuple(term for term in terms if term != (covariate,))
        elif isinstance(variable, Categorical) and usable.sum() > 1 and _determines(values, levels.codes, rows):
            columns[covariate] = _nested(variable, values, levels.codes, kept)
    other = variation(fit, progress, columns, kept, terms=terms)
    codes = levels.codes[other.table.index[other.design.rows]]
    points, variable = plan.compared, other.design.coding.variables[plan.column]
    values = points.values
    if isinstance(variable, Categorical):
        values = np.array([*map(variable.levels.index, points.labels)])
    return other, [log_ratios(other, plan.column, values, points.reference, codes == i) for i in np.flatnonzero(usable)]


def _covariates(fit: Fit, besides: set[str]) -> list[str]:
    """The predictors that are in no interaction and no spline."""
    names = (name for name in fit.spec.predictors if name not in besides)
    return [name for name in names if name not in fit.spec.splines and not partners(fit, name)]


def _determines(codes: Codes, values: np.ndarray, rows: Codes) -> bool:
    """Whether the codes determine the values in these rows. The first 1,000 nearly always show that they do not."""
    return all(determines(codes[some], values[some]) for some in (rows[:1000], rows))


def _nested(variable: Categorical, codes: Codes, subgroups: Codes, kept: Mask) -> pd.Categorical:
    """A category that lies within the subgroups, as sites do in regions, recoded so that both can be in the model.

    The first level of each subgroup joins the very first. With the subgroups' own term, the model is then the same.
    """
    own = reference_first(variable, codes)
    firsts = pd.Series(own.codes[kept]).groupby(subgroups[kept]).min()
    return pd.Categorical.from_codes(np.where(np.isin(own.codes, firsts), firsts.min(), own.codes), own.categories)


def _test_of_zero(fit: Fit, found: Standardised) -> float:
    """The Wald test's p-value that all these log ratios are zero."""
    estimates, gradients = found.log_rates.ravel(), found.gradients.reshape(found.log_rates.size, -1)
    test = fit.joint_test(gradients)
    if np.isnan(test.p) or np.allclose(gradients @ fit.beta, estimates, rtol=1e-9, atol=1e-12):
        return test.p
    # They are not linear in the coefficients, so the statistic is the delta method's, with the same reference.
    statistic = estimates @ np.linalg.solve(gradients @ fit.covariance @ gradients.T, estimates)
    if np.isinf(test.denominator_df):
        return float(special.chdtrc(test.df, statistic))
    return float(special.fdtrc(test.df, test.denominator_df, test.f * statistic / test.chi_square))
