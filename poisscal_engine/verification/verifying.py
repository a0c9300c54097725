"""Running a verification: the fit, and every analysis that follows from it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from poisscal_engine.analyses.calibration import KIND as CALIBRATION
from poisscal_engine.analyses.procedure import Procedure, Study, procedure_of
from poisscal_engine.analyses.specification import AnalysisSpec, PredictionCheck, Spec
from poisscal_engine.core.errors import Cancelled, PoisscalError
from poisscal_engine.core.phrases import counted
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.core.versions import versions
from poisscal_engine.model import Fit
from poisscal_engine.options.model import ModelSpec
from poisscal_engine.verification.analysis_checks import analysis_checks
from poisscal_engine.verification.file_checks import TITLE as FILE_TABLE
from poisscal_engine.verification.file_checks import with_files
from poisscal_engine.verification.fit_checks import fit_checks
from poisscal_engine.verification.recipe import DataFiles
from poisscal_engine.verification.sampling import SEED, fit_to_sample, sample_size
from poisscal_engine.verification.subject import Subject
from poisscal_engine.verification.translation import claim_of, problem_of
from r_crosscheck import Check, Line, Verification, crosscheck
from r_crosscheck.locate import Place

if TYPE_CHECKING:
    from poisscal_engine.analyses.answers import Answers
    from poisscal_engine.analyses.calibration.checking import Calibration

SAMPLE_TABLE = "A sample, by geepack"


def verify(
    fit: Fit | None,
    calibration: "Calibration | None" = None,
    answers: "Answers | None" = None,
    *,
    analyses: Iterable[Procedure[Any]] = (),
    checks: Iterable[Check] = (),
    geepack_fit: Fit | None = None,
    files: DataFiles | None = None,
    sample_clusters: int | None = None,
    r_home: Place = None,
    progress: Progress = silent,
) -> Verification:
    """Have R recompute the fit, any calibration, answers, other `analyses` and further `checks`, and compare.

    Only cancelling raises: whatever happens to R is a verdict. With `sample_clusters`, or where geepack would take over
    a minute, base R checks all the rows and geepack a sample, drawn with a fixed seed. `r_home` chooses the R.
    Given the `files` that the table came from, R reads and prepares them too.
    """
    progress("Preparing the rows for R")
    analyses = [*analyses, *(answers.study.found if answers else ()), *_calibrating(fit, calibration)]
    planned, gaps = plan(fit, analyses, geepack_fit)
    sample = sample_size(fit, sample_clusters) if fit else None
    found = crosscheck(
        problem_of(fit) if fit else None,
        claim_of(fit) if fit else None,
        [*planned, *checks],
        with_geepack=sample is None,
        gaps=tuple(gaps),
        r_home=r_home,
        waiting=progress,
    )
    if fit and sample and found.tables:
        found = _with_sample(found, fit, *sample, r_home, progress)
    found = with_files(found, files, fit, analyses, r_home, progress)
    return msgspec.structs.replace(
        found,
        shared=(*_shared(fit), *found.shared),
        engine_iterations=fit.iterations if fit else None,
        versions=found.versions | versions(),
    )


def coverage(found: Verification, citing: str = "{}") -> str:
    """What R started from and who recomputed what, as sentences that claim no more than was done.

    `citing` is put around geepack's name and version.
    """
    titles, versions = {line.title for line in found.tables}, found.versions
    start = "R started from the data file" if FILE_TABLE in titles else "R started from the analysed rows, not a file"
    base_r = " ".join(filter(None, ["base R", versions.get("R")]))
    if not found.reference_converged:
        return f"{start}. Only {base_r} recomputed the results."
    geepack = citing.format(" ".join(filter(None, ["geepack", versions.get("geepack")])))
    if SAMPLE_TABLE in titles:
        return f"{start}; {base_r} recomputed the results, and {geepack} refitted the model to a sample."
    return f"{start}; {geepack} refitted the model, and {base_r} recomputed the other results."


def plan(
    fit: Fit | None, analyses: Iterable[Procedure[Any]], geepack_fit: Fit | None = None
) -> tuple[list[Check], list[str]]:
    """Every check beyond geepack's own numbers, and a sentence for each analysis that has none."""
    checks, gaps = analysis_checks(analyses, Subject(fit))
    return [*(fit_checks(fit, geepack_fit) if fit else ()), *checks], gaps


def _calibrating(fit: Fit | None, calibration: "Calibration | None") -> list[Procedure[Any]]:
    """The analyses behind a calibration that a Python caller holds."""
    if calibration is None:
        return []
    if calibration.study:
        return calibration.study.found
    spec: Spec
    options: Any = calibration.options
    if isinstance(calibration.spec, ModelSpec):
        spec = AnalysisSpec(model=calibration.spec, calibration=options)
    else:
        spec = PredictionCheck(predictions=calibration.spec, calibration=options)
    study = Study(spec=spec, table=fit.table if fit else calibration.checked.table, fit=fit, whole=False)
    own = procedure_of(CALIBRATION)(CALIBRATION, study)
    own.results[CALIBRATION.key] = calibration
    return [own]


def _with_sample(
    found: Verification, fit: Fit, clusters: int, rows: int, r_home: Place, progress: Progress
) -> Verification:
    """Add the comparison of a sample, which both the engine and geepack fit."""
    whole = f"Base R checked all {counted(len(fit.design.rows), 'row')}"
    try:
        part = fit_to_sample(fit, clusters, rows, progress)
    except Cancelled:
        raise
    except PoisscalError as refusal:
        gap = f"{whole}, and geepack none: a sample of {counted(clusters, 'cluster')} cannot be fitted. {refusal}"
        return found.adding(gaps=[gap], reference_converged=False)
    checked = crosscheck(problem_of(part), claim_of(part), r_home=r_home, waiting=progress)
    if not checked.reference_converged:
        return found.adding(
            gaps=[f"{whole}, and geepack none: it gave no fit to a sample.", *filter(None, [checked.message])],
            reference_converged=False,
        )
    comparisons = [msgspec.structs.replace(one, table=SAMPLE_TABLE) for one in checked.comparisons]
    drawn, of = len(part.design.clusters), len(fit.design.clusters)
    among = f"{drawn:,} of the {of:,} clusters" if drawn < of else "every cluster"
    gap = f"{whole}; geepack checked a random sample of {len(part.design.rows):,}, from {among} (seed {SEED})."
    return found.adding([Line.of(SAMPLE_TABLE, comparisons)], comparisons, [gap], reference_converged=True)


def _shared(fit: Fit | None) -> Iterator[str]:
    visits = fit.design.visits if fit and (fit.spec.needs_time or fit.spec.dropout_weights) else None
    if visits and visits.times is None:
        yield "The order of the visits, whose labels are text."
