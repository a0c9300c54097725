"""Writing the folder: the rows, PoissCal's numbers, the script and their checksums."""

import hashlib
import io
from itertools import repeat
from pathlib import Path

import pandas as pd

from poisscal_engine.core.file_origins import file_sha256
from poisscal_engine.core.files import Output, PathLike, check_outputs, in_folder, write_folder
from poisscal_engine.model import Fit
from poisscal_engine.pipeline.stages import Analysis
from poisscal_engine.render.to_csv import write_rows
from poisscal_engine.reproduction.rows import lay_out_rows
from poisscal_engine.reproduction.script import script_text
from poisscal_engine.reproduction.tables import tables_code, tables_data
from poisscal_engine.verification.translation import claim_of, problem_of
from poisscal_engine.verification.verifying import plan
from r_crosscheck import Problem

ROWS, RESULTS, SCRIPT, TABLES = FILES = ("rows.csv", "poisscal.csv", "reproduce.R", "tables.bin")
CHECKSUMS = "SHA256SUMS"


def export_reproduction(result: Analysis | Fit, folder: PathLike) -> None:
    """Write the folder for a whole analysis, or for a fit alone. R is not needed.

    The folder is made if need be. Only the unaltered files of an earlier export are replaced.
    """
    check_outputs(reproduction_outputs(folder))
    if isinstance(result, Analysis):
        fit: Fit = result.fit
        checks, gaps = plan(fit, result.found, result.geepack_fit)
    else:
        fit, (checks, gaps) = result, plan(result, ())
    problem = problem_of(fit)
    rows, places = lay_out_rows(fit, problem)
    contents = {
        ROWS: _csv(rows),
        RESULTS: _csv(_results(problem, fit)),
        SCRIPT: script_text(fit, problem, places, tables_code(checks)).encode(),
        TABLES: tables_data(problem, checks, gaps),
    }
    listing = "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in contents.items())
    write_folder(folder, contents | {CHECKSUMS: listing.encode()}, _as_exported)


def reproduction_outputs(folder: PathLike) -> list[Output]:
    """The files that an export will write."""
    return in_folder(folder, (*FILES, CHECKSUMS), _as_exported)


def _as_exported(file: Path) -> bool:
    """Whether the folder's checksums are an export's, and vouch for the file. They do so wherever it has been moved."""
    listing = file.with_name(CHECKSUMS)
    lines = listing.read_text(errors="replace").splitlines() if listing.is_file() else []
    if tuple(line.partition("  ")[2] for line in lines) not in (FILES, FILES[:3]):  # 0.1.0 wrote no tables
        return False
    return file == listing or f"{file_sha256(file)}  {file.name}" in lines


def _csv(table: pd.DataFrame) -> bytes:
    write_rows(table, file := io.BytesIO())
    return file.getvalue()


def _results(problem: Problem, fit: Fit) -> pd.DataFrame:
    """The values that the script recalculates, under the names that it gives them."""
    claim = claim_of(fit)
    values: list[tuple[str, str, float]] = [
        ("rows", "", claim.rows),
        ("clusters", "", claim.clusters),
        ("scale", "", claim.scale),
    ]
    by_term = {"estimate": claim.estimates} | {f"se {errors.method}": errors.se for errors in claim.errors}
    by_term |= {name: fit.coefficients[name].to_numpy() for name in ("df", "ci_low", "ci_high", "p")}
    if problem.kappa is None:
        values.append(("kappa", "", claim.kappa))
    for quantity, own in by_term.items():
        values += zip(repeat(quantity), claim.terms, own)
    if problem.estimates_correlation:
        values += zip(repeat("alpha"), claim.correlation_names, claim.correlation)
    return pd.DataFrame(values, columns=["quantity", "item", "value"])
