"""The diagnosis: a score test in each direction, with the chance of any false alarm held at 1 − level.

Each added column has a share s of that chance, and its p-value becomes 1 − (1 − p)^(1/s) (Šidák, 1967).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from poisscal_engine.analyses.calibration import resampling
from poisscal_engine.analyses.calibration.sample import Sample
from poisscal_engine.analyses.diagnosis.directions import Direction, Fault, directions
from poisscal_engine.core.arrays import Array, Mask
from poisscal_engine.core.parallel import cores_reserved, map_blocks
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.design.time_at_risk import may_end_at_events
from poisscal_engine.model import Fit
from poisscal_engine.model.added_columns import AddedColumns, Scores, Weighting

SHARES: dict[Fault, float] = {"shape": 6, "link": 1, "exposure": 1, "interaction": 1, "drift": 1}
"""Of the error rate, among the faults that can be checked. The checks of one fault divide its share equally."""

MATERIAL = 0.02  # the least error in a typical row's rate that matters
_MOST_FINDINGS = 3
_FEWEST_EFFECTIVE = 3.5  # clusters that a column must rest on
_MOST_SHORTFALL = 0.9
_POOLING_P = 0.05  # at which the rows of a cluster are found to bear on one another's counts
_SKEWNESS_TAKEN, _MOST_SKEWNESS = 1 / 3, 0.25  # in simulation, a third makes false alarms as common in either tail
_BENT_UP_TO = 3.0  # the normal score beyond which that correction stops growing, so that it keeps the scores' order


@dataclass(frozen=True)
class Checked:
    """`size` and `limit` are errors in a typical row's rate, as shares of it: the estimate and its upper limit.

    They and `rises` are of the check's clearest column, except that `limit` is the largest of any.
    """

    fault: Fault
    columns: tuple[str, ...]
    p: float
    size: float
    limit: float
    clearest: int  # the place of that column among the check's
    rises: bool  # whether the counts exceed the predictions where it is high

    def to_json(self) -> dict[str, Any]:
        return {"check": self.fault, "columns": list(self.columns), "p": self.p, "size": self.size, "limit": self.limit}


@dataclass(frozen=True, eq=False)
class Tested:
    """`findings` are the failed checks that earlier findings do not explain. With an `obstacle` there is no check."""

    checks: tuple[Checked, ...] = ()
    findings: tuple[Checked, ...] = ()
    obstacle: str | None = None
    kappa: float = np.nan
    tau: float = np.nan
    too_many_levels: tuple[str, ...] = ()

    @property
    def p(self) -> float:
        """Of all the checks together."""
        return min((check.p for check in self.checks), default=np.nan)


class _Columns(NamedTuple):
    """An entry for each added column; NaN for one that cannot be tested."""

    p: Array
    size: Array  # with its sign
    limit: Array


def run_checks(fit: Fit, sample: Sample, effect: str | None, progress: Progress = silent) -> Tested:
    """`sample` is the fit's own, and `effect` the predictor whose interactions are checked."""
    if fit.exact_fit:
        return Tested(obstacle="exact_fit")
    if obstacle := resampling.obstacle(sample):
        return Tested(obstacle=obstacle)
    if fit.design.series_method and fit.design.single_rows:
        return Tested(obstacle="one_series")
    with cores_reserved(len(fit.table)):
        progress("Diagnosing the model")
        wanted = directions(fit, effect)
        if not wanted.checks:
            return Tested(obstacle="nothing_to_check")
        weighting = _safe_weighting(fit, sample.rows.holds_rates, wanted.predictors)
        progress("Diagnosing the model")
        added = AddedColumns(weighting, [column for check in wanted.checks for column in check.added])
        first = _tests(added.scores(), fit.spec.level)
        if np.isnan(first.p).all():
            return Tested(obstacle="nothing_to_check", too_many_levels=wanted.too_many_levels)
        places, shares = _shares(wanted.checks, ~np.isnan(first.p))
        first = first._replace(p=_adjusted(first.p, shares))
        checks = {check: _summary(check, first, own) for check, own in places.items()}

        findings: list[Checked] = []
        given: list[int] = []
        left = checks
        while left := {check: own for check, own in left.items() if own.p <= 1 - fit.spec.level}:
            # The link's column echoes any other fault, and names no remedy.
            clearest = min(left, key=lambda check: (check.fault == "link", left[check].p))
            findings.append(left.pop(clearest))
            given += places[clearest]
            if not left or len(findings) == _MOST_FINDINGS:
                break
            progress("Diagnosing the model")
            again = [place for check in left for place in places[check]]
            later = np.full((3, len(shares)), np.nan)
            later[:, again] = _tests(added.scores(again, given), fit.spec.level)
            later[0] = np.maximum(_adjusted(later[0], shares), first.p)
            fails = (later[0] <= 1 - fit.spec.level) & (np.abs(later[1]) >= MATERIAL)
            still = [check for check in left if fails[places[check]].any()]
            left = {check: _summary(check, _Columns(*later), places[check]) for check in still}
    return Tested((*checks.values(),), (*findings,), None, weighting.kappa, weighting.tau, wanted.too_many_levels)


def _safe_weighting(fit: Fit, rates: bool, predictors: Sequence[Array]) -> Weighting:
    """Efficient weights, less whatever part of them would bias the scores of a right model.

    κ weights rows by their exposure, which must not depend on the count. τ needs a count to be unrelated to the
    predictors of the cluster's other rows, which is tested by adding the clusters' means of them (Mundlak, 1978).
    """
    weighting = Weighting.estimated(fit, rates)
    if may_end_at_events(fit.design):
        return replace(weighting, kappa=0.0, tau=0.0)
    codes = fit.design.clusters.codes  # a column that is balanced within every cluster has means of mere rounding
    sizes = np.bincount(codes)
    means = map_blocks(lambda own: np.bincount(codes, own) / sizes, predictors)
    predictors = [own for own in means if np.abs(own).max() > 1e-9]
    if not weighting.tau or not predictors:
        return weighting
    p = _tests(AddedColumns(weighting, [(own,) for own in predictors], of_clusters=True).scores(), fit.spec.level).p
    p = p[~np.isnan(p)]
    if (p * len(p) > _POOLING_P).all():
        return weighting
    return replace(weighting, kappa=weighting.kappa + weighting.tau, tau=0.0)


@np.errstate(all="ignore")
def _tests(scores: Scores, level: float) -> _Columns:
    """T = Σψ/√Σψ² is referred to its distribution under random signs of the clusters' scores ψ.

    That is taken as the one with the same kurtosis among those of the t test, in which T²/n is Beta(1/2, (n − 1)/2).
    The normal score is then corrected for skewness by the first term of its Edgeworth expansion (Hall, 1992).
    """
    variance = scores.squares / (1 - scores.shortfall)
    n = 3 * scores.squares**2 / scores.fourth_powers - 2
    tail = special.betaincc(0.5, (n - 1) / 2, np.minimum(scores.score**2 / variance / n, 1))
    z = -np.sign(scores.score) * special.ndtri(np.maximum(tail, 1e-300) / 2)
    skewness = np.clip(_SKEWNESS_TAKEN * scores.skewness, -_MOST_SKEWNESS, _MOST_SKEWNESS)
    bent = np.clip(z, -_BENT_UP_TO, _BENT_UP_TO)
    z += skewness * (2 * bent**2 + 1) / 6
    scale = scores.spread / scores.information
    reach = special.stdtrit(scores.effective_clusters - 1, (1 + level) / 2) * np.sqrt(variance)
    found = np.array([2 * special.ndtr(-np.abs(z)), scores.score * scale, (np.abs(scores.score) + reach) * scale])
    enough = (scores.effective_clusters >= _FEWEST_EFFECTIVE) & (scores.shortfall < _MOST_SHORTFALL)
    return _Columns(*np.where(enough & ~np.isnan(z), found, np.nan))


def _shares(checks: Sequence[Direction], testable: Mask) -> tuple[dict[Direction, list[int]], Array]:
    """The places of the columns of each check that can be made, and each column's share of the error rate."""
    ends = np.cumsum([len(check.added) for check in checks])
    spans = {check: list(range(end - len(check.added), end)) for check, end in zip(checks, ends, strict=True)}
    places = {check: span for check, span in spans.items() if testable[span].any()}
    faults = [check.fault for check in places]
    shares = np.zeros(len(testable))
    for check, span in places.items():
        own = np.multiply(check.shares, testable[span])
        shares[span] = own / own.sum() * SHARES[check.fault] / faults.count(check.fault)
    return places, shares / shares.sum()


@np.errstate(all="ignore")
def _adjusted(p: Array, shares: Array) -> Array:
    return -np.expm1(np.log1p(-p) / shares)


def _summary(check: Direction, columns: _Columns, places: list[int]) -> Checked:
    p, size, limit = (values[places] for values in columns)
    # Of p-values that differ only by rounding, or by where they underflow, the largest departure stands.
    tied = p <= np.fmin.reduce(p) * (1 + 1e-9) + 1e-290
    clearest = int(np.argmax(np.where(tied, np.abs(size), -1)))
    estimate = float(size[clearest])
    return Checked(
        check.fault, check.columns, float(p[clearest]), abs(estimate), float(np.nanmax(limit)), clearest, estimate > 0
    )
