"""How the fit's time and memory grow with the rows, and what awkward data cost."""

import tracemalloc
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import poisscal_engine as pc
from benchmarks.panels import best_time, model, seconds, simulate

MILLION = 1_000_000


def cases() -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    rng = np.random.default_rng(3)
    table = simulate(MILLION, seed=3)
    yield "1,000,000 rows, 10 coefficients, exchangeable", table, {}
    for structure in ("ar1", "unstructured"):
        yield f"The same, {structure}", table, {"correlation": structure}
    yield "Mancl–DeRouen errors", table, {"se": "mancl-derouen"}
    yield "Kauermann–Carroll errors", table, {"se": "kauermann-carroll"}
    yield "Fay–Graubard errors", table, {"se": "fay-graubard"}
    yield "Negative binomial, κ estimated", table, {"variance": "negative-binomial"}
    shuffled = table.sample(frac=1, random_state=3, ignore_index=True)
    yield "Rows shuffled, ids as text", shuffled.assign(id="P" + shuffled["id"].astype(str)), {}
    levels = pd.Categorical(rng.integers(0, 200, MILLION))
    yield "A 200-level factor as well, one level to a cluster", table.assign(xsite=levels[table["id"]]), {}
    yield "The same, with any level in any row", table.assign(xsite=levels), {}
    weekly = simulate(MILLION, size=180, seed=3)
    yield "The same, as the week in clusters of 200 weeks", weekly.assign(xweek=pd.Categorical(weekly["visit"])), {}
    irregular = table.assign(visit=table["visit"] + rng.uniform(0, 0.8, MILLION))
    yield "AR(1) in elapsed time, no two gaps alike", irregular, {"correlation": "ar1-elapsed"}
    yield "100 coefficients", simulate(MILLION, coefficients=100, seed=3), {}
    table = simulate(MILLION, size=7, kept=0.5, seed=3)
    patterns = (2 ** table["visit"]).groupby(table["id"]).sum().nunique()
    yield f"Unstructured, 14 visits in {patterns:,} patterns", table, {"correlation": "unstructured"}
    table = simulate(10 * MILLION, seed=3)
    for structure in ("exchangeable", "ar1", "unstructured"):
        yield f"10,000,000 rows, {structure}", table, {"correlation": structure}


def measure(table: pd.DataFrame, choices: dict[str, Any]) -> tuple[float, float]:
    """Seconds, and the peak of new memory over the size of the design matrix."""
    time = best_time(lambda: pc.fit(table, **choices).coefficients, budget=4)
    tracemalloc.start()
    coefficients = len(pc.fit(table, **choices).coefficients)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return time, peak / (8 * len(table) * coefficients)


def main() -> None:
    print("| Data and model | Time | ÷ first row | Peak extra memory ÷ design matrix |\n|---|---|---|---|")
    first = 0.0
    for name, table, changes in cases():
        time, memory = measure(table, model(table) | changes)
        first = first or time
        print(f"| {name} | {seconds(time)} | {time / first:.1f} | {memory:.2f} |", flush=True)


if __name__ == "__main__":
    main()
