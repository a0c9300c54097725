"""The `.poisscal` file. `docs/projects.md` specifies it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from poisscal_engine.core import limits
from poisscal_engine.core.errors import OutputError
from poisscal_engine.core.files import PathLike, output_error, write_bytes
from poisscal_engine.core.phrases import counted, quoted
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.core.versions import VERSION, versions
from poisscal_engine.data import Source, Step
from poisscal_engine.data.source import file_bytes
from poisscal_engine.document.presentation import Presentation
from poisscal_engine.pipeline.json_output import encode_json
from poisscal_engine.project.audit import Entry, Trail, now, operator, readable_time, sha256
from poisscal_engine.project.container import (
    MANIFEST,
    Container,
    ProjectError,
    altered,
    damaged,
    not_a_project,
    read_members,
    write_members,
)
from poisscal_engine.project.inputs import Hash, Record, SourceRecord, SpecRecord
from poisscal_engine.project.migration import FORMAT, migrated_manifest, migrated_result
from poisscal_engine.project.project import Project
from poisscal_engine.project.stored import ResultRecord, StoredResult

EXTENSION = ".poisscal"
CHECKSUM, TRAIL = "project.sha256", "audit.json"

DATA_BYTES = 2 * limits.FILE_BYTES  # of all the data files together
TEXT_BYTES = 256 * 2**20  # of everything else together
MOST_PARTS = 1_000  # sources, steps or analyses

T = TypeVar("T")
_Few = msgspec.Meta(max_length=MOST_PARTS)


class Header(msgspec.Struct):
    """The keys that every format will keep, so that any release can tell what wrote a file."""

    format: Annotated[int, msgspec.Meta(ge=1)]
    versions: dict[str, str] = {}


class NamedSpec(Record, frozen=True, kw_only=True):
    name: str
    spec: SpecRecord
    result: Hash | None


class Manifest(Record, frozen=True, kw_only=True):
    """Every choice is written out, defaults too, so that a later release's defaults cannot change an analysis."""

    format: int
    time: str
    user: str
    versions: dict[str, str]
    sources: Annotated[tuple[SourceRecord, ...], _Few]
    steps: Annotated[tuple[Step, ...], _Few]
    analyses: Annotated[tuple[NamedSpec, ...], _Few]
    audit_entries: int
    audit_head: str
    presentation: Presentation = msgspec.field(default_factory=Presentation)

    def __post_init__(self) -> None:
        for parts in (self.analyses, self.sources[1:]):
            if len({part.name for part in parts}) < len(parts):
                raise ValueError("Two analyses or two files have the same name")


def save_project(
    project: Project, path: PathLike, progress: Progress = silent, *, data_folder: Path | None = None
) -> None:
    """Write the project whole, or leave what was at `path` untouched.

    With `data_folder`, the data files go there, each only once, which makes repeated saves cheap.
    """
    results = {name: project.stored(name) for name in project.analyses}
    sources = tuple(map(SourceRecord.of, project.sources))
    manifest = Manifest(
        format=FORMAT,
        time=now(),
        user=operator(),
        versions=versions(),
        sources=sources,
        steps=project.steps,
        analyses=tuple(
            NamedSpec(name=name, spec=SpecRecord.of(project.analyses[name]), result=result.sha256 if result else None)
            for name, result in results.items()
        ),
        audit_entries=len(project.trail.entries),
        audit_head=project.trail.head,
        presentation=project.presentation,
    )
    text = encode_json(manifest)
    members = {
        MANIFEST: text,
        CHECKSUM: _checksum(text),
        TRAIL: encode_json(project.trail.entries),
        **{_result_member(result.sha256): result.content for result in results.values() if result},
    }
    data = {record.sha256: source.data for record, source in zip(sources, project.sources, strict=True)}
    data |= {sha256(source.catalogue): source.catalogue for source in project.sources if source.catalogue is not None}
    _require_reopening(manifest, members, data)
    if data_folder is None:
        write_members(path, members | {_data_member(digest): content for digest, content in data.items()}, progress)
        return
    _write_new(data_folder, data)
    write_members(path, members, progress)
    for file in data_folder.iterdir():
        if file.name not in data:
            file.unlink(missing_ok=True)


def open_project(path: PathLike, progress: Progress = silent, *, data_folder: Path | None = None) -> Project:
    """Read and check a project. Nothing in it is run, and the file is not written to.

    Altered data, choices or results are refused. An altered audit trail is reported by `project.trail.warning()`.
    """
    with read_members(path, progress) as container:
        manifest = _manifest(container)
        digests = {analysis.result: analysis.name for analysis in manifest.analyses if analysis.result}
        members = (MANIFEST, TRAIL, *map(_result_member, digests))
        container.check_size(members, TEXT_BYTES, "its results and audit trail")
        trail = Trail(_decode(container, TRAIL, container.read(TRAIL), tuple[Entry, ...]))
        results = tuple(_result(container, digest, name) for digest, name in digests.items())
        data = _data(container, manifest, data_folder)
    sources = [
        Source(s.name, data[s.sha256], s.options, data[s.catalogue] if s.catalogue else None) for s in manifest.sources
    ]
    if manifest.format == 1 and results and sources:  # only its results record the encoding that was found
        sources[0] = sources[0].with_options(encoding=results[0].record.inputs.sources[0].options.encoding)
    project = Project(
        sources=tuple(sources),
        steps=manifest.steps,
        analyses={analysis.name: analysis.spec.value for analysis in manifest.analyses},
        results=results,
        trail=trail,
        presentation=manifest.presentation,
    )
    for analysis in manifest.analyses:
        if project.stored(analysis.name) is None and analysis.result:
            raise altered(container.name, f"the result of {quoted(analysis.name)} came from other data or choices")
    for fault in _trail_faults(trail, manifest, {*data, *digests}):
        if not any(alert.detail == fault for alert in trail.alerts):
            project = project.noted("alert", fault)
    done = "Recovered unsaved work" if data_folder else f"Opened {quoted(container.name)}"
    written = f"{readable_time(manifest.time)} by {manifest.user}"
    restated = " Its choices were restated in this release's terms." if manifest.format < FORMAT else ""
    return project.noted("open", f"{done} in PoissCal {VERSION}. It was written on {written}.{restated}")


def _data_member(digest: str) -> str:
    return f"data/{digest}"


def _result_member(digest: str) -> str:
    return f"results/{digest}.json"


def _checksum(manifest: bytes) -> bytes:
    return f"{sha256(manifest)}  {MANIFEST}\n".encode()


def _require_reopening(manifest: Manifest, members: Mapping[str, bytes], data: Mapping[str, bytes]) -> None:
    """Never replace a good file with one that would be refused."""
    try:
        if msgspec.json.decode(members[MANIFEST], type=Manifest) != manifest:
            raise msgspec.ValidationError("A number is infinite or undefined")
    except msgspec.ValidationError as error:
        message = f"The project was not saved, because one of its choices cannot be stored: {error}. Change it."
        raise OutputError(message, code="cannot_write") from error
    for parts, limit, what in ((members, TEXT_BYTES, "results and audit trail"), (data, DATA_BYTES, "data files")):
        if sum(map(len, parts.values())) > limit:
            message = f"The project was not saved: its {what} pass the limit of {limit // 2**20:,} MB. Split the work."
            raise OutputError(message, code="project_too_large")


def _write_new(folder: Path, data: Mapping[str, bytes]) -> None:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise output_error(folder, error) from error
    for digest, content in data.items():
        if not (folder / digest).exists():
            write_bytes(folder / digest, content)


def _manifest(container: Container) -> Manifest:
    if not container.holds(MANIFEST):
        raise not_a_project(container.name)
    container.check_size([MANIFEST], TEXT_BYTES, "its list of contents")
    text = container.read(MANIFEST)
    header = _decode(container, MANIFEST, text, Header)
    if header.format > FORMAT:
        raise ProjectError(
            f"{quoted(container.name)} was saved by a newer PoissCal ({header.versions.get('PoissCal', 'unknown')}, "
            f"project format {header.format}); this is {VERSION}, which reads formats up to {FORMAT}. The file "
            "has been left as it is. Open it with the newer release.",
            code="project_newer",
        )
    container.check_size([CHECKSUM], TEXT_BYTES, "its checksum")
    if container.read(CHECKSUM) != _checksum(text):
        raise altered(container.name, "its list of files, steps and analyses no longer has the recorded SHA-256")
    return _decode(container, MANIFEST, text, Manifest, migrated_manifest)


def _result(container: Container, digest: str, name: str) -> StoredResult:
    content = container.read(_result_member(digest), digest, f"the stored result of {quoted(name)}")
    return StoredResult(content, _decode(container, _result_member(digest), content, ResultRecord, migrated_result))


def _data(container: Container, manifest: Manifest, folder: Path | None) -> dict[str, bytes]:
    """Each data file and catalogue, by its hash."""
    names = {s.catalogue: f"the catalogue of {quoted(s.name)}" for s in manifest.sources if s.catalogue}
    names |= {s.sha256: f"the data file {quoted(s.name)}" for s in manifest.sources}
    if folder is None:
        container.check_size(map(_data_member, names), DATA_BYTES, "its data files")
        return {digest: container.read(_data_member(digest), digest, what) for digest, what in names.items()}
    data = {digest: file_bytes(folder / digest) for digest in names}
    for digest, content in data.items():
        container.check_hash(content, digest, names[digest])
    return data


def _decode(
    container: Container, member: str, text: bytes, kind: type[T], migrated: Callable[[Any], Any] | None = None
) -> T:
    try:
        if migrated:
            return msgspec.convert(migrated(msgspec.json.decode(text)), kind)
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise damaged(container.name, f"its part {quoted(member)} is not valid ({error})") from error


def _trail_faults(trail: Trail, manifest: Manifest, contents: set[str]) -> list[str]:
    """The chain must be whole, end where the manifest says, and mention every data file and result."""
    faults = trail.faults()
    if (len(trail.entries), trail.head) != (manifest.audit_entries, manifest.audit_head):
        faults.append(
            f"The audit trail does not end as it did when the project was saved: it had "
            f"{counted(manifest.audit_entries, 'entry', 'entries')}, and has {len(trail.entries):,}."
        )
    if not faults and not contents <= {entry.subject for entry in trail.entries}:
        faults.append("The project holds a data file or a result that its audit trail does not record.")
    return faults
