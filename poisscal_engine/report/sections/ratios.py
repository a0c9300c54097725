"""Rate ratios: the table and the forest plot."""

import math

import numpy as np
import pandas as pd

from poisscal_engine.design.calendar import value_text
from poisscal_engine.design.variables import Categorical, Numeric, Spline
from poisscal_engine.document.blocks import Block, Cell, Column, Figure, Number, Paragraph, Section, Table
from poisscal_engine.document.formatting import level_text, ratio, significant
from poisscal_engine.document.plot import Axis, Guide, Plot, Points
from poisscal_engine.model import Fit
from poisscal_engine.model.main_contrasts import main_contrasts
from poisscal_engine.options.model import ERROR_METHOD_NAMES
from poisscal_engine.options.timeline import HARMONICS
from poisscal_engine.report.sections.finding import has_intervals, is_stated_in_full, rate_unit
from poisscal_engine.report.sections.series import WHY_AUTOMATIC

_MOST_PLOTTED = 40

TERM = Column("Term", "A level is compared with its predictor's reference level; a number, with itself less 1.")


def ratio_section(fit: Fit) -> Section:
    level, measure = level_text(fit.spec.level), fit.design.measure
    meaning = f"The {measure.noun} with the term over the {measure.noun} without it. 1 means no difference."
    columns = (
        TERM,
        Column(f"{measure.title} ratio", meaning),
        Column(f"Lower {level}", f"The lower end of the confidence interval of the {measure.ratio}."),
        Column(f"Upper {level}", f"The upper end of the confidence interval of the {measure.ratio}."),
        Column("p", f"The two-sided p-value for a {measure.ratio} of 1."),
    )
    rows = _ratio_rows(fit.coefficients)
    baseline = (Column("Term"), Column(measure.title), *(Column(one.title) for one in columns[2:4]))
    notices = [notice for notice in fit.notices if not notice.with_finding]
    method, meaning_of_intercept, *notes = _notes(fit)
    intercept = Table("", baseline, ((f"Intercept (a {measure.noun})", *rows[0][1:4]),), (meaning_of_intercept,))
    terms = tuple(rows[1:])
    details: list[Block] = [intercept] if terms else []
    within = _within_levels(fit, columns[1:])
    blocks: list[Block] = [
        *(notice for notice in notices if notice.about == "data"),
        *within,
        Table("The model's terms" if within else "", columns, terms, (*notes,)) if terms else intercept,
        *(notice for notice in notices if notice.about in ("model", "errors")),
        *_forest(fit),
        Section("intercept", "Intercept and method" if terms else "Method", (*details, Paragraph(method)), folded=True),
    ]
    return Section("ratios", f"{measure.title} ratios", tuple(blocks))


def _ratio_rows(estimates: pd.DataFrame) -> list[tuple[Cell, ...]]:
    found = estimates[["label", "estimate", "ci_low", "ci_high", "p"]].to_numpy().tolist()
    return [(label, *(Number(ratio(value)) for value in values), Number(p, "p_value")) for label, *values, p in found]


def _within_levels(fit: Fit, figures: tuple[Column, ...]) -> list[Table]:
    """The effects within an interaction, where they are too many for the finding to state."""
    effects = [own for own in main_contrasts(fit.design) if own.where]
    if is_stated_in_full(effects):
        return []
    found = fit.contrasts(np.array([own.weights for own in effects])).assign(label=[own.label for own in effects])
    note = "Each interval and p-value is for one comparison, with no allowance for making several."
    return [Table("Within each level", (Column("Comparison"), *figures), tuple(_ratio_rows(found)), (note,))]


def method_sentence(fit: Fit) -> str:
    """Which standard errors the intervals rest on, and why if they were chosen automatically."""
    if not has_intervals(fit):
        return "These data support no intervals or p-values."
    units = f"{fit.spec.cluster_noun}s"
    reference = "a t" if fit.inference.uses_t else "a normal"
    sentence = f"Intervals and p-values use {ERROR_METHOD_NAMES[fit.se_method]} errors with {reference} reference"
    if fit.spec.se != "auto":
        return f"{sentence}."
    if fit.design.series_method:
        return f"{sentence}, {WHY_AUTOMATIC}."
    if fit.inference.corrected:
        return f"{sentence}, because some coefficient rests on too few {units} to trust the plain sandwich."
    return f"{sentence}, because every coefficient rests on enough {units} to need no correction."


def _notes(fit: Fit) -> tuple[str, ...]:
    coding, spec, measure = fit.design.coding, fit.spec, fit.design.measure
    variables = coding.variables.values()
    references = [f"{v.name} = {v.levels[v.reference]}" for v in variables if isinstance(v, Categorical)]
    origins = [
        f"{v.name} = {value_text(v, 0, '0')}" for v in variables if isinstance(v, Numeric) and v.name not in HARMONICS
    ]
    origins += [
        f"{v.name} = {value_text(v, v.knots[0], significant(v.knots[0]))}" for v in variables if isinstance(v, Spline)
    ]
    where = f" where {', '.join(references + origins)}" if variables else ""
    notes = [method_sentence(fit), f"The intercept is the {measure.noun} of {spec.outcome}{rate_unit(fit)}{where}."]
    if any(len(term) > 1 for term in coding.terms):
        notes.append(
            "A row with × says how many times larger one predictor's ratio becomes with the other. Each also has its "
            "own row, for the case where the other is at its reference level, or zero."
        )
    if any(isinstance(variable, Spline) for variable in variables):
        notes.append("A spline's rows have no meaning one by one: read its plot and its joint test.")
    if spec.season:
        notes.append("The season's rows have no meaning one by one: read its joint test. The intercept is free of it.")
    return tuple(notes)


def _forest(fit: Fit) -> list[Figure]:
    coding = fit.design.coding
    curved = {name for name, variable in coding.variables.items() if isinstance(variable, Spline)} | {*HARMONICS}
    shown = [index for index, column in enumerate(coding.columns) if column.term and not curved & set(column.term)]
    found = fit.coefficients[["estimate", "ci_low", "ci_high"]].to_numpy()
    plotted = [index for index in shown if abs(found[index, 0]) < 700][:_MOST_PLOTTED]
    if not plotted:
        return []
    labels = tuple(coding.columns[index].label for index in plotted)
    estimates, lows, highs = ([ratio(value) for value in values] for values in found[plotted].T)
    hover = [
        f"{label}: {significant(value)}"
        + (f" ({significant(low)} to {significant(high)})" if not math.isnan(low) else "")
        for label, value, low, high in zip(labels, estimates, lows, highs, strict=True)
    ]
    points = Points(estimates, range(len(labels)), low=lows, high=highs, along="x", hover=hover)
    name = f"{fit.design.measure.title} ratio"
    plot = Plot(Axis(f"{name} (log scale)", log=True), Axis("", categories=labels), (Guide("vertical", 1.0), points))
    intervals = "" if np.isnan(lows).all() else f" with {level_text(fit.spec.level)} intervals"
    caption = f"{name}s{intervals}. The line at 1 means no difference."
    caption += f" Only {len(plotted)} of the {len(shown)} are drawn." if len(plotted) < len(shown) else ""
    return [Figure("Forest plot", plot, caption)]
