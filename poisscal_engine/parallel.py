"""Blocks of rows on several cores. NumPy releases the GIL, and results keep their order, so sums are repeatable."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")

_WORKERS = min(4, os.cpu_count() or 1)  # memory bandwidth, not arithmetic, limits more than these
_FEWEST_ITEMS = 3

# glibc hands freed memory back to the system beyond twice the largest array that it has seen freed, and fetching it
# again for each block's temporaries can take longer than the arithmetic. This array is never touched.
np.empty(30 * 2**20, dtype=np.uint8)


@cache
def _pool() -> tuple[ThreadPoolExecutor, Any]:
    from threadpoolctl import ThreadpoolController

    return ThreadPoolExecutor(_WORKERS, "poisscal"), ThreadpoolController().select(user_api="blas")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork


def map_blocks(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` on each item, with floating-point warnings off: callers test what comes back. Do not nest calls."""
    results: list[Any] = [None] * len(items)
    queue = enumerate(items)

    def drain() -> None:
        with np.errstate(all="ignore"):
            for index, item in queue:
                results[index] = work(item)

    if len(items) < _FEWEST_ITEMS or _WORKERS == 1:
        drain()
        return results
    pool, blas = _pool()
    with blas.limit(limits=1):  # its own threads would compete with ours
        helpers = [pool.submit(drain) for _ in range(_WORKERS - 1)]
        try:
            drain()
        finally:
            wait(helpers)
    for helper in helpers:
        helper.result()
    return results
