"""Work that runs off the UI thread, with progress and cancellation.

Each lane holds one current job. Starting another supersedes it: it is told to stop, and whatever it returns is
dropped. The newcomer waits for the old one to end, so a burst of edits never piles up threads or memory.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from poisscal_engine.core.errors import Cancelled, PoisscalError
from poisscal_engine.core.progress import Progress

T = TypeVar("T")

PROGRESS_INTERVAL = 0.1  # seconds between messages to the window
HEAD_START = 0.1  # the most seconds that a job waits for the window

# Threads are kept for reuse, not only for speed: pyarrow's allocator crashes once the thread that loaded it has ended.
_THREADS = ThreadPoolExecutor(32, "job")


@dataclass(eq=False)
class _Job:
    lane: str
    work: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[PoisscalError], object] | None
    message: str
    cancellable: bool
    stop: threading.Event = field(default_factory=threading.Event)


class Jobs(QObject):
    """The window's background work. Every callback and signal arrives on the UI thread."""

    changed = Signal()
    """A job began, ended or reported progress."""
    refused = Signal(object)
    """A `PoisscalError` from a job that gave no `failed` callback."""
    crashed = Signal(object)
    """An exception that is no refusal, and so a fault of ours."""

    _reported = Signal(object, str)
    _ended = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._current: dict[str, _Job] = {}
        self._running: dict[str, Future[None]] = {}
        self._window_free = threading.Event()
        self._next_turn = QTimer(self, singleShot=True, interval=1)
        self._next_turn.timeout.connect(self._free)
        self._reported.connect(self._report, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._end, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        lane: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[PoisscalError], object] | None = None,
        *,
        message: str = "",
        cancellable: bool = True,
    ) -> None:
        """Run `work(progress)` in a thread, then call exactly one of `done` and `failed`, unless superseded or dropped.

        `failed` gets the refusal, `Cancelled` after `cancel`, or an error with the code "unexpected". A job with no
        `message` is not shown in the status bar, and its Cancel button leaves it alone.
        """
        self._forget(lane)
        job = self._current[lane] = _Job(lane, work, done, failed, message, cancellable and bool(message))
        if lane not in self._running:
            self._launch(job)
        self.changed.emit()

    def drop(self, lane: str) -> None:
        """Stop the lane's job and call none of its callbacks."""
        if self._forget(lane):
            self.changed.emit()

    def cancel(self, lane: str | None = None) -> None:
        """Stop the lane's job, or every cancellable job, at the user's wish."""
        lanes = [lane] if lane else [job.lane for job in self._current.values() if job.cancellable]
        for job in [self._forget(name) for name in lanes]:
            if job and job.failed:
                job.failed(Cancelled())
        self.changed.emit()

    def busy(self, lane: str | None = None) -> bool:
        """Whether the lane, or any lane, has a job whose outcome is still awaited."""
        return lane in self._current if lane else bool(self._current)

    def message(self, lane: str | None = None) -> str:
        """What the lane's job, or the newest visible job, is doing; empty if nothing."""
        jobs = [job for job in self._current.values() if job.message and lane in (None, job.lane)]
        return jobs[-1].message if jobs else ""

    @property
    def cancellable(self) -> bool:
        """Whether `cancel()` would stop anything."""
        return any(job.cancellable for job in self._current.values())

    def shut_down(self, seconds: float = 5.0) -> None:
        """Drop every job, and give the threads a while to notice."""
        for lane in list(self._current):
            self._forget(lane)
        wait(self._running.values(), seconds)

    def _forget(self, lane: str) -> _Job | None:
        job = self._current.pop(lane, None)
        if job:
            job.stop.set()
        return job

    def _launch(self, job: _Job) -> None:
        """The work waits for the window to finish what it is doing, which sharing the interpreter would slow."""
        self._window_free.clear()
        self._next_turn.start()
        self._running[job.lane] = _THREADS.submit(self._run, job)

    def _free(self) -> None:
        self._window_free.set()

    def _run(self, job: _Job) -> None:
        self._window_free.wait(HEAD_START)
        last = 0.0

        def progress(message: str) -> None:
            nonlocal last
            if job.stop.is_set():
                raise Cancelled
            if job.message and time.monotonic() - last > PROGRESS_INTERVAL:
                last = time.monotonic()
                self._reported.emit(job, message)

        try:
            self._ended.emit(job, [job.work(progress)], None)
        except Exception as error:
            self._ended.emit(job, None, error)

    def _report(self, job: _Job, message: str) -> None:
        if message and self._current.get(job.lane) is job:
            job.message = message
            self.changed.emit()

    def _end(self, job: _Job, boxed: list[Any], error: Exception | None) -> None:
        del self._running[job.lane]
        current = self._current.get(job.lane)
        if current is not job:
            if current:
                self._launch(current)
            return
        del self._current[job.lane]
        try:
            self._deliver(job, boxed, error)
        finally:
            self.changed.emit()

    def _deliver(self, job: _Job, boxed: list[Any], error: Exception | None) -> None:
        if error is None:
            job.done(boxed[0])
        elif not isinstance(error, PoisscalError):
            if job.failed:
                job.failed(_unexpected(error))
            self.crashed.emit(error)
        elif job.failed:
            job.failed(error)
        else:
            self.refused.emit(error)


def _unexpected(error: Exception) -> PoisscalError:
    cause = "The computer ran out of memory" if isinstance(error, MemoryError) else "PoissCal met an unexpected error"
    return PoisscalError(f"{cause}. Your work is safe; Help ▸ Show log has the details.", code="unexpected")
