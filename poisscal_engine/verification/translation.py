"""A fit as the checker takes it: the problem that R is set, and the numbers that the engine claims.

The problem is read again from the table's columns, not from the design, so a fault in coding them is caught too.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.core.labels import label
from poisscal_engine.data.factors import numbers
from poisscal_engine.design.calendar import predictor_numbers
from poisscal_engine.design.variables import Categorical, Spline
from poisscal_engine.model import Fit
from poisscal_engine.verification.built_terms import recipe_of, time_settings
from r_crosscheck import Errors, Predictor, Problem, Solution


def problem_of(fit: Fit) -> Problem:
    """The retained rows and the specification. R is given nothing that the engine estimated."""
    spec = fit.spec
    cluster = _cluster_codes(fit) if spec.cluster else np.arange(len(fit.design.rows))
    theirs = np.empty(cluster.max() + 1, dtype=np.intp)
    theirs[cluster] = fit.design.clusters.codes
    return Problem(
        count=_numbers(fit, spec.count) if spec.event is None else _events(fit, spec.event),
        cluster=cluster,
        time=times_of(fit) if spec.needs_time or spec.dropout_weights else None,
        exposure=_numbers(fit, spec.exposure) if spec.exposure else None,
        weights=_numbers(fit, spec.weights) if spec.weights else None,
        predictors=tuple(_predictor(fit, name) for name in spec.predictors),
        terms=tuple(tuple(map(spec.predictors.index, term)) for term in spec.terms if term),
        correlation=spec.correlation,
        lags=spec.lags,
        given=spec.fixed_correlation if spec.correlation == "fixed" else None,
        kappa=0.0 if spec.variance == "poisson" else spec.kappa,
        kappa_by=spec.kappa_by,
        convention=spec.convention,
        se=spec.se,
        df=spec.df,
        level=spec.level,
        dropout=spec.dropout_weights,
        cluster_order=theirs.argsort(kind="stable").argsort(),
        **time_settings(fit),
    )


def claim_of(fit: Fit) -> Solution:
    """The numbers as they are reported: those of the tables, not of the solver."""
    table = fit.coefficients.iloc[: len(fit.beta)]
    errors = [
        Errors("sandwich", table["se_sandwich"].to_numpy(), fit.sandwich),
        Errors("model", table["se_model"].to_numpy(), fit.model_covariance),
    ]
    shown = Errors(fit.se_method, table["se"].to_numpy(), fit.covariance)
    if not any(_same(shown, other) for other in errors):
        errors.append(shown)
    return Solution(
        rows=len(fit.design.rows),
        clusters=len(fit.design.clusters),
        terms=tuple(table["term"]),
        estimates=table["estimate"].to_numpy(),
        errors=tuple(errors),
        scale=fit.scale,
        correlation=fit.correlation_parameters,
        correlation_names=_correlation_names(fit),
        kappa=fit.kappa,
        method=fit.se_method,
    )


def used_column(fit: Fit, name: str) -> pd.Series:
    """A column of the table, in the rows that the fit used."""
    return fit.table[name].iloc[fit.design.rows]


def levels_of(fit: Fit, variable: Categorical) -> list[str]:
    """A category's levels as R is to order them: the reference that was asked for, then the others."""
    reference = fit.spec.reference.get(variable.name, variable.levels[0])
    return [reference, *(level for level in variable.levels if level != reference)]


def _numbers(fit: Fit, name: str) -> Array:
    return numbers(fit.table, name, "used as a number")[fit.design.rows]


def times_of(fit: Fit) -> Array:
    """Numbers as they are, dates in days, and text as its place in the order of visits."""
    assert fit.spec.time and fit.design.visits
    time = used_column(fit, fit.spec.time)
    if time.dtype.kind in "mM":
        return ((time - time.min()) / pd.Timedelta(days=1)).to_numpy(dtype=float)
    if time.dtype.kind in "iuf":
        return time.to_numpy(dtype=float)
    visits = fit.design.visits
    return visits.ranks.codes.astype(float) + 1 if visits.times is None else visits.times[visits.ranks.codes]


def _events(fit: Fit, event: str) -> Array:
    """1 where the outcome has this level, and otherwise 0."""
    codes, values = used_column(fit, fit.spec.count).factorize()
    wanted = event.strip().capitalize() if values.dtype.kind == "b" else event.strip()
    return np.array([text == wanted for text in _trimmed(values)], dtype=float)[codes]


def _trimmed(values: pd.Index) -> list[str]:
    """Spaces around a label do not count."""
    return [label(value).strip() for value in values.tolist()]


def _cluster_codes(fit: Fit) -> Codes:
    codes, values = used_column(fit, fit.spec.cluster).factorize()
    return codes if values.dtype.kind in "biufmM" else pd.Index(_trimmed(values)).factorize()[0][codes]


def _predictor(fit: Fit, name: str) -> Predictor:
    variable = fit.design.coding.variables[name]
    if isinstance(variable, Categorical):
        levels = levels_of(fit, variable)
        codes, values = used_column(fit, name).factorize()
        places = pd.Index(levels).get_indexer(_trimmed(values))
        return Predictor(places[codes], tuple(variable.part(name, level).name for level in levels), "category")
    names = tuple(part.name for part in variable.parts(False))
    values = predictor_numbers(fit.table, name, variable.origin)[fit.design.rows]
    return Predictor(values, names, "spline" if isinstance(variable, Spline) else "number", recipe_of(fit, name))


def _same(one: Errors, other: Errors) -> bool:
    equal = np.array_equal(one.se, other.se, equal_nan=True) and np.array_equal(one.covariance, other.covariance)
    return one.method == other.method and equal


def _correlation_names(fit: Fit) -> tuple[str, ...]:
    spec, count = fit.spec, len(fit.correlation_parameters)
    if spec.correlation in ("toeplitz", "m-dependent"):
        return tuple(f"α at lag {lag + 1}" for lag in range(count))
    if spec.correlation in ("unstructured", "fixed") and spec.needs_time and fit.design.visits:
        return tuple(f"α of visits {a} and {b}" for a, b in combinations(fit.design.visits.ranks.labels, 2))
    return ("α",) * count
