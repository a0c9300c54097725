"""Blocks of rows on several cores. NumPy releases the GIL, and results keep their order, so sums are repeatable."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")

_WORKERS = min(4, os.cpu_count() or 1)  # memory bandwidth, not arithmetic, limits more than these
_FEWEST_ITEMS = 3
_FEWEST_ROWS = 10_000


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_WORKERS, "poisscal")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork


class _OneBlasThread:
    """BLAS's own threads spin for a while after each call, and take the cores from ours. Uses may overlap."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    @cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = self._libraries.limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


_ONE_BLAS_THREAD = _OneBlasThread()


@cache
def keep_freed_memory() -> None:
    """Have glibc keep freed memory, since fetching it again for each block's temporaries slows a large fit by a tenth.

    It keeps twice the largest array that it has seen freed. This one is never touched, so it takes no physical memory.
    """
    np.empty(30 * 2**20, dtype=np.uint8)


def cores_reserved(rows: int) -> AbstractContextManager[None]:
    """Keep the cores, and freed memory, for `map_blocks` throughout some work on this many rows."""
    keep_freed_memory()
    return _ONE_BLAS_THREAD if rows >= _FEWEST_ROWS else nullcontext()


@np.errstate(all="ignore")
def map_blocks(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` on each item, with floating-point warnings off: callers test what comes back. Do not nest calls."""
    if len(items) < _FEWEST_ITEMS or _WORKERS == 1:
        return [*map(work, items)]
    results: list[Any] = [None] * len(items)
    queue = enumerate(items)

    def drain() -> None:
        with np.errstate(all="ignore"):  # each thread has its own
            for index, item in queue:
                results[index] = work(item)

    with _ONE_BLAS_THREAD:
        helpers = [_pool().submit(drain) for _ in range(_WORKERS - 1)]
        try:
            drain()
        finally:
            wait(helpers)
    for helper in helpers:
        helper.result()
    return results
