"""Each table that the results rest on, checked from its file, as lines of a verification."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from poisscal_engine.analyses.calibration import KIND as CALIBRATION
from poisscal_engine.analyses.procedure import Procedure
from poisscal_engine.core.arrays import Codes
from poisscal_engine.core.phrases import quoted
from poisscal_engine.core.progress import Progress
from poisscal_engine.core.suppression import range_columns
from poisscal_engine.model import Fit
from poisscal_engine.options.timeline import BUILT
from poisscal_engine.verification.from_file import RowCheck, check_rows
from poisscal_engine.verification.recipe import DataFiles, Use
from r_crosscheck import Line, Verification
from r_crosscheck.locate import Place

TITLE = "The data, from the file"


def with_files(
    found: Verification,
    files: DataFiles | None,
    fit: Fit | None,
    analyses: list[Procedure[Any]],
    r_home: Place,
    progress: Progress,
) -> Verification:
    """Add R's reading of each file. An unfinished one is a gap; one with no file or no reader is listed as shared."""
    if found.verdict in ("not_run", "reference_failed"):
        return found
    for title, own, table, rows, use in tables_read(files, fit, analyses):
        exclusions = fit.design.exclusions if fit and title == TITLE else None
        found = _adding(found, title, check_rows(own, table, rows, use, exclusions, r_home=r_home, progress=progress))
    return found


def _adding(found: Verification, title: str, check: RowCheck) -> Verification:
    if check.verdict == "not_checked":
        reasons = [check.message if title == TITLE else f"{title}. {check.message}"]
        return found.adding(gaps=reasons) if check.attempted else found.adding(shared=reasons)
    compared = max(check.compared, check.differing)
    line = Line(title, compared, compared - check.differing, sources=check.readers)
    message = f"{found.message} {check.message}".strip() if check.differing else found.message
    told = "How each file is laid out, and the type of each column. R follows these choices as they are recorded."
    return found.adding([line], shared=[told], message=message)


def tables_read(
    files: DataFiles | None, fit: Fit | None, analyses: list[Procedure[Any]]
) -> Iterator[tuple[str, DataFiles | None, pd.DataFrame, Codes, Use]]:
    """The main table, and then each further one that an analysis reads."""
    calibration = next((own.result for own in analyses if own.kind is CALIBRATION), None)
    named = set(_texts(value for own in analyses for value in msgspec.to_builtins(own.options).values()))
    if fit:
        use = Use.by_model(fit.spec).with_timeline(fit)
        yield TITLE, files, fit.table, fit.design.rows, _comparing(use, fit.table, named - BUILT)
    elif calibration and calibration.source == "supplied":
        table, use = calibration.checked.table, Use.by_predictions(calibration.spec)
        yield TITLE, files, table, calibration.checked.rows, _comparing(use, table, named)
    if not (fit and files and analyses):
        return
    for name, table in analyses[0].study.tables.items():
        source = next((one for one in files.sources[1:] if one.name == name), None)
        if calibration and calibration.checked.table is table:
            rows, use = calibration.checked.rows, Use.as_second_file(fit).with_timeline(fit)
        else:
            rows, use = np.arange(len(table)), Use(columns=(), count="")
        use = _comparing(use, table, named | set(fit.spec.columns))
        if use.compared:
            yield f"The data of {quoted(name)}", DataFiles([source]) if source else None, table, rows, use


def _comparing(use: Use, table: pd.DataFrame, named: set[str]) -> Use:
    """`use`, extended to the columns that options name, such as one to group by, and any suppressed counts' range."""
    named = named | {*range_columns(use.count), *use.others}
    return msgspec.structs.replace(use, others=tuple(name for name in table.columns if name in named))


def _texts(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            yield from _texts([*value, *value.values()])
        elif isinstance(value, list | tuple):
            yield from _texts(value)
