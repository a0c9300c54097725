"""How long geepack will take, and how much memory it will need."""

from dataclasses import dataclass

import numpy as np

from r_crosscheck.problem import Array, Codes, Problem, Solution

_BY_PAIR = ("unstructured", "toeplitz", "m-dependent")


@dataclass(frozen=True)
class Cost:
    """Rough figures: the time can be out by a factor of three, with the machine and the number of iterations."""

    seconds: float
    memory: float  # bytes


def time_limit_for(seconds: float) -> float:
    """How long to wait for work of about so many seconds, before R is taken to have hung."""
    return 30 + 30 * seconds


def base_r_seconds(rows: int, coefficients: int) -> float:
    """Roughly the time of one fit by closed forms, with its errors."""
    return 0.01 + 1e-9 * rows * (3000 + 500 * coefficients + 40 * coefficients * min(coefficients, 100))


def base_r_memory(rows: int, coefficients: int) -> float:
    """Roughly the bytes that such a fit needs, with its design written out several times over."""
    return 8.0 * 6 * rows * coefficients


def reading_seconds(size: int) -> float:
    """Roughly the time to read files of so many bytes, and apply the steps."""
    return 0.02 + size / 2e7


def cost_of(problem: Problem, claim: Solution) -> Cost:
    """The cost of geepack's fit to a problem."""
    given = problem.given is not None or claim.kappa > 0 or problem.convention == "sas"
    return estimate_cost(
        np.bincount(problem.cluster),
        len(claim.terms),
        problem.correlation,
        claim.correlation,
        given,
        claim.method == "mancl-derouen",
    )


def estimate_cost(
    sizes: Codes, coefficients: int, correlation: str, alpha: Array, given: bool, jackknife: bool
) -> Cost:
    """geepack's cost, from the clusters' sizes and the numbers of coefficients and of defined correlation parameters.

    `given` says that the correlation is held fixed, and `jackknife` that those errors are wanted. The terms
    follow geepack's loops: it factorises an m × m matrix for each cluster even under independence, and for a
    correlation by pairs multiplies by a square matrix with a row for each pair. The constants were timed.
    """
    m, p = sizes.astype(float), coefficients
    pairs = m * (m - 1) / 2 * (correlation != "independence")
    by_pair = correlation in _BY_PAIR and not given
    q = int(np.isfinite(alpha).sum()) if by_pair else 1
    work = m * (15e3 + 30 * p**2) + pairs * (1000 + 50 * p) + 10 * m**3 + 2 * (p**3 + q**3)
    work += by_pair * (5 * pairs * q * (pairs + q) + 100 * q**2)
    seconds = 0.02 + 0.5e-9 * work.sum() * (2 if jackknife else 1)
    cells = 12 * m.sum() * p + 3 * len(m) * (p + q) ** 2 + pairs.sum() * (8 + 4 * q)
    cells += 4 * pairs.max() * p + 6 * m.max() ** 2 + by_pair * 2 * pairs.max() ** 2
    return Cost(float(seconds), 8 * float(cells))
