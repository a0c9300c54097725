"""The finding under the other working correlation, and under the negative binomial variance.

Every choice of those estimates the same ratios if the model is right, so a difference shows that it is not, or that
a row's predictors depend on other rows' counts (Pepe and Anderson, 1994). Where they agree, the narrower interval can
be had for nothing.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from poisscal_engine.core.arrays import Array, determines
from poisscal_engine.core.errors import FitError
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import quoted
from poisscal_engine.core.progress import Progress
from poisscal_engine.model import Fit
from poisscal_engine.model.checks.total import misses_total
from poisscal_engine.model.checks.weights import weights_vary_within_clusters
from poisscal_engine.model.estimation import reweighted
from poisscal_engine.model.main_contrasts import MainContrast, main_contrasts, main_term
from poisscal_engine.options.model import STRUCTURE_NAMES

DIFFERS_P = 0.01
AGREES_P = 0.05
NARROWER = 0.75
_MOST_CONTRASTS = 12
_LEAST_SHARE = 0.1  # of the log ratio, for a difference to matter
_LEAST_SPREAD = 1.3  # mean(μ²)/mean(μ)²; below it no variance function can narrow an interval by a quarter


@dataclass(frozen=True, eq=False)
class Alternative:
    """`table` has a row for each of the finding's contrasts: its label; ratio, ci_low and ci_high under this choice;
    the same of the fit as own_ratio, own_low and own_high; `width`, this interval's over the fit's on the log scale;
    and `p` for the difference, adjusted for the number of rows."""

    name: str
    changes: dict[str, str]
    table: pd.DataFrame
    differing: int | None  # the row that differs most, beyond chance and by enough to matter

    @property
    def narrower(self) -> bool:
        """Whether it agrees with the fit, and narrows the typical interval by a quarter."""
        return bool((self.table["p"] > AGREES_P).all() and self.table["width"].median() <= NARROWER)


@dataclass(frozen=True, eq=False)
class Alternatives:
    """The alternatives that could be fitted and are sound for these data."""

    tried: tuple[Alternative, ...]
    notices: tuple[Notice, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            one.name: {"differs": one.differing is not None, "contrasts": one.table.to_dict("records")}
            for one in self.tried
        }


def try_alternatives(fit: Fit, progress: Progress) -> Alternatives | None:
    """None if the finding has no interval to compare."""
    contrasts = main_contrasts(fit.design)[:_MOST_CONTRASTS]
    if not contrasts or not np.isfinite(fit.contrasts(_weights(contrasts))["ci_low"]).any():
        return None
    tried = []
    for name, changes in _candidates(fit).items():
        try:
            other = reweighted(fit, progress, **changes)
        except FitError:
            continue
        if not misses_total(other):
            tried.append(_compare(fit, other, contrasts, name, changes))
    differing = [_differs(fit, one, one.differing) for one in tried if one.differing is not None and _is_structure(one)]
    narrower = [_offer(one) for one in tried if one.narrower and not differing]
    return Alternatives(tuple(tried), (*differing, *narrower))


def _candidates(fit: Fit) -> dict[str, dict[str, str]]:
    spec, design, candidates = fit.spec, fit.design, {}
    if len(design.clusters) < len(design.rows):
        if spec.correlation != "independence":
            candidates["independence"] = {"correlation": "independence"}
        elif not weights_vary_within_clusters(design) and (spec.cluster,) not in spec.terms:  # which leaves none
            candidates["exchangeable"] = {"correlation": "exchangeable"}
    if (spec.variance, spec.convention) == ("poisson", "geepack") and fit.scale > 1 and not spec.dropout_weights:
        spread = fit.mean @ fit.mean * len(fit.mean) / fit.mean.sum() ** 2
        if spread > _LEAST_SPREAD and not design.measure.is_risk:
            candidates["negative-binomial"] = {"variance": "negative-binomial"}
    return candidates


def _compare(
    fit: Fit, other: Fit, contrasts: tuple[MainContrast, ...], name: str, changes: dict[str, str]
) -> Alternative:
    """The difference's variance is the sandwich of the difference between each cluster's influence on the two fits."""
    weights = _weights(contrasts)
    own, theirs = fit.contrasts(weights), other.contrasts(weights)
    difference = (theirs["estimate"] - own["estimate"]).to_numpy()
    influences = [one.influences_on(weights, deleted=fit.corrected) for one in (fit, other)]
    error = np.maximum(np.linalg.norm(influences[0] - influences[1], axis=0), 1e-6 * own["se"].to_numpy())
    p = np.minimum(1, 2 * special.stdtr(own["df"].to_numpy(), -np.abs(difference) / error) * len(contrasts))
    enough = np.maximum(np.minimum(own["se"], theirs["se"]), _LEAST_SHARE * own["estimate"].abs()).to_numpy()
    excess = np.where(p < DIFFERS_P, np.abs(difference) / enough, 0)
    ends = ["estimate", "ci_low", "ci_high"]
    numbers = np.exp(np.hstack([theirs[ends], own[ends]]))
    table = pd.DataFrame(numbers, columns=["ratio", "ci_low", "ci_high", "own_ratio", "own_low", "own_high"])
    table.insert(0, "label", [contrast.label for contrast in contrasts])
    table = table.assign(width=(theirs["ci_high"] - theirs["ci_low"]) / (own["ci_high"] - own["ci_low"]), p=p)
    return Alternative(name, changes, table, int(excess.argmax()) if excess.max() > 1 else None)


def _weights(contrasts: tuple[MainContrast, ...]) -> Array:
    return np.array([contrast.weights for contrast in contrasts])


def _is_structure(alternative: Alternative) -> bool:
    return "correlation" in alternative.changes


def _differs(fit: Fit, other: Alternative, place: int) -> Notice:
    row, own = other.table.iloc[place], STRUCTURE_NAMES[fit.spec.correlation]
    numbers = [
        f"{row[ratio]:#.3g} ({row[low]:#.3g} to {row[high]:#.3g}) with {name}"
        for name, ratio, low, high in (
            (own, "own_ratio", "own_low", "own_high"),
            (other.name, *other.table.columns[1:4]),
        )
    ]
    what = f"The ratio for {row['label']}" if fit.spec.terms else f"The overall {fit.design.measure.noun}"
    message = (
        f"The finding depends on the working correlation. {what} is {numbers[0]}, but {numbers[1]}. "
        f"{_likely_cause(fit)} Independence describes the rows as they were observed."
    )
    remedies = (Remedy("Use independence", other.changes),) if other.name == "independence" else ()
    return Notice("structures_differ", message, about="answers", remedies=remedies, with_finding=True)


def _likely_cause(fit: Fit) -> str:
    design = fit.design
    if weights_vary_within_clusters(design):
        return "The likely cause is the weights, which vary within clusters and bias any other correlation."
    varying = [name for name in main_term(design) if not determines(design.clusters.codes, design.values[name])]
    if varying and set(varying) != {fit.spec.time}:
        name = quoted(next(name for name in varying if name != fit.spec.time))
        return (
            f"The likely cause is that {name} changes within clusters, and either responds to earlier counts or has "
            "another effect within a cluster than between clusters. A correlation leans on the changes within."
        )
    return (
        f"The likely cause is that clusters with more rows or more exposure have other {design.measure.plural} than "
        "the rest. A correlation counts the clusters more nearly alike."
    )


def _offer(other: Alternative) -> Notice:
    choice = f"the {other.name} correlation" if _is_structure(other) else "the negative binomial variance"
    choice = "independence" if other.name == "independence" else choice
    message = (
        f"With {choice} the finding is the same within chance, and its interval is "
        f"{1 - other.table['width'].median():.0%} narrower. If your analysis plan allows, you can use it."
    )
    return Notice("narrower_interval", message, "note", "answers", (Remedy(f"Use {choice}", other.changes),))
