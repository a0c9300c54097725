"""Signs that a column is not what its role says: a rate given as the count, a logarithm as the exposure."""

import re

import numpy as np
import pandas as pd

from poisscal_engine.arrays import Array, Codes
from poisscal_engine.notices import Notice, Remedy
from poisscal_engine.phrases import named_rows, quoted
from poisscal_engine.spec import ModelSpec

_LOG_NAME = re.compile(
    r"(?<![A-Za-z])(?:[Ll](?:og|n)(?![a-z])|L(?:OG|N)(?![A-Za-z])|(?i:offset|log(?:time|exp|pop|py)))"
)
_SAMPLE = 200
_ROUNDING = 6e-5  # of a logarithm saved to four decimals


def notices(table: pd.DataFrame, roles: ModelSpec, count: Array, exposure: Array | None, rows: Codes) -> list[Notice]:
    """`count` and `exposure` are those of the table's `rows`."""
    about_exposure = [] if exposure is None else _about_exposure(table, str(roles.exposure), exposure, rows)
    return _about_count(table, roles.count, count, rows) + about_exposure


def _about_count(table: pd.DataFrame, name: str, count: Array, rows: Codes) -> list[Notice]:
    fractional = count != np.rint(count)
    if not fractional.any():
        return []
    found = np.flatnonzero(fractional)
    message = (
        f"The count {quoted(name)} has fractions, such as {count[found[0]]:.10g}, in {named_rows(table, rows[found])}, "
        "so it looks like a rate. Choose the number of events as the count, and their time at risk as the exposure."
    )
    return [Notice("fractional_counts", message, about="data")]


def _about_exposure(table: pd.DataFrame, name: str, exposure: Array, rows: Codes) -> list[Notice]:
    step = max(1, len(rows) // _SAMPLE)
    sample, remedies = exposure[::step], []
    if sample.max() > 50:
        return []
    fractional = bool((sample != np.rint(sample)).any())
    if fractional and (raw := _logged_column(table, sample, rows[::step])):
        sign = f"it equals the logarithm of {quoted(raw)}"
        remedies.append(Remedy(f"Use {raw} as the exposure", {"exposure": raw}))
    elif fractional and _logs_of_whole_numbers(sample):
        sign = "its values are logarithms of whole numbers"
    elif _LOG_NAME.search(name):
        sign = "its name says so"
    else:
        return []
    message = (
        f"The exposure {quoted(name)} looks already logged: {sign}. It would be logged twice, and the rates would be "
        "wrong. Choose the raw exposure, such as days or person-years."
    )
    return [Notice("logged_exposure", message, about="data", remedies=tuple(remedies))]


def _logged_column(table: pd.DataFrame, sample: Array, rows: Codes) -> str | None:
    raw = np.exp(sample)
    wanted = float(raw[0])
    for index, first in enumerate(table.iloc[rows[0]].tolist()):  # one row rules out nearly every column
        if isinstance(first, float | int | np.number) and abs(float(first) / wanted - 1) < _ROUNDING:
            values = pd.to_numeric(table.iloc[rows, index], errors="coerce").to_numpy(dtype=float, na_value=np.nan)
            if (np.abs(values / raw - 1) < _ROUNDING).all():
                return str(table.columns[index])
    return None


def _logs_of_whole_numbers(sample: Array) -> bool:
    if sample.min() < 0.6:  # the logarithm of 2 is 0.69
        return False
    raw = np.exp(distinct := np.unique(sample))
    slack = np.minimum(_ROUNDING * raw, 0.02 if len(distinct) > 2 else 0.001)
    return bool((np.abs(raw - np.rint(raw)) < slack).all())
