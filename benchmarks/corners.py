"""Models that are awkward for their size, each timed once through the Python API with its default answers."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import poisscal_engine as pc
from benchmarks.panels import model, seconds, simulate

Corner = tuple[str, pd.DataFrame, dict[str, Any], dict[str, Any]]
"""What it is, the table, and the keywords of the fit and of the answers."""


def corners() -> Iterator[Corner]:
    rng = np.random.default_rng(7)
    series = simulate(27_000, size=900, coefficients=3, seed=7)
    yield "Toeplitz, 30 clusters of about 900 visits", series, model(series, "toeplitz"), {}
    flat = series.assign(y=rng.poisson(2 * series["exposure"]))
    yield "The same, with counts that are independent", flat, model(flat, "toeplitz"), {}
    long = simulate(35_000, size=5_000, coefficients=3, kept=1.0, seed=7)
    long["visit"] += rng.random(len(long))
    yield "AR(1) in elapsed time, 7 clusters of 5,000 irregular times", long, model(long, "ar1-elapsed"), {}

    def with_category(table: pd.DataFrame, name: str) -> dict[str, Any]:
        choices = model(table, "independence")
        return choices | {"terms": f"{choices['terms']} + {name}", "categorical": [name]}

    sites = simulate(1_000_000, seed=7).assign(site=lambda own: own["id"] % 200)
    pairs = {"rates_by": "site", "ratios": "pairwise"}
    corrected = with_category(sites, "site") | {"se": "mancl-derouen"}
    yield "A million rows, corrected errors, all 19,900 pairs of 200 sites", sites, corrected, pairs
    weeks = simulate(1_000_000, size=200, kept=1.0, seed=7)
    yield "A million rows, 200 weeks as a category", weeks, with_category(weeks, "visit"), {}
    within = simulate(1_000_000, size=500, kept=1.0, seed=7).drop(columns="x1")
    yield "A million rows, 2,000 clusters as a predictor", within, with_category(within, "id"), {}


def main() -> None:
    print("| Model | Outcome | Fit and answers |\n|---|---|--:|")
    for name, table, choices, asked in corners():
        start, outcome = time.perf_counter(), "fitted"
        try:
            pc.fit(table, **choices).answers(**asked)
        except pc.PoisscalError as refusal:
            outcome = f"`{refusal.code}`"
        print(f"| {name} | {outcome} | {seconds(time.perf_counter() - start)} |", flush=True)


if __name__ == "__main__":
    main()
