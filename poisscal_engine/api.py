"""The calls that Python users start from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from poisscal_engine.analyses.answer_options import CalibrationOptions
from poisscal_engine.analyses.calibration.checking import Calibration
from poisscal_engine.analyses.calibration.options import PredictionSpec
from poisscal_engine.analyses.specification import PredictionCheck
from poisscal_engine.core.errors import DataError
from poisscal_engine.core.labels import label
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.data.frames import typed_strings
from poisscal_engine.design.terms import parse_terms
from poisscal_engine.options.model import ModelSpec
from poisscal_engine.pipeline.fit import Fit, fit_model
from poisscal_engine.pipeline.stages import last, stages


def fit(
    table: pd.DataFrame,
    *,
    count: str,
    cluster: str | None = None,
    event: object = None,
    terms: str | Sequence[Sequence[str]] = "",
    reference: Mapping[str, object] | None = None,
    without_clusters: Iterable[object] = (),
    intervention: object = None,
    season: object = None,
    controls: Iterable[object] = (),
    progress: Progress = silent,
    **choices: Any,
) -> Fit:
    """Fit a Poisson GEE. `terms` is 'a + b + a:b'; `choices` are the other fields of `ModelSpec`.

    With no `cluster`, each row stands alone. `event` is the level of a yes/no `count` that is counted.
    """
    if not isinstance(table, pd.DataFrame):
        raise DataError("The table must be a pandas DataFrame; read_table opens a file as one.", code="not_a_table")
    spec = ModelSpec.of(
        count=count,
        cluster=cluster or "",
        event=None if event is None else label(event),
        terms=parse_terms(terms, table.columns) if isinstance(terms, str) else terms,
        reference={name: label(level) for name, level in (reference or {}).items()},
        without_clusters=[*map(label, [without_clusters] if isinstance(without_clusters, str) else without_clusters)],
        intervention=None if intervention is None else label(intervention),
        season=None if season is None else label(season),
        controls=[*map(label, [controls] if isinstance(controls, str) else controls)],
        **choices,
    )
    dtypes = table.dtypes
    texts = [name for name in spec.predictors if isinstance(dtypes.get(name), pd.StringDtype)]
    if texts := [name for name in texts if name not in (*spec.categorical, *spec.reference, *spec.splines)]:
        table = table.copy(deep=False)
        for name in texts:
            table[name] = typed_strings(table[name])
    return fit_model(table, spec.checked_for_strays(), progress)


def calibrate(table: pd.DataFrame, *, count: str, predicted: str, **choices: Any) -> Calibration:
    """Check someone else's predictions. `choices` are the fields of `PredictionSpec` and `CalibrationOptions`."""
    columns = {name: choices.pop(name) for name in PredictionSpec.__struct_fields__ if name in choices}
    if columns.get("event") is not None:
        columns["event"] = label(columns["event"])
    spec = PredictionSpec.of(count=count, predicted=predicted, **columns)
    check = PredictionCheck(predictions=spec, calibration=CalibrationOptions.of(**choices).with_implied())
    outcome = last(stages(table, check))
    return replace(outcome.calibration, study=outcome)
