"""What R is given to reach the analysed rows by itself: the files' bytes and the recorded choices, but no values."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import msgspec

from poisscal_engine.analyses.calibration.options import PredictionSpec
from poisscal_engine.core.phrases import quoted
from poisscal_engine.data import formats
from poisscal_engine.data.cells import UNCALCULATED
from poisscal_engine.data.columns import as_text, column_kind
from poisscal_engine.data.formats.markup import workbook_part
from poisscal_engine.data.preparation import Prepared, sheet_of
from poisscal_engine.data.reading import read
from poisscal_engine.data.source import Source
from poisscal_engine.data.steps import Step, SumRows
from poisscal_engine.data.steps.further import Further
from poisscal_engine.design.variables import Categorical
from poisscal_engine.model import Fit
from poisscal_engine.options.model import ModelSpec
from poisscal_engine.options.timeline import BUILT
from poisscal_engine.verification.built_terms import intervention_columns, phase_in
from r_crosscheck import File

_R_FORMATS = {
    "text": "text",
    "SPSS": "sav",
    "SPSS portable": "por",
    "Stata": "dta",
    "SAS": "sas7bdat",
    "SAS transport": "xpt",
}


class NoReader(Exception):
    """R cannot start from these bytes. The message is a clause that says why."""


@dataclass(frozen=True, eq=False)
class DataFiles:
    """The files that a table was made from, the main one first, and the steps that made it."""

    sources: Sequence[Source]
    prepared: Prepared | None = None  # None if there were no steps

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(stage.step for stage in self.prepared.stages) if self.prepared else ()

    @property
    def by_name(self) -> dict[str, Source]:
        """Each file and sheet that is read, under the name by which the steps know it."""
        main, *others = self.sources
        named = {name for step in self.steps for name in step.sources}
        sheets = (name for step in self.steps for name in step.workbook_sheets)
        return (
            {main.name: main}
            | {other.name: other for other in others if other.name in named and other.name != main.name}
            | {Further(name, is_sheet=True).key: sheet_of(main, name) for name in sheets}
        )


class Use(msgspec.Struct, frozen=True, kw_only=True):
    """The columns that an analysis uses, and its rules for leaving out rows. A blank in any column is one."""

    columns: tuple[str, ...]
    count: str
    event: str | None = None  # the level of `count` that is the event, for a yes/no outcome
    others: tuple[str, ...] = ()  # columns that are used too, but in which a blank leaves no row out
    nonzero: tuple[str, ...] = ()  # columns in which a zero leaves the row out
    without: dict[str, tuple[str, ...]] = {}  # column → labels left out by choice; under "", rows' numbers
    levels: dict[str, tuple[str, ...]] = {}  # column → the only labels that can be used
    main_effects: tuple[str, ...] = ()  # of those that are categories, a level with no events is left out
    categorical: tuple[str, ...] = ()  # columns that are categories though they may not be text
    phase_in: dict[str, Any] | None = None

    @property
    def compared(self) -> tuple[str, ...]:
        return _named(*self.columns, *self.others)

    @classmethod
    def by_model(cls, spec: ModelSpec) -> Self:
        return cls(
            columns=spec.columns,
            count=spec.count,
            event=spec.event,
            nonzero=_named(spec.exposure, spec.weights),
            without={spec.cluster: spec.without_clusters} if spec.without_clusters else {},
            main_effects=tuple(name for name in spec.predictors if (name,) in spec.terms and name not in spec.splines),
            categorical=_named(*spec.categories, spec.cluster),
        )

    def with_timeline(self, fit: Fit) -> Self:
        """A copy that names the columns which an intervention and a season are built from, and not the built ones."""
        needed, optional = intervention_columns(fit)
        time = fit.spec.time if fit.design.timeline else None
        return msgspec.structs.replace(
            self,
            columns=_named(*(name for name in self.columns if name not in BUILT), time, *needed),
            others=(*self.others, *optional),
            main_effects=tuple(name for name in self.main_effects if name not in BUILT),
            phase_in=phase_in(fit),
        )

    @classmethod
    def by_predictions(cls, spec: PredictionSpec) -> Self:
        nonzero = _named(spec.predicted, spec.exposure, spec.weights)
        return cls(
            columns=_named(spec.count, spec.cluster, *nonzero), count=spec.count, event=spec.event, nonzero=nonzero
        )

    @classmethod
    def as_second_file(cls, fit: Fit) -> Self:
        spec, variables = fit.spec, fit.design.coding.variables
        return cls(
            columns=_named(spec.count, spec.cluster, spec.exposure, spec.weights, *spec.predictors),
            count=spec.count,
            event=spec.event,
            nonzero=_named(spec.exposure, spec.weights),
            levels={name: each.levels for name, each in variables.items() if isinstance(each, Categorical)},
        )


def recipe(files: DataFiles, use: Use) -> Mapping[str, Any]:
    """The arguments of R's `rows_from_files`. Raises `NoReader`."""
    return {
        "files": {name: _file(source) for name, source in files.by_name.items()},
        "steps": [_step(files.prepared, place) for place in range(len(files.steps)) if files.prepared],
        "use": msgspec.to_builtins(use) | {"compared": use.compared},
    }


def r_format(source: Source) -> str:
    """The format as R's readers name it. Raises `NoReader`."""
    name = formats.identify(source)
    if name == "workbook":
        if not source.data.startswith(b"PK"):
            return "xls"
        part = workbook_part(zipfile.ZipFile(io.BytesIO(source.data)))
        if part and part.lower().endswith(".xml"):
            return "xlsx"
        name = "xlsb" if part else "OpenDocument"
    if name not in _R_FORMATS:
        raise NoReader(f"base R, haven and readxl cannot read {name} files, such as {quoted(source.name)}")
    return _R_FORMATS[name]


def _file(source: Source) -> dict[str, Any]:
    """`options` has the reader's findings as well as what was `chosen`. `rows` only tells R when to give up."""
    if source.name == Source.from_text("").name:
        raise NoReader("the table was pasted, so there is no file")
    reading, form = read(source), r_format(source)
    options = reading.understood
    if any(UNCALCULATED in codes for codes in (options.missing, *options.missing_in.values())):
        raise NoReader("readxl cannot tell which formulas were never calculated")
    return {
        "path": File(source.data, form),
        "catalogue": None if source.catalogue is None else File(source.catalogue, "sas7bcat"),
        "format": form,
        "options": msgspec.to_builtins(options),
        "chosen": msgspec.to_builtins(source.options),
        "columns": list(reading.table.columns),
        "kinds": [column_kind(values) for _, values in reading.table.items()],
        "rows": len(reading.table),
    }


def _step(prepared: Prepared, place: int) -> dict[str, Any]:
    """R does not keep the order of levels, so it is told that order where it decides the order of rows."""
    step, table = prepared.stages[place].step, prepared.before(place)
    fields: dict[str, Any] = msgspec.to_builtins(step)
    if isinstance(step, SumRows):
        texts = (name for name in step.by if column_kind(table[name]) == "text")
        fields["level_order"] = {name: as_text(table[name]).categories.tolist() for name in texts}
    return fields


def _named(*names: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))
