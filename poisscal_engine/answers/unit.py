"""The unit that rates are given in, such as 'per 100 person-years'."""

import math
import re
from dataclasses import dataclass
from typing import Any

from poisscal_engine.answers.options import AnswerOptions
from poisscal_engine.design.design import Design
from poisscal_engine.errors import ModelError
from poisscal_engine.phrases import quoted

_DAYS = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 365.25 / 12, "year": 365.25}
_TIME = re.compile(rf"(?<![^\W_])({'|'.join(_DAYS)})s?(?![^\W_])", re.IGNORECASE)
_RESCALED = re.compile(r"\d|hundred|thousand|million|(?<![a-z])(k|log|ln|per)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Unit:
    """`exposure` is how much of the exposure column (or how many rows, with none) a rate refers to."""

    label: str
    exposure: float
    definition: str = ""  # a sentence that ties a unit which the user named to the exposure column

    def to_json(self) -> dict[str, Any]:
        return {"label": self.label, "exposure": self.exposure}


def rate_unit(design: Design, options: AnswerOptions) -> Unit:
    """By default the exposure column's own unit, times the power of ten that makes the overall rate 1 or more."""
    for name, value in (("The amount that rates are per", options.per), ("One unit's exposure", options.unit_exposure)):
        if value is not None and not 1e-12 <= value <= 1e12:
            raise ModelError(f"{name} is {value:g}. Give a positive number, such as 100.", code="bad_choice")
    column, named = design.spec.exposure, options.unit.strip()
    size = options.unit_exposure or _conversion(column or "", named)
    total = len(design.count) if design.exposure is None else design.exposure.sum()
    per = options.per or 10.0 ** max(0, math.ceil(-math.log10(design.count.sum() / total * size) - 1e-9))
    if named:
        one = _inflected(named, 1) if _time_in(named) else named
        definition = f"One {one} is taken to be {_amount(size)} {_exposure_name(column, size)}."
        return Unit(_per(per, _inflected(named, per) if _time_in(named) else named), per * size, definition)
    return Unit(_per(per * size, _exposure_name(column, per * size)), per * size)


def _time_in(name: str) -> str | None:
    """The one unit of time that a name speaks of; None if it might be a multiple of that, as in 'days_1000'."""
    found = _TIME.findall(name)
    return found[0].lower() if len(found) == 1 and not _RESCALED.search(name) else None


def _conversion(column: str, unit: str) -> float:
    source, target = _time_in(column), _time_in(unit)
    return _DAYS[target] / _DAYS[source] if source and target else 1.0


def _inflected(name: str, amount: float) -> str:
    return _TIME.sub(r"\1" if amount == 1 else r"\1s", name)


def _exposure_name(column: str | None, amount: float) -> str:
    ending = "" if amount == 1 else "s"
    if not column:
        return f"row{ending}"
    if _time_in(column):
        return _inflected(column, amount).replace("_", " ").lower()
    return f"unit{ending} of {quoted(column)}"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1e6 else f"{value:,.6g}"


def _per(amount: float, name: str) -> str:
    return f"per {name}" if amount == 1 else f"per {_amount(amount)} {name}"
