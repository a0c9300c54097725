"""The refusal of a file that its library cannot read."""

from poisscal_engine.data.source import Source
from poisscal_engine.errors import DataError
from poisscal_engine.phrases import quoted


def damaged(source: Source, kind: str, cause: object) -> DataError:
    return DataError(
        f"{quoted(source.name)} cannot be read as {kind} ({str(cause).rstrip('.')}). "
        "It may be damaged or cut short: save or copy it again.",
        code="damaged_file",
    )
