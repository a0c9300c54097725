"""Crude and adjusted rates by group, and the ratios between the adjusted ones."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from poisscal_engine.analyses.common.crude import crude_groups
from poisscal_engine.analyses.common.margins import Margins, Setting
from poisscal_engine.analyses.common.side_by_side import exponentiated
from poisscal_engine.analyses.common.unit import Unit
from poisscal_engine.analyses.rates.options import Ratios
from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.core.notices import Notice
from poisscal_engine.core.phrases import quoted
from poisscal_engine.core.progress import Progress
from poisscal_engine.design.terms import term_label
from poisscal_engine.design.variables import Categorical
from poisscal_engine.model import Fit
from poisscal_engine.options.model import Term

MOST_RATIOS = 20_000
_DEFAULT_TABLES = 3
_BATCH = 512  # contrasts between chances to cancel


@dataclass(frozen=True, eq=False)
class Rates:
    """One grouping. Rates are in the answers' unit; `se` is of the logarithm.

    `table` is indexed by the groups, and has clusters, rows, events, exposure and crude_rate; and, if the model has
    every column of `by`, rate, ci_low, ci_high, se and df. `ratios` has predictor, level, versus, within, ratio,
    ci_low, ci_high, se, df, p and p_holm.
    """

    by: Term
    table: pd.DataFrame
    ratios: pd.DataFrame | None
    averaged: tuple[str, ...]
    held: dict[str, float]
    notices: tuple[Notice, ...] = ()

    @property
    def adjusted(self) -> bool:
        return "rate" in self.table

    @property
    def multiple(self) -> bool:
        """Whether some family has more than one ratio, so that Holm's adjustment has work to do."""
        return self.ratios is not None and bool(self.ratios.duplicated(["predictor", "within"]).any())

    @property
    def levels(self) -> list[tuple[str, ...]]:
        """The levels that name each row of `table`."""
        return [group if isinstance(group, tuple) else (group,) for group in self.table.index]

    def to_json(self) -> dict[str, Any]:
        groups = zip(self.levels, self.table.to_dict("records"), strict=True)
        return {
            "by": list(self.by),
            "averaged": list(self.averaged),
            "held": self.held,
            "groups": [{"levels": dict(zip(self.by, levels, strict=False)), **row} for levels, row in groups],
            "ratios": [] if self.ratios is None else self.ratios.to_dict("records"),
        }


def default_groupings(margins: Margins) -> list[Term]:
    """The first few factors besides the cluster, those that interact together; or all rows as one group."""
    order, factors = margins.design.spec.predictors, set(margins.factors) - {margins.design.spec.cluster}
    found = {tuple(name for name in term if name in factors) for term in margins.design.coding.terms}
    whole = [by for by in found if by and not any(set(by) < set(other) for other in found)]
    return sorted(whole, key=lambda by: [*map(order.index, by)])[:_DEFAULT_TABLES] or [()]


def group_rates(fit: Fit, margins: Margins, by: Term, unit: Unit, ratios: Ratios, progress: Progress) -> Rates:
    groups = crude_groups(fit.design, by, unit)
    if not set(by) <= set(fit.spec.predictors):
        table = pd.DataFrame(groups.totals, groups.index)
        return Rates(by, table[groups.totals["rows"] > 0], None, (), {})

    known = {name: margins.levels(name) for name in by}
    weights = margins.combinations({name: Setting.each(np.array([*known[name].values()])) for name in by})
    places = np.zeros(1, dtype=np.intp)
    for name, levels in groups.levels.items():
        place = {level: index for index, level in enumerate(levels)}
        places = np.add.outer(places * len(levels), [place[level] for level in known[name]]).ravel()
    columns = dict(groups.totals)
    for name, values in rates_at(fit, weights, unit, progress).items():
        columns[name] = np.full(len(columns["rows"]), np.nan)
        columns[name][places] = values

    labels = {name: [*levels] for name, levels in known.items()}
    notices = []
    size = sum(len(weights) * (len(own) - 1) // 2 for own in labels.values())
    if ratios == "pairwise" and size > MOST_RATIOS:
        message = (
            f"Every pair of levels of {quoted(term_label(by))} would make {size:,} ratios; the limit is "
            f"{MOST_RATIOS:,}. Each level is compared with the reference instead."
        )
        notices.append(Notice("too_many_ratios", message, about="answers"))
        ratios = "control"
    compared = _ratios(fit, labels, weights, ratios, progress) if ratios != "none" and len(weights) > 1 else None
    return Rates(by, pd.DataFrame(columns, groups.index), compared, *margins.besides(by), tuple(notices))


def rates_at(fit: Fit, weights: Array, unit: Unit, progress: Progress) -> dict[str, Array]:
    """rate, ci_low, ci_high, se and df, for each row of weights on the coefficients."""
    found = _in_batches(fit, weights, progress)
    scaled = {name: unit.exposure * found[name] for name in ("ci_low", "ci_high")}
    return {"rate": unit.exposure * found["ratio"], **scaled, "se": found["se"], "df": found["df"]}


def holm(p: Array) -> Array:
    """Holm's step-down adjustment, with each row a family. An undefined p-value stays so, and is not counted."""
    order = np.argsort(p, axis=1)
    remaining = np.count_nonzero(~np.isnan(p), axis=1, keepdims=True) - np.arange(p.shape[1])
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, 1) * remaining, axis=1)
    return np.take_along_axis(np.minimum(stepped, 1), order.argsort(axis=1), 1)


def _ratios(fit: Fit, levels: dict[str, list[str]], weights: Array, kind: Ratios, progress: Progress) -> pd.DataFrame:
    """Ratios between each predictor's levels, within each combination of the others, which is one family for Holm."""
    cells = np.arange(len(weights)).reshape([len(own) for own in levels.values()])
    names: list[tuple[str, str, str, str]] = []
    contrasts, shapes = [], []
    for axis, (name, own) in enumerate(levels.items()):
        versus, level = _pairs(fit, name, len(own), kind)
        families = np.moveaxis(cells, axis, -1).reshape(-1, len(own))
        contrasts.append(weights[families[:, level].ravel()] - weights[families[:, versus].ravel()])
        shapes.append((len(families), len(level)))
        others = [[f"{other} = {text}" for text in texts] for other, texts in levels.items() if other != name]
        for within in map(", ".join, product(*others)):
            names += [(name, own[a], own[b], within) for a, b in zip(level, versus, strict=True)]
    found = _in_batches(fit, np.vstack(contrasts), progress)
    pieces = np.split(found["p"], np.cumsum([*map(math.prod, shapes)])[:-1])
    adjusted = [holm(p.reshape(shape)).ravel() for p, shape in zip(pieces, shapes, strict=True)]
    named = dict(zip(("predictor", "level", "versus", "within"), zip(*names, strict=True), strict=True))
    return pd.DataFrame({**named, **found, "p_holm": np.concatenate(adjusted)})


def _pairs(fit: Fit, name: str, levels: int, kind: Ratios) -> tuple[Codes, Codes]:
    """The denominators and the numerators. The reference level is always a denominator."""
    variable = fit.design.coding.variables[name]
    order = np.array(variable.coded(True)) if isinstance(variable, Categorical) else np.arange(levels)
    first, second = np.triu_indices(levels, 1, levels)
    kept = slice(None) if kind == "pairwise" else first == 0
    return order[first[kept]], order[second[kept]]


def _in_batches(fit: Fit, contrasts: Array, progress: Progress) -> dict[str, Array]:
    batches = []
    for start in range(0, len(contrasts), _BATCH):
        progress("Computing adjusted rates")
        batches.append(exponentiated(fit.estimates(contrasts[start : start + _BATCH])))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
