"""A time column as numbers: dates in days since 1970, numbers as they are, and labels as their place from 1."""

import re
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array
from poisscal_engine.core.column_doubts import settled
from poisscal_engine.core.errors import DataError
from poisscal_engine.core.labels import label
from poisscal_engine.core.phrases import quoted
from poisscal_engine.data.factors import column, identified, is_number, numbers
from poisscal_engine.design.variables import Variable
from poisscal_engine.design.visits import arrange_visits
from poisscal_engine.options.model import ModelSpec

YEAR = 365.25  # days
_EPOCH = np.datetime64(0, "us")
_DAY = np.timedelta64(1, "D")
_EVEN = 1.15  # calendar months, of 28 to 31 days, count as evenly spaced


def is_date(series: pd.Series) -> bool:
    return series.dtype.kind == "M"


def days(series: pd.Series) -> Array:
    """Days since 1 January 1970 by the local clock, with NaN for a blank."""
    if not is_date(settled(series)):
        raise DataError(
            f"Column {quoted(series.name)} must hold dates, as it does in the rows that were fitted. Change its type.",
            code="not_a_date",
        )
    return (series.dt.tz_localize(None).to_numpy("M8[us]") - _EPOCH) / _DAY


def date_label(day: float) -> str:
    """'2024-03-01'."""
    return label(pd.Timestamp(_EPOCH + np.timedelta64(round(day * 86400), "s")))


def first_day(series: pd.Series) -> float | None:
    """The origin of a predictor that is a date; None for any other."""
    return float(np.fmin.reduce(days(series))) if is_date(series) else None


def predictor_numbers(table: pd.DataFrame, name: str, origin: float | None) -> Array:
    """A predictor that is not a category. Dates are in years since their `origin`."""
    if origin is None:
        return numbers(table, name, "a numeric predictor")
    return (days(column(table, name)) - origin) / YEAR


def value_text(variable: Variable, value: float, as_number: str) -> str:
    """A predictor's value as a date, if it holds dates."""
    origin = getattr(variable, "origin", None)
    return as_number if origin is None else quoted(date_label(round(origin + YEAR * value)))


def usual_gap(times: Array) -> float:
    """The length of one period: the mean of the gaps between distinct `times` that are near their lower median."""
    gaps = np.sort(np.diff(np.unique(times[np.isfinite(times)])))
    if not len(gaps):
        return 1.0
    middle = gaps[(len(gaps) - 1) // 2]
    return float(gaps[(gaps <= _EVEN * middle) & (middle <= _EVEN * gaps)].mean())


@dataclass(frozen=True)
class Clock:
    """How to read one time column, in any table."""

    name: str
    dated: bool = False
    labels: tuple[str, ...] = ()  # in order, if the times are text

    @classmethod
    def of(cls, table: pd.DataFrame, spec: ModelSpec) -> Self:
        """Labels that do not show their order are refused."""
        assert spec.time
        series = column(table, spec.time)
        if is_date(series) or is_number(series):
            return cls(spec.time, is_date(series))
        found = identified(table, spec.time)
        asking = msgspec.structs.replace(spec, correlation="ar1")
        visits = arrange_visits(found.at(np.flatnonzero(found.codes >= 0)), series.dtype, asking)
        return cls(spec.time, labels=visits.ranks.labels)

    @property
    def unit(self) -> float:
        """How much time a slope is per."""
        return YEAR if self.dated else 1.0

    @property
    def per(self) -> str:
        return "per year" if self.dated else "per period" if self.labels else f"per unit of {self.name}"

    def read(self, table: pd.DataFrame, name: str = "") -> Array:
        """The time column, or another that holds times of its kind. NaN is a blank, or an unknown label."""
        name = name or self.name
        if not self.labels:
            return days(column(table, name)) if self.dated else numbers(table, name, "a time")
        found = identified(table, name)
        places = pd.Index(self.labels).get_indexer(found.labels) + 1.0
        return np.append(np.where(places > 0, places, np.nan), np.nan)[found.codes]

    def column(self, times: Array) -> np.ndarray:
        """Times as a column that `read` takes back."""
        if self.labels:
            return np.array([None, *self.labels])[np.nan_to_num(times).astype(int)]
        return pd.to_datetime(times, unit="D").to_numpy("M8[us]") if self.dated else times

    def parse(self, text: str) -> float:
        """A typed time, or NaN. A date has its year in four digits, and cannot be read in two orders."""
        if self.labels:
            return self.labels.index(text) + 1.0 if text in self.labels else np.nan
        if not self.dated:
            return float(pd.to_numeric(text, errors="coerce"))
        import pyarrow as pa

        from poisscal_engine.data.dates import parse

        if not re.search(r"(?<!\d)\d{4}(?!\d)", text):
            return np.nan
        whole = f"{text}-01" if re.fullmatch(r"\d{4}-\d\d?", text) else text
        return float((parse(pa.chunked_array([[whole]]), "ymd")[0] - _EPOCH) / _DAY)

    def text(self, time: float) -> str:
        return self.labels[round(time) - 1] if self.labels else date_label(time) if self.dated else label(float(time))
