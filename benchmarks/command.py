"""`poisscal fit` as a whole process, beside Rscript with read.csv and geeglm."""

import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.panels import best_time, model, seconds, simulate
from poisscal_engine.analyses.specification import AnalysisSpec
from poisscal_engine.cli.spec_options import to_arguments
from poisscal_engine.examples import EXAMPLES


def process_time(*command: str, budget: float = 4) -> float:
    """Python may keep its bytecode, as it does for an installed program."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return best_time(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment), budget)


def main() -> None:
    print("| Whole process | Time |\n|---|---|")
    example = ["poisscal", "fit", str(EXAMPLES[0].path), *to_arguments(AnalysisSpec(model=EXAMPLES[0].spec))]
    print(f"| `poisscal fit --no-verify`, the epilepsy example | {seconds(process_time(*example, '--no-verify'))} |")
    print(f"| The same, verified | {seconds(process_time(*example))} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        reported = process_time(*example, "--brief", "--report", str(Path(folder, "short.pdf")), budget=8)
    print(f"| The same, verified, with the short report as PDF | {seconds(reported)} |", flush=True)
    table = simulate(1_000_000, seed=4)
    choices = model(table)
    script = (
        "data <- read.csv(commandArgs(TRUE)); "
        f"summary(geepack::geeglm(y ~ {choices['terms']} + offset(log(exposure)), poisson, data, id = id, "
        "corstr = 'exchangeable'))"
    )
    with tempfile.TemporaryDirectory() as folder:
        table.round(6).to_csv(csv := str(Path(folder, "panel.csv")), index=False)
        ours = process_time("poisscal", "fit", csv, *(f"--{k}={v}" for k, v in choices.items()), "--no-verify")
        theirs = process_time("Rscript", "--vanilla", "-e", script, csv)
    print(f"| `poisscal fit --no-verify`, a million-row CSV | {seconds(ours)} |")
    print(f"| `Rscript` with `read.csv` and `geeglm`, the same file | {seconds(theirs)} (**{theirs / ours:.1f}×**) |")


if __name__ == "__main__":
    main()
