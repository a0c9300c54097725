"""The analyses' options as the two flat records that specifications hold, and whose fields are Python's keywords."""

from typing import TYPE_CHECKING, Any

from poisscal_engine.analyses import ANALYSES
from poisscal_engine.analyses.calibration import options as calibration
from poisscal_engine.analyses.kind import Part
from poisscal_engine.analyses.rates.options import Averaging as Averaging
from poisscal_engine.options.record import Options, composed


def _record(name: str, part: Part, base: type[Options]) -> Any:
    """A record with the fields of every analysis of this part, and the methods of `base`."""
    return composed(name, [kind.options for kind in ANALYSES if kind.part == part], __name__, base)


if TYPE_CHECKING:

    class AnswerOptions(Options, frozen=True):
        def __init__(self, **choices: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...

    class CalibrationOptions(calibration.CalibrationOptions, frozen=True):
        def __getattr__(self, name: str) -> Any: ...

else:
    AnswerOptions = _record("AnswerOptions", "answers", Options)
    CalibrationOptions = _record("CalibrationOptions", "calibration", calibration.CalibrationOptions)
