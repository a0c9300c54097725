"""Who was left at each visit, and the dropout weights that they were given."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from poisscal_engine.design.design import Design
from poisscal_engine.design.dropout import Dropout, effect_of
from poisscal_engine.design.variables import Categorical


@dataclass(frozen=True, eq=False)
class Retention:
    """`table` has a row for each group and visit: the clusters `in_study` then, that as a `share` of those who had
    entered, those `seen`, and the lowest and highest weight. `group` names the predictor that makes the groups."""

    dropout: Dropout
    group: str | None
    table: pd.DataFrame

    def to_json(self) -> dict[str, Any]:
        weights = self.dropout.weights
        return {
            "group": self.group,
            "p": self.dropout.p,
            "lowest_weight": float(weights.min()),
            "highest_weight": float(weights.max()),
            "visits": self.table.to_dict("records"),
        }


def retention(design: Design) -> Retention | None:
    """Who was left at each visit; None unless the rows are weighted for dropout."""
    if not (design.dropout and design.visits):
        return None
    attendance, visits = design.dropout.attendance, design.visits.ranks.labels
    name = effect_of(design.coding.variables, design.values, attendance.clusters)
    variable = design.coding.variables.get(name or "")
    levels = variable.levels if isinstance(variable, Categorical) else ("0", "1") if name else ("All",)
    groups = design.values[name].astype(np.intp) if name else np.zeros(len(design.rows), dtype=np.intp)
    cells, size = groups * len(visits) + attendance.visits, len(levels) * len(visits)
    firsts = attendance.order[np.diff(attendance.clusters[attendance.order], prepend=-1) > 0]
    entering, leaving = (
        np.bincount(cells[own], minlength=size).reshape(len(levels), -1) for own in (firsts, attendance.leaves)
    )
    entered = entering.cumsum(axis=1)
    in_study = entered - (leaving.cumsum(axis=1) - leaving)
    weights = pd.Series(design.dropout.weights).groupby(cells).agg(["min", "max"]).reindex(range(size))
    table = {
        "group": np.repeat(levels, len(visits)),
        "visit": visits * len(levels),
        "in_study": in_study.ravel(),
        "share": (in_study / entered).ravel(),
        "seen": np.bincount(cells, minlength=size),
        "lowest_weight": weights["min"].to_numpy(),
        "highest_weight": weights["max"].to_numpy(),
    }
    return Retention(design.dropout, name, pd.DataFrame(table))
