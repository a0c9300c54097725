"""The name of a unit of exposure, from the name of its column."""

import re

from poisscal_engine.phrases import quoted

_DAYS = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 365.25 / 12, "year": 365.25}
_TIME = re.compile(rf"(?<![^\W_])({'|'.join(_DAYS)})s?(?![^\W_])", re.IGNORECASE)
_RESCALED = re.compile(r"\d|hundred|thousand|million|(?<![a-z])(k|log|ln|per)(?![a-z])", re.IGNORECASE)


def per_unit(column: str | None) -> str:
    """'per week', 'per unit of “area”' or 'per row'."""
    return per_amount(1, exposure_name(column, 1))


def exposure_text(column: str | None, amount: float) -> str:
    """'96 weeks'."""
    return f"{amount_text(amount)} {exposure_name(column, amount)}"


def time_in(name: str) -> str | None:
    """The one unit of time that a name speaks of; None if it might be a multiple of that, as in 'days_1000'."""
    found = _TIME.findall(name)
    return found[0].lower() if len(found) == 1 and not _RESCALED.search(name) else None


def conversion(column: str, unit: str) -> float:
    source, target = time_in(column), time_in(unit)
    return _DAYS[target] / _DAYS[source] if source and target else 1.0


def inflected(name: str, amount: float) -> str:
    return _TIME.sub(r"\1" if amount == 1 else r"\1s", name)


def exposure_name(column: str | None, amount: float) -> str:
    ending = "" if amount == 1 else "s"
    if not column:
        return f"row{ending}"
    if time_in(column):
        return inflected(column, amount).replace("_", " ").lower()
    return f"unit{ending} of {quoted(column)}"


def amount_text(value: float) -> str:
    return f"{value:,.0f}" if value >= 1e6 else f"{value:,.6g}"


def per_amount(amount: float, name: str) -> str:
    return f"per {name}" if amount == 1 else f"per {amount_text(amount)} {name}"
