"""Where a result came from: the files, how they were read, the steps, and the software."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from poisscal_engine.phrases import counted, quoted
from poisscal_engine.report.document import Block, Column, Fact, Facts, Number, Paragraph, Section, Table
from poisscal_engine.versions import versions

if TYPE_CHECKING:
    import pandas as pd

    from poisscal_engine.data import Reading, ReadOptions, Source, Step

_CHARACTERS = {",": "comma", ".": "point", ";": "semicolon", "\t": "tab", " ": "spaces", "|": "vertical bar"}
_DATE_ORDERS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
_READ_OPTIONS = {
    "sheet": "Sheet",
    "encoding": "Encoding",
    "separator": "Separator",
    "header_row": "Header row",
    "first_row": "First row of data",
    "footer_rows": "Rows under the data",
    "totals": "Totals row",
    "fill_short_rows": "Short rows filled with blanks",
    "decimal": "Decimal mark",
    "date_order": "Order of dates",
    "missing": "Further missing codes",
    "missing_in": "Missing codes by column",
    "types": "Column types",
    "case": "Levels that differ only by case",
}


def source_section(files: Sequence[tuple["Source", "Reading"]]) -> Section:
    """Each file with its hash. The first is the main table."""
    from poisscal_engine.project.audit import sha256

    blocks: list[Block] = []
    for index, (source, reading) in enumerate(files):
        facts = [
            Fact("Further file" if index else "File", source.name),
            Fact("Size", f"{counted(len(source.data), 'byte')}; {_shape(reading.table)}"),
            Fact("SHA-256", source.sha256, "The hash of the file's bytes. Any change to the file changes it."),
        ]
        if source.catalogue is not None:
            facts.append(Fact("SHA-256 of its SAS catalogue", sha256(source.catalogue)))
        blocks.append(Facts(tuple(facts)))
    return Section("data", "Data source", tuple(blocks))


def table_section(table: "pd.DataFrame | None", columns: Sequence[str]) -> Section:
    """For data that came from no file. `columns` are those that the analysis uses."""
    facts = [Fact("Source", "A table passed from Python. How it was read and prepared is not recorded.")]
    if table is not None:
        facts.append(Fact("Size", _shape(table)))
        facts.append(Fact("SHA-256", _table_hash(table, columns)))
        facts.append(Fact("Hashed", f"The columns {', '.join(map(quoted, columns))}, in every row, in order."))
    return Section("data", "Data source", (Facts(tuple(facts)),))


def reading_section(files: Sequence[tuple["Source", "Reading"]]) -> Section:
    """What the reader found in each file, and what the user told it."""
    columns = (Column("Setting"), Column("Value"), Column("Set by", "The reader's own finding, or the user's choice."))
    tables = (
        Table(source.name, columns, (("Format", reading.format, "reader"), *_settings(source.options, reading)))
        for source, reading in files
    )
    return Section("reading", "How the data were read", tuple(tables))


def steps_section(steps: Sequence["Step"]) -> Section:
    if not steps:
        return Section("steps", "Preparation steps", (Paragraph("None: the data were analysed as they were read."),))
    rows = tuple((Number(number, "count"), step.describe()) for number, step in enumerate(steps, start=1))
    return Section("steps", "Preparation steps", (Table("", (Column("Step"), Column("What was done")), rows),))


def versions_section(of_r: Mapping[str, str]) -> Section:
    """`of_r` are the versions that a verification reported, if one ran."""
    return Section("versions", "Versions", (Facts(tuple(Fact(*item) for item in (versions() | dict(of_r)).items())),))


def _shape(table: "pd.DataFrame") -> str:
    return f"{counted(len(table), 'row')} and {counted(table.shape[1], 'column')}"


def _table_hash(table: "pd.DataFrame", columns: Sequence[str]) -> str:
    """Of each column's name and its values: fractions as little-endian doubles, and the rest as labels with codes."""
    import hashlib

    import msgspec
    import numpy as np

    from poisscal_engine.labels import label

    digest = hashlib.sha256()
    for name in columns:
        series, labels = table[name], []
        if series.dtype.kind == "f":
            values = series.to_numpy("<f8", na_value=np.nan)
        else:
            values, distinct = series.factorize()
            labels = list(map(label, distinct.tolist()))
        digest.update(msgspec.json.encode([name, labels]))
        digest.update(np.ascontiguousarray(values, "<f8"))
    return digest.hexdigest()


def _settings(chosen: "ReadOptions", reading: "Reading") -> Iterator[tuple[str, str, str]]:
    defaults = type(chosen)()
    for field in chosen.__struct_fields__:
        value, default = getattr(reading.understood, field), getattr(defaults, field)
        if value != default:
            setter = "reader" if getattr(chosen, field) == default else "user"
            yield _READ_OPTIONS.get(field, field), _setting(field, value), setter


def _setting(field: str, value: object) -> str:
    match value:
        case dict():
            return "; ".join(f"{quoted(name)}: {_setting(field, own)}" for name, own in value.items())
        case tuple():
            return ", ".join(map(quoted, value))
        case True:
            return "yes"
        case 0:
            return "none"
        case str() if field in ("separator", "decimal", "date_order"):
            return (_CHARACTERS | _DATE_ORDERS).get(value, quoted(value))
    return str(value)
