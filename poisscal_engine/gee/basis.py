"""A well-conditioned basis for the design, so that no result depends on the predictors' scale or centring."""

from dataclasses import replace

import numpy as np

from poisscal_engine.arrays import Array
from poisscal_engine.gee.failures import Redundant
from poisscal_engine.gee.panel import Block, Panel, combine, cross, flat

_GOOD = 1e-4  # smallest eigenvalue, of the Gram matrix with a unit diagonal, that needs no change of basis
_FACTORABLE = 1e-11  # below this the Gram matrix has lost too many digits to tell the rank
_REDUNDANT = 1e-9  # share of a column's length that earlier columns leave unexplained


def condition(panel: Panel) -> tuple[Panel, Array]:
    """The panel with x replaced, in place, by Tx; and T. Coefficients γ of the new columns give β = T′γ."""
    lengths = np.sqrt(np.diag(panel.gram))
    lengths[lengths == 0] = 1
    unit = panel.gram / np.outer(lengths, lengths)
    smallest = np.linalg.eigvalsh(unit)[0]
    if smallest > _GOOD:
        return panel, np.eye(panel.width)
    lower = np.linalg.cholesky(unit) if smallest > _FACTORABLE else _triangle(panel, lengths).T
    transform = np.tril(np.linalg.inv(lower * np.sign(np.diag(lower)))) / lengths

    def apply(block: Block) -> Array:
        block.x[:] = combine(transform, block.x)
        return cross(block.x, block.x)

    return replace(panel, gram=np.sum(panel.map(apply), axis=0) / panel.rows), transform


def invert(information: Array) -> Array:
    """The inverse of a symmetric matrix whose rows may be on very different scales; NaN if it is singular."""
    with np.errstate(all="ignore"):
        root = np.sqrt(np.diag(information))
        scales = np.outer(root, root)
        try:
            inverse = np.linalg.inv(information / scales) / scales
        except np.linalg.LinAlgError:
            return np.full_like(information, np.nan)
        return (inverse + inverse.T) / 2


def _triangle(panel: Panel, lengths: Array) -> Array:
    """R of the design's QR factorisation, its columns scaled to unit length, taken a block at a time."""
    parts = panel.map(lambda block: np.linalg.qr(flat(block.x).T / lengths, mode="r"))
    upper = np.linalg.qr(np.vstack([*parts, np.zeros_like(panel.gram)]), mode="r") / np.sqrt(panel.rows)
    for column in np.flatnonzero(np.abs(np.diag(upper)) < _REDUNDANT)[:1]:
        shares = np.linalg.solve(upper[:column, :column], upper[:column, column])
        raise Redundant(int(column), np.flatnonzero(np.abs(shares) > 1e-6).tolist())
    return upper
