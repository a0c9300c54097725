"""How long geepack will take, and how much memory it will need."""

from dataclasses import dataclass

import numpy as np

from r_crosscheck.problem import Codes

BY_PAIR = ("unstructured", "toeplitz", "m-dependent")


@dataclass(frozen=True)
class Cost:
    """Rough figures: the time can be out by a factor of three, with the machine and the number of iterations."""

    seconds: float
    memory: float  # bytes

    @property
    def time_limit(self) -> float:
        """After this many seconds, R is taken to have hung."""
        return 20 + 15 * self.seconds


def estimate_cost(
    sizes: Codes, coefficients: int, correlation: str, parameters: int, *, given: bool, reweighted: bool
) -> Cost:
    """From the clusters' sizes and the numbers of coefficients and correlation parameters.

    `given` says that the correlation is held fixed, and `reweighted` that the variance is negative binomial.
    """
    m, p = sizes.astype(float), coefficients
    clusters, rows = len(m), m.sum()
    pairs = m * (m - 1) / 2 if correlation != "independence" else np.zeros(1)
    by_pair = correlation in BY_PAIR and not given
    q = parameters if by_pair else 1
    seconds = 0.01 + rows * 2e-5
    if reweighted:
        seconds *= 6
    memory = 8 * (12 * rows * p + 3 * clusters * (p + q) ** 2 + pairs.sum() * (8 + 4 * q))
    memory += 8 * (4 * pairs.max() * p + 6 * m.max() ** 2 + by_pair * 2 * pairs.max() ** 2)
    return Cost(float(seconds), float(memory))
