"""How much each cluster moves the fit (Preisser and Qaqish, 1996), and the fit without some of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy import special

from poisscal_engine.analyses.common.side_by_side import comparable_columns, rate_ratios, side_by_side
from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.core.labels import label
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import listed, quoted
from poisscal_engine.core.progress import Progress
from poisscal_engine.design.variables import Categorical
from poisscal_engine.model import Fit, refit_model
from poisscal_engine.model.cautions import cluster_effects
from poisscal_engine.model.main_contrasts import main_contrasts

JSON_CLUSTERS = 100
MOST_STANDOUTS = 5
LEAST_SHARE = 0.4  # of a coefficient's jackknife variance; smaller shares are common in clean overdispersed counts
_FALSE_ALARMS = 0.01


@dataclass(frozen=True, eq=False)
class Influence:
    """Each cluster's influence. Both tables are indexed by cluster, largest Cook's distance first.

    `table` has rows, events, leverage and cooks_distance. `changes` has a column for each coefficient: its change if
    the cluster is left out, in one step. `errors` is the root sum of squares of each column, the jackknife's error.
    """

    table: pd.DataFrame
    terms: list[str]
    first_changes: Callable[[int], Array]  # so many rows of `changes`, the whole of which may be large
    errors: Array
    standouts: tuple[str, ...]
    shares: Array  # each standout's, of the variance of the coefficient that it moves most
    notices: tuple[Notice, ...]

    @cached_property
    def changes(self) -> pd.DataFrame:
        return pd.DataFrame(self.first_changes(len(self.table)), self.table.index, self.terms, copy=False)

    def to_json(self) -> dict[str, Any]:
        first = self.table.head(JSON_CLUSTERS)
        rows = zip(first.index, first.to_dict("records"), self.first_changes(JSON_CLUSTERS).tolist(), strict=True)
        return {
            "standouts": list(self.standouts),
            "terms": self.terms,
            "most_influential": [{"cluster": label(name), **row, "changes": changes} for name, row, changes in rows],
        }


@dataclass(frozen=True, eq=False)
class Refit:
    """The fit with and without some clusters. `estimates` is as `side_by_side` gives it, the fuller fit first."""

    clusters: tuple[str, ...]
    chosen: bool  # whether the analysis itself leaves them out
    estimates: pd.DataFrame
    remedy: Remedy  # makes the other fit the analysis
    contrasts: Array  # the finding's contrasts in the other fit × (estimate, low, high), on the log scale

    def most_moved(self) -> tuple[str, Array, Array] | None:
        """The coefficient that moves most against its error, and its ratio and limits in each fit."""
        labels = self.estimates["label"].to_numpy()
        values = self.estimates[["ratio", "ci_low", "ci_high", "se"]].to_numpy()
        if not len(pairs := np.flatnonzero(labels[:-1] == labels[1:])):
            return None
        with np.errstate(all="ignore"):
            moves = np.abs(np.log(values[pairs + 1, 0] / values[pairs, 0])) / values[pairs, 3]
        first = pairs[np.nan_to_num(moves).argmax()]
        return labels[first], values[first, :3], values[first + 1, :3]

    def to_json(self) -> dict[str, Any]:
        return {"without": list(self.clusters), "estimates": self.estimates.to_dict("records")}


def cluster_influence(fit: Fit) -> Influence:
    """With dᵢ = (H − Hᵢ)⁻¹Uᵢ, the change is −dᵢ and Cook's distance dᵢ′Hdᵢ/(pφ)."""
    design, squares, rests_on_one = fit.design, fit.deletion_distances, fit.rests_on_one_cluster()
    cook, order = squares / (len(fit.beta) * fit.dispersion), np.argsort(-squares)
    errors = np.where(rests_on_one, np.nan, np.sqrt(fit.deletion_covariance.diagonal().clip(0)))

    def first_changes(count: int) -> Array:
        changes = fit.deletions_of(order[:count])
        changes *= np.where(rests_on_one, np.nan, -1.0)
        return changes

    codes, index = design.clusters.codes, design.clusters.values[order].rename(fit.spec.cluster_name)
    columns = {
        "rows": np.bincount(codes),
        "events": np.bincount(codes, design.count),
        "leverage": fit.leverage,
        "cooks_distance": cook,
    }
    table = pd.DataFrame({name: values[order] for name, values in columns.items()}, index, copy=False)
    places, moved, shares = _standouts(fit, squares, first_changes, errors)
    standouts = tuple(label(index[place]) for place in places)

    notices, noun = [], fit.spec.cluster_noun
    if len(others := np.flatnonzero(rests_on_one & ~cluster_effects(design))):
        labels = listed([quoted(design.coding.columns[j].label) for j in others])
        message = (
            f"One {noun} alone determines {labels}, so there would be no estimate without it. No change is given "
            f"there, and that {noun}'s Cook's distance counts only what the other {noun}s could still estimate."
        )
        notices.append(Notice("cluster_determines_coefficient", message, "note", "answers"))
    if standouts:
        findings = [
            f"{fit.spec.cluster_name} {name} accounts for {share:.0%} of the variance of "
            f"{quoted(design.coding.columns[j].label)}"
            for name, j, share in zip(standouts, moved, shares, strict=True)
        ]
        message = (
            f"{f'One {noun} stands' if len(findings) == 1 else f'Some {noun}s stand'} out: {'; '.join(findings)}. "
            "Check those data. If they are right, keep them, and report a fit without them as a sensitivity "
            "analysis."
        )
        remedies = tuple(_leave_out(fit, (name,)) for name in standouts)
        notices.append(Notice("influential_cluster", message, about="answers", remedies=remedies))
    names = [column.name for column in design.coding.columns]
    return Influence(table, names, first_changes, errors, standouts, shares, tuple(notices))


def refit_without(fit: Fit, clusters: tuple[str, ...], progress: Progress) -> Refit:
    """The fit beside one that also leaves out `clusters`."""
    return _refit(fit, clusters, False, _leave_out(fit, clusters), progress)


def refit_with_all(fit: Fit, progress: Progress) -> Refit:
    """A fit that leaves clusters out, beside the one that keeps them."""
    remedy = Remedy(f"Keep every {fit.spec.cluster_noun}", {"without_clusters": ()})
    return _refit(fit, fit.spec.without_clusters, True, remedy, progress)


def _standouts(
    fit: Fit, squares: Array, first_changes: Callable[[int], Array], errors: Array
) -> tuple[Codes, Codes, Array]:
    """The ranks of the clusters that stand out, the coefficient that each moves most, and its share of that variance.

    If k clusters moved a coefficient by like normal amounts, each one's share of the sum of squares would be
    Beta(½, (k − 1)/2), as in Cochran's test. A cluster stands out if its share is both large and improbable.
    """
    judged = np.isfinite(fit.coefficients["p"].to_numpy()[: len(errors)]) & (errors > 0)
    judged[0] &= len(errors) == 1
    # A change's square is at most dᵢ′Hdᵢ times the coefficient's H⁻¹, so only the first few clusters can stand out.
    needed = LEAST_SHARE * errors**2 / (fit.model_covariance.diagonal() / fit.scale)
    changes = first_changes(int(np.count_nonzero(squares >= needed.min(where=judged, initial=np.inf) * (1 - 1e-6))))
    places, moved = np.nonzero(np.abs(changes) > np.where(judged, np.sqrt(LEAST_SHARE) * errors, np.inf))
    shares = (changes[places, moved] / errors[moved]) ** 2
    effective = fit.effective_clusters[moved]
    chance = special.betaincc(0.5, (effective - 1) / 2, shares) * effective * judged.sum()
    found = np.flatnonzero(chance < _FALSE_ALARMS)
    found = found[np.argsort(-shares[found])]
    found = found[np.unique(places[found], return_index=True)[1]][:MOST_STANDOUTS]
    return places[found], moved[found], shares[found]


def _leave_out(fit: Fit, clusters: tuple[str, ...]) -> Remedy:
    without = tuple(dict.fromkeys((*fit.spec.without_clusters, *clusters)))
    return Remedy(f"Leave out {fit.spec.cluster_name} {listed(clusters)}", {"without_clusters": without})


def with_clusters(fit: Fit, remedy: Remedy, progress: Progress) -> Fit:
    """The reference levels are pinned, so that a level which comes or goes cannot change what a ratio means."""
    variables = fit.design.coding.variables.items()
    reference = {name: v.levels[v.reference] for name, v in variables if isinstance(v, Categorical)}
    if reference.get(fit.spec.cluster) in remedy.changes["without_clusters"]:
        del reference[fit.spec.cluster]
    spec = replace(fit.spec, categorical=fit.spec.categories, reference=reference, **remedy.changes)
    return refit_model(fit.table, spec, progress)


def _refit(fit: Fit, clusters: tuple[str, ...], chosen: bool, remedy: Remedy, progress: Progress) -> Refit:
    other = with_clusters(fit, remedy, progress)
    fuller, reduced = (other, fit) if chosen else (fit, other)
    estimates = side_by_side({"with": rate_ratios(fuller), "without": rate_ratios(reduced)})
    return Refit(clusters, chosen, estimates, remedy, _same_contrasts(fit, other))


def matching_columns(fit: Fit, other: Fit) -> Mask:
    """Which coefficients of `fit` (rows) are which of `other` (columns), by name."""
    own, theirs = (np.array([column.name for column in one.design.coding.columns]) for one in (fit, other))
    return (own[:, None] == theirs) & np.isin(np.arange(len(theirs)), comparable_columns(other))


def _same_contrasts(fit: Fit, other: Fit) -> Array:
    """`Refit.contrasts`. A contrast is NaN if it needs a coefficient with no match."""
    matches = matching_columns(fit, other)
    weights = np.array([contrast.weights for contrast in main_contrasts(fit.design)]).reshape(-1, len(matches))
    known = ~weights[:, matches.sum(axis=1) != 1].any(axis=1)
    contrasts = np.full((len(weights), 3), np.nan)
    if known.any():
        found = other.estimates(weights[known] @ matches)
        contrasts[known] = np.column_stack([found.estimate, found.ci_low, found.ci_high])
    return contrasts
