"""Separation: a direction of β that lowers the means of some rows without events, and changes no other row."""

import numpy as np

from poisscal_engine.arrays import Array, Codes, total
from poisscal_engine.gee.panel import Block, Panel

_ZERO = 1e-6  # a change in a log mean, along a direction that changes them by 1 in root mean square


def find_separation(panel: Panel) -> tuple[Array, Codes] | None:
    """Such a direction and those rows, if there is one. The equations then have no finite solution."""
    from scipy.linalg import eigh
    from scipy.optimize import linprog

    eventful = total(panel.map(lambda block: block.columns.cross(block.x * (block.count > 0), block.x))) / panel.rows
    shares, directions = eigh(eventful, panel.gram)
    unseen = directions[:, shares < _ZERO**2].T  # directions that no row with events constrains
    if not len(unseen):
        return None

    def moved(block: Block) -> tuple[Array, Codes]:
        changes = block.columns.combine(unseen, block.x)
        changes[np.abs(changes) < _ZERO] = 0
        cells = changes.any(axis=0) & (block.count == 0)
        return changes[:, cells].T, block.rows[cells]

    changes, rows = map(np.concatenate, zip(*panel.map(moved), strict=True))
    if not len(rows):
        return None
    distinct = np.unique(changes.round(9), axis=0)
    best = linprog(distinct.sum(axis=0), A_ub=distinct, b_ub=np.zeros(len(distinct)), bounds=(-1, 1))
    if not best.success or not (lowered := changes @ best.x < -_ZERO).any():
        return None
    return best.x @ unseen, np.sort(rows[lowered])
