"""SPSS, Stata and SAS files, with their value labels and declared missing codes."""

import io
from typing import Any

import pandas as pd
import pyarrow as pa

from poisscal_engine.data.cells import Stored
from poisscal_engine.data.formats.damage import damaged
from poisscal_engine.data.formats.parquet import plain
from poisscal_engine.data.source import Source, check_size

_READERS = {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat", "SAS transport": "read_xport"}
_CARD = 80  # a transport file is a whole number of these, padded with spaces


def load(source: Source, format_name: str) -> list[Stored]:
    import pyreadstat

    reader, encoding = getattr(pyreadstat, _READERS[format_name]), source.options.encoding
    kind = f"a file from {format_name.removesuffix(' transport')}"
    try:
        _, meta = reader(io.BytesIO(source.data), metadataonly=True, encoding=encoding)
        check_size(meta.number_rows or 0, meta.number_columns)
        promised = meta.number_rows
        frame, meta = reader(io.BytesIO(source.data), encoding=encoding)
        labels = meta.variable_value_labels
        if source.catalogue is not None:
            kind += " with this catalogue"
            formats = pyreadstat.read_sas7bcat(io.BytesIO(source.catalogue), encoding=encoding)[1].value_labels
            labels = {name: formats[form] for name, form in meta.variable_to_label.items() if form in formats}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise damaged(source, kind, error) from error
    if len(frame) < (promised or 0) or (format_name == "SAS transport" and _ends_mid_row(source.data, meta)):
        raise damaged(source, kind, "it ends before its last row")
    check_size(*frame.shape)
    return [
        Stored(name, _cells(frame[name]), _in_order(labels.get(name, {})), description=description or "")
        for name, description in zip(frame, meta.column_labels, strict=True)
    ]


def _cells(column: pd.Series) -> pa.ChunkedArray:
    return plain(pa.table({"": pa.array(column, from_pandas=True)})[0])


def _in_order(labels: dict[Any, str]) -> dict[Any, str]:
    return dict(sorted(labels.items(), key=lambda item: (isinstance(item[0], str), item[0])))


def _ends_mid_row(data: bytes, meta: Any) -> bool:
    """A transport file does not say how many rows it has."""
    start = data.find(b"HEADER RECORD*******OBS") + _CARD
    spare = (len(data) - start) % max(sum(meta.variable_storage_width.values()), 1)
    return bool(len(data) % _CARD or data[len(data) - spare :].strip(b" \0"))
