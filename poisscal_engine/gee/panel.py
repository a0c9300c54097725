"""Clusters laid out in rectangular blocks that fit the processor's cache.

A block holds k clusters of similar size side by side, as an m × k grid with a cluster in each column. A sum within
clusters is then a sum down columns, and the previous visit is the row above. Shorter clusters are padded with cells
whose predictors are all zero and whose count equals their mean, so that they add nothing to any sum.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from poisscal_engine.arrays import Array, Codes, Mask, total
from poisscal_engine.parallel import map_blocks

R = TypeVar("R")

BLOCK_CELLS = 300_000  # rows × coefficients
_BLOCK_ROWS = (4_096, 40_000)
_MOST_PADDING = 2_048  # cells; more would cost more than another block does


@dataclass(frozen=True, eq=False)
class Block:
    """Grids are m × k; `x` is p × m × k."""

    clusters: Codes
    sizes: Codes
    rows: Codes  # each cell's row of the data; padding repeats the cluster's last row
    x: Array
    count: Array
    root_exposure: Array | None
    root_weight: Array | None
    visit: Codes | None

    @property
    def real(self) -> Mask:
        """The cells that are not padding."""
        return np.arange(len(self.count))[:, None] < self.sizes

    @property
    def padded(self) -> bool:
        return bool(self.sizes[-1] < len(self.count))

    @property
    def weight(self) -> Array:
        """Zero for padding."""
        return self.real.astype(float) if self.root_weight is None else np.where(self.real, self.root_weight**2, 0.0)

    def keeping(self, kept: Mask) -> Self:
        """Only some of the clusters."""
        fields = {name: grid.compress(kept, axis=-1) for name, grid in vars(self).items() if grid is not None}
        return replace(self, **fields)


@dataclass(frozen=True, eq=False)
class Panel:
    """All the blocks, largest clusters first."""

    blocks: tuple[Block, ...]
    gram: Array  # the mean of xx′, which measures a change in β by its effect on the log means

    @property
    def width(self) -> int:
        return len(self.gram)

    @cached_property
    def rows(self) -> int:
        return sum(int(block.sizes.sum()) for block in self.blocks)

    @cached_property
    def clusters(self) -> int:
        return sum(len(block.sizes) for block in self.blocks)

    @property
    def largest(self) -> int:
        return int(self.blocks[0].sizes[0])

    def map(self, work: Callable[[Block], R]) -> list[R]:
        return map_blocks(work, self.blocks)

    def keeping(self, kept: Mask) -> Self:
        """Only the clusters marked in `kept`."""
        blocks = self.map(lambda block: block.keeping(kept[block.clusters]))
        return replace(self, blocks=tuple(block for block in blocks if len(block.sizes)))

    def by_cluster(self, pieces: list[Array]) -> Array:
        """Each block's … × k values as one K × … array, in the order of the clusters' codes."""
        out = np.empty((self.clusters, *pieces[0].shape[:-1]))
        for block, piece in zip(self.blocks, pieces, strict=True):
            out[block.clusters] = piece.T
        return out


@dataclass(frozen=True, eq=False)
class Rows:
    """The data in the user's order. `fill(out, rows)` writes the transposed design matrix of those rows."""

    fill: Callable[[Array, Codes], None]
    width: int
    count: Array
    exposure: Array | None
    weights: Array | None
    cluster: Codes
    visit: Codes | None


def lay_out(data: Rows) -> Panel:
    """Sort the rows by cluster and visit, and cut them into blocks."""
    narrow_visit = None if data.visit is None else narrowed(data.visit)
    order = _order(data.cluster, narrow_visit)
    sizes = np.bincount(data.cluster)
    starts = np.cumsum(sizes) - sizes

    groups = _cut(sizes, int(np.clip(BLOCK_CELLS // data.width, *_BLOCK_ROWS)))
    height = data.width + 1 + (data.exposure is not None) + (data.weights is not None)
    edges = np.cumsum([height * len(group) * sizes[group[0]] for group in groups])
    spaces = np.split(np.empty(edges[-1]), edges[:-1])  # one large array is much quicker to get than many small ones

    def build(index: int) -> tuple[Block, Array]:
        own = sizes[groups[index]]
        position = np.arange(own[0])[:, None]
        padded = own[-1] < own[0]
        rows = starts[groups[index]] + (np.minimum(position, own - 1) if padded else position)
        if order is not None:
            rows = order.take(rows)
        space = spaces[index].reshape(height, *rows.shape)
        x, spare = space[: data.width], iter(space[data.width :])

        def root(values: Array | None) -> Array | None:
            return None if values is None else np.sqrt(values.take(rows), out=next(spare))

        data.fill(flat(x), rows.ravel())
        count = data.count.take(rows, out=next(spare), mode="clip")
        exposure, weight = root(data.exposure), root(data.weights)
        if padded:
            padding = np.flatnonzero(position >= own)
            flat(x)[:, padding] = 0
            flat(space)[data.width :, padding] = 1
        visit = None if narrow_visit is None else narrow_visit.take(rows)
        return Block(groups[index], own, rows.astype(np.int32), x, count, exposure, weight, visit), cross(x, x)

    sequence = np.argsort([group[len(group) // 2] for group in groups])  # neighbours in the data share the cache
    in_sequence = map_blocks(build, sequence.tolist())
    built = [in_sequence[place] for place in np.argsort(sequence)]
    return Panel(tuple(block for block, _ in built), total(gram for _, gram in built) / len(data.count))


def flat(grids: Array) -> Array:
    """p × m × k as p × mk."""
    return grids.reshape(len(grids), -1)


def cross(left: Array, right: Array) -> Array:
    """The sum over cells of one stack of grids times another, transposed."""
    return flat(left) @ flat(right).T


def combine(weights: Array, grids: Array) -> Array:
    """Linear combinations of a stack of grids: one grid for a vector of weights, a stack for a matrix."""
    return (weights @ flat(grids)).reshape(*weights.shape[:-1], *grids.shape[1:])


def narrowed(codes: Codes) -> Codes:
    """In the smallest signed type that holds them."""
    return codes.astype(np.min_scalar_type(-int(codes.max()) - 1))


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


def _cut(sizes: Codes, block_rows: int) -> list[Codes]:
    """The clusters of each block."""
    order = np.argsort(narrowed(sizes.max() - sizes), kind="stable")  # narrow integers get a radix sort
    groups = []
    while len(order):
        size = sizes[order[0]]
        group = order[: max(1, block_rows // size)]
        if sizes[group[-1]] < size:
            group = group[: np.searchsorted(np.cumsum(size - sizes[group]), _MOST_PADDING, side="right")]
        groups.append(group)
        order = order[len(group) :]
    return groups
