"""Writing the folder: the rows, PoissCal's numbers, the script and their checksums."""

import hashlib
from itertools import repeat
from pathlib import Path

import pandas as pd

from poisscal_engine.errors import OutputError
from poisscal_engine.files import PathLike, output_error, write_bytes
from poisscal_engine.model import Fit
from poisscal_engine.phrases import quoted
from poisscal_engine.report.export import write_csv
from poisscal_engine.reproduction.rows import lay_out_rows
from poisscal_engine.reproduction.script import script_text
from poisscal_engine.verification.translation import claim_of, problem_of
from r_crosscheck import Problem, Solution

ROWS, RESULTS, SCRIPT = FILES = ("rows.csv", "poisscal.csv", "reproduce.R")
CHECKSUMS = "SHA256SUMS"


def export_reproduction(fit: Fit, folder: PathLike) -> None:
    """Make the folder if need be. Only the unaltered files of an earlier export are replaced. R is not needed."""
    folder = Path(folder)
    problem = problem_of(fit)
    rows, places = lay_out_rows(fit, problem)
    try:
        folder.mkdir(exist_ok=True)
        _refuse_to_overwrite(folder)
        write_csv(rows, folder / ROWS)
        write_csv(_results(problem, claim_of(fit)), folder / RESULTS)
        write_bytes(folder / SCRIPT, script_text(fit, problem, places).encode())
        write_bytes(folder / CHECKSUMS, "".join(_checksum(folder / name) + "\n" for name in FILES).encode())
    except OSError as error:
        raise output_error(folder, error) from error


def _checksum(file: Path) -> str:
    """A line as `sha256sum` writes it."""
    with file.open("rb") as content:
        return f"{hashlib.file_digest(content, 'sha256').hexdigest()}  {file.name}"


def _refuse_to_overwrite(folder: Path) -> None:
    listing = folder / CHECKSUMS
    recorded = listing.read_text(errors="replace").splitlines() if listing.exists() else []
    others = [name for name in FILES if (folder / name).exists() and _checksum(folder / name) not in recorded]
    if not all(line.endswith(FILES) for line in recorded):
        others.append(CHECKSUMS)
    if others:
        raise OutputError(
            f"{quoted(folder)} already holds a file {quoted(others[0])} that is not as an earlier export left it, and "
            "that would be lost. Choose a new or empty folder.",
            code="would_overwrite",
        )


def _results(problem: Problem, claim: Solution) -> pd.DataFrame:
    """The values that the script recalculates, under the names that it gives them."""
    values: list[tuple[str, str, float]] = [
        ("rows", "", claim.rows),
        ("clusters", "", claim.clusters),
        ("scale", "", claim.scale),
    ]
    by_term = {"estimate": claim.estimates} | {f"se {errors.method}": errors.se for errors in claim.errors}
    for quantity, own in by_term.items():
        values += zip(repeat(quantity), claim.terms, own)
    if problem.estimates_correlation:
        values += zip(repeat("alpha"), claim.correlation_names, claim.correlation)
    return pd.DataFrame(values, columns=["quantity", "item", "value"])
