"""How long geepack will take, and how much memory it will need."""

from dataclasses import dataclass

import numpy as np

from r_crosscheck.problem import Array, Codes

_BY_PAIR = ("unstructured", "toeplitz", "m-dependent")


@dataclass(frozen=True)
class Cost:
    """Rough figures: the time can be out by a factor of three, with the machine and the number of iterations."""

    seconds: float
    memory: float  # bytes

    @property
    def time_limit(self) -> float:
        """After this many seconds R is taken to have hung. geepack's 200 iterations take about 15 usual fits."""
        return 20 + 20 * self.seconds


def estimate_cost(
    sizes: Codes, coefficients: int, correlation: str, alpha: Array, *, given: bool, reweighted: bool
) -> Cost:
    """From the clusters' sizes, the number of coefficients and how many correlation parameters are defined.

    `given` says that the correlation is held fixed, and `reweighted` that the variance is negative binomial. The terms
    follow geepack's loops: it factorises an m × m matrix for each cluster even under independence, and for a
    correlation by pairs multiplies by a square matrix with a row for each pair. The constants were timed.
    """
    m, p = sizes.astype(float), coefficients
    pairs = m * (m - 1) / 2 * (correlation != "independence")
    by_pair = correlation in _BY_PAIR and not given
    q = int(np.isfinite(alpha).sum()) if by_pair else 1
    work = m * (15e3 + 30 * p**2) + pairs * (1000 + 50 * p) + 10 * m**3 + 2 * (p**3 + q**3)
    work += by_pair * (5 * pairs * q * (pairs + q) + 100 * q**2)
    passes = 0.5 if correlation == "independence" or given else 2 if correlation.startswith("ar1") else 1
    seconds = 0.02 + 1e-9 * work.sum() * passes * (4 if reweighted else 1)
    cells = 12 * m.sum() * p + 3 * len(m) * (p + q) ** 2 + pairs.sum() * (8 + 4 * q)
    cells += 4 * pairs.max() * p + 6 * m.max() ** 2 + by_pair * 2 * pairs.max() ** 2
    return Cost(float(seconds), 8 * float(cells))
