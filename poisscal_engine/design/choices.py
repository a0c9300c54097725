"""Checks of a specification that need no data, and the changes to one that refusals offer."""

from collections.abc import Collection
from typing import get_args

from poisscal_engine.core.errors import ModelError
from poisscal_engine.core.notices import Remedy
from poisscal_engine.core.phrases import listed, quoted
from poisscal_engine.design.terms import term_label
from poisscal_engine.design.variables import SPLINE_DEGREES
from poisscal_engine.options.model import (
    CONVENTION_NAMES,
    CONVENTION_STRUCTURES,
    STRUCTURE_NAMES,
    Convention,
    DfRule,
    ErrorMethod,
    ModelSpec,
    Structure,
    Term,
    Variance,
)
from poisscal_engine.options.timeline import UNDOING

_CHOICES = {"correlation": Structure, "se": ErrorMethod, "df": DfRule, "convention": Convention, "variance": Variance}


def use_structure(structure: Structure) -> Remedy:
    return Remedy(f"Use {STRUCTURE_NAMES[structure]}", {"correlation": structure})


def simpler_structures(spec: ModelSpec) -> tuple[Remedy, ...]:
    """The structures with fewer parameters than the one that failed."""
    if spec.correlation == "independence":
        return ()
    if spec.correlation == "exchangeable":
        return (use_structure("independence"),)
    return use_structure("exchangeable"), use_structure("independence")


def remove_term(spec: ModelSpec, term: Collection[str]) -> Remedy:
    """Take out a term, and the interactions that contain it."""
    if undone := next((UNDOING[name] for name in term if name in UNDOING and len(term) == 1), None):
        return undone
    kept: tuple[Term, ...] = tuple(other for other in spec.as_chosen().terms if not set(term) <= set(other))
    return Remedy(f"Remove {term_label(tuple(term))}", {"terms": kept})


def check_choices(spec: ModelSpec) -> None:
    """Refuse a specification that is incomplete or contradicts itself."""
    for field, choices in _CHOICES.items():
        if (value := getattr(spec, field)) not in get_args(choices):
            _refuse(f"{quoted(value)} is not a choice for {field}. Choose from {', '.join(get_args(choices))}.")
    check_level(spec.level)
    if spec.kappa is not None and spec.variance != "poisson" and not 0 <= spec.kappa < float("inf"):
        _refuse(f"κ is {spec.kappa:g}. Give a number of 0 or more, or leave it to be estimated.")
    for name, degrees in spec.splines.items():
        if degrees not in SPLINE_DEGREES:
            _refuse(
                f"Give the spline of {quoted(name)} {SPLINE_DEGREES[0]} to {SPLINE_DEGREES[-1]} degrees of freedom."
            )
    _check_roles(spec)
    _check_correlation(spec)


def check_level(level: float) -> None:
    if not 0.5 <= level < 1:
        _refuse(f"The confidence level is {level:g}. Give a fraction from 0.5 to below 1, such as 0.95.")


def _check_roles(spec: ModelSpec) -> None:
    if not spec.count:
        raise ModelError("Choose the column that holds the counts.", code="no_role")
    others = {"cluster": spec.cluster, "time": spec.time, "exposure": spec.exposure, "weight": spec.weights}
    for role, name in others.items():
        if name == spec.count:
            _refuse(f"Column {quoted(name)} is both the count and the {role}. Choose another column for one of them.")
        if name and name == spec.cluster and role != "cluster":
            _refuse(f"Column {quoted(name)} is both the cluster and the {role}. Choose another for one of them.")
    if spec.count in spec.predictors:
        raise ModelError(
            f"Column {quoted(spec.count)} is the count, so it cannot also predict it. Remove it from the predictors.",
            code="count_as_predictor",
            remedies=(remove_term(spec, [spec.count]),),
        )


def _check_correlation(spec: ModelSpec) -> None:
    structure = STRUCTURE_NAMES[spec.correlation]
    if not spec.cluster and (spec.correlation != "independence" or spec.dropout_weights):
        need = "Dropout weights need" if spec.dropout_weights else f"The {structure} correlation needs"
        raise ModelError(
            f"{need} to know which rows belong together. Choose the cluster column, such as the patient.",
            code="no_cluster",
            remedies=(Remedy("Each row stands alone", {"correlation": "independence", "dropout_weights": False}),),
        )
    if spec.needs_time and not spec.time:
        raise ModelError(
            f"The {structure} correlation needs to know the visit that each row belongs to. Choose a time column, "
            "or a structure that needs none.",
            code="no_time",
            remedies=simpler_structures(spec),
        )
    if spec.correlation == "m-dependent" and spec.lags < 1:
        _refuse("An m-dependent correlation needs m of 1 or more.")
    if spec.correlation == "fixed" and not (spec.fixed_correlation and all(abs(r) < 1 for r in spec.fixed_correlation)):
        _refuse(
            "A fixed correlation needs values between −1 and 1: one for every pair of rows, or one for each pair of "
            "visits in the order 1:2, 1:3, … 2:3, …"
        )
    known = CONVENTION_STRUCTURES[spec.convention]
    if spec.convention != "geepack" and (spec.correlation not in known or spec.weighted or spec.variance != "poisson"):
        raise ModelError(
            f"The {CONVENTION_NAMES[spec.convention]} convention is known only for Poisson variance without weights, "
            f"and for these correlations: {listed([STRUCTURE_NAMES[name] for name in known])}. Change the model, or "
            "use the geepack convention.",
            code="unknown_convention",
            remedies=(Remedy("Use the geepack convention", {"convention": "geepack"}),),
        )


def _refuse(message: str) -> None:
    raise ModelError(message, code="bad_choice")
