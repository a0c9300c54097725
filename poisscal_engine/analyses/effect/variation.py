"""The fitted model with other terms, on the rows that it used or on some of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from poisscal_engine.core.arrays import Codes, Mask
from poisscal_engine.core.progress import Progress
from poisscal_engine.design.variables import Categorical
from poisscal_engine.model import Fit, refit_model


def variation(
    fit: Fit,
    progress: Progress,
    columns: Mapping[str, pd.Categorical] | None = None,
    kept: Mask | None = None,
    **changes: Any,
) -> Fit:
    """Refit with `changes` to the specification, and with `columns` of the used rows added or replacing predictors.

    The table is made from the design's arrays, so nothing is coded twice and dropout weights stay as they are. Its
    index is the place among the used rows. Each role has a column to itself, since it may be a predictor too.
    """
    design, spec = fit.design, fit.spec
    data: dict[str, Any] = {}
    for name, variable in design.coding.variables.items():
        values = design.values[name]
        data[name] = reference_first(variable, values) if isinstance(variable, Categorical) else values
    data |= columns or {}
    timed = spec.time and (spec.needs_time or design.series_method)
    roles = {
        "count": design.count,
        "cluster": design.clusters.codes,
        "exposure": design.exposure,
        "weights": design.weights,
        "time": fit.table[spec.time].array.take(design.rows) if timed else None,
    }
    names = {
        role: None if own is None else f"{getattr(spec, role) or role} (the {role})" for role, own in roles.items()
    }
    data |= {name: roles[role] for role, name in names.items() if name}
    table = pd.DataFrame(data, copy=False)
    settled = replace(spec, event=None, dropout_weights=False, without_clusters=(), reference={}, categorical=())
    settled = replace(settled, intervention=None, season=None, se=design.series_method or spec.se)  # already built
    changed = replace(settled, **(names | changes)).without_strays()
    return refit_model(table if kept is None or kept.all() else table[kept], changed, progress)


def reference_first(variable: Categorical, codes: Codes) -> pd.Categorical:
    """The category with its reference level first, so that a refit keeps it, or takes the next if no row has it."""
    order = variable.coded(every_level=True)
    return pd.Categorical.from_codes(np.argsort(order)[codes], pd.Index(variable.levels)[order])
