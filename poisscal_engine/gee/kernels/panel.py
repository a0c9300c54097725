"""Clusters laid out in rectangular blocks that fit the processor's cache.

A block holds k clusters of similar size side by side, as an m × k grid with a cluster in each column. A sum within
clusters is then a sum down columns, and the previous visit is the row above. Shorter clusters are padded with cells
whose predictors are all zero and whose count equals their mean, so that they add nothing to any sum.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.core.parallel import map_blocks
from poisscal_engine.gee.kernels.levels import Levels
from poisscal_engine.gee.kernels.stored_columns import WHOLE, Columns, Slots, flat

R = TypeVar("R")

BLOCK_CELLS = 450_000  # rows × coefficients


@dataclass(frozen=True, eq=False)
class Block:
    """Grids are m × k. The products with the design that are methods here never need to write out `Levels`."""

    clusters: Codes
    sizes: Codes
    rows: Codes  # each cell's row of the data; padding repeats the cluster's last row
    columns: Columns
    design: Array | Levels
    count: Array
    root_exposure: Array | None
    root_weight: Array | None
    visit: Codes | None

    @cached_property
    def x(self) -> Array:
        """A stack of grids, one for each of the design's columns that is stored."""
        return self.design.whole() if isinstance(self.design, Levels) else self.design

    @property
    def stored(self) -> int:
        """The number of grids in `x`."""
        return self.design.width if isinstance(self.design, Levels) else len(self.design)

    @property
    def is_whole(self) -> bool:
        """Whether every column is written out, zeros and all."""
        return self.columns is WHOLE and not isinstance(self.design, Levels)

    @property
    def real(self) -> Mask:
        """The cells that are not padding."""
        return np.arange(len(self.count))[:, None] < self.sizes

    @property
    def padded(self) -> bool:
        return bool(self.sizes[-1] < len(self.count))

    @property
    def weight(self) -> Array:
        """The rows' weights, m × k; zero for padding."""
        return self.real.astype(float) if self.root_weight is None else np.where(self.real, self.root_weight**2, 0.0)

    def keeping(self, kept: Mask) -> Self:
        """The block of the clusters marked in `kept` (k)."""
        own = ((field.name, getattr(self, field.name)) for field in fields(self))
        parts: dict[str, Any] = {
            name: part.compress(kept, axis=-1) if isinstance(part, np.ndarray) else part.keeping(kept)
            for name, part in own
            if part is not None
        }
        return replace(self, **parts)

    def common_part(self, common: Codes) -> Array:
        """The grids of the panel's `common` columns."""
        return self.design.grids if isinstance(self.design, Levels) else self.columns.common_part(self.x, common)

    def change_basis(self, transform: Array) -> None:
        """Replace x by Tx in place, for a T that mixes only the panel's common columns."""
        if isinstance(levels := self.design, Levels):
            levels.grids[:] = WHOLE.combine(transform[np.ix_(levels.common, levels.common)], levels.grids)
            vars(self).pop("x", None)
        else:
            self.x[:] = self.columns.times(transform, self.x)

    def combine(self, weights: Array) -> Array:
        """Xw, for a vector of p weights or for each row of a matrix of them."""
        if isinstance(self.design, Levels):
            return self.design.combine(weights)
        return self.columns.combine(weights, self.x)

    def combine_each(self, weights: Array) -> Array:
        """Xᵢwᵢ, with the weights of its stored columns for each cluster."""
        if isinstance(self.design, Levels):
            return self.design.combine_each(weights)
        return np.einsum("pmk,pk->mk", self.x, weights)

    def total(self, grid: Array) -> Array:
        """X′v."""
        return self.design.total(grid) if isinstance(self.design, Levels) else self.columns.total(self.x, grid)

    def cluster_totals(self, grid: Array) -> Array:
        """X′v within each cluster, stored columns × k."""
        if isinstance(self.design, Levels):
            return self.design.cluster_totals(grid)
        return np.einsum("pmk,mk->pk", self.x, grid)

    def group_totals(self, grid: Array, codes: Codes, groups: int) -> Array:
        """X′v within each group of cells, p × groups."""
        if isinstance(self.design, Levels):
            return self.design.group_totals(grid, codes, groups)
        return self.columns.group_totals(self.x, grid, codes, groups)

    def gram(self, weight: Array | None = None) -> Array:
        """X′WX, for a grid of weights; by default X′X."""
        if isinstance(self.design, Levels):
            return self.design.gram(np.ones(self.count.shape) if weight is None else weight)
        return self.columns.cross(self.x if weight is None else self.x * weight, self.x)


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

    @cached_property
    def common(self) -> Codes:
        """The columns that every cluster holds as grids of their own."""
        forms = (form for block in self.blocks for form in (block.columns, block.design))
        return next((form.common for form in forms if isinstance(form, Slots | Levels)), np.arange(self.width))

    @property
    def slotted(self) -> bool:
        return len(self.common) < self.width

    def expanded(self) -> Self:
        """The same panel with all p columns stored."""
        blocks = self.map(lambda block: replace(block, columns=WHOLE, design=block.columns.expand(block.x)))
        return replace(self, blocks=tuple(blocks))

    def map(self, work: Callable[[Block], R]) -> list[R]:
        return map_blocks(work, self.blocks)

    def keeping(self, kept: Mask) -> Self:
        """The panel of the clusters marked in `kept` (K)."""
        blocks = self.map(lambda block: block.keeping(kept[block.clusters]))
        return replace(self, blocks=tuple(block for block in blocks if len(block.sizes)))

    def thinned(self, stride: int) -> "Panel":
        """Every `stride`-th cell, as a cluster of one row. The panel must store every column."""

        names = [
            name for name in ("count", "root_exposure", "root_weight") if getattr(self.blocks[0], name) is not None
        ]

        def thin(block: Block) -> Array:
            return np.vstack([flat(block.x)[:, ::stride], *(getattr(block, name).ravel()[::stride] for name in names)])

        x, others = np.split(np.hstack(self.map(thin)), [self.width])
        grids: dict[str, Any] = dict(zip(names, others[:, None], strict=True))
        block = replace(self.blocks[0], sizes=(x[0] != 0).astype(np.intp), design=x[:, None], **grids)
        return Panel((block,), block.gram() / block.count.size)

    def by_cluster(self, pieces: list[Array]) -> Array:
        """Each block's … × k values as one K × … array, in the order of the clusters' codes."""
        out = np.empty((self.clusters, *pieces[0].T.shape[1:]))
        for block, piece in zip(self.blocks, pieces, strict=True):
            out[block.clusters] = piece.T
        return out

    def mapped(self, matrix: Array, pieces: list[Array], clusters: Codes | None = None) -> Array:
        """`matrix` times each cluster's vector, whose stored part is in `pieces`: a row for all, or for `clusters`."""
        wanted = np.arange(self.clusters) if clusters is None else clusters
        place, out = np.full(self.clusters, -1), np.empty((len(wanted), len(matrix)))
        place[wanted] = np.arange(len(wanted))

        def fill(index: int) -> None:
            block = self.blocks[index]
            kept = np.flatnonzero((own := place[block.clusters]) >= 0)
            out[own[kept]] = block.columns.keeping(kept).combine(matrix, pieces[index].take(kept, axis=1)).T

        map_blocks(fill, range(len(self.blocks)))
        return out
