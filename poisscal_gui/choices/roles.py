"""Which column may take which role, and what giving or taking a role does to the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from msgspec.structs import replace

from poisscal_engine.core import limits
from poisscal_engine.core.phrases import quoted
from poisscal_engine.data import ColumnSummary
from poisscal_engine.options.declaration import Column
from poisscal_engine.options.model import NUMBERS, ModelSpec, Term
from poisscal_engine.options.record import declared

MOST_IN_INTERACTION = 4
_CHANGE_TYPE = "Its type can be changed on the Data page."


@dataclass(frozen=True)
class Role:
    """`field` is the role's field in the specification."""

    field: str
    title: str
    hint: str
    help: str
    numbers_only: bool

    @classmethod
    def of(cls, field: str, hint: str) -> "Role":
        option = declared(ModelSpec)[field].option
        return cls(field, option.label, hint, option.help, isinstance(option, Column) and option.kinds == NUMBERS)


COUNT = Role.of("count", "Events, or yes/no")
CLUSTER = Role.of("cluster", "Patient, site… or none")
TIME = Role.of("time", "Optional: visit or date")
EXPOSURE = Role.of("exposure", "Optional: time at risk")
PREDICTORS = Role.of("terms", "Treatment, age…")
ROLES = (COUNT, CLUSTER, TIME, EXPOSURE, PREDICTORS)


def held(model: ModelSpec, role: Role) -> tuple[Term, ...]:
    """What the role's box holds."""
    value = getattr(model, role.field)
    return value if role is PREDICTORS else ((value,),) if value else ()


def objection(model: ModelSpec, role: Role, column: ColumnSummary) -> str:
    """Why the column cannot take the role; empty if it can."""
    name = quoted(column.name)
    if column.in_doubt:
        return ""  # its type is not yet known; the results will put the question that settles it
    if role is COUNT and column.kind != "number" and (column.kind == "date" or len(column.levels) != 2):
        return f"Count needs numbers, or two levels such as yes and no, and {name} has neither. {_CHANGE_TYPE}"
    if role.numbers_only and column.kind != "number":
        held_now = "dates" if column.kind == "date" else "text"
        return f"{role.title} needs numbers, and {name} holds {held_now}. {_CHANGE_TYPE}"
    if role is not PREDICTORS:
        return ""
    if column.name == model.count:
        return f"{name} is the count, so it cannot be a predictor."
    if column.kind == "text" and column.name != model.cluster and not column.levels:
        return f"{name} has more than {limits.LEVELS} levels, too many for a predictor."
    return ""


def natural_role(model: ModelSpec, column: ColumnSummary, rows_stand_alone: bool) -> Role:
    """Where a double-click sends a column: to the count, then any cluster that is awaited, and then to predictors."""
    if column.name in model.columns:
        return PREDICTORS
    if not model.count and not objection(model, COUNT, column):
        return COUNT
    return PREDICTORS if model.cluster or rows_stand_alone or len(column.levels) == 2 else CLUSTER


def given(model: ModelSpec, role: Role, names: Sequence[str]) -> ModelSpec:
    """The model with columns in a role. Any but the count can be a predictor as well; the cluster, as categories."""
    if role is PREDICTORS:
        if model.cluster in names and model.cluster not in model.categorical:
            model = replace(model, categorical=(*model.categorical, model.cluster))
        return _with_terms(model, (*model.terms, *((name,) for name in names)))
    name = names[0]
    for other in ROLES:
        if other is not PREDICTORS or role in (COUNT, CLUSTER):
            model = taken(model, other, [(name,)]) if other is not role else model
    if name != getattr(model, role.field):
        model = taken(model, role, held(model, role))
        model = replace(model, without_clusters=()) if role is CLUSTER else model  # they may be rows' numbers
    return replace(model, **{role.field: name})


def taken(model: ModelSpec, role: Role, terms: Sequence[Term]) -> ModelSpec:
    """The model without these entries of a role's box. A predictor takes its interactions with it."""
    if role is PREDICTORS:
        return _with_terms(model, [kept for kept in model.terms if not any(set(term) <= set(kept) for term in terms)])
    if not set(held(model, role)) & set(terms):
        return model
    if role is CLUSTER:
        model = replace(model, without_clusters=())
    if role is COUNT:
        model = replace(model, event=None)
    if role is TIME:
        model = replace(model, visit_order=())
    return replace(model, **{role.field: "" if role in (COUNT, CLUSTER) else None})


def with_interaction(model: ModelSpec, names: Sequence[str]) -> ModelSpec:
    """The model with the interaction of these columns, and every term that it contains."""
    parts = (part for size in range(1, len(names) + 1) for part in combinations(names, size))
    return _with_terms(model, (*model.terms, *parts))


def _with_terms(model: ModelSpec, terms: Sequence[Term]) -> ModelSpec:
    """Each term once, main effects first, and no coding left over for a column that has gone."""
    once: dict[frozenset[str], Term] = {}
    for term in terms:
        once.setdefault(frozenset(term), term)
    used = {name for term in terms for name in term}
    return replace(
        model,
        terms=tuple(sorted(once.values(), key=len)),
        categorical=tuple(name for name in model.categorical if name in used),
        reference={name: level for name, level in model.reference.items() if name in used},
        splines={name: size for name, size in model.splines.items() if name in used},
    )
