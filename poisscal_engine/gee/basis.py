"""A well-conditioned basis for the design, so that no result depends on the predictors' scale or centring."""

from dataclasses import replace

import numpy as np

from poisscal_engine.core import limits
from poisscal_engine.core.arrays import Array, total
from poisscal_engine.gee.failures import Redundant, TooLargeToCondition
from poisscal_engine.gee.kernels.panel import Block, Panel
from poisscal_engine.gee.kernels.stored_columns import flat
from poisscal_engine.gee.matrices import diagonal_like, is_positive, unit_diagonal, with_corner

_GOOD = 1e-4  # smallest eigenvalue, of the Gram matrix with a unit diagonal, that needs no change of basis
_USABLE = 1e-6  # the same, that is not worth storing every column for
_FACTORABLE = 1e-11  # below this the Gram matrix has lost too many digits to tell the rank
_REDUNDANT = 1e-9  # share of a column's length that earlier columns leave unexplained
_SOURCE = 1e-6  # share that an earlier column needs, to be named as explaining it


def condition(panel: Panel) -> tuple[Panel, Array]:
    """The panel with x replaced, in place, by Tx; and T. Coefficients γ of the new columns give β = T′γ.

    Columns in slots would fill with numbers if they were mixed, so they are left alone if that is good enough.
    """
    if _exceeds(panel.gram, _GOOD):
        return panel, _identity(panel)
    if doubtful := panel.slotted and not _exceeds(panel.gram, _USABLE):
        _try_first_suspect(panel)
    panel, transform = _orthonormalise(panel)
    if doubtful and not _exceeds(panel.gram, _USABLE):
        if panel.rows * panel.width > limits.DESIGN_CELLS:  # as only the clusters' own coefficients can make it
            raise TooLargeToCondition
        panel, further = _orthonormalise(panel.expanded())
        transform = further @ transform
    return panel, transform


def _orthonormalise(panel: Panel) -> tuple[Panel, Array]:
    """The panel with its common columns made orthonormal, unless they are near enough so already; and T."""
    gram = panel.gram[np.ix_(panel.common, panel.common)]
    if _exceeds(gram, _GOOD):
        return panel, _identity(panel)
    unit, lengths = unit_diagonal(gram)
    lower = np.linalg.cholesky(unit) if _exceeds(gram, _FACTORABLE) else _triangle(panel, lengths).T
    corner = np.tril(np.linalg.inv(lower * np.sign(np.diag(lower)))) / lengths
    transform = with_corner(panel.gram, panel.common, corner)

    def apply(block: Block) -> Array:
        block.change_basis(transform)
        return block.gram()

    return replace(panel, gram=total(panel.map(apply)) / panel.rows), transform


def _identity(panel: Panel) -> Array:
    return diagonal_like(panel.gram, np.ones(panel.width))


def _triangle(panel: Panel, lengths: Array) -> Array:
    """R of the common columns' QR factorisation, with each scaled to unit length, taken a block at a time."""
    common = panel.common
    parts = panel.map(lambda block: np.linalg.qr(flat(block.common_part(common)).T / lengths, "r"))
    upper = np.linalg.qr(np.vstack([*parts, np.zeros((len(common), len(common)))]), "r") / np.sqrt(panel.rows)
    for column in np.flatnonzero(np.abs(np.diag(upper)) < _REDUNDANT)[:1]:
        shares = np.linalg.solve(upper[:column, :column], upper[:column, column])
        raise Redundant(int(common[column]), common[:column][np.abs(shares) > _SOURCE].tolist())
    return upper


def _try_first_suspect(panel: Panel) -> None:
    """Refuse a factor that another explains, as regions do sites, in one pass instead of a factorisation.

    The Gram matrix has the digits to point to such a column, but only the rows can confirm it.
    """
    unit, lengths = unit_diagonal(panel.gram)
    values, vectors = np.linalg.eigh(unit)
    upper = np.linalg.qr((vectors * np.sqrt(values.clip(0))).T, "r")
    if not (column := int(np.argmax(upper.diagonal() ** 2 < _FACTORABLE))):
        return
    shares = np.linalg.solve(unit[:column, :column], unit[:column, column])
    weights = np.r_[shares, -1, np.zeros(panel.width - column - 1)] / lengths
    squares = panel.map(lambda block: np.sum(block.combine(weights) ** 2))
    if sum(squares) / panel.rows < _REDUNDANT**2:
        raise Redundant(column, np.flatnonzero(np.abs(shares) > _SOURCE).tolist())


def _exceeds(gram: Array, least: float) -> bool:
    """Whether every eigenvalue of the Gram matrix exceeds `least`, with the columns at unit length."""
    return is_positive(gram - diagonal_like(gram, least * gram.diagonal()))
