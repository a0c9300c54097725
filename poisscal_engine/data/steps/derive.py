"""Steps that work out a new column from others."""

import operator
from collections.abc import Callable
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from poisscal_engine.core.arrays import Array, Mask
from poisscal_engine.core.column_doubts import settled
from poisscal_engine.core.labels import label
from poisscal_engine.core.phrases import joined, named_rows, quoted
from poisscal_engine.core.suppression import range_columns
from poisscal_engine.data.cells import Cells, series_cells
from poisscal_engine.data.columns import categorical, column_kind
from poisscal_engine.data.factors import column
from poisscal_engine.data.numbers import narrowed
from poisscal_engine.data.steps.base import (
    BaseStep,
    Context,
    FromColumn,
    check_new,
    ids_of,
    labels_of,
    of_kind,
    range_of,
    refusal,
    with_column,
)
from poisscal_engine.data.steps.conditions import Condition, Match, describe_together, together
from poisscal_engine.data.steps.keys import combinations
from poisscal_engine.options.record import Options

Function = Literal["log", "log2", "log10", "log1p", "sqrt", "exp", "exp10", "round", "centre", "standardise"]
Operator = Literal["+", "-", "*", "/", "^"]
Unit = Literal["hours", "days", "weeks", "months", "years"]
Part = Literal["year", "quarter", "month", "quarter_start", "month_start"]

FUNCTION_NAMES: dict[Function, str] = {
    "log": "the natural logarithm of {}",
    "log2": "the base-2 logarithm of {}",
    "log10": "the base-10 logarithm of {}",
    "log1p": "the natural logarithm of 1 + {}",
    "sqrt": "the square root of {}",
    "exp": "e to the power of {}",
    "exp10": "10 to the power of {}",
    "round": "{} rounded to a whole number",
    "centre": "{} minus its mean",
    "standardise": "{} in standard deviations from its mean",
}
PART_NAMES: dict[Part, str] = {
    "year": "the year",
    "quarter": "the quarter (1 to 4)",
    "month": "the month (1 to 12)",
    "quarter_start": "the first day of the quarter",
    "month_start": "the first day of the month",
}
OPERATOR_SIGNS: dict[Operator, str] = {"+": "+", "-": "−", "*": "×", "/": "÷", "^": "to the power"}
UNIT_DAYS: dict[Unit, float] = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow}


def _rounded(values: Array) -> Array:
    """A half goes away from zero, as in a spreadsheet."""
    fraction, whole = np.modf(values)
    return whole + np.trunc(2 * fraction)


# Each function, and what a value is if it has no result.
_FUNCTIONS: dict[Function, tuple[Callable[[Array], Array], str]] = {
    "log": (np.log, "zero or negative"),
    "log2": (np.log2, "zero or negative"),
    "log10": (np.log10, "zero or negative"),
    "log1p": (np.log1p, "too low"),
    "sqrt": (np.sqrt, "too low"),
    "exp": (np.exp, "too high"),
    "exp10": (lambda values: 10**values, "too high"),
    "round": (_rounded, "infinite"),
}


Operand = float | FromColumn
Value = str | float | FromColumn


def describe_value(value: Value | None) -> str:
    if isinstance(value, FromColumn):
        return f"the value of {quoted(value.column)}"
    return "blank" if value in (None, "") else quoted(value) if isinstance(value, str) else label(value)


def operand_values(table: pd.DataFrame, operand: Operand) -> Array:
    if isinstance(operand, FromColumn):
        return of_kind(table, operand.column, "number").to_numpy()
    return np.full(len(table), float(operand))


class Derived(BaseStep, frozen=True, kw_only=True):
    """A step that adds the column `name`."""

    name: str

    def describe(self) -> str:
        return f"Add {quoted(self.name)}: {self.formula()}"

    def apply(self, table: pd.DataFrame, context: Context) -> pd.DataFrame:
        check_new(table.columns, self.name)
        with np.errstate(all="ignore"):
            return with_column(table, self.name, self.values(table, context))

    def formula(self) -> str:
        raise NotImplementedError

    def values(self, table: pd.DataFrame, context: Context) -> object:
        raise NotImplementedError


class Transform(Derived, frozen=True, kw_only=True, tag="transform"):
    column: str
    function: Function

    def formula(self) -> str:
        return FUNCTION_NAMES[self.function].format(quoted(self.column))

    def values(self, table: pd.DataFrame, context: Context) -> object:
        values = of_kind(table, self.column, "number")
        if self.function in ("centre", "standardise"):
            if self.function == "standardise" and not values.max() > values.min():
                raise refusal(f"Column {quoted(self.column)} does not vary, so it cannot be standardised.")
            return (values - values.mean()) / (values.std() if self.function == "standardise" else 1)
        function, trouble = _FUNCTIONS[self.function]
        cause = f"{quoted(self.column)} is {trouble}"
        return _defined(table, function(values.to_numpy()), values.notna().to_numpy(), cause)


class Arithmetic(Derived, frozen=True, kw_only=True, tag="arithmetic"):
    """A sum of columns with suppressed counts gets the sums of their ranges too."""

    left: Operand
    operator: Operator
    right: Operand

    def formula(self) -> str:
        left, right = (quoted(x.column) if isinstance(x, FromColumn) else label(x) for x in (self.left, self.right))
        return f"{left} {OPERATOR_SIGNS[self.operator]} {right}"

    def apply(self, table: pd.DataFrame, context: Context) -> pd.DataFrame:
        left, right = (range_of(table, x.column) if isinstance(x, FromColumn) else () for x in (self.left, self.right))
        result = super().apply(table, context)
        for end, name in enumerate(range_columns(self.name) if self.operator == "+" and (left or right) else ()):
            operands = FromColumn(left[end]) if left else self.left, FromColumn(right[end]) if right else self.right
            check_new(table.columns, name)
            result[name] = narrowed(np.add(*(operand_values(table, operand) for operand in operands)))
        return result

    def values(self, table: pd.DataFrame, context: Context) -> object:
        left, right = operand_values(table, self.left), operand_values(table, self.right)
        cause = "the divisor is zero" if self.operator == "/" else "the result is too large or is not a real number"
        return _defined(table, _OPERATIONS[self.operator](left, right), ~np.isnan(left) & ~np.isnan(right), cause)


class Bands(Derived, frozen=True, kw_only=True, tag="bands"):
    """Each cut starts a band."""

    column: str
    cuts: tuple[float, ...]

    def formula(self) -> str:
        return f"{quoted(self.column)} in the bands {', '.join(map(quoted, self._labels()))}"

    def values(self, table: pd.DataFrame, context: Context) -> object:
        values = of_kind(table, self.column, "number").to_numpy()
        if not self.cuts or not np.isfinite(self.cuts).all() or (np.diff(self.cuts) <= 0).any():
            raise refusal("Give the values at which new bands start, from low to high.")
        codes = np.where(np.isnan(values), -1, np.searchsorted(self.cuts, values, side="right"))
        return categorical(codes, self._labels(), ordered=True).remove_unused_categories()

    def _labels(self) -> list[str]:
        cuts = [label(cut) for cut in self.cuts]
        inner = [f"{low} to under {high}" for low, high in pairwise(cuts)]
        return [f"under {cuts[0]}", *inner, f"{cuts[-1]} or more"] if cuts else []


class Case(Options, frozen=True):
    conditions: tuple[Condition, ...]
    value: Value | None
    match: Match = "all"


class Choose(Derived, frozen=True, kw_only=True, tag="choose"):
    """The value of the first case that holds. A row is blank if a blank leaves it unknown which case that is."""

    cases: tuple[Case, ...]
    otherwise: Value | None = None

    def formula(self) -> str:
        cases = [f"{describe_value(c.value)} if {describe_together(c.conditions, c.match)}" for c in self.cases]
        return "; ".join([*cases, f"otherwise {describe_value(self.otherwise)}"])

    def values(self, table: pd.DataFrame, context: Context) -> object:
        chosen = np.full(len(table), len(self.cases))
        for place, case in reversed(list(enumerate(self.cases))):
            holds = together(case.conditions, case.match, table, context)
            chosen = np.where(holds.isna(), -1, np.where(holds.to_numpy(bool, na_value=False), place, chosen))
        values = [*(case.value for case in self.cases), self.otherwise]
        given = {place: value for place, value in enumerate(values) if value not in (None, "")}
        kinds = {_kind(table, value) for value in given.values()}
        if kinds == {"number"} or kinds == {"date"}:
            result = pd.Series(np.nan if "number" in kinds else pd.NaT, table.index)
            for place, value in given.items():
                result = result.mask(chosen == place, table[value.column] if isinstance(value, FromColumn) else value)
            return narrowed(result.to_numpy(float)) if "number" in kinds else pd.to_datetime(result)
        codes = np.full(len(table), -1)
        levels: list[str] = []
        for place, value in given.items():
            fixed = categorical(np.zeros(1, int), [label(value).strip()])
            text = labels_of(table, value.column) if isinstance(value, FromColumn) else fixed
            codes = np.where((chosen == place) & (text.codes >= 0), text.codes.astype(int) + len(levels), codes)
            levels.extend(text.categories)
        return categorical(codes, levels).remove_unused_categories()


class TimeBetween(Derived, frozen=True, kw_only=True, tag="time_between"):
    """A year is 365.25 days and a month a twelfth of that. `inclusive` adds one day, to count both end days."""

    start: str
    end: str
    unit: Unit = "days"
    inclusive: bool = False

    def formula(self) -> str:
        ending = ", counting both days" if self.inclusive else ""
        return f"the time from {quoted(self.start)} to {quoted(self.end)} in {self.unit}{ending}"

    @property
    def time_units(self) -> dict[str, str]:
        return {self.name: self.unit}

    def values(self, table: pd.DataFrame, context: Context) -> object:
        days = (of_kind(table, self.end, "date") - of_kind(table, self.start, "date")) / pd.Timedelta(days=1)
        if len(early := np.flatnonzero(days < 0)):
            message = f"{quoted(self.end)} is before {quoted(self.start)} in {named_rows(table, early)}."
            context.warn("end_before_start", message)
        return narrowed((days.to_numpy() + self.inclusive) / UNIT_DAYS[self.unit])


class DatePart(Derived, frozen=True, kw_only=True, tag="date_part"):
    """Quarters are the calendar's. A first day is a date, which tells one year's quarter or month from another's."""

    column: str
    part: Part

    def formula(self) -> str:
        return f"{PART_NAMES[self.part]} of {quoted(self.column)}"

    def values(self, table: pd.DataFrame, context: Context) -> object:
        days = of_kind(table, self.column, "date").dt.tz_localize(None)
        if self.part in ("year", "quarter", "month"):
            return narrowed(getattr(days.dt, self.part).to_numpy(float))
        return days.to_numpy().astype("M8[3M]" if self.part == "quarter_start" else "M8[M]").astype("M8[us]")


class Combine(Derived, frozen=True, kw_only=True, tag="combine"):
    """A label such as 'North / 12', which is blank if any part is. Different combinations get different labels."""

    columns: tuple[str, ...]

    def formula(self) -> str:
        return f"{joined(list(map(quoted, self.columns)))} as one label"

    def values(self, table: pd.DataFrame, context: Context) -> object:
        if len(set(self.columns)) < 2:
            raise refusal("Choose two or more columns to combine.")
        parts = [ids_of(table, name) for name in self.columns]
        codes = combinations([part.codes for part in parts])
        found, first = np.unique(codes, return_index=True)
        texts = [_set_off(series_cells(part.categories)).take(part.codes[first[found >= 0]]) for part in parts]
        return categorical(codes, pc.binary_join_element_wise(*texts, " / "))


def _set_off(parts: Cells) -> Cells:
    """The parts of a combined label, in quotation marks where one part could be taken for two."""
    marked = pc.binary_join_element_wise('"', pc.replace_substring(parts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(parts, '(^| )/( |$)|^"'), marked, parts)


def _kind(table: pd.DataFrame, value: Value | None) -> str:
    if isinstance(value, FromColumn):
        return column_kind(settled(column(table, value.column)))
    return "text" if isinstance(value, str) else "number"


def _defined(table: pd.DataFrame, result: Array, given: Mask, cause: str) -> object:
    """The result, which must be a number wherever its inputs are."""
    if len(failed := np.flatnonzero(given & ~np.isfinite(result))):
        raise refusal(
            f"There is no result for {named_rows(table, failed)}, where {cause}. "
            "Filter those rows out first, or choose another calculation."
        )
    return narrowed(np.where(given, result, np.nan))
