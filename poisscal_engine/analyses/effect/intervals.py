"""Delta-method intervals of quantities that are estimated on the log scale."""

import numpy as np
from scipy import special

from poisscal_engine.core.arrays import Array
from poisscal_engine.model import Estimates, Fit
from poisscal_engine.model.standardised import Standardised


def rate_columns(fit: Fit, found: Standardised) -> dict[str, Array]:
    """The columns rate, rate_low and rate_high."""
    return _unlogged(found, fit.estimates(found.gradients), "rate")


def ratio_columns(fit: Fit, found: Standardised) -> dict[str, Array]:
    """The ratio with its limits; its logarithm's standard error and degrees of freedom; and p for a ratio of 1."""
    wald = fit.estimates(found.gradients)
    p = 2 * special.stdtr(wald.df, -np.abs(found.log_rates) / wald.se)
    return _unlogged(found, wald, "ratio") | {"se": wald.se, "df": wald.df, "p": p}


def _unlogged(found: Standardised, wald: Estimates, name: str) -> dict[str, Array]:
    logs, reach = found.log_rates, wald.ci_high - wald.estimate
    return {name: np.exp(logs), f"{name}_low": np.exp(logs - reach), f"{name}_high": np.exp(logs + reach)}
