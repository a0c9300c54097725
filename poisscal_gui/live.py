"""Keeps the data, results and verdict in step with the project.

Everything computed is filed under the inputs that it came from, and is forgotten the moment those change. So whatever
`data` and `result` hold belongs to the project as it now stands.
"""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from poisscal_engine.analysis import Analysis, stages
from poisscal_engine.data import ColumnSummary, Prepared, describe_columns
from poisscal_engine.errors import PoisscalError
from poisscal_engine.notices import Notice
from poisscal_engine.progress import Progress
from poisscal_engine.project import PredictionCheck, Project, StoredResult
from poisscal_engine.project.inputs import Inputs, Outcome, Spec
from poisscal_engine.report.document import Section
from poisscal_engine.report.sections import pages
from poisscal_engine.report.sections.calibration import calibration_sections
from poisscal_engine.report.sections.verification import verification_sections
from poisscal_engine.verification import estimate_seconds, suggested_sample
from poisscal_gui import settings
from poisscal_gui.history import History
from poisscal_gui.jobs import Jobs
from poisscal_gui.suggest import Suggestion, suggest

PREPARE, ANALYSE, VERIFY = "prepare", "analyse", "verify"
PAUSE_MILLISECONDS = 40  # after an edit, before the refit
VERIFY_MILLISECONDS = 400  # after the refit; stopping R half-way costs its restart
CHEAP_SECONDS = 5  # verification that should take less follows by itself
QUICK_SECONDS = 0.15  # a fit that takes less is shown together with its answers, so that the page changes once


@dataclass(frozen=True, eq=False)
class Data:
    """The prepared table and what the choices need to know of it, or why there is none."""

    prepared: Prepared | None = None
    columns: Mapping[str, ColumnSummary] = field(default_factory=dict)
    suggested: Suggestion = field(default_factory=Suggestion)
    error: PoisscalError | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """As much of one analysis as is known. `record` is there once it is complete; `error` is what stopped it."""

    inputs: Inputs
    outcome: Outcome | None = None
    pages: Mapping[str, tuple[Section, ...]] = field(default_factory=dict)
    record: StoredResult | None = None
    error: PoisscalError | None = None
    discrepancy: Notice | None = None
    verify_seconds: float = 0.0
    verify_sample: int | None = None
    verify_stopped: bool = False

    @property
    def analysis(self) -> Analysis | None:
        return self.outcome if isinstance(self.outcome, Analysis) else None

    @property
    def verifiable(self) -> bool:
        return bool(self.analysis and self.record)


def is_complete(spec: Spec) -> bool:
    """Whether the required columns have been chosen."""
    if isinstance(spec, PredictionCheck):
        return bool(spec.predictions.count and spec.predictions.predicted)
    return bool(spec.model.count and spec.model.cluster)


class Live(QObject):
    """Runs whatever the analysis in view still lacks, and drops work that an edit has superseded."""

    changed = Signal()

    def __init__(self, history: History, jobs: Jobs) -> None:
        super().__init__(history)
        self._history, self._jobs = history, jobs
        self.data: Data | None = None
        self.results: dict[str, Result] = {}
        self._data_inputs: object = None
        self._names: set[str] = set()
        self._in_view: tuple[str, Inputs] | None = None
        self._previous: Analysis | None = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._analyse)
        self._verify_pause = QTimer(self, singleShot=True, interval=VERIFY_MILLISECONDS)
        self._verify_pause.timeout.connect(self.verify)
        history.changed.connect(self._follow)

    @property
    def result(self) -> Result | None:
        """Of the analysis in view."""
        return self.results.get(self._history.name)

    @property
    def fitting(self) -> bool:
        """Whether more results are on their way."""
        return self._jobs.busy(PREPARE) or self._pause.isActive() or self._jobs.busy(ANALYSE)

    @property
    def verifying(self) -> bool:
        """Whether a verdict is on its way."""
        return self._verify_pause.isActive() or self._jobs.busy(VERIFY)

    def retry(self) -> None:
        """Run again what was cancelled or failed."""
        self.results.pop(self._history.name, None)
        self._in_view = None
        if self.data and self.data.error:
            self._data_inputs = None
        self._follow()

    def verify(self, sample_clusters: int | None = None) -> None:
        """Have R refit the analysis in view. Its earlier verdict goes at once."""
        self._verify_pause.stop()
        if not (self.result and self.result.verifiable and self.data and self.data.prepared):
            return
        project, name, result = self._history.project, self._history.name, _unverified(self.result)
        work = partial(_verified, project, name, self.data.prepared, result, sample_clusters, settings.load().r_home)

        def stopped(_error: PoisscalError) -> None:
            self._file(name, replace(result, verify_stopped=True))

        self._jobs.start(VERIFY, work, partial(self._record, name), stopped, message="Verifying with R…")
        self._file(name, result)

    def forget_verdicts(self) -> None:
        """Another R has been chosen, or verification is no longer asked for in the same way."""
        self._jobs.drop(VERIFY)
        self.results = {name: _unverified(result) for name, result in self.results.items()}
        self.verify_if_cheap()

    def verify_if_cheap(self) -> None:
        """Follow a complete fit with verification, if the user wants that and the wait is short."""
        self._plan_verification()
        self.changed.emit()

    def _plan_verification(self) -> None:
        result = self.result
        due = result and result.verifiable and result.analysis and result.analysis.verification is None
        cheap = result and not result.verify_stopped and result.verify_seconds <= CHEAP_SECONDS
        if due and cheap and settings.load().verify_automatically and not self.verifying:
            self._verify_pause.start()

    def cancel(self) -> None:
        """Stop at the user's wish, including what was about to start."""
        if self._pause.isActive():
            self._analyse()
        self._verify_pause.stop()
        self._jobs.cancel()
        self.changed.emit()

    def _follow(self) -> None:
        project, name = self._history.project, self._history.name
        if self.result and self.result.analysis:
            self._previous = self.result.analysis
        if (project.sources, project.steps) != self._data_inputs:
            self._data_inputs = project.sources, project.steps
            self.data, self.results, self._previous, self._in_view = None, {}, None, None
            self._jobs.drop(PREPARE)
            if project.sources:
                failed = lambda error: self._prepared(Data(error=error))  # noqa: E731
                self._jobs.start(
                    PREPARE, partial(_prepare, project), self._prepared, failed, message="Reading the data…"
                )
        inputs = {each: project.inputs(each) for each in project.analyses}
        self.results = {  # an analysis keeps its own result, and a renamed or duplicated one that of its original
            each: result
            for each in inputs
            for owner, result in self.results.items()
            if result.inputs == inputs[each] and (owner == each or each not in self._names)
        }
        self._names = set(inputs)
        in_view = (name, inputs[name]) if name in inputs else None
        if in_view is None or in_view != self._in_view:
            self._in_view = in_view
            self._jobs.drop(ANALYSE)
            self._jobs.drop(VERIFY)
            self._verify_pause.stop()
            self._pause.stop()
            if self._needs_analysis():
                self._pause.start()
            self._plan_verification()
        self.changed.emit()

    def _prepared(self, data: Data) -> None:
        self.data = data
        self._analyse()
        self.changed.emit()

    def _needs_analysis(self) -> bool:
        spec, result = self._history.project.analyses.get(self._history.name), self.result
        finished = result and (result.record or result.error)
        return bool(self.data and self.data.prepared and spec and is_complete(spec) and not finished)

    def _analyse(self) -> None:
        self._pause.stop()
        if self._needs_analysis() and self.data and self.data.prepared:
            project, name = self._history.project, self._history.name
            self._continue(name, _Run(project, name, self.data.prepared, self._previous), "Fitting the model…")

    def _continue(self, name: str, run: "_Run", message: str) -> None:
        def reached(result: Result) -> None:
            if result.record:
                self._record(name, replace(result, discrepancy=self._history.project.discrepancy(result.record)))
            else:
                self._continue(name, run, "Working out the rest…")
                self._file(name, result)

        def failed(error: PoisscalError) -> None:
            self._file(name, replace(self.results.get(name) or Result(run.inputs), error=error))

        self._jobs.start(ANALYSE, run.advance, reached, failed, message=message)

    def _file(self, name: str, result: Result) -> None:
        self.results[name] = result
        self.changed.emit()

    def _record(self, name: str, result: Result) -> None:
        assert result.record
        self.results[name] = result
        self._plan_verification()
        self._history.note(self._history.project.with_result(result.record))


class _Run:
    """One analysis, taken a stage further by each job, so that the main table need not wait for the rest."""

    def __init__(self, project: Project, name: str, prepared: Prepared, previous: Analysis | None) -> None:
        self.inputs = project.inputs(name)
        self._progress: Progress
        self._results = self._stages(project, name, prepared, previous)

    def advance(self, progress: Progress) -> Result:
        self._progress = progress
        return next(self._results)

    def _stages(self, project: Project, name: str, prepared: Prepared, previous: Analysis | None) -> Iterator[Result]:
        def progress(message: str) -> None:
            self._progress(message)

        spec, started = project.analyses[name], time.monotonic()
        if isinstance(spec, PredictionCheck):
            checked = project.compute(name, prepared, progress)
            assert not isinstance(checked, Analysis)
            yield Result(
                self.inputs,
                checked,
                {"calibration": calibration_sections(checked)},
                project.record(name, checked, prepared),
            )
            return
        steps = stages(prepared.table, spec, progress, tables=project.tables(name, progress), previous=previous)
        fitted = next(steps)
        if time.monotonic() - started > QUICK_SECONDS:
            yield Result(self.inputs, fitted, {"results": pages(fitted)["results"]})
        answered = next(steps)
        shown = {"results": pages(answered)["results"]}
        yield Result(self.inputs, answered, shown)
        analysis = next(steps)
        yield Result(
            self.inputs,
            analysis,
            pages(analysis) | shown,
            project.record(name, analysis, prepared),
            verify_seconds=estimate_seconds(analysis.fit),
            verify_sample=suggested_sample(analysis.fit),
        )


def _prepare(project: Project, progress: Progress) -> Data:
    prepared = project.prepare(progress)
    columns = describe_columns(prepared.table, progress)
    for name, description in prepared.readings[project.sources[0].name].descriptions.items():
        if description and name in columns:
            columns[name] = replace(columns[name], values=f"{description}. {columns[name].values}")
    return Data(prepared, columns, suggest(prepared.table))


def _verified(
    project: Project,
    name: str,
    prepared: Prepared,
    result: Result,
    sample_clusters: int | None,
    r_home: str | None,
    progress: Progress,
) -> Result:
    assert result.analysis
    analysis = result.analysis.verified(progress, sample_clusters=sample_clusters, r_home=r_home)
    shown = {**result.pages, "verification": verification_sections(analysis.verification)}
    return replace(result, outcome=analysis, pages=shown, record=project.record(name, analysis, prepared))


def _unverified(result: Result) -> Result:
    if not result.analysis:
        return result
    shown = {**result.pages, "verification": verification_sections(None)}
    return replace(result, outcome=replace(result.analysis, verification=None), pages=shown, verify_stopped=False)
