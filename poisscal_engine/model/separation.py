"""Separation: a direction of β that lowers the means of some rows without events, and changes no other row."""

import numpy as np

from poisscal_engine.core.arrays import Array, Codes, total
from poisscal_engine.gee.kernels.panel import Block, Panel
from poisscal_engine.gee.matrices import is_positive, whitener

_ZERO = 1e-6  # a change in a log mean, along a direction that changes them by 1 in root mean square
_SUSPECT = 1e-9  # its square, well above the Gram matrix's rounding
_FIRST_CLUSTERS = 500


def find_separation(panel: Panel) -> tuple[Array, Codes] | None:
    """A separating direction (p) and the rows whose means it lowers, or None.

    Their rate is then estimated as zero. With a working correlation the equations may still have a root, but only
    because other rows' residuals leak into these rows' score, so it must be looked for before solving.
    """
    if not len(unseen := _unconstrained(panel)):
        return None
    from scipy.optimize import linprog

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


def _unconstrained(panel: Panel) -> Array:
    """The directions that change no row with events, a row each."""

    def gram(block: Block, clusters: slice = slice(None)) -> Array:
        x = block.x[..., clusters]
        return block.columns.keeping(clusters).cross(x * (block.count[:, clusters] > 0), x) / panel.rows

    least = _SUSPECT * panel.gram
    first = gram(panel.blocks[0], slice(_FIRST_CLUSTERS))  # these usually settle it
    if is_positive(first - least) or is_positive((whole := total(panel.map(gram))) - least):
        return np.empty((0, panel.width))
    whitening = whitener(panel.gram)
    shares, directions = np.linalg.eigh(whitening @ whole @ whitening.T)
    if not len(suspects := directions[:, shares <= _SUSPECT].T @ whitening):
        return suspects

    def exactly(block: Block) -> Array:
        changes = block.columns.combine(suspects, block.x)[:, block.count > 0]
        return changes @ changes.T / panel.rows

    shares, mixes = np.linalg.eigh(total(panel.map(exactly)))
    return mixes[:, shares < _ZERO**2].T @ suspects
