"""Rows in the user's order, sorted and cut into the blocks of a panel."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from poisscal_engine.core.arrays import Array, Codes, narrowed, total
from poisscal_engine.core.parallel import map_blocks
from poisscal_engine.gee.kernels.levels import Levels
from poisscal_engine.gee.kernels.panel import BLOCK_CELLS, Block, Panel
from poisscal_engine.gee.kernels.stored_columns import WHOLE, Columns, Slots, flat

_BLOCK_ROWS = (4_096, 45_000)
_MOST_PADDING = 2_048  # cells; more would cost more than another block does
_SLOT_COST = 4  # in columns that every cluster stores
_LEVELS_COST = 20  # the same, for a term that is summed by level
_LEVELS_CELLS = 3_000_000  # of such a block, were its columns written out

Fill = Callable[[Array, Codes], None]
"""`fill(out, rows)` writes columns of the design matrix for those rows, transposed."""


@dataclass(frozen=True, eq=False)
class Sparse:
    """The same design as a few common columns, and t terms in each of which a row has at most one column not zero."""

    common: Codes
    fill: Fill  # of the common columns
    columns: Codes  # t × rows; 0 for none
    values: Array  # t × rows


@dataclass(frozen=True, eq=False)
class Rows:
    """The data in the user's order."""

    fill: Fill
    width: int
    count: Array
    exposure: Array | None
    weights: Array | None
    cluster: Codes
    visit: Codes | None  # of a narrow signed type
    sparse: Sparse | None = None


def lay_out(data: Rows) -> Panel:
    """Sort the rows by cluster and visit, and cut them into blocks."""
    order = _order(data.cluster, data.visit)
    sizes = np.bincount(data.cluster)
    starts = np.cumsum(sizes) - sizes
    stored = _columns_stored(data)

    by_level = _levels_if_quicker(data)
    groups = _cut(sizes, stored, lambda columns: _LEVELS_CELLS if by_level(columns) else BLOCK_CELLS)
    extras = 1 + (data.exposure is not None) + (data.weights is not None)
    widths = [stored(group) for group in groups]
    heights = [(len(sparse.common) if (sparse := by_level(width)) else width) + extras for width in widths]
    edges = np.cumsum([height * len(group) * sizes[group[0]] for height, group in zip(heights, groups, strict=True)])
    spaces = np.split(np.empty(edges[-1]), edges[:-1])  # one large array is much quicker to get than many small ones

    def build(index: int) -> tuple[Block, Array]:
        own = sizes[groups[index]]
        position = np.arange(own[0])[:, None]
        padded = own[-1] < own[0]
        rows = starts[groups[index]] + (np.minimum(position, own - 1) if padded else position)
        if order is not None:
            rows = order.take(rows)
        space = spaces[index].reshape(-1, *rows.shape)
        x, spare = space[:-extras], iter(space[-extras:])

        def root(values: Array | None) -> Array | None:
            return None if values is None else np.sqrt(values.take(rows), out=next(spare))

        design: Array | Levels = x
        if sparse := by_level(widths[index]):
            sparse.fill(flat(x), rows.ravel())
            places, values = sparse.columns.take(rows, axis=1), sparse.values.take(rows, axis=1) * (position < own)
            columns, design = WHOLE, Levels(data.width, sparse.common, x, places.astype(np.intp), values)
        else:
            columns = _fill(x, data, rows)
        count = data.count.take(rows, out=next(spare), mode="clip")
        exposure, weight = root(data.exposure), root(data.weights)
        if padded:
            padding = np.flatnonzero(position >= own)
            flat(x)[:, padding] = 0
            flat(space)[-extras:, padding] = 1
        visit = None if data.visit is None else data.visit.take(rows)
        block = Block(groups[index], own, rows.astype(np.int32), columns, design, count, exposure, weight, visit)
        return block, block.gram()

    sequence = np.argsort([group[len(group) // 2] for group in groups])  # neighbours in the data share the cache
    in_sequence = map_blocks(build, sequence.tolist())
    built = [in_sequence[place] for place in np.argsort(sequence)]
    return Panel(tuple(block for block, _ in built), total(gram for _, gram in built) / len(data.count))


def _columns_stored(data: Rows) -> Callable[[Codes], int]:
    """The function that tells how many columns a block of some clusters stores."""
    if not (sparse := data.sparse):
        return lambda _: data.width
    bits, common = data.width.bit_length(), len(sparse.common)
    pairs = (data.cluster << bits | sparse.columns).ravel()
    pairs = np.sort(pairs[_changes(pairs)])
    slots = np.bincount(pairs[_changes(pairs)] >> bits)

    def stored(clusters: Codes) -> int:
        most = int(slots[clusters].max())
        return common + most if common + _SLOT_COST * most < data.width else data.width

    return stored


def _levels_if_quicker(data: Rows) -> Callable[[int], Sparse | None]:
    """The function that gives the sparse design, if a block that stores so many columns should be summed by level."""
    sparse = data.sparse
    quicker = sparse and len(sparse.common) + _LEVELS_COST * len(sparse.columns) < data.width
    return lambda stored: sparse if quicker and stored == data.width else None


def _fill(x: Array, data: Rows, rows: Codes) -> Columns:
    """Write the design of a grid of rows into `x`, in slots if it has no room for every column."""
    if len(x) == data.width or not (sparse := data.sparse):
        data.fill(flat(x), rows.ravel())
        return WHOLE
    edge, (height, clusters) = len(sparse.common), rows.shape
    sparse.fill(flat(x[:edge]), rows.ravel())
    columns, values = sparse.columns.take(rows, axis=1), sparse.values.take(rows, axis=1)
    if len(x) - edge == len(columns) and (columns == columns[:, :1]).all():  # as sites are, which clusters never leave
        x[edge:] = values
        return Slots(data.width, sparse.common, columns[:, 0].astype(np.intp))

    cells = columns.reshape(-1, clusters)
    order, cluster = np.argsort(cells, axis=0), np.arange(clusters)
    ascending = cells[order, cluster]
    slot = np.cumsum(_changes(ascending), axis=0) - 1
    own = np.zeros((len(x) - edge, clusters), dtype=np.intp)
    own[slot, cluster] = ascending
    x[edge:] = 0
    x[edge + slot, order % height, cluster] = values.reshape(cells.shape)[order, cluster]
    return Slots(data.width, sparse.common, own)


def _changes(values: Codes) -> np.ndarray:
    """Whether each row differs from the one before; the first does."""
    changes = np.ones(values.shape, dtype=bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def _order(cluster: Codes, visit: Codes | None) -> Codes | None:
    """The rows by cluster and visit; None if they stand so already."""
    same = cluster[1:] == cluster[:-1]
    if ((cluster[1:] > cluster[:-1]) | (same if visit is None else same & (visit[1:] >= visit[:-1]))).all():
        return None
    key = cluster if visit is None else cluster * (int(visit.max()) + 1) + visit
    bits = len(key).bit_length()
    if int(key.max()).bit_length() + bits > 63:
        return np.argsort(key, kind="stable")
    packed = key << bits | np.arange(len(key))  # sorting keys that carry their positions is far quicker than argsort
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def _cut(sizes: Codes, stored: Callable[[Codes], int], cells: Callable[[int], int]) -> list[Codes]:
    """The clusters of each block, which has room for some `cells` according to the columns that it stores."""
    order = np.argsort(narrowed(sizes.max() - sizes), kind="stable")  # narrow integers get a radix sort
    fewest, most = _BLOCK_ROWS
    groups = []
    while len(order):
        size = sizes[order[0]]
        columns = stored(order[: max(1, most // size)])
        block_rows = max(fewest, min(most, cells(columns) // columns))
        group = order[: max(1, block_rows // size)]
        if sizes[group[-1]] < size:
            group = group[: np.searchsorted(np.cumsum(size - sizes[group]), _MOST_PADDING, side="right")]
        groups.append(group)
        order = order[len(group) :]
    return groups
