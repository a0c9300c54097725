"""How long a verification will take, worked out without preparing it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import psutil

from poisscal_engine.analyses.procedure import Procedure
from poisscal_engine.model import Fit
from poisscal_engine.verification.analysis_checks import fits_needed
from poisscal_engine.verification.recipe import DataFiles
from poisscal_engine.verification.sampling import geepack_seconds, quick_clusters, sample_size
from r_crosscheck.cost import base_r_memory, base_r_seconds, reading_seconds


@dataclass(frozen=True)
class Wait:
    """A rough forecast of a verification, once R has started."""

    seconds: float = 0.0
    sampled: bool = False  # whether geepack will fit only a sample
    quicker_sample: int | None = None  # a number of clusters that would halve the wait, though enough for the model

    @property
    def note(self) -> str:
        return "Base R will check all the rows, and geepack a sample." if self.sampled else ""


def foresee(
    fit: Fit | None,
    analyses: Sequence[Procedure[Any]] = (),
    files: DataFiles | None = None,
    sample_clusters: int | None = None,
) -> Wait:
    """The wait for `verify`: R's reading of the files, its fit, geepack's, and each analysis's check."""
    rows = len(fit.design.rows) if fit else len(analyses[0].study.table) if analyses else 0
    if fit and base_r_memory(rows, len(fit.beta)) > psutil.virtual_memory().available:
        return Wait()  # it will be declined at once
    fits = bool(fit) + sum(map(fits_needed, analyses))
    seconds = fits * base_r_seconds(rows, len(fit.beta) if fit else 2)
    if files:
        seconds += reading_seconds(sum(len(source.data) for source in files.sources))
    if not fit:
        return Wait(seconds)
    whole, quick = seconds + geepack_seconds(fit, sample_clusters), quick_clusters(fit)
    halved = seconds + geepack_seconds(fit, quick) < whole / 2
    return Wait(whole, sample_size(fit, sample_clusters) is not None, quick if halved else None)
