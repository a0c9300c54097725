"""Files that R must read, prepare and screen to the same rows, and wrong rows that it must catch.

Each is written here, from one small table.
"""

import io
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from poisscal_engine.data import Source, prepare
from poisscal_engine.data.steps import Bands, Condition, Filter, TimeBetween
from poisscal_engine.design.design import build_design
from poisscal_engine.options.model import ModelSpec
from poisscal_engine.qualification.cases import Case, Finding, Requirement, Setting, judged
from poisscal_engine.verification.from_file import RowCheck, check_rows
from poisscal_engine.verification.recipe import DataFiles, Use

_ROWS = 60
_STEPS = (
    Filter(conditions=(Condition("ward", "is", ("W7",)),), keep=False),
    TimeBetween(name="weeks", start="start", end="end", unit="weeks", inclusive=True),
    Bands(name="band", column="dose", cuts=(0.9, 2.5)),
)
_MODEL = ModelSpec(count="falls", cluster="ward", exposure="weeks", terms=(("band",), ("dose",)))


def _wards() -> pd.DataFrame:
    """Twelve wards, with decimals, dates, a blank and a code for a missing count."""
    row = pd.Series(range(_ROWS))
    start = pd.Timestamp("2023-12-13") + pd.to_timedelta(31 * (row % 5), "D")
    return pd.DataFrame(
        {
            "ward": "W" + (row // 5 + 1).astype(str),
            "start": start.dt.date,
            "end": (start + pd.to_timedelta(20 + row % 11, "D")).dt.date,
            "dose": (row * 7 % 40 / 10).mask(row == 17),
            "falls": (row * 5 % 9).mask(row == 41, -99),
        }
    )


def _text() -> Source:
    table = _wards()
    dates = {name: pd.to_datetime(table[name]).dt.strftime("%d.%m.%Y") for name in ("start", "end")}
    text = "Falls by ward\n\n" + table.assign(**dates).to_csv(sep=";", decimal=",", index=False)
    return Source("wards.csv", text.encode("utf-16"))


def _sas() -> Source:
    import pyreadstat

    with tempfile.TemporaryDirectory() as folder:
        pyreadstat.write_xport(_wards(), path := Path(folder, "wards.xpt"), file_format_version=5)
        return Source(path.name, path.read_bytes())


def _excel() -> Source:
    with pd.ExcelWriter(content := io.BytesIO(), engine="xlsxwriter") as book:
        _wards().to_excel(book, sheet_name="Wards", index=False, startrow=2, startcol=1)
        book.sheets["Wards"].write(0, 1, "Falls by ward")
    return Source("wards.xlsx", content.getvalue())


def _checked(file: Callable[[], Source], setting: Setting, factor: float = 1, lost: int = 0) -> RowCheck:
    """R's check of a file, after the last dose is multiplied by `factor` and the first `lost` rows are left out."""
    source = file().with_options(missing=("-99",))
    prepared = prepare(source, _STEPS)
    rows, table = build_design(prepared.table, _MODEL).rows, prepared.table.copy()
    table.loc[table.index[-1], "dose"] *= factor
    files, use = DataFiles([source], prepared), Use.by_model(_MODEL)
    return check_rows(files, table, rows[lost:], use, r_home=setting.r_home, progress=setting.progress)


def _agrees(file: Callable[[], Source], setting: Setting) -> Finding:
    found = _checked(file, setting)
    if found.verdict == "not_checked":
        return Finding("not_run", found.message)
    agrees = found.verdict == "agrees"
    return judged(agrees, found.message + (f" All {found.compared} values agree." if agrees else ""))


def _caught(setting: Setting, factor: float = 1, lost: int = 0) -> Finding:
    found = _checked(_text, setting, factor, lost)
    if found.verdict == "not_checked":
        return Finding("not_run", found.message)
    return judged(found.differing == 1, found.message)


CASES = (
    Case(Requirement.R4, "R reaches the same rows from a text file with decimal commas.", partial(_agrees, _text)),
    Case(Requirement.R4, "R reaches the same rows from a SAS transport file.", partial(_agrees, _sas)),
    Case(Requirement.R4, "R reaches the same rows from an Excel workbook.", partial(_agrees, _excel)),
    Case(Requirement.R6, "One value of a file, made wrong by 0.01%, is caught.", partial(_caught, factor=1.0001)),
    Case(Requirement.R6, "One row, left out for no reason, is caught.", partial(_caught, lost=1)),
)
