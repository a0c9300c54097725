"""Questions about the rows' weights."""

from collections.abc import Iterator

import numpy as np

from poisscal_engine.core.arrays import determines
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import named_rows, quoted
from poisscal_engine.design.choices import use_structure
from poisscal_engine.design.design import Design
from poisscal_engine.design.dropout import Dropout
from poisscal_engine.options.model import STRUCTURE_NAMES

_FEWEST_WITHDRAWN, _SHARE_WITHDRAWN = 5, 0.02
_HEAVY = 20.0
_CHANCE = 0.01  # that leaving does not depend on the counts, when it would not matter who stayed
_LEAST_EFFECTIVE = 0.25  # share of a visit's rows
_FEWEST_UNLIKELY, _SHARE_UNLIKELY = 8, 0.03


def weights_vary_within_clusters(design: Design) -> bool:
    """Then only independence is sure to give the weighted population's ratios."""
    return design.weights is not None and not determines(design.clusters.codes, design.weights)


def weights_with_correlation(design: Design) -> Iterator[Notice]:
    """A working correlation mixes a cluster's rows, and so gives one row's residual another's weight."""
    spec = design.spec
    if spec.correlation != "independence" and weights_vary_within_clusters(design):
        message = (
            f"The {'dropout weights' if spec.dropout_weights else f'weights in {quoted(spec.weights)}'} vary within "
            f"clusters, and the {STRUCTURE_NAMES[spec.correlation]} correlation mixes each row's weight with its "
            "neighbours' counts. That biases the ratios, and finds effects that are not there. Independence does not."
        )
        remedies = (use_structure("independence"),)
        yield Notice("weights_with_correlation", message, about="correlation", remedies=remedies)


def dropout_by_rule(design: Design, dropout: Dropout | None) -> Iterator[Notice]:
    """Weights need some of every kind to stay. None do where a protocol withdraws everyone above some count."""
    if dropout and _withdrawn(dropout):
        message = (
            f"{dropout.irreplaceable:,} of the {len(design.clusters):,} clusters left after a count of "
            f"{quoted(design.spec.count)} at which all but nobody stayed, as if withdrawn by a rule. Later visits then "
            "describe only those who were never withdrawn, and no weights can mend that. Filter to the visits before "
            "anyone left, or go on and report the results as those of the clusters that stayed."
        )
        yield Notice("dropout_by_rule", message)


def _withdrawn(dropout: Dropout) -> bool:
    return dropout.irreplaceable >= max(_FEWEST_WITHDRAWN, _SHARE_WITHDRAWN * len(dropout.attendance.last_visits))


def extreme_weights(design: Design) -> Iterator[Notice]:
    """Dropout so harsh that the weights are very large, or would be if any of the likeliest leavers had stayed."""
    if design.dropout and (cause := _few_in_effect(design, design.dropout) or _unlikely_to_finish(design.dropout)):
        message = (
            f"{cause} Too few who were likely to leave have stayed to stand for the rest, so the estimates are "
            "unstable and their intervals may be too narrow. Filter out the late visits, or report the analysis both "
            "with and without weights."
        )
        unweighted = {"dropout_weights": False, "accept": (*design.spec.accept, "informative_dropout")}
        yield Notice("extreme_weights", message, remedies=(Remedy("Go on without weights", unweighted),))


def _few_in_effect(design: Design, dropout: Dropout) -> str | None:
    """Large weights that leave some visit with few rows in effect, by Kish's (Σw)²/Σw²."""
    if not design.visits or (weights := dropout.weights).max() < _HEAVY:
        return None
    visits = dropout.attendance.visits
    seen, effective = np.bincount(visits), np.bincount(visits, weights) ** 2 / np.bincount(visits, weights**2)
    worst = int((effective / seen).argmin())
    if effective[worst] >= _LEAST_EFFECTIVE * seen[worst]:
        return None
    heavy = named_rows(design.table, design.rows[weights >= _HEAVY])
    return (
        f"The dropout weights are extreme: they run from 1 to {weights.max():,.0f}, and pass {_HEAVY:.0f} in {heavy}. "
        f"At {design.spec.time} {design.visits.ranks.label(worst)}, the {seen[worst]:,} rows count in effect as "
        f"{effective[worst]:,.0f}."
    )


def _unlikely_to_finish(dropout: Dropout) -> str | None:
    """The weights look mild when every cluster that would have had a large one has left, so the leavers are counted."""
    unlikely, clusters = int(np.count_nonzero(dropout.finishing < 1 / _HEAVY)), len(dropout.attendance.last_visits)
    if unlikely < max(_FEWEST_UNLIKELY, _SHARE_UNLIKELY * clusters) or not dropout.p < _CHANCE or _withdrawn(dropout):
        return None
    return (
        f"{unlikely:,} of the {clusters:,} clusters left with counts that gave them under 1 chance in {_HEAVY:.0f} of "
        "reaching the last visit."
    )
