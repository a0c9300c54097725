"""What `--report` and `--save` do with a result."""

from collections.abc import Collection, Sequence

from poisscal_engine.data import Prepared
from poisscal_engine.files import PathLike
from poisscal_engine.project import exports
from poisscal_engine.project.archive import save_project
from poisscal_engine.project.inputs import Outcome
from poisscal_engine.project.project import Project
from poisscal_engine.report.compose import PARTS, Origin


def file_outcome(
    project: Project,
    prepared: Prepared,
    outcome: Outcome,
    *,
    reports: Sequence[PathLike] = (),
    parts: Collection[str] = PARTS,
    save: PathLike | None = None,
) -> Project:
    """Store the outcome of the project's one analysis, write each report, and save the project with them on record."""
    (name,) = project.analyses
    project = project.with_result(project.record(name, outcome, prepared))
    for export in exports.reports(outcome, Origin(project, name, prepared), reports, parts) if reports else ():
        project = project.exported(export)
    if save:
        save_project(project, save)
    return project
