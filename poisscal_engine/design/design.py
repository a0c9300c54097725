"""The rows that a model uses, checked and coded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from poisscal_engine.core import limits
from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.core.column_doubts import settled
from poisscal_engine.core.errors import DataError, LimitError, ModelError
from poisscal_engine.core.measures import Measure
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import listed, named_rows, quoted
from poisscal_engine.data.factors import Factor, as_numbers, column, factor, identified, is_number, numbers
from poisscal_engine.design.calendar import first_day, is_date, predictor_numbers
from poisscal_engine.design.choices import check_choices, remove_term
from poisscal_engine.design.coding import Coding, Values
from poisscal_engine.design.dropout import Attendance, Dropout, model_dropout
from poisscal_engine.design.events import refuse_eventless_cells, set_aside_eventless
from poisscal_engine.design.outcome import counts, measure_of
from poisscal_engine.design.rows import Exclusion, Selection, clusters_of
from poisscal_engine.design.terms import ordered_terms
from poisscal_engine.design.timeline import Timeline, with_timeline
from poisscal_engine.design.variables import Categorical, Numeric, Spline, Variable
from poisscal_engine.design.visits import Visits, arrange_visits
from poisscal_engine.options.model import ErrorMethod, ModelSpec
from poisscal_engine.options.timeline import SERIES_METHODS


@dataclass(frozen=True, eq=False)
class Design:
    """Every array has an entry for each used row, in the table's order. Only dropout weights are estimated."""

    spec: ModelSpec
    table: pd.DataFrame
    rows: Codes  # positions in `table`
    exclusions: tuple[Exclusion, ...]
    count: Array
    exposure: Array | None
    weights: Array | None
    clusters: Factor
    coding: Coding
    values: Values
    eventless: tuple[tuple[str, str], ...]  # (predictor, level) set aside for having no events
    notices: tuple[Notice, ...]
    ends: Mapping[str, tuple[float, float]]  # the lowest and highest used value of a column, where they are known
    dropout: Dropout | None = None  # if its weights are among `weights`
    timeline: Timeline | None = None  # if an intervention or a season added to `table` and `spec`

    @cached_property
    def visits(self) -> Visits | None:
        if not self.spec.time:
            return None
        series = column(self.table, self.spec.time)
        return arrange_visits(factor(series).at(self.rows if self.exclusions else slice(None)), series.dtype, self.spec)

    @cached_property
    def measure(self) -> Measure:
        """Whether the analysis is of rates or of risks, with the words for it."""
        return measure_of(self.spec, self.count)

    @property
    def single_rows(self) -> bool:
        """Whether each row stands alone: there is no cluster column, or each of its values has one row."""
        return len(self.clusters) == len(self.rows)

    @property
    def kappa_by_likelihood(self) -> bool:
        """Whether κ is estimated, and by maximum likelihood."""
        spec = self.spec
        return spec.variance != "poisson" and spec.kappa is None and spec.kappa_by == "auto" and self.single_rows

    @property
    def series_method(self) -> ErrorMethod | None:
        """The kind of error, if it comes from the run of residuals and not from differences between clusters."""
        if self.spec.se in SERIES_METHODS:
            return self.spec.se
        return "autocorrelated" if self.spec.se == "auto" and self.timeline and self.timeline.few_series else None

    def matrix(self, rows: Codes) -> Array:
        """The design matrix of some used rows. The whole of it is seldom needed, and may be large."""
        return self.coding.matrix({name: values.take(rows) for name, values in self.values.items()}, len(rows))


def build_design(table: pd.DataFrame, spec: ModelSpec) -> Design:
    check_choices(spec)
    if not len(table):
        raise DataError("The table has no rows. Check the file, and any filter.", code="no_rows")
    if len(table) > limits.ROWS:
        raise LimitError(f"The table has {len(table):,} rows; the limit is {limits.ROWS:,}.", code="too_many_rows")
    table = table.copy(deep=False)  # copy-on-write keeps later edits of the caller's table out of the fit
    table, spec, timeline = with_timeline(table, spec)
    clusters = clusters_of(table, spec)
    count = counts(table, spec)
    exposure = numbers(table, spec.exposure, "the exposure") if spec.exposure else None
    weights = numbers(table, spec.weights, "the weight") if spec.weights else None
    predictors = {name: _predictor(table, name, spec) for name in spec.predictors}

    selection = Selection(table)
    _leave_out_clusters(selection, clusters, spec)
    if timeline:
        timeline.exclude(selection)
    others: list[tuple[str, Array | Factor]] = [(spec.cluster, clusters)]
    if spec.time:
        time = column(table, spec.time)
        if not (isinstance(time.dtype, np.dtype) and time.dtype.kind in "iu"):  # which can hold no blank
            others.append(
                (spec.time, as_numbers(time, "the time") if is_number(time) else identified(table, spec.time))
            )
    selection.screen(spec, count, exposure, weights, [*others, *predictors.items()])
    selection.check_any_left()
    if not count[selection.rows].max() > 0:
        raise DataError(
            f"The count {quoted(spec.count)} is zero in every row used, so there is no rate. Check the column.",
            code="no_events",
        )
    factors = {name: values for name, values in predictors.items() if isinstance(values, Factor)}
    _check_levels(factors, selection, spec)
    eventless, notices = set_aside_eventless(selection, count, factors, spec)

    used, rows = selection.rows, cast(Codes, np.arange(len(table), dtype=np.int32)[selection.rows])
    count = count[used]
    coded = {name: _variable(table, name, values, used, spec) for name, values in predictors.items()}
    coding = Coding({name: variable for name, (variable, _) in coded.items()}, ordered_terms(spec.terms))
    coding = replace(coding, extended=timeline.extended) if timeline else coding
    values = {name: array for name, (_, array) in coded.items()}
    _check_size(coding, len(rows), spec.cluster)
    refuse_eventless_cells(coding, values, count, spec)
    exposure = None if exposure is None else exposure[used]
    if selection.exclusions:
        notices.append(Notice("rows_excluded", f"The fit {selection.summary()}", about="data"))
    design = Design(
        spec=spec,
        table=table,
        rows=rows,
        exclusions=tuple(selection.exclusions),
        count=count,
        exposure=exposure,
        weights=None if weights is None else weights[used],
        clusters=clusters.at(used),
        coding=coding,
        values=values,
        eventless=tuple(eventless),
        notices=tuple(notices),
        ends={} if selection.exclusions or spec.dropout_weights else selection.ends,
        timeline=timeline,
    )
    return _weighted_for_dropout(design) if spec.dropout_weights else design


def _weighted_for_dropout(design: Design) -> Design:
    spec, unweighted = design.spec, Remedy("Do not weight for dropout", {"dropout_weights": False})
    if design.visits is None:
        message = "Dropout weights need to know the visit that each row belongs to. Choose a time column."
        raise ModelError(message, code="no_time", remedies=(unweighted,))
    attendance = Attendance(design.clusters.codes, design.visits.ranks.codes)
    if len(repeated := attendance.repeated):
        raise DataError(
            f"The time {quoted(spec.time)} repeats within a cluster in "
            f"{named_rows(design.table, design.rows[repeated])}. Dropout weights need one row for each visit. Make "
            "the subject who may leave the cluster, or correct those rows.",
            code="repeated_time",
            remedies=(unweighted,),
        )
    dropout = model_dropout(attendance, design.count, design.exposure, design.coding, design.values)
    weights = dropout.weights if design.weights is None else dropout.weights * design.weights
    return replace(design, weights=weights, dropout=dropout)


def _predictor(table: pd.DataFrame, name: str, spec: ModelSpec) -> Array | Factor:
    series = column(table, name)
    declared = name in spec.categories or name == spec.cluster
    if is_date(series) and (name in spec.splines or not declared):
        return predictor_numbers(table, name, first_day(series))
    if name in spec.splines:
        return as_numbers(series, "a predictor with a spline")
    if declared or series.dtype.kind not in "iufmM":
        return factor(settled(series, as_labels=declared))
    return as_numbers(series, "a predictor that is not categorical")


def _leave_out_clusters(selection: Selection, clusters: Factor, spec: ModelSpec) -> None:
    if not spec.without_clusters:
        return
    labels = pd.Index(clusters.labels)
    owner = f"Column {quoted(spec.cluster)}" if spec.cluster else "The table"
    if unknown := [quoted(name) for name in spec.without_clusters if name not in labels]:
        raise ModelError(
            f"{owner} has no {spec.cluster_noun} {listed(unknown)} to leave out. Check the spelling.",
            code="unknown_cluster",
            remedies=(Remedy(f"Keep every {spec.cluster_noun}", {"without_clusters": ()}),),
        )
    chosen = np.append(labels.isin(spec.without_clusters), False)
    reason = (
        f"{quoted(spec.cluster) if spec.cluster else 'the row'} is {listed(spec.without_clusters)}, left out by choice"
    )
    selection.exclude(chosen[clusters.codes], "cluster_left_out", reason)


def _check_levels(factors: Mapping[str, Factor], selection: Selection, spec: ModelSpec) -> None:
    for name, values in factors.items():
        most = limits.CLUSTER_EFFECTS if name == spec.cluster else limits.LEVELS
        if len(values) > most and (levels := len(values.at(selection.rows))) > most:
            raise LimitError(
                f"As a categorical predictor, {quoted(name)} has {levels:,} levels; the limit is {most:,}. If "
                "it is an id, remove it. If it is a measurement, make it a number. Otherwise merge levels.",
                code="too_many_levels",
                remedies=(remove_term(spec, [name]),),
            )


def _variable(
    table: pd.DataFrame, name: str, read: Array | Factor, used: Codes | slice, spec: ModelSpec
) -> tuple[Variable, np.ndarray]:
    if not isinstance(read, Factor):
        values, origin = read[used], first_day(column(table, name))
        curved = name in spec.splines
        return Spline.over(name, values, spec.splines[name], origin) if curved else Numeric(name, origin), values
    found = read.at(used).in_order()
    levels = found.labels
    if len(levels) < 2:
        raise ModelError(
            f"The predictor {quoted(name)} is constant: it is {quoted(levels[0])} in every row used. Remove it.",
            code="constant_predictor",
            remedies=(remove_term(spec, [name]),),
        )
    reference = spec.reference.get(name, levels[0])
    if reference not in levels:
        raise ModelError(
            f"No row used has the reference level {quoted(reference)} of {quoted(name)}. Choose from "
            f"{listed([*map(quoted, levels)])}.",
            code="unknown_reference",
            remedies=(Remedy(f"Compare with {levels[0]}", {"reference": {**spec.reference, name: levels[0]}}),),
        )
    return Categorical(name, levels, levels.index(reference)), found.codes


def _check_size(coding: Coding, rows: int, cluster: str) -> None:
    own = coding.spans.get((cluster,), slice(0, 0))
    width = coding.width - (own.stop - own.start)
    if width > limits.COEFFICIENTS or width * rows > limits.DESIGN_CELLS:
        raise LimitError(
            f"The model has {width:,} coefficients for {rows:,} rows. The limits are {limits.COEFFICIENTS:,} "
            f"coefficients, and {limits.DESIGN_CELLS:,} for rows times coefficients. Merge levels or remove terms.",
            code="too_many_coefficients",
        )
