"""The order and the spacing of visits."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array, narrowed
from poisscal_engine.core.errors import ModelError
from poisscal_engine.core.labels import natural_key
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import SHOWN, listed, quoted
from poisscal_engine.data.factors import Factor
from poisscal_engine.design.choices import use_structure
from poisscal_engine.options.model import ModelSpec

_OPENING_VISITS = ("screening", "baseline")
_LARGER_UNIT_FIRST = re.compile(
    r"(cycle|period|year|week|c|y|w) ?\d+\W*(day|week|month|visit|d|m|q) ?\d+", re.IGNORECASE
)
_ORDER_MATTERS = ("ar1", "toeplitz", "m-dependent", "fixed")


@dataclass(frozen=True, eq=False)
class Visits:
    """Each row's visit as a rank from 0, and each visit's time if the column has numbers or dates (in days)."""

    ranks: Factor
    times: Array | None


def arrange_visits(time: Factor, dtype: object, spec: ModelSpec) -> Visits:
    """Put the visits in order. `dtype` is the time column's: an ordered categorical's own order is trusted."""
    if time.values.dtype.kind in "iufmM":
        ranks = time.keeping(time.values.argsort())
        values = ranks.values
        if values.dtype.kind in "mM":
            values = (values - values[0]) / pd.Timedelta(days=1)
        return Visits(_compact(ranks), values.to_numpy(dtype=float))
    if spec.correlation == "ar1-elapsed":
        raise ModelError(
            f"AR(1) in elapsed time needs numbers or dates, but the time {quoted(spec.time)} holds text. Choose a "
            "column of times, or use the visits' order.",
            code="time_is_text",
            remedies=(use_structure("ar1"),),
        )
    labels = time.labels
    if spec.visit_order and set(labels) <= set(spec.visit_order):
        order = sorted(labels, key=spec.visit_order.index)
    elif isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and not spec.visit_order:
        order = list(labels)
    else:
        order = sorted(labels, key=_visit_key)
        matters = spec.dropout_weights or (spec.needs_time and spec.correlation in _ORDER_MATTERS and len(labels) > 2)
        if matters and (spec.visit_order or not _order_is_evident(labels)):
            raise _unclear_order(time, order, spec)
    code = {text: index for index, text in enumerate(labels)}
    return Visits(_compact(time.keeping(np.array([code[text] for text in order]))), None)


def spacing_notices(visits: Visits, spec: ModelSpec) -> list[Notice]:
    if spec.correlation != "ar1" or visits.times is None or len(visits.times) < 3:
        return []
    gaps = np.diff(visits.times)
    if gaps.max() <= 1.15 * gaps.min():  # calendar months count as even
        return []
    first = listed([visits.ranks.label(code) for code in range(min(SHOWN, len(visits.times)))], len(visits.times))
    message = (
        f"The times in {quoted(spec.time)} are unevenly spaced ({first}), but this AR(1) counts each as one step from "
        "the last, as geepack does."
    )
    remedies = (use_structure("ar1-elapsed"),) if spec.convention == "geepack" else ()
    return [Notice("uneven_visits", message, "note", "correlation", remedies)]


def _compact(ranks: Factor) -> Factor:
    return replace(ranks, codes=narrowed(ranks.codes))


def _visit_key(text: str) -> tuple[int, tuple[list[str | float], str]]:
    opening = text.strip().casefold()
    return _OPENING_VISITS.index(opening) if opening in _OPENING_VISITS else len(_OPENING_VISITS), natural_key(text)


def _order_is_evident(labels: tuple[str, ...]) -> bool:
    """True of 'Baseline, Week 2', 'A, B', '2019-12, 2020-01' and 'Cycle 2 Day 1'; not 'Day 7, Week 2' or 'Q4 2019'."""
    later = [text for text in labels if text.strip().casefold() not in _OPENING_VISITS]
    wordings = {tuple(str(word).rstrip("s") for word in natural_key(text)[0][::2]) for text in later}
    if len(wordings) != 1:
        return all(len(text) == 1 for text in later)
    varying = [
        numbers for numbers in zip(*(natural_key(text)[0][1::2] for text in later), strict=True) if len({*numbers}) > 1
    ]
    if len(varying) < 2 or all(1800 <= float(number) <= 2200 for number in varying[0]):
        return True
    return all(_LARGER_UNIT_FIRST.fullmatch(text.strip()) for text in later)


def _unclear_order(time: Factor, natural: list[str], spec: ModelSpec) -> ModelError:
    as_filed = tuple(time.label(code) for code in pd.unique(time.codes))
    offered = dict.fromkeys([as_filed, tuple(natural)])
    return ModelError(
        f"The {'weights depend' if spec.dropout_weights else 'correlation depends'} on the order of visits, which "
        f"the labels in {quoted(spec.time)} do not show: {listed([*map(quoted, as_filed)])}. Give the order of all of "
        "them, or choose a column of numbers or dates.",
        code="unclear_visit_order",
        remedies=tuple(Remedy(f"The order is {listed(order)}", {"visit_order": order}) for order in offered),
    )
