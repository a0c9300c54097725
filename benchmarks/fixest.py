"""The independence fit with clustered errors beside R's fixest, which absorbs a category and uses every core.

An argument gives another number of rows than a million.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

import poisscal_engine as pc
from benchmarks.command import process_time
from benchmarks.panels import best_time, model, seconds, simulate

_SCRIPT = ("Rscript", "--vanilla", str(Path(__file__).with_suffix(".R")))
_REPEAT_FOR = 3.0  # seconds; the best run counts


def written(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The table as it stands in the CSV file that this writes."""
    table = table.round(5)
    csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)
    return table


def row(job: str, ours: float, theirs: float) -> str:
    return f"| {job} | {seconds(ours)} | {seconds(theirs)} | **{theirs / ours:.1f}×** |"


def in_memory(job: str, table: pd.DataFrame, path: Path, category: str | None = None) -> str:
    """From a data frame to the table of coefficients. Both must give the same slope."""
    choices: dict[str, Any] = model(table := written(table, path), "independence")
    formula = f"y ~ {choices['terms']}"
    if category:
        formula += f" | {category}"
        choices |= {"terms": f"{choices['terms']} + {category}", "categorical": [category]}
    printed = subprocess.check_output([*_SCRIPT, str(path), formula, str(_REPEAT_FOR)], text=True)
    theirs, slope = map(float, printed.split())
    found = []
    ours = best_time(lambda: found.append(pc.fit(table, **choices).coefficients), _REPEAT_FOR)
    assert abs(found[0].set_index("term").estimate["x2"] - slope) < 1e-6, "fixest fitted another model"
    return row(job, ours, theirs)


def from_file(table: pd.DataFrame, path: Path) -> Iterator[str]:
    """Whole processes, unverified. The script does fixest's job; the command also diagnoses and calibrates."""
    choices = model(written(table, path), "independence")
    flags = (f"--{name}={value}" for name, value in choices.items())
    script = f"import poisscal_engine as pc; print(pc.fit(pc.read_table({str(path)!r}), **{choices!r}).coefficients)"
    theirs = process_time(*_SCRIPT, str(path), f"y ~ {choices['terms']}", "0", budget=4 * _REPEAT_FOR)
    for job, command in (
        ("a Python script that reads and fits", (sys.executable, "-c", script)),
        ("`poisscal fit`, with all its default analyses", ("poisscal", "fit", str(path), *flags, "--no-verify")),
    ):
        ours = process_time(*command, budget=4 * _REPEAT_FOR)
        yield row(f"From a CSV of {path.stat().st_size / 1e6:.0f} MB: {job}", ours, theirs)


def main(rows: int = 1_000_000) -> None:
    print(f"| {rows:,} rows | PoissCal | fixest | fixest ÷ PoissCal |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path, plain = Path(folder, "panel.csv"), simulate(rows, seed=4)
        print(in_memory("The fit in memory, 10 coefficients", plain, path), flush=True)
        weekly = simulate(rows, size=200, kept=1.0, seed=4)
        print(in_memory("With 200 weeks as a category, every cluster having all", weekly, path, "visit"), flush=True)
        within = simulate(rows, size=rows // 2000, kept=1.0, seed=4).drop(columns="x1")  # constant in a cluster
        print(in_memory("With 2,000 clusters as a predictor", within, path, "id"), flush=True)
        print(*from_file(plain, path), sep="\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
