"""Audit entries for what `poisscal run` exports. They wait in a folder beside the project, which is never written to.

Each entry is a file of its own, so runs at the same time lose none, and nor does a window that has the project open.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from poisscal_engine.core.files import PathLike, write_folder
from poisscal_engine.core.phrases import quoted
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.project import Project, open_project
from poisscal_engine.project.audit import Entry, Trail


def record_exports(project: Project, path: PathLike, exports: Iterable[tuple[str, str]]) -> None:
    """Record each description and SHA-256. An entry follows the trail's first, which tells whose it is."""
    start = Project(trail=Trail(project.trail.entries[:1]))
    entries = [start.noted("export", detail, digest).trail.entries[-1] for detail, digest in exports]
    write_folder(_folder(path), {f"{entry.hash[:16]}.json": msgspec.json.encode(entry) for entry in entries})


def open_with_exports(path: PathLike, progress: Progress = silent) -> Project:
    """The project, with the recorded exports that its trail does not yet hold, under their own times and users."""
    project, entries = open_project(path, progress), []
    for file in sorted(_folder(path).glob("[!.]*.json")):
        with suppress(OSError):  # one that is closed to this user waits for another
            if entry := _intact(file.read_bytes()):
                entries.append(entry)
                continue
            fault = f"The record of an export, {quoted(f'{file.parent.name}/{file.name}')}, has been altered."
            if not any(alert.detail == fault for alert in project.trail.alerts):
                project = project.noted("alert", fault)
    trail = project.trail
    known = {entry.event for entry in trail.entries}
    for entry in sorted(entries, key=lambda entry: entry.time):
        if entry.previous == trail.entries[0].hash and entry.event not in known:
            trail = trail.followed_by(entry)
            known.add(entry.event)
    return replace(project, trail=trail)


def _folder(project: PathLike) -> Path:
    return Path(f"{os.path.realpath(project)}.exports")


def _intact(content: bytes) -> Entry | None:
    try:
        entry = msgspec.json.decode(content, type=Entry)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    return entry if entry.action == "export" and entry.hash == entry.digest() else None
