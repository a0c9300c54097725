"""A failed fit in the user's terms: the cause, and what to change."""

import numpy as np

from poisscal_engine.core import limits
from poisscal_engine.core.arrays import Array
from poisscal_engine.core.errors import FitError, LimitError, ModelError, PoisscalError
from poisscal_engine.core.notices import Remedy
from poisscal_engine.core.phrases import listed, named_rows, quoted
from poisscal_engine.design.choices import remove_term, simpler_structures, use_structure
from poisscal_engine.design.design import Design
from poisscal_engine.gee.failures import (
    Failure,
    InvalidCorrelation,
    NoConvergence,
    Redundant,
    TooFewPairs,
    TooLargeToCondition,
    TooManyPairs,
)
from poisscal_engine.gee.kernels.panel import Panel
from poisscal_engine.model.separation import find_separation
from poisscal_engine.options.model import STRUCTURE_NAMES


def explain(failure: Failure, design: Design) -> PoisscalError:
    spec = design.spec
    structure = STRUCTURE_NAMES[spec.correlation]
    match failure:
        case Redundant():
            return _redundant(failure, design)
        case InvalidCorrelation() | NoConvergence() if spec.correlation == "ar1-elapsed" and sum(failure.initial) > 0:
            return _runaway(failure.initial[0], design)
        case InvalidCorrelation():
            message = f"{_invalid(failure.parameters, design)} Choose a simpler correlation structure."
            return FitError(message, code="invalid_correlation", remedies=simpler_structures(spec))
        case TooFewPairs():
            return FitError(
                "SAS's estimators subtract the number of coefficients from the numbers of rows and of pairs of rows, "
                "and these data have too few. Use the geepack convention, or a simpler model.",
                code="too_few_pairs",
                remedies=(Remedy("Use the geepack convention", {"convention": "geepack"}),),
            )
        case TooLargeToCondition():
            clusters = design.clusters
            largest = clusters.label(int(np.bincount(clusters.codes).argmax()))
            changes = {"reference": {**spec.reference, spec.cluster: largest}}
            return LimitError(
                f"With {quoted(spec.cluster)} as a predictor, either its reference level has very few rows, or another "
                "predictor hardly varies within clusters. Fitting that accurately needs every column in memory, and "
                f"rows times coefficients then pass the limit of {limits.DESIGN_CELLS:,}. Make a large cluster the "
                "reference, or remove that predictor.",
                code="too_many_coefficients",
                remedies=(Remedy(f"Compare with {largest}", changes), remove_term(spec, [spec.cluster])),
            )
        case TooManyPairs():
            return LimitError(
                f"The times in {quoted(spec.time)} are irregular, and the clusters hold more than "
                f"{limits.IRREGULAR_PAIRS:,} pairs of rows, the limit. Round the times, or choose a simpler structure.",
                code="too_many_pairs",
                remedies=simpler_structures(spec),
            )
    if spec.correlation == "independence":
        advice = "Look for extreme counts, exposures or predictor values, or remove terms."
    else:
        advice = (
            "That happens when a few large residuals dominate the correlation, or it has too many parameters. Choose "
            "a simpler structure: the sandwich errors stay valid under any."
        )
    return FitError(
        f"The fit did not converge with the {structure} correlation, so there are no estimates. {advice}",
        code="no_convergence",
        remedies=simpler_structures(spec),
    )


def refuse_separation(design: Design, panel: Panel, transform: Array) -> None:
    """Refuse a model in which some rate is driven to zero, naming the columns and the rows."""
    if not (found := find_separation(panel)):
        return
    direction, rows = found
    back = np.linalg.inv(transform)
    sizes = np.abs(direction @ transform) * np.sqrt(np.diag(back @ panel.gram @ back.T))
    columns = [c for c, size in zip(design.coding.columns[1:], sizes[1:], strict=True) if size > 1e-5 * sizes.max()]
    raise ModelError(
        f"There are no events in {named_rows(design.table, design.rows[rows])}, which are singled out by "
        f"{listed([quoted(column.label) for column in columns])}. Their {design.measure.noun} would be zero, so the "
        "ratio has no estimate or p-value. Merge those rows with similar ones, filter them out, or remove the term.",
        code="no_events",
        remedies=tuple(remove_term(design.spec, term) for term in dict.fromkeys(c.term for c in columns[-3:])),
    )


def _redundant(failure: Redundant, design: Design) -> ModelError:
    columns = design.coding.columns
    column = columns[failure.column]
    sources = [quoted(columns[source].label) for source in failure.sources if source]
    remedies = [remove_term(design.spec, column.term)]
    if len(design.rows) < len(columns):
        message = f"The model has {len(columns)} coefficients but only {len(design.rows)} rows. Remove terms."
    elif sources:
        message = (
            f"The predictor {quoted(column.label)} is redundant: in the rows used it can be worked out from "
            f"{listed(sources)}, so their effects cannot be told apart. Remove one of them."
        )
    else:
        message = f"The predictor {quoted(column.label)} is constant in the rows used. Remove it."
    if design.spec.cluster in {*column.term, *(name for source in failure.sources for name in columns[source].term)}:
        message += " With the cluster as a predictor, only what varies within clusters can be estimated."
        if design.spec.cluster not in column.term:
            remedies.insert(0, remove_term(design.spec, [design.spec.cluster]))
    elif len(column.term) > 1 and (absent := [(name,) for name in column.term if (name,) not in design.coding.terms]):
        message += " An interaction usually needs each of its columns as a term of its own too."
        remedies.insert(0, Remedy("Add the main effects", {"terms": (*absent, *design.spec.terms)}))
    code = "redundant_predictor" if sources else "constant_predictor"
    return ModelError(message, code=code, remedies=tuple(remedies))


def _runaway(alpha: float, design: Design) -> FitError:
    """For AR(1) in elapsed time, where the independence fit's residuals gave the valid `alpha`."""
    spec = design.spec
    unit = "a day" if design.table[spec.time].dtype.kind in "mM" else f"per unit of {quoted(spec.time)}"
    digits = max(3, -int(np.floor(np.log10(max(1 - alpha, 1e-14)))))  # enough to tell it from 1
    return FitError(
        f"The fit did not converge with the {STRUCTURE_NAMES[spec.correlation]} correlation, so there are no "
        f"estimates. The residuals give an α near {alpha:.{digits}g} {unit}. But this "
        "structure takes rows that are close in time to be almost the same, and where their counts differ they pull "
        "the estimates ever further. Choose another structure: the sandwich errors stay valid under any.",
        code="no_convergence",
        remedies=(use_structure("ar1"), *simpler_structures(spec)),
    )


def _invalid(parameters: Array, design: Design) -> str:
    structure = design.spec.correlation
    if structure == "fixed":
        return "The fixed correlations do not make a valid correlation matrix: it is not positive definite."
    opening = f"The estimated {STRUCTURE_NAMES[structure]} correlation is not valid, so there are no estimates:"
    if design.spec.cluster in design.spec.predictors:
        return f"{opening} with the cluster as a predictor, the rows of a cluster have little left in common."
    largest = float(parameters[np.nanargmax(np.abs(parameters))])
    if abs(largest) > 1 - 1e-6:
        value = f"{largest:.3g}" if abs(largest) > 1.005 else f"{largest:.0f}"
        return (
            f"{opening} it reaches {value}, and a correlation must lie between −1 and 1. That happens when a few "
            "clusters, or some visits, vary much more than the rest."
        )
    if structure == "ar1-elapsed":
        return f"{opening} it must be positive to decay with time, and these data show no positive correlation."
    if structure == "exchangeable":
        return f"{opening} at {largest:.3g} it is more negative than the largest cluster allows."
    return f"{opening} its matrix is not positive definite."
