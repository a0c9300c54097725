"""Compare recomputed results with stored ones, forgiving another machine's rounding and nothing more."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from poisscal_engine.report.document import Cell, Number
from poisscal_engine.report.formatting import cell_text

TOLERANCE = 1e-6
"""Relative to the larger value or, for an estimate and its limits, to its standard error if that is larger still."""

NEGLIGIBLE = 1e-9
"""Two values below this are both zero but for rounding, unless they are in the units of a predictor."""

_SCALED_BY_SE = ("estimate", "ci_low", "ci_high")
_NOT_RESULTS = ("notices", "verification", "iterations", "label", "reason", "message", "reading")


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
    """Both are decoded JSON. Wording, and keys that a later release has added, are not compared."""
    return tuple(_compare("", stored, recomputed, NEGLIGIBLE, 0.0))


def _compare(where: str, old: Any, new: Any, negligible: float, scale: float) -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        se = new["se"] if _is_number(new.get("se")) else 0.0
        for key in (key for key in old if key not in _NOT_RESULTS):
            path = f"{where}.{key}".removeprefix(".")
            in_units = se and (key in _SCALED_BY_SE or key.startswith("se"))
            yield from _compare(
                path, old[key], new.get(key), 0.0 if in_units else NEGLIGIBLE, se if key in _SCALED_BY_SE else 0.0
            )
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _compare(f"{where}[{index}]", *pair, negligible, scale)
    elif isinstance(old, float | int) and isinstance(new, float):
        size = max(abs(old), abs(new))
        if size > negligible and abs(old - new) > TOLERANCE * max(size, scale):
            yield Difference(where, old, new)
    elif old != new:
        yield Difference(where, old, new)


def _is_number(value: Any) -> bool:
    return isinstance(value, float | int)


def _cell(value: Any) -> Cell:
    if isinstance(value, list | dict):
        return f"{len(value):,} items"
    if _is_number(value) and not isinstance(value, bool):
        return Number(value, "exact")
    return "undefined" if value is None else str(value)
