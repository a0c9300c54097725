"""The one table of tolerances. It is the same for every fit, and no option changes it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tolerance:
    """A difference is divided by `relative_to` before it is held against `limit`."""

    title: str
    limit: float
    relative_to: str


RELATIVE = 1e-6
SMALL_CORRELATION = 0.01
ZERO_ERROR = 1e-5  # a sandwich error below this share of the model-based one is rounding noise

_EXACT = "nothing: they must be equal"
_OWN = "R's value"
TOLERANCES = {
    "rows": Tolerance("Rows", 0, _EXACT),
    "clusters": Tolerance("Clusters", 0, _EXACT),
    "terms": Tolerance("Coefficients' names and order", 0, _EXACT),
    "estimate": Tolerance("Coefficients", RELATIVE, "R's value, or its standard error if that is larger"),
    "sandwich": Tolerance("Sandwich errors", RELATIVE, _OWN),
    "model": Tolerance("Model-based errors", RELATIVE, _OWN),
    "mancl-derouen": Tolerance("Mancl–DeRouen errors", RELATIVE, _OWN),
    "covariance": Tolerance("Covariance matrices", RELATIVE, "the product of the cell's two standard errors"),
    "scale": Tolerance("Scale", RELATIVE, _OWN),
    "correlation": Tolerance("Correlation", RELATIVE, f"R's value, or {SMALL_CORRELATION} if that is larger"),
    "totals": Tolerance("Calibration totals", RELATIVE, "R's value, or 1 if that is zero"),
}
