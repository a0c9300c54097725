"""The unit of rates, for R to work out from the user's choices."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from poisscal_engine.analyses.answer_options import AnswerOptions
from poisscal_engine.analyses.common.unit import Unit
from poisscal_engine.analyses.procedure import Procedure
from poisscal_engine.analyses.unit import KIND
from poisscal_engine.core.units import conversion, exposure_unit, time_in
from r_crosscheck import Check, Claim

if TYPE_CHECKING:
    from poisscal_engine.verification import Subject


def checks(_analysis: Procedure[Unit], _subject: "Subject") -> Iterator[Check]:
    """No checks: the unit is printed, and compared, with the rates and the predictions that are given in it."""
    return iter(())


def unit_claims(analysis: Procedure[Any]) -> tuple[dict[str, Any], dict[str, Claim]]:
    """For an analysis that gives rates: the argument of R's `rate_unit`, and the claim on what that returns."""
    fit, own = analysis.fit, next(one for one in analysis.study.done if one.kind is KIND)
    options = AnswerOptions() if own.raised else own.options
    counted, wanted = exposure_unit(fit.table, fit.spec), options.unit.strip()
    exposure, size = own.result.exposure, options.unit_exposure or conversion(counted, wanted)
    asked = {"per": options.per, "size": options.unit_exposure, "counted": time_in(counted)}
    asked["wanted"] = time_in(wanted) or time_in(counted)  # so that a mere new name changes nothing that R is given
    if fit.design.measure.is_risk:
        asked["per"] = options.per or 100
    items = ("the exposure that a rate refers to", "in so many units", "the exposure in one unit")
    return asked, {"unit": Claim([exposure, exposure / size, size], items=items)}
