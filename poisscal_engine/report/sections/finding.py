"""The main finding of a fit, in plain words."""

import math

from poisscal_engine.design.coding import Column
from poisscal_engine.design.variables import Categorical, Spline
from poisscal_engine.model import Fit
from poisscal_engine.report.formatting import percent, significant
from poisscal_engine.units import per_unit

_MOST_SENTENCES = 4


def level_text(level: float) -> str:
    """'95%', '97.5%'."""
    return f"{100 * level:g}%"


def ratio(log_ratio: float) -> float:
    return math.inf if log_ratio > 709 else math.exp(log_ratio)


def finding(fit: Fit) -> list[str]:
    """A sentence for each coefficient of the first predictor. Terms inside an interaction do not stand alone."""
    coding, table = fit.design.coding, fit.coefficients
    estimates = table[["estimate", "ci_low", "ci_high"]].to_numpy()
    level = level_text(fit.spec.level)
    if not coding.terms:
        rate, low, high = (significant(ratio(value), 3) for value in estimates[0])
        interval = f" ({level} interval {low} to {high})" if math.isfinite(estimates[0, 1]) else ""
        return [f"The rate of {fit.spec.count} was {rate} {per_unit(fit.spec.exposure)}{interval}."]

    outermost = [term for term in coding.terms if not any(set(term) < set(other) for other in coding.terms)]
    term = min(outermost, key=lambda term: fit.spec.predictors.index(term[0]))
    if len(term) > 2 or any(isinstance(coding.variables[name], Spline) for name in term):
        return [f"The effect of {' × '.join(term)} is not one ratio: read it from the tests and plots below."]
    span = range(coding.width)[coding.spans[term]]
    others = len(outermost) > 1
    sentences = []
    for index in span if len(span) <= _MOST_SENTENCES else span[:2]:
        estimate, low, high = estimates[index]
        opening, closing = _comparison(coding.columns[index], fit)
        if math.isfinite(low):
            doubt = f"{level} interval from {change(low)} to {change(high)}"
            doubt += ", so the data also allow no difference" if low < 0 < high else ""
        else:
            doubt = "no interval can be given"
        sentences.append(f"{opening} {change(estimate)}{closing} ({doubt}).")
    notes = [f"The table has the other {len(span) - len(sentences)}."] if len(span) > len(sentences) else []
    notes += ["The other predictors are held equal."] if others else []
    return [*sentences[:-1], " ".join([sentences[-1], *notes])]


def _comparison(column: Column, fit: Fit) -> tuple[str, str]:
    """The words before and after the size of the change."""
    coding = fit.design.coding
    subject = f"{'rate' if fit.spec.exposure else 'mean'} of {fit.spec.count}"

    def contrast(place: int) -> str:
        variable = coding.variables[column.term[place]]
        if isinstance(variable, Categorical):
            return f"for {variable.name} = {column.levels[place]} than for {variable.levels[variable.reference]}"
        values = fit.design.values[variable.name]
        if values[0] in (0, 1) and not (values * (1 - values)).any():
            return f"for {variable.name} = 1 than for 0"
        return f"for each increase of 1 in {variable.name}"

    if len(column.term) == 1:
        return f"The {subject} was", f" {contrast(0)}"
    nested = [place for place in (0, 1) if (column.term[1 - place],) not in coding.terms]
    if any(column.levels[place] is not None for place in nested):  # every level has its own coefficient
        place = next(place for place in nested if column.levels[place] is not None)
        return f"Where {column.term[place]} = {column.levels[place]}, the {subject} was", f" {contrast(1 - place)}"
    second = coding.variables[column.term[1]]
    if isinstance(second, Categorical):
        relative = f"for {second.name} = {column.levels[1]}, relative to {second.levels[second.reference]},"
        return f"The {subject} {relative} was", f" {contrast(0)}"
    return f"The rate ratio {contrast(1).replace('than for', 'against')} was", f" {contrast(0)}"


def change(log_ratio: float) -> str:
    """'10% lower'."""
    size = abs(ratio(log_ratio) - 1)
    amount = percent(size, 0) if size >= 0.095 else f"{significant(100 * size, 2)}%"
    return f"{amount} {'higher' if log_ratio > 0 else 'lower'}"
