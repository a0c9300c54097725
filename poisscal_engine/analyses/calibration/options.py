"""What the user asks of a calibration."""

from dataclasses import replace as varied
from typing import Annotated, ClassVar, Literal, Self

from msgspec.structs import replace

from poisscal_engine.options.declaration import Choice, Column, File, Number, chosen
from poisscal_engine.options.folds import CALIBRATION, SUPPLIED
from poisscal_engine.options.model import ACCEPT, AS_RATES, CLUSTER, EVENT, EXPOSURE, LEVEL, NUMBERS, WEIGHTS
from poisscal_engine.options.record import Options

GroupBy = Literal["rate", "count", "exposure", "cuts", "column"]
Source = Literal["fitted", "cross-validation", "second-file"]

GROUP_BY_NAMES: dict[GroupBy, str] = {
    "rate": "predicted rate",
    "count": "predicted count",
    "exposure": "predicted rate, with equal exposure",
    "cuts": "predicted rate, at chosen cut points",
    "column": "a column",
}
SOURCE_NAMES: dict[Source, str] = {
    "fitted": "the fitted data",
    "cross-validation": "cross-validation by whole clusters",
    "second-file": "a second file",
}

GROUPS = range(2, 201)
FOLDS = range(2, 101)
SEEDS = range(2**31)


class CalibrationOptions(Options, frozen=True, kw_only=True):
    """A field that the chosen grouping or source does not use is ignored."""

    # fmt: off
    source: Annotated[Source, Choice(CALIBRATION, "Check predictions on", "The fitted data flatter a model. "
        "Cross-validation predicts each cluster from a fit without it. A second file is the sternest check.",
        flag="--check-on", names=SOURCE_NAMES, model_only=True)] = "fitted"
    folds: Annotated[int, Number(CALIBRATION, "Folds", "How many parts cross-validation splits the clusters into.",
        flag="--cross-validate", metavar="FOLDS", low=FOLDS[0], high=FOLDS[-1], sets={"source": "cross-validation"},
        needs=chosen("source", "cross-validation"), model_only=True)] = 10
    second_file: Annotated[str | None, File(CALIBRATION, "Second file", "A file with the same columns as the model "
        "uses.", needs=chosen("source", "second-file", "the predictions to be checked on it, and on nothing else"),
        model_only=True)] = None
    group_by: Annotated[GroupBy, Choice(CALIBRATION, "Group rows by", "Observed and predicted events are totalled "
        "within each group. Tied rows stay together.", names=GROUP_BY_NAMES)] = "rate"
    column: Annotated[str | None, Column(CALIBRATION, "Column", "Each level is a group. Numbers or dates with many "
        "values are cut into bands.", flag="--group-column", hint="Choose a column…",
        needs=chosen("group_by", "column"))] = None
    cuts: Annotated[tuple[float, ...], Number(CALIBRATION, "Cut points", "Predicted rates per unit of exposure. Each "
        "closes the group below it.", hint="Such as 0.5, 1, 2", needs=chosen("group_by", "cuts"))] = ()
    groups: Annotated[int, Number(CALIBRATION, "Groups, at most", "There are fewer where the predictions take few "
        "distinct values.", low=GROUPS[0], high=GROUPS[-1],
        offered=lambda spec: spec.calibration.group_by != "cuts")] = 10
    against: Annotated[tuple[str, ...], Column(CALIBRATION, "Also check along", "Plot and test the cumulative "
        "residuals along these columns, as well as along the prediction.", listed=False)] = ()
    seed: Annotated[int, Number(CALIBRATION, "Random seed", "Fixes the folds and the tests' random signs, so results "
        "repeat.", low=SEEDS[0], high=SEEDS[-1])] = 1
    # fmt: on

    def with_implied(self) -> Self:
        """In a command or a call, giving cut points, a column or a second file is enough to choose them."""
        implied: GroupBy = "cuts" if self.cuts else "column" if self.column else "rate"
        source = "second-file" if self.second_file and self.source == "fitted" else self.source
        return replace(self, group_by=implied if self.group_by == "rate" else self.group_by, source=source)


class PredictionSpec(Options, frozen=True, kw_only=True):
    """The columns of a table of someone else's predictions, which are checked with no model."""

    # fmt: off
    count: Annotated[str, Column(SUPPLIED, "Observed count", "The number of events that happened in each row, or a "
        "yes/no outcome.", kinds=("number", "text"), required=True)] = ""
    event: Annotated[str | None, varied(EVENT, fold=SUPPLIED)] = None
    predicted: Annotated[str, Column(SUPPLIED, "Prediction", "What was predicted for each row.",
        kinds=NUMBERS, required=True)] = ""
    predicted_as: Annotated[Literal["count", "rate"], Choice(SUPPLIED, "The prediction is", "A rate is multiplied by "
        "the exposure to give the predicted count.",
        names={"count": "a count", "rate": "a rate per unit of exposure"})] = "count"
    exposure: Annotated[str | None, varied(EXPOSURE, fold=SUPPLIED)] = None
    cluster: Annotated[str | None, varied(CLUSTER, fold=SUPPLIED, hint="None: rows are independent")] = None
    weights: Annotated[str | None, varied(WEIGHTS, fold=SUPPLIED)] = None
    level: Annotated[float, varied(LEVEL, fold=SUPPLIED)] = 0.95
    as_rates: Annotated[bool, varied(AS_RATES, fold=SUPPLIED, offered=lambda _spec: False)] = False
    accept: Annotated[tuple[str, ...], varied(ACCEPT, fold=SUPPLIED)] = ()

    categories: ClassVar[tuple[str, ...]] = ()  # as in `ModelSpec`; with no model, none can be chosen
