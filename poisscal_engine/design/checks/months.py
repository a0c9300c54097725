"""Months written as 202109 or 9.21, where taking them for plain numbers would change the result."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array
from poisscal_engine.core.errors import ModelError
from poisscal_engine.core.labels import label
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import quoted
from poisscal_engine.data.factors import column, factor, is_number
from poisscal_engine.data.months import MOST, may_be_months, read_months
from poisscal_engine.design.choices import use_structure
from poisscal_engine.design.design import Design
from poisscal_engine.design.variables import Categorical

_SAMPLE = np.random.default_rng(0).random(30)  # places in a column, as shares of its length
_MANY_ROWS = 5000
_MOST_MONTHS = 600


def questions(design: Design) -> Iterator[Notice]:
    spec = design.spec
    for name, variable in design.coding.variables.items():
        months = None if isinstance(variable, Categorical) else _months(design.values[name])
        if months is not None and (fault := _misplaced(months, spacing=True)):
            whole = _months(column(design.table, name).dropna().to_numpy())  # with rows that the fit leaves out
            yield _question(name, fault, *_predictor_remedies(design, name, months if whole is None else whole))
    if spec.time and spec.needs_time:
        yield from _about_time(design, column(design.table, spec.time))


def _about_time(design: Design, time: pd.Series) -> Iterator[Notice]:
    """Months written as text are already in order, but have no spacing until they are dates."""
    name, elapsed = str(time.name), design.spec.correlation == "ar1-elapsed"
    as_dates = Remedy("Read them as months", {}, steps=({"step": "set_type", "column": name, "type": "date"},))
    if is_number(time):
        months = _months(time.to_numpy()[design.rows if design.exclusions else slice(None)])
        if months is not None and (fault := _misplaced(months, spacing=elapsed)):
            yield _question(name, fault, as_dates)
    elif elapsed and time.dtype.kind not in "mM" and read_months(factor(time).labels) is not None:
        message = f"AR(1) in elapsed time needs numbers or dates, but {quoted(name)} holds months written as text."
        raise ModelError(message, code="time_is_text", remedies=(as_dates, use_structure("ar1")))


def _months(values: Array) -> pd.Series | None:
    """Months since the first, in order, by the number written for each; or None if the numbers are not months."""
    sample = values[(_SAMPLE * len(values)).astype(np.intp)]
    if not may_be_months([*map(label, sample.tolist())]):
        return None
    if len(values) > _MANY_ROWS and len(pd.unique(values[:: len(values) // _MANY_ROWS])) > _MOST_MONTHS:
        return None
    written = pd.unique(values)
    months = read_months([label(value) for value in written[: MOST + 1].tolist()])
    return None if months is None else pd.Series((months - months.min()).astype(int), written).sort_values()


def _misplaced(months: pd.Series, *, spacing: bool) -> str | None:
    """How the numbers misstate the months' order or, if it matters, their spacing."""
    slopes = np.diff(months.index) / np.diff(months)
    place = int(slopes.argmin() if slopes.min() < 0 else slopes.argmax())
    earlier, later = (label(value) for value in months.index[place : place + 2].tolist())
    if slopes.min() < 0:
        return f"{later} comes before {earlier}"
    if spacing and slopes.max() > 1.01 * slopes.min():
        return f"the step from {earlier} to {later} is {slopes.max() / slopes.min():.3g} times too long"
    return None


def _predictor_remedies(design: Design, name: str, months: pd.Series) -> Iterator[Remedy]:
    """The order of levels makes the step refuse a newer file's further months, which it could not number."""
    numbered = {label(written): str(month + 1) for written, month in zip(months.index.tolist(), months, strict=True)}
    steps = (
        {"step": "levels", "column": name, "rename": numbered, "order": [*numbered.values()]},
        {"step": "set_type", "column": name, "type": "number"},
    )
    yield Remedy("Number the months 1, 2, 3…", {}, steps=steps)
    if name not in design.spec.splines:
        yield Remedy("Give each month its own rate", {"categorical": (*design.spec.categorical, name)})


def _question(name: str, fault: str, *remedies: Remedy) -> Notice:
    message = (
        f"Column {quoted(name)} looks like years and months, but would be used as plain numbers, in which {fault}."
    )
    return Notice("months_as_numbers", message, about="data", remedies=remedies)
