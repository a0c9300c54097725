"""A design in the form that the solver works on."""

from collections.abc import Iterator

import numpy as np

from poisscal_engine.core import limits
from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.core.errors import DataError, ModelError
from poisscal_engine.core.notices import Remedy
from poisscal_engine.core.phrases import named_rows, quoted
from poisscal_engine.design.choices import remove_term, simpler_structures
from poisscal_engine.design.coding import Coding, Values
from poisscal_engine.design.design import Design
from poisscal_engine.design.variables import Categorical
from poisscal_engine.gee.kernels.block_layout import Rows, Sparse, lay_out
from poisscal_engine.gee.kernels.lag_sums import visits
from poisscal_engine.gee.kernels.panel import Block, Panel
from poisscal_engine.gee.kernels.stored_columns import WHOLE, Columns, Slots
from poisscal_engine.options.model import STRUCTURE_NAMES

_WIDE_TERM = 8  # columns; narrower terms are quicker with their zeros
_SPARED_CELLS = 100_000  # and so are small designs
_PIECE = 16_384


def panel_of(design: Design) -> Panel:
    _refuse_clusters_as_numbers(design)
    coding, ranks = design.coding, design.visits.ranks if design.spec.needs_time and design.visits else None
    large = coding.width * len(design.rows) >= _SPARED_CELLS
    panel = lay_out(
        Rows(
            fill=lambda out, rows: coding.fill(out, design.values, rows),
            width=coding.width,
            count=design.count,
            exposure=design.exposure,
            weights=design.weights,
            cluster=design.clusters.codes,
            visit=None if ranks is None else ranks.codes,
            sparse=_sparse(coding, design.values) if large else None,
        )
    )
    if ranks is not None:
        _refuse_repeated_times(design, panel)
    return panel


def pieces(coding: Coding, panel: Panel, values: Values, rows: int) -> Iterator[tuple[Codes, Columns, Array]]:
    """The transposed design of any rows, a few thousand at a time, with slots if the panel has them."""
    sparse = _sparse(coding, values) if panel.slotted else None
    for start in range(0, rows, _PIECE):
        piece = np.arange(start, min(rows, start + _PIECE))
        x = np.empty((len(panel.common), len(piece)))
        if sparse:
            sparse.fill(x, piece)
            slots = Slots(coding.width, sparse.common, sparse.columns[:, piece].astype(np.intp))
            yield piece, slots, np.vstack([x, sparse.values[:, piece]])
        else:
            coding.fill(x, values, piece)
            yield piece, WHOLE, x


def _sparse(coding: Coding, values: Values) -> Sparse | None:
    """The design without the zeros of its many-levelled factors, if it has any."""
    widths = {term: span.stop - span.start for term, span in coding.spans.items() if coding.is_sparse(term)}
    wide = [term for term, width in widths.items() if width >= _WIDE_TERM]
    if not wide:
        return None
    # Only the cluster can have so many levels, and its p × p matrices keep their short form only with one slot.
    wide = [term for term in wide if widths[term] >= limits.LEVELS and len(term) < 2] or wide
    common = np.flatnonzero([column.term not in wide for column in coding.columns])
    columns, entries = map(np.array, zip(*(coding.entries(term, values) for term in wide), strict=True))
    return Sparse(common, lambda out, rows: coding.fill(out, values, rows, wide), columns, entries)


def _refuse_clusters_as_numbers(design: Design) -> None:
    spec, name = design.spec, design.spec.cluster
    if name not in spec.predictors or isinstance(design.coding.variables[name], Categorical):
        return
    splines = {other: degrees for other, degrees in spec.splines.items() if other != name}
    as_category = {"categorical": (*spec.categorical, name), "splines": splines}
    raise ModelError(
        f"Column {quoted(name)} names the clusters, and as a number it would fit a trend in their ids. Treat it as "
        "categorical, which gives each cluster its own rate, or remove it from the predictors.",
        code="cluster_as_predictor",
        remedies=(Remedy("Give each cluster its own rate", as_category), remove_term(spec, [name])),
    )


def _refuse_repeated_times(design: Design, panel: Panel) -> None:
    def repeated(block: Block) -> np.ndarray:
        same = visits(block)[1:] == visits(block)[:-1]
        if block.padded:
            same &= block.real[1:]
        return np.concatenate([block.rows[1:][same], block.rows[:-1][same]]) if same.any() else block.rows[0, :0]

    if not len(rows := np.concatenate(panel.map(repeated))):
        return
    assert design.visits is not None
    spec, rows, ranks = design.spec, np.unique(rows), design.visits.ranks
    raise DataError(
        f"The time {quoted(spec.time)} repeats within a cluster in {named_rows(design.table, design.rows[rows])}: "
        f"{spec.cluster} {design.clusters.label(design.clusters.codes[rows[0]])} has "
        f"{quoted(ranks.label(ranks.codes[rows[0]]))} more than once. The {STRUCTURE_NAMES[spec.correlation]} "
        "correlation needs one row for each time. Correct or sum those rows, or choose a structure that needs no time.",
        code="repeated_time",
        remedies=simpler_structures(spec),
    )
