"""A seeded sample for geepack, where the whole would take it too long."""

import msgspec
import numpy as np
import psutil

from poisscal_engine.core.arrays import Codes
from poisscal_engine.core.progress import Progress
from poisscal_engine.model import Fit, refit_model
from r_crosscheck.cost import Cost, estimate_cost

SEED = 1
LONGEST_SECONDS = 60  # that geepack is given all the rows for
SAMPLE_SECONDS = 5
_FEWEST_CLUSTERS = 30  # below this, clusters are thinned instead


def geepack_seconds(fit: Fit, asked: int | None = None) -> float:
    """Roughly how long geepack will take over the rows that it is given."""
    return _cost(fit, *(sample_size(fit, asked) or (len(fit.design.clusters), len(fit.design.rows)))).seconds


def sample_size(fit: Fit, asked: int | None = None) -> tuple[int, int] | None:
    """How many clusters geepack is to fit, and the most rows of each; None for all the rows."""
    sizes = np.bincount(fit.design.clusters.codes)
    clusters, rows = min(max(asked, 0) if asked is not None else len(sizes), len(sizes)), int(sizes.max())
    if not _affordable(_cost(fit, clusters, rows), LONGEST_SECONDS):
        clusters = min(clusters, quick_clusters(fit))
        while rows > 2 and not _affordable(_cost(fit, clusters, rows), SAMPLE_SECONDS):
            rows = rows * 3 // 4
    return None if (clusters, rows) == (len(sizes), sizes.max()) else (clusters, rows)


def fit_to_sample(fit: Fit, clusters: int, rows: int, progress: Progress) -> Fit:
    """The same model, and the same kind of error, on so many clusters and at most so many rows of each."""
    reference = {name: level for name, level in fit.spec.reference.items() if name != fit.spec.cluster}
    spec = msgspec.structs.replace(fit.spec, without_clusters=(), se=fit.se_method, reference=reference)
    return refit_model(fit.table.iloc[_sampled_rows(fit, clusters, rows)], spec, progress)


def quick_clusters(fit: Fit) -> int:
    """A round number of clusters that geepack fits in a few seconds, unless the model needs more."""
    clusters = len(fit.design.clusters)
    quick = float(f"{clusters * SAMPLE_SECONDS / _cost(fit, clusters, len(fit.design.rows)).seconds:.1g}")
    shared = len(fit.beta) - _own_coefficients(fit) * (clusters - 1)
    return min(clusters, max(int(quick), 2 * shared, _FEWEST_CLUSTERS))


def _own_coefficients(fit: Fit) -> bool:
    """Whether each cluster brings a coefficient, so that a sample has fewer."""
    return (fit.spec.cluster,) in fit.spec.terms


def _cost(fit: Fit, clusters: int, rows: int) -> Cost:
    spec, sizes = fit.spec, np.minimum(np.bincount(fit.design.clusters.codes), rows)
    given = spec.correlation == "fixed" or fit.kappa > 0 or spec.convention == "sas"
    jackknife = fit.se_method == "mancl-derouen"
    width = len(fit.beta) - _own_coefficients(fit) * (len(sizes) - clusters)
    whole = estimate_cost(sizes, width, spec.correlation, fit.correlation_parameters, given, jackknife)
    return Cost(whole.seconds * clusters / len(sizes), whole.memory * clusters / len(sizes))


def _affordable(cost: Cost, seconds: float) -> bool:
    return cost.seconds <= seconds and cost.memory <= psutil.virtual_memory().available / 2


def _sampled_rows(fit: Fit, size: int, most: int) -> Codes:
    """Clusters are drawn in the order of their labels, so the order of rows does not matter unless they are thinned."""
    clusters, random = fit.design.clusters, np.random.default_rng(SEED)
    chosen = random.permutation(clusters.values.astype(str).argsort())[:size]
    places = random.permutation(np.flatnonzero(np.isin(clusters.codes, chosen)))
    places = places[np.argsort(clusters.codes[places], kind="stable")]
    codes = clusters.codes[places]
    return fit.design.rows[np.sort(places[np.arange(len(codes)) - np.searchsorted(codes, codes) < most])]
