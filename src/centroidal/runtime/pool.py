"""The one thread pool, and how a range of work is cut up for it.

Helpers take their work in native code, from a shared board (`kernels/cpu/team.py`), because a hand-off through the GIL
costs more than a whole pass over 10,000 rows. Callers work on their own jobs, so a busy or forked pool can leave a job
without help but never stall it.
"""

import contextlib
import functools
import numbers
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from queue import SimpleQueue
from typing import NamedTuple, TypeVar

import joblib
import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Words = NDArray[np.int64]

# Times are estimates, in nanoseconds on one core.
SLICE = 30e6  # a kernel returns to Python about this often, where Ctrl-C can reach it
_SHORTEST_TASK = 10e3
_MOST_THREADS = 1024

_limit: ContextVar[int | None] = ContextVar("centroidal_threads", default=None)


@contextlib.contextmanager
def threads(n: int) -> Iterator[None]:
    """Use at most `n` threads for the calls made inside this block. Results do not depend on `n`.

    Outside such a block the count is that of the usable cores, or ``OMP_NUM_THREADS`` if that is lower.
    """
    if isinstance(n, bool) or not isinstance(n, numbers.Integral):
        raise TypeError(f"The number of threads must be an integer, got {n!r}.")
    if n < 1:
        raise ValueError(f"The number of threads must be at least 1, got {n}.")
    token = _limit.set(min(int(n), _MOST_THREADS))
    try:
        yield
    finally:
        _limit.reset(token)


@functools.cache
def _cores() -> int:
    return min(int(joblib.cpu_count()), _MOST_THREADS)


def size() -> int:
    """The number of threads that a job started here may use."""
    if limit := _limit.get():
        return limit
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(int(asked), _cores()) if asked.isdecimal() and int(asked) > 0 else _cores()


class Job(NamedTuple):
    """The range 0 to n in tasks of equal length. One thread at a time works through a task, in order, step by step."""

    n: int
    length: int
    step: int
    seats: int  # threads; each has a number below this, and with it working memory of its own
    item_time: float  # besides what the steps report
    budget: float  # for one call
    state: Words  # (tasks + 1, 2): each task's progress and its lock; then flags for a spent budget and a failure


def seats(time: float) -> int:
    """The threads that are worth having for work that takes one thread `time`."""
    return min(size(), int(time / _SHORTEST_TASK / 2)) if time >= 4 * _SHORTEST_TASK else 1


def job(n: int, time: float, unit: int = 1, step: int = 0) -> Job:
    """Cut work that takes one thread `time` into tasks at multiples of `unit`.

    Without a `step`, all items take about as long. With one, the kernel reports the time of each step.
    """
    units = -(-n // unit)
    count = min(seats(time), units)
    length = -(-units // (min(int(time / _SHORTEST_TASK), 16 * count) if count > 1 else 1)) * unit
    item_time = 0.0 if step else time / n
    step = step or (int(SLICE / 32 / item_time / unit) + 1) * unit
    return Job(n, length, step, count, item_time, SLICE, np.zeros((-(-n // length) + 1, 2), np.int64))


def each(function: Callable[[int], T], count: int, time: float) -> list[T]:
    """Call `function` on 0 to count - 1. Calls that take about `time` each get one thread each, if that is faster."""
    callers = min(size(), count)
    if callers < size() or callers == 1 or not SLICE / 30 < time < SLICE:
        return [function(at) for at in range(count)]
    executor = ThreadPoolExecutor(callers, "centroidal-caller", _limit.set, (1,))
    try:
        return list(executor.map(function, range(count)))
    finally:
        executor.shutdown(cancel_futures=True)


class _Pool:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.board: Words = np.zeros(8, np.int64)
        self._calls: SimpleQueue[None] = SimpleQueue()
        self._workers = 0

    def rouse(self, helpers: int, serve: Callable[[Words, int], None], patience: int) -> None:
        """See that so many helpers watch the board. One that is still watching leaves its call in the queue."""
        while self._workers < helpers:
            serve(self.board, 0)  # compile it on this thread
            self._workers += 1
            threading.Thread(target=self._work, args=(serve, patience), name="centroidal-worker", daemon=True).start()
        for _ in range(helpers - self._calls.qsize()):
            self._calls.put(None)

    def _work(self, serve: Callable[[Words, int], None], patience: int) -> None:
        while True:
            self._calls.get()
            serve(self.board, patience)


POOL = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=POOL.reset)
