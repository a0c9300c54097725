"""Each unit's observed and expected events, their ratio with its interval, and whether the unit stands out.

Weights, and counts that vary within units by more than Poisson counts do, make a total less precise than its size
suggests. Both totals are then divided by the unit's design effect, and those effective counts are judged.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import asdict, replace
from scipy import special

from poisscal_engine.analyses.calibration.sources import Checked
from poisscal_engine.analyses.units.ordinary import FEWEST_UNITS, TAILS, Ordinary, most_unusual_first, ordinary_units
from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.core.errors import DataError, ModelError
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import counted, listed, named_rows, quoted
from poisscal_engine.data.factors import identified
from poisscal_engine.design.rows import levels_in
from poisscal_engine.design.variables import Categorical
from poisscal_engine.model import Fit
from poisscal_engine.options.model import ModelSpec

MOST_UNITS = 10_000
FEW_UNITS = 10
STOP = Remedy("Do not compare units", {"units": None}, "calibration")
_MOST_ASIDE = 3


@dataclass(frozen=True, eq=False)
class Units:
    """`table` has a row for each unit, in the order of their labels.

    Its columns are unit, observed, expected, ratio, ratio_low, ratio_high, shrunken and flag.
    """

    column: str
    table: pd.DataFrame
    ordinary: Ordinary | None  # None if there are too few units to tell how they vary
    dispersion: float  # of the counts within units; 1 unless it is clearly more
    design_effect: Array  # for each unit: the dispersion, times the effect of any weights
    judged: Mask  # the units that the limits apply to
    beyond_poisson: int  # how many lie outside the 99.8% limits of Poisson counts
    checked: Checked
    codes: Codes  # the unit of each checked row; -1 for a blank
    notices: tuple[Notice, ...]

    @property
    def overall(self) -> float:
        """Observed ÷ expected in all the units together."""
        return float(self.table["observed"].sum() / self.table["expected"].sum())

    def outside(self, limits: str) -> Mask:
        """Which units are outside the "95" or the "99.8" per cent limits."""
        ends = ("95", "99.8") if limits == "95" else (limits,)
        return np.array([bool(flag) and flag.endswith(ends) for flag in self.table["flag"]])

    def by_chance(self, limits: str) -> float:
        """How many units would be outside those limits, on average, if every unit were ordinary."""
        return float(2 * TAILS[limits] * self.judged.sum())

    def most_unusual_first(self) -> Codes:
        """The units' positions in `table`, from the most unusual to the least."""
        count, expected = (self.table[name].to_numpy() / self.design_effect for name in ("observed", "expected"))
        return most_unusual_first(self.ordinary or Ordinary(1.0), count, expected)

    def to_json(self) -> dict[str, Any]:
        return {
            "column": self.column,
            "table": self.table.to_dict("records"),
            "centre": self.ordinary.centre if self.ordinary else None,
            "variance": self.ordinary.variance if self.ordinary else None,
            "dispersion": self.dispersion,
        }


def compare_units(checked: Checked, column: str, level: float) -> Units:
    sample, rows = checked.sample, checked.sample.rows
    codes, labels, notices = _units_of_rows(checked, column)
    known = codes >= 0
    count, mean = rows.weighted(rows.count)[known], rows.weighted(sample.mean)[known]
    observed, expected = np.bincount(codes[known], count), np.bincount(codes[known], mean)
    weighting = np.ones(len(labels))
    if rows.weights is not None and not rows.holds_rates:
        weighting = np.bincount(codes[known], mean * rows.weights[known]) / expected
    dispersion = dispersion_within(codes[known], rows.cluster[known], count, mean, weighting)
    effect = dispersion * weighting
    events, due = observed / effect, expected / effect

    ratio, outer = observed / expected, (1 - level) / 2
    low = np.where(events > 0, special.gammaincinv(events, outer), 0) / due  # Garwood (1936)
    high = special.gammainccinv(events + 1, outer) / due
    judged = _free(sample.fit, codes, labels, column, notices)
    ordinary, shrunken, beyond_poisson = None, np.full(len(labels), np.nan), 0
    flags = np.full(len(labels), None)
    if judged.sum() >= FEWEST_UNITS and observed[judged].any():
        ordinary = ordinary_units(events[judged], due[judged])
        centre, variance = ordinary.centre, ordinary.variance
        posterior = centre * (1 + variance * events) / (1 + variance * centre * due)
        shrunken[judged] = posterior.clip(low, high)[judged]
        for side in ("above", "below"):
            p = ordinary.mid_p(events, due, above=side == "above")
            for limits in TAILS:
                flags[judged & (p < ordinary.critical(limits))] = f"{side}_{limits}"
        poisson = Ordinary(centre).tail(observed / weighting, expected / weighting)
        beyond_poisson = int((judged & (poisson < TAILS["99.8"])).sum())
    notices += _few_units(ordinary, int(judged.sum()))
    numbers = {"observed": observed, "expected": expected, "ratio": ratio, "ratio_low": low, "ratio_high": high}
    table = pd.DataFrame({"unit": labels, **numbers, "shrunken": shrunken, "flag": pd.Series(flags, dtype=object)})
    return Units(column, table, ordinary, dispersion, effect, judged, beyond_poisson, checked, codes, (*notices,))


def dispersion_within(unit: Codes, cluster: Codes, count: Array, mean: Array, weighting: Array) -> float:
    """How many times the Poisson variance the clusters' totals have, about their own unit's ratio.

    Where no unit has two clusters, it is that of the rows. The few units with the largest excess are left out, so that
    an outbreak does not widen its own limits. It is 1 unless the excess is over two standard errors.
    """
    units = len(weighting)
    cell, cells = pd.factorize(cluster.astype(np.int64) * units + unit)
    if len(cells) > units:
        unit, count, mean = cells % units, np.bincount(cell, count), np.bincount(cell, mean)
    observed, share = np.bincount(unit, count), mean / np.bincount(unit, mean)[unit]
    fitted = observed[unit] * share
    squares = np.bincount(unit, (count - fitted) ** 2)
    due = weighting * observed * (1 - np.bincount(unit, share**2))  # their mean for multinomial counts
    noise = 2 * weighting**2 * np.bincount(unit, (fitted * (1 - share)) ** 2)
    kept = np.argsort(squares - due)[: units - min(_MOST_ASIDE, -(-units // 10))]
    total, poisson = squares[kept].sum(), due[kept].sum()
    return float(total / poisson) if poisson > 0 and total - poisson > 2 * np.sqrt(noise[kept].sum()) else 1.0


def refuse_predictor(model: ModelSpec, column: str, predictor: str) -> None:
    """A model that knows each row's unit leaves nothing to compare."""
    same = "" if predictor == column else f", as its levels are those of {quoted(predictor)}"
    without = replace(model, terms=tuple(term for term in model.terms if predictor not in term)).without_strays()
    changes = {name: value for name, value in asdict(without).items() if value != getattr(model, name)}
    raise ModelError(
        f"The units of {quoted(column)} cannot be compared while it is a predictor{same}: the model then builds each "
        "unit's own results into what is expected of it. Take it out of the predictors. It may be the cluster.",
        code="unit_is_predictor",
        remedies=(Remedy(f"Take {predictor} out of the predictors", changes), STOP),
    )


def _units_of_rows(checked: Checked, column: str) -> tuple[Codes, tuple[str, ...], list[Notice]]:
    """Each checked row's unit, the units' labels, and a notice of any rows that have none."""
    units = levels_in(identified(checked.table, column), checked.rows)
    if not 2 <= len(units) <= MOST_UNITS:
        raise DataError(
            f"{quoted(column)} has {counted(len(units), 'level')} in the rows used, and from 2 to {MOST_UNITS:,} units "
            "can be compared. Choose the column that names each row's hospital, ward or other unit.",
            code="bad_units",
            remedies=(STOP,),
        )
    units = units.in_order()
    if not (blank := units.codes < 0).any():
        return units.codes, units.labels, []
    message = (
        f"The comparison of units leaves out {counted(int(blank.sum()), 'row')} where {quoted(column)} is blank: "
        f"{named_rows(checked.table, checked.rows[blank])}. Fill it in to include them."
    )
    return units.codes, units.labels, [Notice("rows_without_unit", message, about="answers", with_finding=True)]


def _free(fit: Fit | None, codes: Codes, labels: tuple[str, ...], column: str, notices: list[Notice]) -> Mask:
    """The units that are not alone in a level of a predictor, whose coefficient would be their own."""
    free, known, units = np.ones(len(labels), dtype=bool), codes >= 0, len(labels)
    for name, variable in fit.design.coding.variables.items() if fit else ():
        assert fit
        values = fit.design.values[name][known]
        if isinstance(variable, Categorical):
            levels = values.astype(np.int64)
        elif ((values == values.min()) | (values == values.max())).all():
            levels = (values == values.max()).astype(np.int64)
        else:
            continue
        level, unit = np.divmod(pd.unique(levels * units + codes[known]), units)
        alone = np.bincount(unit, np.bincount(level)[level] > 1) == 0
        if alone.all():
            refuse_predictor(fit.spec, column, name)
        if alone.any():
            message = (
                f"Not judged: {listed([quoted(labels[code]) for code in np.flatnonzero(alone)])}. No other unit has "
                f"the same {quoted(name)}, so the model expects just what was observed. Merge that level with another."
            )
            notices.append(Notice("unit_alone_in_level", message, about="answers", with_finding=True))
        free &= ~alone
    return free


def _few_units(ordinary: Ordinary | None, judged: int) -> list[Notice]:
    if not ordinary:
        message = (
            f"There are no funnel limits, and no unit is flagged: it takes {FEWEST_UNITS} units, and some events, to "
            "estimate how much ordinary units vary. The intervals still compare each unit with what was expected."
        )
        return [Notice("no_funnel_limits", message, about="answers", with_finding=True)]
    message = (
        f"With only {judged} units, how much ordinary units vary is poorly known, so the limits are wide, and miss all "
        "but a large difference. Read each unit's interval too."
    )
    return [Notice("few_units", message, about="answers", with_finding=True)] if judged < FEW_UNITS else []
