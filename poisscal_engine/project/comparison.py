"""Compare recomputed results with stored ones, forgiving another machine's rounding and nothing more."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from poisscal_engine.analyses import ANALYSES
from poisscal_engine.analyses.procedure import Procedure, procedure_of
from poisscal_engine.document.blocks import Cell, Number
from poisscal_engine.document.formatting import cell_text

TOLERANCE = 1e-6
"""Relative to the larger value or, for a coefficient and its limits, to its standard error if that is larger still."""

FLOOR = 1e-9
"""Allowed besides, times the largest value in the same record or 1, because a difference of large numbers keeps their
rounding. Coefficients, their errors and rates get none: they may be truly small."""

_WORDING = ("notices", "label", "reason", "message", "note", "failure", "reading")
_NOT_COMPARED = (*_WORDING, "verification", "iterations")
_OWNERS = {f"{kind.json_under or ''}.{name}".removeprefix("."): kind for kind in ANALYSES for name in kind.names}
"""The analysis whose result lies at each path."""


@dataclass(frozen=True)
class Difference:
    """`where` is the path in the JSON, such as 'coefficients[2].se'."""

    where: str
    stored: Any
    recomputed: Any

    @property
    def cells(self) -> tuple[Cell, Cell]:
        return _cell(self.stored), _cell(self.recomputed)

    def __str__(self) -> str:
        return "{} was {} and is now {}".format(self.where, *map(cell_text, self.cells))


def differences(stored: dict[str, Any], recomputed: dict[str, Any]) -> tuple[Difference, ...]:
    """Where two decoded JSON results differ. Wording, and keys that a later release has added, are not compared."""
    return tuple(_compare("", stored, recomputed, 0.0, Procedure))


def _compare(where: str, old: Any, new: Any, floor: float, owner: type[Procedure[Any]]) -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (key for key in old if key not in _NOT_COMPARED):
            path = f"{where}.{key}".removeprefix(".")
            own = procedure_of(_OWNERS[path]) if path in _OWNERS else owner
            yield from _compare(path, *own.aligned(key, old[key], new.get(key)), _floor(key, new), own)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            yield from _compare(f"{where}[{index}]", was, now, floor, owner)
    elif isinstance(old, float | int) and isinstance(new, float):
        if abs(old - new) > max(TOLERANCE * max(abs(old), abs(new)), floor):
            yield Difference(where, old, new)
    elif old != new:
        yield Difference(where, old, new)


def _floor(key: str, record: dict[str, Any]) -> float:
    """The absolute difference allowed in one value of a record."""
    if "estimate" in record and key in ("estimate", "ci_low", "ci_high") and record.get("se"):
        return TOLERANCE * float(record["se"])
    if key in ("se", "se_sandwich", "se_model") or key.endswith("rate"):
        return 0.0
    if key in ("p", "df"):
        return FLOOR
    return FLOOR * max([1.0, *(abs(value) for value in record.values() if isinstance(value, float))])


def _cell(value: Any) -> Cell:
    if isinstance(value, list | dict):
        return f"{len(value):,} items"
    if isinstance(value, float | int) and not isinstance(value, bool):
        return Number(value, "exact")
    return "undefined" if value is None else str(value)
