"""Likely columns for a question's boxes. Like the roles that they add to, they are offered and never assumed."""

import re
from dataclasses import replace

from msgspec import structs

from poisscal_engine.analyses.specification import Spec
from poisscal_engine.options.model import ModelSpec
from poisscal_gui.choices.effect_offer import TREATMENT, likely_effect
from poisscal_gui.choices.fields import Columns
from poisscal_gui.choices.questions import BEFORE_AFTER, GROUPS, UNITS, Question, posed
from poisscal_gui.propose import likely_reference, named_as_rate
from poisscal_gui.suggest import Suggestion

_PREDICTION = re.compile(r"(?<![a-z])(expect|predict|pred(?![a-z])|fitted|forecast)")
_UNIT = re.compile(r"(?<![a-z])(hospital|ward|site|cent(re|er)|clinic|practice|prov|trust|school|surgeon|unit|facilit)")
_START = re.compile(r"(?<![a-z])(post|after|start|live|launch|began|phase|roll)|ban(?![a-z])")


def likely_prediction(columns: Columns) -> str | None:
    """The first column of numbers that is named as one."""
    return next((n for n, own in columns.items() if own.kind == "number" and _PREDICTION.search(n.casefold())), None)


def likely_for(question: Question, spec: Spec, columns: Columns, found: Suggestion) -> Suggestion:
    """The table's likely roles while none is chosen, with the column that the question is about while it lacks one."""
    chosen = {role: getattr(spec.roles, role, None) for role in ("count", "cluster", "time", "exposure")}
    untouched = not any(chosen.values())
    if found.wide and untouched and spec.model_to_fit:
        return found
    prediction = likely_prediction(columns)
    roles = {role: name for role, name in found.roles.items() if untouched and name != prediction}
    if not spec.model_to_fit or question is UNITS:
        roles.pop("time", None)
    if not spec.model_to_fit and question is UNITS and not named_as_rate(prediction or ""):
        roles.pop("exposure", None)  # expected counts need none, and its blanks would cost rows
    taken = {role: name for role, name in (chosen | roles).items() if name}
    free = {name: own for name, own in columns.items() if name not in taken.values()}
    own: dict[str, str | None] = {}
    if not spec.model_to_fit and not getattr(spec.roles, "predicted", ""):
        own["predicted"] = prediction
        if prediction and not roles.get("count", chosen["count"]):
            own["count"] = next((name for name in free if name.casefold().startswith(("obs", "actual"))), None)
    if question not in posed(spec):
        if question is GROUPS:
            own["effect"] = _groups(spec.model_to_fit or ModelSpec(), free)
        elif question is UNITS:
            own["units"] = _units(columns, taken)
        elif question is BEFORE_AFTER:
            own |= _change(free, taken.get("time"))
    roles |= {role: name for role, name in own.items() if name}
    alone = found.one_row_each and untouched and question is not UNITS
    lacking = "predicted" in own and not prediction
    return replace(found, roles=roles, wide=(), one_row_each=alone, lacks_predictions=lacking)


def _groups(model: ModelSpec, free: Columns) -> str | None:
    """The likeliest of the predictors, or else a column that is named as a treatment or has a control level."""
    named = [
        name
        for name, own in free.items()
        if TREATMENT.search(name.casefold()) or "group" in name.casefold() or likely_reference(own.levels)
    ]
    return likely_effect(model, free) or likely_effect(structs.replace(model, terms=tuple(zip(named))), free)


def _units(columns: Columns, taken: dict[str, str]) -> str | None:
    others = {name for role, name in taken.items() if role != "cluster"}
    named = (
        name
        for name, own in columns.items()
        if name not in others and _UNIT.search(name.casefold()) and len(own.levels) not in (1, 2)
    )
    return next(named, taken.get("cluster"))


def _change(free: Columns, time: str | None) -> dict[str, str | None]:
    """A date for the time, if there is none yet, and a yes/no column or a date that is named as a start."""
    starts = [
        name
        for name, own in free.items()
        if (len(own.levels) == 2 or own.kind == "date")
        and any(hint.search(name.casefold()) for hint in (TREATMENT, _START))
    ]
    date = None if time else next((n for n, own in free.items() if own.kind == "date" and n not in starts), None)
    return {"time": date, "intervention": next(iter(starts), None) if time or date else None}
