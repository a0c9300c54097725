"""The analysed rows as a table that both a reviewer and R can read."""

import numpy as np
import pandas as pd

from poisscal_engine.data.factors import factor, is_number
from poisscal_engine.model import Fit
from poisscal_engine.verification.translation import used_column
from r_crosscheck import Problem


def lay_out_rows(fit: Fit, problem: Problem) -> tuple[pd.DataFrame, list[tuple[str, int]]]:
    """The table, and for each of the problem's columns the user's name and its position in the table, from 1.

    Labels stand beside numeric codes, and R reads only the codes. So no label, however it is spelled or guarded against
    spreadsheets, can change the fit.
    """
    spec, index = fit.spec, fit.table.index
    roles = {"count": spec.count, "cluster": spec.cluster or "row", "time": spec.time}
    roles |= {"exposure": spec.exposure, "weight": spec.weights, "clock": spec.time, "start": spec.intervention}
    roles |= zip(problem.names, spec.predictors, strict=True)
    coded = {"cluster"} | {f"x{place}" for place, own in enumerate(problem.predictors) if own.kind == "category"}
    columns: dict[str, object] = {}

    def add(title: str, values: object) -> int:
        while title in columns:
            title += "_"
        columns[title] = values
        return len(columns)

    shown = {name: add(name, _as_shown(used_column(fit, name))) for name in spec.columns}
    places = []
    for role, values in problem.columns().items():
        name = str(roles[role])
        if role in coded:
            place = add(f"{name} (code)", values + 1)
        elif role == "start":
            place = add("start of the intervention (number)", values)
        elif role == "count" and spec.event is not None:
            place = add(f"{name} (event)", values)
        else:
            place = shown[name] if is_number(fit.table[name]) else add(f"{name} (number)", values)
        places.append((name, place))
    rows = fit.design.rows
    add("row in the data", (index[rows].to_numpy() if index.dtype.kind == "i" else rows) + 1)
    return pd.DataFrame(columns), places


def _as_shown(series: pd.Series) -> np.ndarray:
    if is_number(series):
        return series.to_numpy(dtype=float if series.dtype.kind == "f" else None)
    found = factor(series)
    return np.array(found.labels, dtype=object)[found.codes]
