"""Other packages' time for a simulated panel. Each runs in its own process, with its own default tolerance.

The clock covers the call from a data frame in memory to standard errors, after a small fit that warms it up.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
_REPEAT_FOR = 1.0  # seconds; the best run counts


@dataclass(frozen=True)
class Timing:
    """`slope` is the estimate for x1, and NaN if the peer was stopped after `seconds`."""

    seconds: float
    slope: float = np.nan


def time_peer(name: str, csv: Path, structure: str, limit: float) -> Timing | None:
    """None if the peer fails on these data."""
    program = (
        ["Rscript", "--vanilla", str(HERE / "peers.R")] if name in ("geepack", "gee") else [sys.executable, __file__]
    )
    command = [*program, name, str(csv), structure, str(_REPEAT_FOR)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        assert process.stdout
        process.stdout.readline()  # the data are loaded
        try:
            process.wait(limit + 2 * _REPEAT_FOR)
        except subprocess.TimeoutExpired:
            process.kill()
            return Timing(limit)
        return None if process.returncode else Timing(*map(float, process.stdout.read().split()))


def _statsmodels(table: pd.DataFrame, terms: str, structure: str) -> float:
    import statsmodels.api as sm

    kinds = sm.cov_struct
    working = {
        "independence": kinds.Independence,
        "exchangeable": kinds.Exchangeable,
        "ar1": lambda: kinds.Autoregressive(grid=True),
        "unstructured": kinds.Unstructured,
    }[structure]()
    result = sm.GEE.from_formula(
        f"y ~ {terms}",
        "id",
        table,
        time=table["visit"].to_numpy() - 1 if structure == "unstructured" else None,
        exposure=table["exposure"].to_numpy(),
        family=sm.families.Poisson(),
        cov_struct=working,
    ).fit()
    assert np.isfinite(result.bse).all()
    return result.params["x1"]


def _pyfixest(table: pd.DataFrame, terms: str, _structure: str) -> float:
    import pyfixest

    logged = table.assign(log_exposure=np.log(table["exposure"]))
    result = pyfixest.fepois(f"y ~ {terms}", logged, offset="log_exposure", vcov={"CRV1": "id"})
    assert np.isfinite(result.se()).all()
    return result.coef()["x1"]


def _serve(name: str, csv: str, structure: str, repeat_for: str) -> None:
    peers: dict[str, Callable[[pd.DataFrame, str, str], float]] = {"statsmodels": _statsmodels, "pyfixest": _pyfixest}
    table = pd.read_csv(csv)
    terms = " + ".join(column for column in table.columns if column.startswith("x"))
    peers[name](table.head(500), "x1", "independence")
    print("ready", flush=True)
    times: list[float] = []
    while sum(times) < float(repeat_for):
        start = time.perf_counter()
        slope = peers[name](table, terms, structure)
        times.append(time.perf_counter() - start)
    print(min(times), slope)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
