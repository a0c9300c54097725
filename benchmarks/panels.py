"""Simulated panels, and a stopwatch, for the benchmarks."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def simulate(rows: int, size: int = 5, coefficients: int = 10, seed: int = 1, kept: float = 0.9) -> pd.DataFrame:
    """Columns id, visit, y, exposure and x1, x2, …, sorted by id and visit, in clusters of about `size` rows.

    Each planned visit is kept with probability `kept`. x1 is a treatment given to whole clusters, and the other
    predictors are normal. A gamma cluster effect of variance 0.3 correlates the counts.
    """
    rng = np.random.default_rng(seed)
    visits = round(size / kept)
    cells = np.flatnonzero(rng.random(int(rows / kept * 1.05) + 50) < kept)[:rows]
    cluster, visit = np.divmod(cells, visits)
    clusters = cluster[-1] + 1
    table = {"id": cluster + 1, "visit": visit + 1, "exposure": rng.uniform(0.5, 2, rows)}
    log_rate = np.full(rows, 0.3)
    for number in range(1, coefficients):
        x = rng.integers(0, 2, clusters)[cluster] * 1.0 if number == 1 else rng.normal(size=rows)
        log_rate += x * (-1) ** number * 0.3 / np.sqrt(coefficients)
        table[f"x{number}"] = x
    frailty = rng.gamma(1 / 0.3, 0.3, clusters)[cluster]
    return pd.DataFrame({"y": rng.poisson(table["exposure"] * np.exp(log_rate) * frailty), **table})


def model(table: pd.DataFrame, correlation: str = "exchangeable") -> dict[str, Any]:
    """The keywords of `poisscal_engine.fit` for a simulated table."""
    terms = " + ".join(name for name in table.columns if name.startswith("x"))
    roles = {"count": "y", "cluster": "id", "time": "visit", "exposure": "exposure"}
    return {**roles, "terms": terms, "correlation": correlation}


def best_time(work: Callable[[], object], budget: float = 1.5, most: int = 50) -> float:
    """The shortest of as many runs as fit in `budget` seconds."""
    times: list[float] = []
    while not times or (sum(times) < budget and len(times) < most):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def seconds(value: float) -> str:
    """'12.3 ms', '1.23 s'."""
    return f"{1000 * value:.3g} ms" if value < 0.9995 else f"{value:.3g} s"
