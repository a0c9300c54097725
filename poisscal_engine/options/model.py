"""The model that the user asks for: frozen, comparable, and stored in projects as it stands."""

from typing import Annotated, Literal, Self

from msgspec import field, structs

from poisscal_engine.core import limits
from poisscal_engine.options import timeline
from poisscal_engine.options.declaration import (
    Choice,
    Column,
    EachAmong,
    Level,
    Needs,
    Number,
    Switch,
    Terms,
    Text,
    chosen,
)
from poisscal_engine.options.folds import CLUSTERS, ERRORS, MODEL, RATES
from poisscal_engine.options.record import Options

Term = tuple[str, ...]
"""The columns of one term: one for a main effect, more for an interaction."""

Structure = Literal[
    "independence", "exchangeable", "ar1", "unstructured", "ar1-elapsed", "toeplitz", "m-dependent", "fixed"
]
ErrorMethod = Literal[
    "auto",
    "sandwich",
    "model",
    "mancl-derouen",
    "kauermann-carroll",
    "fay-graubard",
    "autocorrelated",
    "quasi-poisson",
    "newey-west",
]
Convention = Literal["geepack", "sas", "stata"]
DfRule = Literal["auto", "k-p", "k-2", "auto-capped"]
Variance = Literal["poisson", "negative-binomial"]
KappaMethod = Literal["auto", "moments"]

STRUCTURE_NAMES: dict[Structure, str] = {
    "independence": "independence",
    "exchangeable": "exchangeable",
    "ar1": "AR(1) in visit order",
    "unstructured": "unstructured",
    "ar1-elapsed": "AR(1) in elapsed time",
    "toeplitz": "stationary (Toeplitz)",
    "m-dependent": "m-dependent",
    "fixed": "fixed",
}
ERROR_METHOD_NAMES: dict[ErrorMethod, str] = {
    "auto": "automatic",
    "sandwich": "plain sandwich",
    "model": "model-based",
    "mancl-derouen": "Mancl–DeRouen",
    "kauermann-carroll": "Kauermann–Carroll",
    "fay-graubard": "Fay–Graubard",
    "autocorrelated": "autocorrelated (AR(1))",
    "quasi-poisson": "quasi-Poisson",
    "newey-west": "Newey–West",
}
CONVENTION_NAMES: dict[Convention, str] = {"geepack": "geepack", "sas": "SAS", "stata": "Stata"}
CONVENTION_STRUCTURES: dict[Convention, tuple[Structure, ...]] = {
    "geepack": tuple(STRUCTURE_NAMES),
    "sas": ("exchangeable", "independence", "ar1", "unstructured"),
    "stata": ("exchangeable", "independence"),
}
"""The structures for which each package's estimators are known."""
_DF_NAMES = {"auto": "automatic", "k-p": "K − p", "k-2": "K − 2", "auto-capped": "automatic, at most K − p"}
_VARIANCE_NAMES = {"poisson": "Poisson: μ", "negative-binomial": "negative binomial: μ + κμ²"}

NUMBERS = ("number",)
CLUSTER_HINT = "Type a cluster's id, then Enter"
_IN_TERMS = EachAmong(lambda model: model.predictors, "each column to be in the terms")

# fmt: off
CLUSTER = Column(None, "Cluster", "Rows with the same value belong together and may be correlated. Different "
    "clusters are taken as independent. With none, each row stands alone.")
EXPOSURE = Column(None, "Exposure", "The time at risk or the population behind each count, as it is. PoissCal takes "
    "the log for you.", kinds=NUMBERS)
WEIGHTS = Column(ERRORS, "Weights", "A column of positive numbers that say how much each row counts. Most analyses "
    "need none.", kinds=NUMBERS)
LEVEL = Number(ERRORS, "Confidence level", "The level of every interval.", low=0.5, high=0.99999, percent=True)
ACCEPT = Text(ERRORS, "Gone on despite", "The codes of questions to which the answer is “Go on”. Any other is asked.",
    metavar="CODE", hint="A question's code, then Enter", offered=lambda _spec: False, listed=True, last=True)
EVENT = Level(MODEL, "Event", "The count column is a yes/no outcome, and this level is the event. With no exposure, "
    "the results are risks.", of="count", offered=lambda _spec: False)
AS_RATES = Switch(RATES, "Rates, not risks", "With no exposure, a count of only 0 and 1 is taken as a yes/no outcome. "
    "This keeps it a count of events that could recur within a row.", needs=Needs(lambda spec: not spec.exposure))


class ModelSpec(Options, frozen=True, kw_only=True):
    """Columns are named; levels and clusters are given by their labels (see `labels.label`)."""

    count: Annotated[str, Column(None, "Count", "The number of events in each row: 0, 1, 2 and so on. Or a yes/no "
        "outcome.", kinds=("number", "text"), required=True)] = ""
    event: Annotated[str | None, EVENT] = None
    cluster: Annotated[str, CLUSTER] = ""
    time: Annotated[str | None, Column(None, "Time", "Orders the rows within a cluster. Needed by working "
        "correlations that depend on time, such as AR(1).")] = None
    exposure: Annotated[str | None, EXPOSURE] = None
    exposure_unit: Annotated[str, Text(RATES, "Exposure counts", "What one unit of the exposure column is, such as "
        "days or bed-days. Rates are labelled and converted by it.", metavar="UNIT",
        hint="From its name or label")] = ""
    as_rates: Annotated[bool, AS_RATES] = False
    terms: Annotated[tuple[Term, ...], Terms(None, "Predictors", "Text columns enter as categories and numbers as "
        "straight lines on the log scale. Predictor coding changes that.")] = ()
    categorical: Annotated[tuple[str, ...], Column(None, "Categories", "A column of numbers whose values each get "
        "their own rate. Giving it a reference level does the same.", needs=_IN_TERMS, listed=False)] = ()
    reference: Annotated[dict[str, str], Text(None, "Reference level", "The level that each of the others is compared "
        "with.", metavar="COL=LEVEL", needs=_IN_TERMS)] = field(default_factory=dict)
    splines: Annotated[dict[str, int], Number(None, "Spline", "A natural cubic spline with this many degrees of "
        "freedom.", flag="--spline", metavar="COL=DF", needs=_IN_TERMS)] = field(default_factory=dict)
    intervention: Annotated[str | None, timeline.INTERVENTION] = None
    slope: Annotated[bool, timeline.CHANGE_OF_SLOPE] = False
    phase_in: Annotated[int, timeline.PHASE_IN] = 0
    controls: Annotated[tuple[str, ...], timeline.CONTROLS] = ()
    season: Annotated[str | None, timeline.SEASON] = None
    correlation: Annotated[Structure, Choice(MODEL, "Working correlation", "How rows of one cluster are weighted "
        "together. Independence is safest, and its errors still allow for clustering. Others can give narrower "
        "intervals. Exchangeable: every pair alike. AR(1): fading with time.", names=STRUCTURE_NAMES,
        offered=lambda spec: spec.model.cluster)] = "independence"
    lags: Annotated[int, Number(MODEL, "Visits apart, m", "Rows more than m visits apart are taken as uncorrelated.",
        metavar="M", low=1, high=limits.MATRIX_CLUSTER_ROWS,
        needs=chosen("correlation", "m-dependent", "the m-dependent correlation"))] = 1
    fixed_correlation: Annotated[tuple[float, ...], Number(MODEL, "Correlations", "One value for every pair of rows, "
        "or one for each pair of visits in the order 1:2, 1:3, … 2:3, …", hint="0.3, or one for each pair of visits",
        needs=chosen("correlation", "fixed", "the fixed correlation"))] = ()
    se: Annotated[ErrorMethod, Choice(ERRORS, "Standard errors", "Automatic corrects the sandwich wherever few "
        "clusters carry an estimate. Plain sandwich is what geepack, SPSS and SAS print. Model-based errors hold only "
        "if the working correlation and variance are right.", names=ERROR_METHOD_NAMES)] = "auto"
    newey_west_lags: Annotated[int | None, timeline.NEWEY_WEST_LAGS] = None
    df: Annotated[DfRule, Choice(ERRORS, "Degrees of freedom", "Of t intervals and F tests. Automatic counts the "
        "clusters that each estimate rests on. An analysis plan may prescribe the K clusters less the p coefficients, "
        "or less 2.", names=_DF_NAMES)] = "auto"
    level: Annotated[float, LEVEL] = 0.95
    variance: Annotated[Variance, Choice(ERRORS, "Variance", "How the variance grows with the mean μ. It sets the "
        "weight of each row; the errors allow for overdispersion either way.", names=_VARIANCE_NAMES)] = "poisson"
    kappa: Annotated[float | None, Number(ERRORS, "κ", "The negative binomial's dispersion. If not given, it is "
        "estimated.", hint="Estimated", low=0,
        needs=chosen("variance", "negative-binomial", "the negative-binomial variance"))] = None
    kappa_by: Annotated[KappaMethod, Choice(ERRORS, "Estimate κ by", "Automatic is maximum likelihood where each row "
        "stands alone, as in R's glm.nb, and otherwise moments.", names={"auto": "automatic", "moments": "moments"},
        needs=chosen("variance", "negative-binomial"), offered=lambda spec: not spec.model.cluster)] = "auto"
    weights: Annotated[str | None, WEIGHTS] = None
    dropout_weights: Annotated[bool, Switch(ERRORS, "Weight for dropout", "Rows of those who stay stand for those "
        "like them who left. It needs a time column.",
        offered=lambda spec: spec.model.time and spec.model.cluster)] = False
    convention: Annotated[Convention, Choice(ERRORS, "Estimate as in", "Packages estimate the scale and the "
        "correlation slightly differently. Choose one to reproduce its table.",
        names=CONVENTION_NAMES, capitalised=False)] = "geepack"
    visit_order: Annotated[tuple[str, ...], Level(ERRORS, "Order of visits", "Give every visit, the first first. With "
        "none, the order follows the visits' names.", flag="--visit", metavar="LABEL", hint="Add the next visit…",
        of="time", kinds=("text",))] = ()
    without_clusters: Annotated[tuple[str, ...], Text(CLUSTERS, "Leave out altogether", "These clusters are left out "
        "of the model and of every result, and the report says so.", flag="--without-cluster", metavar="ID",
        hint=CLUSTER_HINT, last=True)] = ()
    accept: Annotated[tuple[str, ...], ACCEPT] = ()
    # fmt: on

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that the terms use, in order of first appearance."""
        return tuple(dict.fromkeys(name for term in self.terms for name in term))

    @property
    def categories(self) -> tuple[str, ...]:
        """The columns that the user made categorical, either by saying so or by giving a reference level."""
        return (*self.categorical, *self.reference)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that the model uses."""
        roles = (self.count, self.cluster, self.time, self.exposure, self.weights)
        return tuple(dict.fromkeys(name for name in (*roles, *self.predictors) if name))

    @property
    def outcome(self) -> str:
        """What is counted, to follow 'the rate of' or 'the risk of': 'seizures', or 'infected = Yes'."""
        return self.count if self.event is None else f"{self.count} = {self.event}"

    @property
    def cluster_name(self) -> str:
        """What stands before a cluster's label: 'patient 17', or with no cluster column 'row 17'."""
        return self.cluster or "row"

    @property
    def cluster_noun(self) -> str:
        """What the independent units are called: 'cluster' or 'row'."""
        return "cluster" if self.cluster else "row"

    def as_chosen(self) -> Self:
        """A fit's specification, less the terms and the one cluster that an intervention or a season added to it."""
        terms = tuple(term for term in self.terms if len(term) != 1 or term[0] not in timeline.BUILT)
        return structs.replace(self, terms=terms, cluster="" if self.cluster in timeline.BUILT else self.cluster)

    @property
    def weighted(self) -> bool:
        """Whether rows have weights, of either kind."""
        return bool(self.weights or self.dropout_weights)

    @property
    def needs_time(self) -> bool:
        """Whether the working correlation depends on which visit a row belongs to."""
        if self.correlation == "fixed":
            return len(self.fixed_correlation) > 1
        return self.correlation not in ("exchangeable", "independence")
