"""A piece of work as one frozen value. Each edit returns a new project, with its entry in the audit trail."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePath
from typing import Any, Self

import msgspec
import pandas as pd

from poisscal_engine.analyses.specification import Spec, second_files
from poisscal_engine.core.file_origins import file_sha256
from poisscal_engine.core.files import PathLike, output_error
from poisscal_engine.core.notices import Notice
from poisscal_engine.core.phrases import counted, quoted
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.data import Prepared, Source, Step, prepare
from poisscal_engine.document.presentation import Presentation
from poisscal_engine.pipeline.stages import Outcome, last, stages
from poisscal_engine.project.audit import Action, Trail, readable_time
from poisscal_engine.project.changes import changed_options, changed_steps
from poisscal_engine.project.comparison import Difference, differences
from poisscal_engine.project.container import ProjectError
from poisscal_engine.project.inputs import Inputs, SourceRecord, SpecRecord, step_files
from poisscal_engine.project.stored import VERDICT_NAMES, StoredResult

FIRST_NAME = "Analysis 1"


@dataclass(frozen=True)
class Export:
    """A file that was written. `description` is a sentence for the user."""

    description: str
    sha256: str
    path: Path

    @classmethod
    def of(cls, what: str, path: PathLike) -> Self:
        """`what` is a phrase such as 'the report'. The file is read back for its hash."""
        try:
            digest = file_sha256(path)
        except OSError as error:
            raise output_error(path, error) from error
        return cls(f"Exported {what} as {quoted(Path(path).name)}.", digest, Path(path))


@dataclass(frozen=True)
class Project:
    """The first source is the main table; steps and analyses name the others.

    A stored result is found only by its inputs, so none can be had for other data or another specification.
    """

    sources: tuple[Source, ...] = ()
    steps: tuple[Step, ...] = ()
    analyses: Mapping[str, Spec] = field(default_factory=dict)
    results: tuple[StoredResult, ...] = field(default=(), repr=False)
    trail: Trail = field(default_factory=Trail, repr=False)
    presentation: Presentation = field(default_factory=Presentation, repr=False)

    @classmethod
    def of(cls, sources: Sequence[Source], steps: Sequence[Step], spec: Spec, name: str = FIRST_NAME) -> Self:
        """A new project with one analysis."""
        return cls().with_data(sources, steps).with_analysis(name, spec)

    @property
    def title(self) -> str:
        """A name for its files."""
        return file_name(PurePath(self.sources[0].name).stem) if self.sources else "Untitled"

    def unused_name(self, stem: str = "Analysis") -> str:
        """'Analysis 2', or the next that is free."""
        return next(name for number in count(1) if (name := f"{stem} {number}") not in self.analyses)

    def has_work_since(self, saved: "Project | None") -> bool:
        """Whether anything has been done since `saved`, other than opening it and getting the same results again."""
        known = len(saved.trail.entries) if saved else 0
        return any(entry.action not in ("open", "recompute") for entry in self.trail.entries[known:])

    # Edits

    def with_data(self, sources: Sequence[Source], steps: Sequence[Step]) -> Self:
        """The project with other files, reading options or steps."""
        project = replace(self, sources=tuple(sources), steps=tuple(steps))
        names = [source.name for source in sources]
        if len(set(names[1:])) < len(names[1:]):
            raise ProjectError("Two further files have the same name. Rename one of them.", code="same_name")
        known = {_place(index, source): SourceRecord.of(source) for index, source in enumerate(self.sources)}
        for index, source in enumerate(sources):
            old, new = known.pop(_place(index, source), None), SourceRecord.of(source)
            if old is None or (old.name, old.sha256, old.catalogue) != (new.name, new.sha256, new.catalogue):
                project = project._imported(source, new, old)
            elif old.options != new.options:
                change = changed_options(old.options, new.options)
                project = project.noted("import", f"Changed how {quoted(new.name)} is read: {change}", new.sha256)
        for old in known.values():
            project = project.noted("import", f"Removed {quoted(old.name)}.", old.sha256)
        for sentence in changed_steps(self.steps, steps):
            project = project.noted("step", sentence)
        return self if project.trail is self.trail else project._keeping(self.results)

    def with_analysis(self, name: str, spec: Spec) -> Self:
        """Add an analysis, or change the one of that name."""
        old = self.analyses.get(name)
        if old == spec:
            return self
        detail = f"{'Changed' if old else 'Added'} {quoted(name)}: {changed_options(old, spec)}"
        return replace(self, analyses={**self.analyses, name: spec})._keeping(self.results).noted("model", detail)

    def with_presentation(self, presentation: Presentation) -> Self:
        """The project with other titles, names or styles. Every result and verdict stands."""
        if presentation == self.presentation:
            return self
        detail = f"Changed how results are shown: {changed_options(self.presentation, presentation)}"
        return replace(self, presentation=presentation).noted("presentation", detail)

    def renamed(self, old: str, new: str) -> Self:
        """The analysis keeps its place and its result."""
        if new == old:
            return self
        if not new.strip() or new in self.analyses:
            raise ProjectError("Each analysis needs a name of its own. Choose another.", code="same_name")
        analyses = {new if name == old else name: spec for name, spec in self.analyses.items()}
        return replace(self, analyses=analyses).noted("model", f"Renamed {quoted(old)} to {quoted(new)}.")

    def without_analysis(self, name: str) -> Self:
        analyses = {other: spec for other, spec in self.analyses.items() if other != name}
        return replace(self, analyses=analyses)._keeping(self.results).noted("model", f"Removed {quoted(name)}.")

    def restored(self, earlier: "Project", description: str) -> Self:
        """Undo or redo: the content of `earlier`, reached by edits that the trail records like any others."""
        project = self.noted("undo", description).with_data(earlier.sources, earlier.steps)
        for name in (name for name in self.analyses if name not in earlier.analyses):
            project = project.without_analysis(name)
        for name, spec in earlier.analyses.items():
            project = project.with_analysis(name, spec)
        project = project.with_presentation(earlier.presentation)
        return replace(project, analyses=earlier.analyses)._keeping((*self.results, *earlier.results))

    def exported(self, export: Export) -> Self:
        return self.noted("export", export.description, export.sha256)

    def noted(self, action: Action, detail: str, subject: str = "") -> Self:
        """The project with one more entry in its audit trail."""
        return replace(self, trail=self.trail.add(action, detail, subject))

    # Results

    def sources_of(self, name: str) -> tuple[Source, ...]:
        """The main source, and the others that the steps or the analysis use."""
        used = {*step_files(self.steps), *second_files(self.analyses[name])}
        return (*self.sources[:1], *(source for source in self.sources[1:] if source.name in used))

    def inputs(self, name: str) -> Inputs:
        """What the analysis depends on."""
        sources = tuple(map(SourceRecord.of, self.sources_of(name)))
        return Inputs(sources=sources, steps=self.steps, spec=SpecRecord.of(self.analyses[name]))

    def prepare(self, progress: Progress = silent) -> Prepared:
        """Read the main source and apply the steps."""
        if not self.sources:
            raise ProjectError("The project has no data. Open a data file in it first.", code="no_data")
        return prepare(self.sources[0], self.steps, self.sources[1:], progress)

    def tables(self, name: str, progress: Progress = silent) -> dict[str, pd.DataFrame]:
        """The second files that an analysis reads, by name."""
        wanted = second_files(self.analyses[name])
        return {s.name: prepare(s, progress=progress).table for s in self.sources[1:] if s.name in wanted}

    def compute(self, name: str, prepared: Prepared, progress: Progress = silent) -> Outcome:
        """Run an analysis on what `prepare` gave, without verification."""
        outcome = last(stages(prepared.table, self.analyses[name], progress, tables=self.tables(name, progress)))
        return outcome.from_files(self.sources_of(name), prepared)

    def record(self, name: str, outcome: Outcome, prepared: Prepared) -> StoredResult:
        """An outcome in the form that is stored. Call it on the very project that the outcome was computed from."""
        self.require_own(name, outcome, prepared)
        return StoredResult.of(self.inputs(name), outcome, prepared)

    def require_own(self, name: str, outcome: Outcome, prepared: Prepared) -> None:
        """Refuse an outcome of another specification, other steps or another table."""
        own = outcome.spec == self.analyses[name] and outcome.table is prepared.table
        if not own or tuple(stage.step for stage in prepared.stages) != self.steps:
            raise ProjectError(f"These results are not those of {quoted(name)}. Fit it again.", code="stale_result")

    def stored(self, name: str) -> StoredResult | None:
        """The result that came from the analysis as it now stands, if there is one."""
        return _among(self.results, self.inputs(name))

    def differences(self, result: StoredResult) -> tuple[Difference, ...]:
        """How a result differs from any stored one of the same inputs. A file read in another way is named first."""
        stored = _among(self.results, result.record.inputs)
        if not stored or not (found := differences(stored.record.results, result.record.results)):
            return ()
        was, now = ({"read_as": msgspec.to_builtins(one.record.read_as)} for one in (stored, result))
        return differences(was, now) + found

    def discrepancy(self, result: StoredResult) -> Notice | None:
        """A warning that the same inputs once gave other numbers."""
        stored, found = _among(self.results, result.record.inputs), self.differences(result)
        if not stored or not found:
            return None
        return Notice(
            "results_differ",
            f"The results computed now differ in {counted(len(found), 'value')} from those stored on "
            f"{readable_time(stored.record.time)} by PoissCal {stored.record.versions.get('PoissCal')}: "
            f"{'; '.join(map(str, found[:3]))}.{stored.likely_cause} Save under a new name to keep both; "
            "“poisscal run” lists them all.",
        )

    def with_result(self, result: StoredResult) -> Self:
        """Store and log a result, unless the inputs have changed since it was started.

        Getting the same numbers again keeps the stored result, and so does not lose its verdict.
        """
        inputs = result.record.inputs
        names = ", ".join(quoted(name) for name in self.analyses if self.inputs(name) == inputs)
        if not names:
            return self
        stored, notice = _among(self.results, inputs), self.discrepancy(result)
        verified, verdict = result.verdict != "not_run", VERDICT_NAMES[result.verdict]
        if stored and not notice and result.verdict in ("not_run", stored.verdict):
            outcome = f"geepack's verdict is again: {verdict}" if verified else "the results equal those stored"
            return self.noted("recompute", f"{names}: {outcome}.", stored.sha256)
        project = self._keeping((result, *self.results))
        if notice or not stored:
            detail = f"{names}: {_summary(result.record.results)} {notice.message if notice else ''}".strip()
            project = project.noted("fit", detail, result.sha256)
        return project.noted("verification", f"{names}: {verdict}.", result.sha256) if verified else project

    def _keeping(self, results: Sequence[StoredResult]) -> Self:
        """The project that stores, for each analysis, the first of `results` that belongs to it."""
        found = (_among(results, self.inputs(name)) for name in self.analyses)
        return replace(self, results=tuple({result.sha256: result for result in found if result}.values()))

    def _imported(self, source: Source, new: SourceRecord, old: SourceRecord | None) -> Self:
        replacing = f" in place of {quoted(old.name)}" if old else ""
        reading = changed_options(None, new.options)
        detail = f"Imported {quoted(new.name)} ({counted(len(source.data), 'byte')}){replacing}, read with {reading}."
        project = self.noted("import", detail, new.sha256)
        if new.catalogue:
            project = project.noted("import", f"Imported the SAS catalogue of {quoted(new.name)}.", new.catalogue)
        return project


def file_name(text: str) -> str:
    """Text as a name that any system accepts, that stays in its folder, and that cannot be taken for an option."""
    return re.sub(r'[\\/:*?"<>|\x00-\x1f]|^[-.]|^$', "_", text)


def _place(index: int, source: Source) -> str | None:
    """What a source replaces: the main one, or the further one of its name."""
    return source.name if index else None


def _among(results: Sequence[StoredResult], inputs: Inputs) -> StoredResult | None:
    return next((result for result in results if result.record.inputs == inputs), None)


def _summary(results: dict[str, Any]) -> str:
    if "coefficients" not in results:
        return "checked the predictions."
    clusters = f" in {counted(results['clusters'], 'cluster')}" if results["clusters"] < results["rows_used"] else ""
    return (
        f"fitted {counted(len(results['coefficients']), 'coefficient')} to {counted(results['rows_used'], 'row')}"
        f"{clusters}; {counted(results['rows_excluded'], 'row')} excluded."
    )
