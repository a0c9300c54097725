"""The unit that rates are given in, such as 'per 100 person-years'."""

import math
from dataclasses import dataclass
from typing import Any

from poisscal_engine.answers.options import AnswerOptions
from poisscal_engine.design.design import Design
from poisscal_engine.errors import ModelError
from poisscal_engine.units import conversion, exposure_name, exposure_text, inflected, per_amount, time_in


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
    size = options.unit_exposure or conversion(column or "", named)
    total = len(design.count) if design.exposure is None else design.exposure.sum()
    per = options.per or 10.0 ** max(0, math.ceil(-math.log10(design.count.sum() / total * size) - 1e-9))
    if named:
        one = inflected(named, 1) if time_in(named) else named
        definition = f"One {one} is taken to be {exposure_text(column, size)}."
        return Unit(per_amount(per, inflected(named, per) if time_in(named) else named), per * size, definition)
    return Unit(per_amount(per * size, exposure_name(column, per * size)), per * size)
