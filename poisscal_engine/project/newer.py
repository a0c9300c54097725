"""The same work on a newer file."""

from dataclasses import replace as with_fields

from msgspec.structs import replace

from poisscal_engine.core.files import PathLike
from poisscal_engine.data import Source
from poisscal_engine.design.asking import SAVED_UNASKED
from poisscal_engine.project.project import Project


def newer_source(old: Source, path: PathLike) -> Source:
    """The file at `path`, to be read as `old` is."""
    new = Source.from_path(str(path), old.options)
    new = with_fields(new, catalogue=new.catalogue or old.catalogue)
    _ = new.sha256  # worked out here, off the window's thread
    return new


def with_main_file(project: Project, source: Source) -> Project:
    """The project with another main file. If its bytes differ, questions that an old release never asked are asked."""
    changed = project.with_data((source, *project.sources[1:]), project.steps)
    for name, spec in project.analyses.items() if source.sha256 != project.sources[0].sha256 else ():
        roles = replace(spec.roles, accept=tuple(code for code in spec.roles.accept if code != SAVED_UNASKED))
        changed = changed.with_analysis(name, replace(spec, **{spec.ROLES: roles}))
    return changed
