"""The main finding of a fit, in plain words."""

import math
from collections.abc import Sequence

import numpy as np

from poisscal_engine.core.units import exposure_unit, per_unit
from poisscal_engine.design.asking import SAVED_UNASKED
from poisscal_engine.design.terms import term_label
from poisscal_engine.document.formatting import change, changes, level_text, p_phrase, ratio, significant
from poisscal_engine.model import Fit
from poisscal_engine.model.main_contrasts import Comparison, MainContrast, main_contrasts, main_term

_MOST_SENTENCES = 4
_MOST_AVERAGES = 2


def finding(fit: Fit) -> list[str]:
    """The effect of the first predictor. With an interaction: within each level, and then whether those differ."""
    coding, term, contrasts = fit.design.coding, main_term(fit.design), main_contrasts(fit.design)
    if not contrasts:
        return [f"The effect of {term_label(term)} is not one ratio: read it from the tests and plots below."]
    if not term:
        found = [ratio(value) for value in _estimates(fit, contrasts)[0, :3]]
        measure = fit.design.measure
        rate, least, most = (
            f"{significant(100 * value, 3)}%" if measure.is_risk else significant(value, 3) for value in found
        )
        interval = "" if math.isnan(found[1]) else f" ({level_text(fit.spec.level)} interval {least} to {most})"
        return [f"The {measure.noun} of {fit.spec.outcome} was {rate}{rate_unit(fit)}{interval}."]

    effects, differences, averages = (
        [contrast for contrast in contrasts if contrast.kind == kind] for kind in ("effect", "difference", "average")
    )
    sentences = _effects(fit, effects) if len(effects) <= _MOST_SENTENCES else _some_effects(fit, effects)
    sentences += [_differences(fit, differences)] if differences else []
    sentences += _effects(fit, averages) if len(averages) <= _MOST_AVERAGES else []
    if any(not set(other) <= set(term) for other in coding.terms):
        sentences[-1] += " The other predictors are held equal."
    return sentences


def is_stated_in_full(contrasts: Sequence[MainContrast]) -> bool:
    """Whether each of these effects has its own sentence in the finding."""
    kinds = [contrast.kind for contrast in contrasts]
    return kinds.count("effect") <= _MOST_SENTENCES and kinds.count("average") <= _MOST_AVERAGES


def rate_unit(fit: Fit) -> str:
    """' per week', with its space. A risk has no unit."""
    return "" if fit.design.measure.is_risk else f" {per_unit(fit.spec.exposure, exposure_unit(fit.table, fit.spec))}"


def unanswered(fit: Fit) -> list[str]:
    """The codes of the questions that the data raised, and despite which the fit went on."""
    asked = (notice.code for notice in fit.notices if notice.with_finding)
    return [code for code in dict.fromkeys(asked) if code in fit.spec.accept or SAVED_UNASKED in fit.spec.accept]


def has_intervals(fit: Fit) -> bool:
    return bool(fit.coefficients["ci_low"].notna().any())


def _estimates(fit: Fit, contrasts: Sequence[MainContrast]) -> np.ndarray:
    """A row for each: the estimate, its limits and p."""
    found = fit.inference.estimates(np.array([contrast.weights for contrast in contrasts]), fit.spec.level)
    return np.column_stack([found.estimate, found.ci_low, found.ci_high, found.p])


def _effects(fit: Fit, effects: Sequence[MainContrast]) -> list[str]:
    measure = fit.design.measure
    subject = f"{measure.noun if fit.spec.exposure or measure.is_risk else 'mean'} of {fit.spec.outcome}"
    sentences = []
    for effect, (estimate, low, high, _) in zip(effects, _estimates(fit, effects) if effects else (), strict=True):
        assert effect.of
        size = change(estimate)
        if math.isfinite(low):
            size, least, most = changes(estimate, low, high)
            doubt = f"{level_text(fit.spec.level)} interval from {least} to {most}"
            doubt += ", so the data also allow no difference" if low < 0 < high else ""
        else:
            doubt = "no interval can be given"
        opening = f"Where {effect.where}, the" if effect.where else "The"
        sentences.append(f"{opening} {subject} was {size} {_compared(effect.of)} ({doubt}).")
    return sentences


def _some_effects(fit: Fit, effects: Sequence[MainContrast]) -> list[str]:
    """Of too many to state: the first two, or with an interaction the two ends of their range."""
    if not effects[0].where:
        first, second = _effects(fit, effects[:2])
        return [first, f"{second} The table has the other {len(effects) - 2}."]
    estimates = np.array([effect.weights @ fit.beta for effect in effects])
    lowest, highest = _effects(fit, [effects[int(estimates.argmin())], effects[int(estimates.argmax())]])
    note = (
        f"These are the lowest and the highest of the {len(effects)} in the table “Within each level”, so chance alone "
        "pulls them apart."
    )
    return [lowest, f"{highest} {note}"]


def _differences(fit: Fit, differences: Sequence[MainContrast]) -> str:
    """One difference is given as a ratio of ratios. Several are tested together."""
    of, between = differences[0].of, differences[0].between
    assert of
    assert between
    size = ""
    if len(differences) == 1:
        estimate, low, high, p = _estimates(fit, differences)[0]
        size = (
            f" The ratio where {between.predictor} = {between.level} is {significant(ratio(estimate), 3)} times that "
            f"where {between.predictor} = {between.reference}"
        )
        limits = f"{significant(ratio(low), 3)} to {significant(ratio(high), 3)}"
        size += "." if math.isnan(low) else f" ({level_text(fit.spec.level)} interval {limits})."
    else:
        p = fit.joint_test(np.array([difference.weights for difference in differences])).p
    claim = f"effect of {of.predictor} differs by {between.predictor}"
    if math.isnan(p):
        return f"These data allow no test of whether the {claim}.{size}"
    opening = "The" if p <= 1 - fit.spec.level else "The data do not show that the"
    return f"{opening} {claim} ({p_phrase(p)}).{size}"


def _compared(comparison: Comparison) -> str:
    if not comparison.level:
        return f"for {comparison}"
    return f"for {comparison.predictor} = {comparison.level} than for {comparison.reference}"
