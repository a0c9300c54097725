"""The count column as numbers of events: counts as they stand, or a yes/no outcome as 1 and 0."""

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array
from poisscal_engine.core.errors import DataError, ModelError, QuestionError
from poisscal_engine.core.measures import RATE, RISK, Measure
from poisscal_engine.core.notices import Remedy
from poisscal_engine.core.phrases import listed, named_rows, quoted
from poisscal_engine.data.factors import Factor, column, labelled, numbers
from poisscal_engine.design.rows import levels_in
from poisscal_engine.options.model import ModelSpec

_YES = ("yes", "y", "true", "1")


def counts(table: pd.DataFrame, spec: ModelSpec) -> Array:
    """The events in each row of the table, with NaN for a blank."""
    if spec.event is not None:
        levels = _levels(table, spec.count)
        is_event = np.arange(len(levels)) == _event_code(table, spec, levels)
        return np.append(is_event, np.nan)[levels.codes]
    try:
        return numbers(table, spec.count, "the count")
    except DataError as refusal:
        if refusal.code != "not_a_number" or column(table, spec.count).dtype.kind in "mM":
            raise
        labels = _levels(table, spec.count).labels
        if len(labels) != 2:
            raise
    raise QuestionError(
        f"Column {quoted(spec.count)} is {quoted(labels[0])} or {quoted(labels[1])}, so it is a yes/no outcome. Say "
        "which level is the event.",
        code="no_event_level",
        remedies=event_remedies(labels),
    )


def measure_of(spec: ModelSpec, count: Array) -> Measure:
    """Risks, if there is no exposure and the used rows' `count` is only 0 and 1, as it is with an event level."""
    if spec.exposure or spec.as_rates:
        return RATE
    return RISK if count.max() <= 1 and (count == (count > 0)).all() else RATE


def event_remedies(labels: tuple[str, ...]) -> tuple[Remedy, ...]:
    """An answer for each level, the one that reads as yes first."""
    ordered = sorted(labels, key=lambda level: level.casefold() not in _YES)
    return tuple(Remedy(f"The event is {level}", {"event": level}) for level in ordered)


def _levels(table: pd.DataFrame, name: str) -> Factor:
    """The column's values that some row has, in order."""
    return levels_in(labelled(table, name), slice(None)).in_order()


def _event_code(table: pd.DataFrame, spec: ModelSpec, levels: Factor) -> int:
    """Which of `levels` is the event. A third level is refused, since it may mean unknown as well as no."""
    name, event = quoted(spec.count), str(spec.event).strip()
    if len(levels) > 2:
        rarest = int(np.bincount(levels.codes + 1)[1:].argmin())
        raise DataError(
            f"A yes/no outcome has two levels, but {name} has {len(levels):,}: {listed([*map(quoted, levels.labels)])}"
            f". The rarest, {quoted(levels.label(rarest))}, is in "
            f"{named_rows(table, np.flatnonzero(levels.codes == rarest))}. Merge levels, or declare a missing code.",
            code="not_yes_no",
            remedies=(Remedy("It is a count", {"event": None}),) if levels.values.dtype.kind in "iuf" else (),
        )
    labels = levels.labels
    if levels.values.dtype.kind == "b":  # a file spells these TRUE or true
        event = event.capitalize()
    if event not in labels:
        raise ModelError(
            f"No row of {name} is {quoted(event)}. Choose the event from {listed([*map(quoted, labels)])}.",
            code="unknown_event",
            remedies=event_remedies(labels),
        )
    return labels.index(event)
