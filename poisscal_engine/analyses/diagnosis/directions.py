"""The checks that a model allows, each with the columns that would take up its departure."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from poisscal_engine.core.arrays import Array
from poisscal_engine.core.parallel import map_blocks
from poisscal_engine.design.design import Design
from poisscal_engine.design.time_at_risk import may_end_at_events
from poisscal_engine.design.variables import Categorical, Spline
from poisscal_engine.model import Fit
from poisscal_engine.model.added_columns import Product
from poisscal_engine.options.model import ModelSpec
from poisscal_engine.options.timeline import BUILT

Fault = Literal["shape", "link", "exposure", "interaction", "drift"]

MOST_LEVELS = 8  # of a category whose interaction is checked
_FURTHEST = 3.0  # standard deviations, so that a few extreme rows do not make up a column
_CONSTANT = 1e-9
_SIMPLER = 9  # times the share of the error rate that goes to the more intricate of a check's two columns


@dataclass(frozen=True, eq=False)
class Direction:
    """One check. `columns` are the user's that it is about; `shares` has the weight of each of its `added` columns."""

    fault: Fault
    columns: tuple[str, ...]
    added: tuple[Product, ...]
    shares: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Directions:
    """`predictors` has the standardised columns of the predictors and of the log rate."""

    checks: tuple[Direction, ...]
    predictors: tuple[Array, ...]
    too_many_levels: tuple[str, ...]  # the categories whose interactions are not checked


def directions(fit: Fit, effect: str | None) -> Directions:
    design, spec = fit.design, fit.spec
    names = own_predictors(spec, effect)
    coded = dict(zip(names, map_blocks(lambda name: _coded(design, name), names), strict=True))
    checks = [check for name, own in coded.items() if (check := _shape(design, name, own))]
    rate = _standardised(np.log(fit.rate))
    checks += [Direction("link", (), ((own, own),), (1,)) for own in rate]
    if spec.exposure and design.exposure is not None and not may_end_at_events(design):
        logged = _standardised(np.log(design.exposure), np.inf)
        checks += [Direction("exposure", (spec.exposure,), ((own,),), (1,)) for own in logged]
    crowded = []
    for name in coded if effect in coded else ():
        if effect and name != effect and not any({effect, name} <= set(term) for term in design.coding.terms):
            crowded += [one for one in (effect, name) if not coded[one]]
            if added := tuple(product(coded[effect], coded[name])):
                checks.append(Direction("interaction", (effect, name), added, (1,) * len(added)))
    if spec.time and spec.time not in spec.predictors and not may_end_at_events(design):
        for own in _standardised(times(design), np.inf):
            checks.append(Direction("drift", (spec.time,), ((own,), (own, own)), (_SIMPLER / 3, 1)))
    every = (*(own for columns in coded.values() for own in columns), *rate)
    return Directions(tuple(checks), every, tuple(dict.fromkeys(crowded)))


def own_predictors(spec: ModelSpec, effect: str | None) -> list[str]:
    """Those to check: not the cluster, nor what an intervention or a season adds, unless that is the effect."""
    return [name for name in spec.predictors if name != spec.cluster and (name == effect or name not in BUILT)]


def times(design: Design) -> Array:
    """Each used row's time: a number, days since the first date, or the rank of a visit's name."""
    visits = design.visits
    assert visits
    return visits.ranks.codes.astype(float) if visits.times is None else visits.times[visits.ranks.codes]


def _coded(design: Design, name: str) -> list[Array]:
    """A number standardised; or a centred indicator of each level of a category, and of only one if it has two."""
    variable, values = design.coding.variables[name], design.values[name]
    if not isinstance(variable, Categorical):
        return _standardised(values)
    levels = len(variable.levels)
    indicators = [values == level for level in range(levels == 2, levels if levels <= MOST_LEVELS else 0)]
    return [own - own.mean() for own in indicators]


def _shape(design: Design, name: str, coded: list[Array]) -> Direction | None:
    """Against a line, a square and a cube. Against a spline, the two slowest waves that it is too stiff to follow."""
    variable = design.coding.variables[name]
    if isinstance(variable, Spline):
        degrees = variable.degrees
        angle = np.interp(design.values[name], variable.knots, np.linspace(0, np.pi, degrees + 1))
        return Direction("shape", (name,), tuple((np.cos((degrees + more) * angle),) for more in (1, 2)), (1, 1))
    if isinstance(variable, Categorical) or not coded:
        return None
    return Direction("shape", (name,), ((coded[0],) * 2, (coded[0],) * 3), (_SIMPLER, 1))


def _standardised(values: Array, furthest: float = _FURTHEST) -> list[Array]:
    """The one column, or none if the values are all the same."""
    centre = values.mean()
    centred = values - centre
    spread = np.sqrt(centred @ centred / len(values))
    if spread <= _CONSTANT * max(abs(centre), _CONSTANT):
        return []
    centred /= spread
    return [centred.clip(-furthest, furthest, out=centred)]
