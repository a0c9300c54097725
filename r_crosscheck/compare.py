"""Holding the engine's numbers against R's."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from r_crosscheck.problem import Array, Errors, Solution
from r_crosscheck.tolerances import SMALL_CORRELATION, TOLERANCES, ZERO_ERROR
from r_crosscheck.verdict import Comparison


def compare_mean_model(claim: Solution, reference: Solution) -> Iterator[Comparison]:
    """The counts, the coefficients, each method's errors and the scale."""
    yield _compared("rows", "Rows used", claim.rows, reference.rows, 1)
    yield _compared("clusters", "Clusters", claim.clusters, reference.clusters, 1)
    yield _compare_terms(claim.terms, reference.terms)
    if claim.terms == reference.terms:
        theirs = {errors.method: errors for errors in reference.errors}
        noise = ZERO_ERROR * theirs["model"].se
        se = np.where(theirs["sandwich"].se > noise, theirs["sandwich"].se, theirs["model"].se)
        units = np.maximum(np.abs(reference.estimates), se)
        yield from _each("estimate", claim.terms, claim.estimates, reference.estimates, units)
        for errors in claim.errors:
            yield from _compare_errors(claim.terms, errors, theirs.get(errors.method), noise)
    yield _compared("scale", "Scale φ", claim.scale, reference.scale, reference.scale)


def compare_correlation(claim: Solution, reference: Solution, gap: float) -> Iterator[Comparison]:
    """Both sides must agree on which parameters no pair of rows informs.

    An AR(1) parameter per second is close to 1 whatever the data, so it is also compared over a typical `gap`.
    """
    ours, theirs = claim.correlation, reference.correlation
    if len(ours) != len(theirs):
        yield _compared("correlation", "Number of parameters", len(ours), len(theirs), 1)
        return
    names = list(claim.correlation_names or (f"α {index + 1}" for index in range(len(ours))))
    if gap != 1:
        names.append(f"α over a typical gap of {gap:g}")
        with np.errstate(all="ignore"):
            ours, theirs = np.append(ours, ours**gap), np.append(theirs, theirs**gap)
    for name, our, their in zip(names, ours, theirs, strict=True):
        if not (math.isnan(our) and math.isnan(their)):
            yield _compared("correlation", name, our, their, max(abs(their), SMALL_CORRELATION))


def compare_totals(claim: Solution, reference: Solution) -> Iterator[Comparison]:
    """Whichever of each calibration group's totals are claimed."""
    for name, ours in claim.totals.items():
        theirs = reference.totals[name]
        items = [f"Group {index + 1}: {name}" for index in range(len(theirs))]
        yield from _each("totals", items, ours, theirs, np.where(theirs == 0, 1, theirs))


def _compare_terms(ours: tuple[str, ...], theirs: tuple[str, ...]) -> Comparison:
    odd = [f"{our} is {their} in R" for our, their in zip(ours, theirs, strict=False) if our != their]
    item = odd[0] if odd else "Coefficients, by name"
    return Comparison("terms", item, len(ours), len(theirs), len(odd) + abs(len(ours) - len(theirs)), 0, ours == theirs)


def _compare_errors(terms: Sequence[str], ours: Errors, theirs: Errors | None, noise: Array) -> Iterator[Comparison]:
    """An error is left uncompared if either side has none, or if it is zero but for rounding on both."""
    their_se = np.full(len(terms), np.nan) if theirs is None else theirs.se
    skipped = np.isnan(ours.se) | np.isnan(their_se) | (np.maximum(np.abs(ours.se), their_se) <= noise)
    for term, our, their, floor, skip in zip(terms, ours.se, their_se, noise, skipped, strict=True):
        if skip:
            yield Comparison(ours.method, term, _finite(our), _finite(their), None, TOLERANCES[ours.method].limit, None)
        else:
            yield _compared(ours.method, term, our, their, max(their, floor))
    if theirs is not None and len(kept := np.flatnonzero(~skipped)):
        cells = np.ix_(kept, kept)
        se = np.maximum(their_se, noise)[kept]
        differences = np.abs(ours.covariance[cells] - theirs.covariance[cells]) / np.outer(se, se)
        i, j = divmod(int(np.argmax(differences)), len(kept))  # a NaN counts as the largest
        item = f"{TOLERANCES[ours.method].title}, worst of {differences.size:,}: {terms[kept[i]]} by {terms[kept[j]]}"
        yield _compared("covariance", item, ours.covariance[cells][i, j], theirs.covariance[cells][i, j], se[i] * se[j])


def _each(quantity: str, items: Sequence[str], ours: Array, theirs: Array, units: Array) -> Iterator[Comparison]:
    if len(ours) != len(theirs):
        yield _compared(quantity, "Number of values", len(ours), len(theirs), 1)
    else:
        yield from (_compared(quantity, *row) for row in zip(items, ours, theirs, units, strict=True))


def _compared(quantity: str, item: str, ours: float, theirs: float, unit: float) -> Comparison:
    """A value that is not finite agrees with nothing."""
    difference = abs(float(ours) - float(theirs)) / float(unit)
    limit = TOLERANCES[quantity].limit
    return Comparison(quantity, item, _finite(ours), _finite(theirs), _finite(difference), limit, difference <= limit)


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
