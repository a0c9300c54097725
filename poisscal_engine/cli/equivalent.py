"""The command line and the Python code that repeat an analysis. Users' text only ever appears as a quoted literal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from poisscal_engine.analyses.specification import AnalysisSpec, Spec
from poisscal_engine.cli import read_options, spec_options
from poisscal_engine.cli.quoting import POWERSHELL, shell_word
from poisscal_engine.core.files import write_folder
from poisscal_engine.data import Source, Step, steps_json
from poisscal_engine.data.preparation import sheet_of
from poisscal_engine.data.steps.further import Further
from poisscal_engine.design.terms import format_terms
from poisscal_engine.project import EXTENSION, PredictionCheck, Project
from poisscal_engine.project.inputs import step_files
from poisscal_engine.project.project import file_name

STEPS_FILE = "steps.json"
PYTHON_FILE = "analysis.py"
_WIDTH = 88


@dataclass(frozen=True)
class Equivalent:
    """A command and Python code, to run in a folder that holds `files`. `note` says why, if it must run the project."""

    arguments: tuple[str, ...]
    python: str
    files: Mapping[str, bytes]
    note: str = ""

    def command(self, powershell: bool = POWERSHELL) -> str:
        """The command for a POSIX shell or for PowerShell, with an option on each line."""
        words = [shell_word(word, powershell) for word in self.arguments]
        return (" `\n  " if powershell else " \\\n  ").join([" ".join(words[:3]), *words[3:]])

    def write(self, folder: Path) -> Path:
        """Write the files and the Python code, whose path is returned. No file with other content is replaced."""
        contents = {**self.files, PYTHON_FILE: self.python.encode()}
        absent = {name: content for name, content in contents.items() if not _holds(folder / name, content)}
        write_folder(folder, absent, ours=lambda _: False)  # an earlier copy of the data may be the only one
        return folder / PYTHON_FILE


def equivalent(project: Project, name: str) -> Equivalent:
    """The command and the code that repeat one analysis of a project that has data."""
    own = project.sources_of(name)
    sources = _as_files(own)
    main, others = sources[0], {known.name: file for known, file in zip(own[1:], sources[1:], strict=True)}
    spec, steps = project.analyses[name], project.steps
    files = {source.name: source.data for source in sources}
    files |= {_catalogue(source): source.catalogue for source in sources if source.catalogue is not None}
    if steps:
        files[STEPS_FILE] = steps_json(steps).encode()
    python = "\n".join(_python(main, others, steps, spec)) + "\n"
    if any(other.name != known_as for known_as, other in others.items()):
        note = "A further file cannot be written under its name in this project, so the command runs the saved project."
        arguments = ("poisscal", "run", project.title + EXTENSION, f"--analysis={name}")
        return Equivalent(arguments, python, files, note)
    return Equivalent(tuple(_arguments(main, others, steps, spec)), python, files)


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def _as_files(sources: Sequence[Source]) -> list[Source]:
    """The sources under distinct names that stay inside a folder and cannot be taken for options."""
    taken, named = {STEPS_FILE, PYTHON_FILE}, []
    for source in sources:
        name = file_name(source.name)
        while name.casefold() in taken:
            name = f"other {name}"
        taken.add(name.casefold())
        named.append(replace(source, name=name))
    return named


def _catalogue(source: Source) -> str:
    """The name under which the reader looks for it first."""
    return Path(source.name).with_suffix(".sas7bcat").name


def _arguments(main: Source, others: Mapping[str, Source], steps: Sequence[Step], spec: Spec) -> Iterator[str]:
    yield from ("poisscal", "fit" if spec.model_to_fit else "calibrate", main.name)
    yield from spec_options.to_arguments(spec)
    yield from read_options.to_arguments(main.options)
    if main.catalogue is not None:
        yield f"--catalogue={_catalogue(main)}"
    if steps:
        yield f"--steps={STEPS_FILE}"
    yield from (f"--with={name}" for name in step_files(steps) if name in others)
    for name, other in others.items():
        if flags := read_options.to_arguments(other.options):
            yield from (f"--for={name}", *flags)


def _python(main: Source, others: Mapping[str, Source], steps: Sequence[Step], spec: Spec) -> Iterator[str]:
    yield "import poisscal_engine as pc"
    if steps:
        yield "from poisscal_engine.data import apply_steps, load_steps"
    yield ""
    yield f"table = {_reading(main)}"
    sheets = {Further(name, is_sheet=True).key: sheet_of(main, name) for step in steps for name in step.workbook_sheets}
    if others or sheets or main.name in step_files(steps):
        yield "others = {"
        yield from (f"    {name!r}: {_reading(source)}," for name, source in {**others, **sheets}.items())
        yield from (f"    {name!r}: table," for name in step_files(steps) if name == main.name)
        yield "}"
    if steps:
        further = ", others" if sheets or step_files(steps) else ""
        yield f"table = apply_steps(table, load_steps({STEPS_FILE!r}){further}).table"
    yield ""
    yield from _check(spec) if isinstance(spec, PredictionCheck) else _fit(spec)


def _fit(spec: AnalysisSpec) -> Iterator[str]:
    def second(name: str | None) -> list[str]:
        return [f"new_table=others[{name!r}]"] if name else []

    model, calibration = spec.model.without_strays(), spec.calibration.without_strays()
    choices = model.changes() | ({"terms": format_terms(model.terms)} if model.terms else {})
    yield _call("fit = pc.fit", "table", **choices)
    yield _call("answers = fit.answers", *second(spec.answers.predict_table), **spec.answers.without_strays().changes())
    yield _call("calibration = fit.calibrate", *second(calibration.second_file), **calibration.changes())
    yield "verification = pc.verify(fit, calibration)"
    yield ""
    yield "print(fit.coefficients)\nprint(calibration.groups)\nprint(verification.verdict)"


def _check(spec: PredictionCheck) -> Iterator[str]:
    options = spec.calibration.without_strays(has_model=False)
    yield _call(
        "calibration = pc.calibrate", "table", **spec.predictions.without_strays().changes(), **options.changes()
    )
    yield ""
    yield "print(calibration.groups)"


def _reading(source: Source) -> str:
    catalogue = {} if source.catalogue is None else {"catalogue": _catalogue(source)}
    return _call("pc.read_table", repr(source.name), **catalogue, **source.options.changes())


def _call(function: str, /, *code: str, **values: Any) -> str:
    arguments = [*code, *(f"{name}={value!r}" for name, value in values.items())]
    line = f"{function}({', '.join(arguments)})"
    return line if len(line) <= _WIDTH else f"{function}(\n" + "".join(f"    {one},\n" for one in arguments) + ")"
