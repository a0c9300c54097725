"""Parquet files."""

import pyarrow as pa
import pyarrow.compute as pc

from poisscal_engine.data.cells import Cells, Stored, text_cells
from poisscal_engine.data.formats.damage import damaged
from poisscal_engine.data.source import Source, check_size


def load(source: Source) -> list[Stored]:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(source.data))
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read().unify_dictionaries()
        return [_stored(name, values) for name, values in zip(table.column_names, table.columns, strict=True)]
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged(source, "a Parquet file", error) from error


def _stored(name: str, values: Cells) -> Stored:
    """A factor from R or pandas keeps the order of its levels."""
    if not (pa.types.is_dictionary(values.type) and values.num_chunks):
        return Stored(name, plain(values))
    levels = values.chunk(0).dictionary.cast(pa.string()).to_pylist()
    return Stored(name, values.cast(pa.string()), {level: level for level in levels}, values.type.ordered)


def plain(values: Cells) -> Cells:
    """Any Arrow column as floats, times without a zone, or text."""
    kind = values.type
    if pa.types.is_integer(kind) and any(abs(end.as_py() or 0) > 2**53 for end in pc.min_max(values).values()):
        return values.cast(pa.string())  # ids that floats would run together
    if pa.types.is_decimal(kind):
        return values.cast(pa.string()).cast(pa.float64())
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_null(kind):
        return values.cast(pa.float64())
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        local = pc.local_timestamp(values) if getattr(kind, "tz", None) else values
        return local.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_boolean(kind):
        return pc.if_else(values, "TRUE", "FALSE")
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return values.cast(pa.string())
    return text_cells([None if value is None else str(value) for value in values.to_pylist()])
