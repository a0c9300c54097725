"""Clusters laid out in rectangular blocks that fit the processor's cache.

A block holds k clusters of similar size side by side, as an m × k grid with a cluster in each column. A sum within
clusters is then a sum down columns, and the previous visit is the row above. Shorter clusters are padded with cells
whose predictors are all zero and whose count equals their mean, so that they add nothing to any sum.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from poisscal_engine.arrays import Array, Codes, Mask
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
        return self.real * (1.0 if self.root_weight is None else self.root_weight**2)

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

    @property
    def rows(self) -> int:
        return sum(int(block.sizes.sum()) for block in self.blocks)

    @property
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
    """The data in the user's order. `matrix` builds the design matrix for the rows that it is given."""

    matrix: Callable[[Codes], Array]
    width: int
    count: Array
    exposure: Array | None
    weights: Array | None
    cluster: Codes
    visit: Codes | None


def lay_out(data: Rows) -> Panel:
    """Sort the rows by cluster and visit, and cut them into blocks."""
    key = data.cluster if data.visit is None else data.cluster * (data.visit.max() + 1) + data.visit
    order = None if (key[1:] >= key[:-1]).all() else np.argsort(key)
    del key
    sizes = np.bincount(data.cluster)
    starts = np.cumsum(sizes) - sizes

    def build(clusters: Codes) -> tuple[Block, Array]:
        own = sizes[clusters]
        position = np.arange(own[0])[:, None]
        padding = position >= own if own[-1] < own[0] else None
        rows = starts[clusters] + (position if padding is None else np.minimum(position, own - 1))
        if order is not None:
            rows = order.take(rows)
        x = data.matrix(rows.ravel()).T.reshape(-1, *rows.shape)
        count = data.count.take(rows)
        exposure = None if data.exposure is None else np.sqrt(data.exposure.take(rows))
        weight = None if data.weights is None else np.sqrt(data.weights.take(rows))
        visit = None if data.visit is None else data.visit.take(rows).astype(np.int32)
        if padding is not None:
            x[:, padding] = 0
            count[padding] = 1
            if exposure is not None:
                exposure[padding] = 1
        return Block(clusters, own, rows.astype(np.int32), x, count, exposure, weight, visit), cross(x, x)

    built = map_blocks(build, _cut(sizes, int(np.clip(BLOCK_CELLS // data.width, *_BLOCK_ROWS))))
    return Panel(tuple(block for block, _ in built), np.sum([gram for _, gram in built], axis=0) / len(data.count))


def flat(grids: Array) -> Array:
    """p × m × k as p × mk."""
    return grids.reshape(len(grids), -1)


def cross(left: Array, right: Array) -> Array:
    """The sum over cells of one stack of grids times another, transposed."""
    return flat(left) @ flat(right).T


def combine(weights: Array, grids: Array) -> Array:
    """Linear combinations of a stack of grids: one grid for a vector of weights, a stack for a matrix."""
    return (weights @ flat(grids)).reshape(*weights.shape[:-1], *grids.shape[1:])


def _cut(sizes: Codes, block_rows: int) -> list[Codes]:
    """The clusters of each block."""
    order = np.arange(len(sizes)) if sizes.min() == sizes.max() else np.argsort(-sizes, kind="stable")
    groups = []
    while len(order):
        size = sizes[order[0]]
        group = order[: max(1, block_rows // size)]
        if sizes[group[-1]] < size:
            group = group[: np.searchsorted(np.cumsum(size - sizes[group]), _MOST_PADDING, side="right")]
        groups.append(group)
        order = order[len(group) :]
    return groups
