"""Inverse-probability weights for dropout (Robins, Rotnitzky and Zhao, 1995, JASA 90, 106–121).

A cluster leaves after the last visit at which it is seen, unless that is the study's last. A skipped visit is not
leaving: the cluster is taken to have stayed through it. A logistic model gives each row's chance of staying, from its
visit, log(1 + its count), its exposure, and the predictors that are constant within clusters. A row's weight is 1 over
the product of those chances at the cluster's earlier rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from poisscal_engine.core.arrays import Array, Codes, Mask, determines
from poisscal_engine.design.coding import Coding, Values
from poisscal_engine.design.variables import Categorical, Variable

_MOST_ITERATIONS = 60
_NEGLIGIBLE = 1e-6  # a χ² that is only the search's rounding
_CERTAIN = -4.0  # the logit of a chance of staying of under 2%
_CONVERGED = 1e-11  # the largest change in any chance of staying


@dataclass(frozen=True, eq=False)
class Attendance:
    """Who was seen when. `clusters` and `visits` are each row's codes, the visits ranked in time."""

    clusters: Codes
    visits: Codes

    @cached_property
    def last_visits(self) -> Codes:
        """The last visit at which each cluster is seen."""
        last = np.zeros(self.clusters.max() + 1, dtype=self.visits.dtype)
        np.maximum.at(last, self.clusters, self.visits)
        return last

    @cached_property
    def leaves(self) -> Mask:
        """The rows after which a cluster leaves."""
        last = self.last_visits
        return np.where(last < last.max(), last, -1).take(self.clusters) == self.visits

    @cached_property
    def order(self) -> Codes:
        """The rows by cluster, then by visit."""
        return np.lexsort((self.visits, self.clusters))

    @property
    def repeated(self) -> Codes:
        """The rows whose cluster has an earlier row at the same visit."""
        same = (np.diff(self.clusters[self.order]) == 0) & (np.diff(self.visits[self.order]) == 0)
        return np.sort(self.order[1:][same])


@dataclass(frozen=True, eq=False)
class Dropout:
    """`weights` has an entry for each row. `predictors` are those of the model for staying, of which `effect` also
    interacts with the count. `p` is the likelihood ratio test that staying does not depend on the count.
    `irreplaceable` is the number who left because their count made that all but certain: nobody like them stayed.
    `finishing` has each leaver's chance of reaching the last visit, were its last chance of staying to hold."""

    attendance: Attendance
    weights: Array
    predictors: tuple[str, ...]
    effect: str | None
    by_exposure: bool
    p: float
    irreplaceable: int
    finishing: Array


def effect_of(variables: Mapping[str, Variable], values: Values, clusters: Codes) -> str | None:
    """The first predictor that puts whole clusters in groups, as a treatment does."""

    def groups(name: str) -> bool:
        own = values[name]
        return isinstance(variables[name], Categorical) or (own[0] in (0, 1) and not (own * (1 - own)).any())

    return next((name for name in variables if groups(name) and determines(clusters, values[name])), None)


def model_dropout(
    attendance: Attendance, count: Array, exposure: Array | None, coding: Coding, values: Values
) -> Dropout:
    """Fit the model for staying. Everyone stays for certain at a visit after which nobody left."""
    constant = tuple(name for name in coding.variables if determines(attendance.clusters, values[name]))
    effect = effect_of(coding.variables, values, attendance.clusters) or next(iter(constant), None)
    visits, leaves = attendance.visits.astype(np.intp), attendance.leaves
    leaving, seen = np.bincount(visits, leaves), np.bincount(visits)
    at_risk = np.flatnonzero(((leaving > 0) & (leaving < seen))[visits])
    by_exposure = exposure is not None and len(at_risk) > 0 and not determines(visits[at_risk], exposure[at_risk])
    log_staying, p, irreplaceable = np.zeros(len(count)), np.nan, 0
    if len(at_risk):
        columns = {name: coding.variables[name].basis(values[name][at_risk], False) for name in constant}
        previous = np.log1p(count[at_risk])
        of_count = np.vstack([previous, *(columns[effect] * previous if effect else ())])
        exposures = [np.log(exposure[at_risk])] if exposure is not None and by_exposure else []
        x = np.vstack([of_count, *columns.values(), *exposures]).T
        strata = np.unique(visits[at_risk], return_inverse=True)[1]
        stays = ~leaves[at_risk]
        (logits, rank), (without, lower) = (_logistic(own, strata, stays) for own in (x, x[:, len(of_count) :]))
        statistic = 2 * np.sum(special.log_expit((2 * stays - 1) * [logits, without]) * [[1], [-1]])
        p = float(special.chdtrc(rank - lower, statistic if statistic > _NEGLIGIBLE else 0)) if rank > lower else np.nan
        irreplaceable = int(np.count_nonzero(~stays & (logits < _CERTAIN) & (without > _CERTAIN)))
        log_staying[at_risk] = special.log_expit(logits)
    weights = np.exp(-_earlier_sums(log_staying, attendance))
    finishing = np.exp(log_staying[leaves] * (visits.max() - visits[leaves])) / weights[leaves]
    return Dropout(attendance, weights, constant, effect, by_exposure, p, irreplaceable, finishing)


def _logistic(x: Array, strata: Codes, stays: Mask) -> tuple[Array, int]:
    """Each row's logit, with an intercept for each stratum; and the rank of the columns beside those.

    Newton's method, with the intercepts solved for by centring within strata. Columns may be redundant, and may
    predict some rows perfectly: the chances still converge, though the coefficients do not.
    """

    def centred(weights: Array) -> Array:
        sums = np.array([np.bincount(strata, weights * column) for column in x.T]).reshape(x.shape[1], strata.max() + 1)
        return x - (sums / np.bincount(strata, weights)).T[strata]

    x = (x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    signs, logits = np.where(stays, 1.0, -1.0), special.logit(np.bincount(strata, stays) / np.bincount(strata))[strata]
    if not x.shape[1]:
        return logits, 0
    for _ in range(_MOST_ITERATIONS):
        chances = special.expit(logits)
        residual, variance = stays - chances, np.maximum(chances * special.expit(-logits), 1e-300)
        own = centred(variance)
        step = np.linalg.pinv((own.T * variance) @ own, rcond=1e-14, hermitian=True) @ (own.T @ residual)
        change = own @ step + (np.bincount(strata, residual) / np.bincount(strata, variance))[strata]
        least = special.log_expit(signs * logits).sum() - 1e-9
        while special.log_expit(signs * (logits + change)).sum() < least:
            change = change / 2
        logits = logits + change
        if np.abs(special.expit(logits) - chances).max() < _CONVERGED:
            break
    own = centred(np.ones(len(x)))
    return logits, int(np.linalg.matrix_rank(own.T @ own / len(x), tol=1e-12, hermitian=True))


def _earlier_sums(values: Array, attendance: Attendance) -> Array:
    """For each row, the sum of `values` over its cluster's earlier rows."""
    order = attendance.order
    kept = np.where(attendance.leaves, 0, values)[order]  # a leaver's chance may be nil, and is never needed
    before, clusters = np.cumsum(kept) - kept, attendance.clusters[order]
    sums = np.empty(len(values))
    sums[order] = before - before[np.searchsorted(clusters, clusters)]
    return sums
