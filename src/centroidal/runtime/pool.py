"""The one thread pool. Callers work on their own jobs, so a busy or forked pool can delay a job but never stall it."""

import contextlib
import functools
import numbers
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

import joblib

T = TypeVar("T")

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
    token = _limit.set(int(n))
    try:
        yield
    finally:
        _limit.reset(token)


@functools.cache
def _cores() -> int:
    return int(joblib.cpu_count())


def size() -> int:
    """The number of threads that a job started here may use."""
    if limit := _limit.get():
        return limit
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(int(asked), _cores()) if asked.isdecimal() and int(asked) > 0 else _cores()


class _Job(Generic[T]):
    """Tasks that any thread may take, until none is left or one has failed."""

    def __init__(self, body: Callable[[T], Iterator[None]], tasks: Sequence[T]) -> None:
        self.body: Callable[[T], Iterator[None]] | None = body
        self.tasks = list(reversed(tasks))
        self.error: BaseException | None = None
        self.helpers: list[threading.Lock] = []  # each is held while its helper is at work

    def work(self) -> None:
        while (body := self.body) and self.error is None:
            try:
                task = self.tasks.pop()
            except IndexError:
                return
            for _ in body(task):
                if self.error is not None:
                    return

    def help(self) -> None:
        with (busy := threading.Lock()):
            self.helpers.append(busy)
            try:
                self.work()
            except BaseException as error:
                self.error = error


class _Pool:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.jobs: SimpleQueue[_Job[Any]] = SimpleQueue()
        self.workers = 0

    def invite(self, job: _Job[Any], helpers: int) -> None:
        while self.workers < helpers:
            self.workers += 1
            threading.Thread(target=self.serve, name="centroidal-worker", daemon=True).start()
        for _ in range(helpers):
            self.jobs.put(job)

    def serve(self) -> None:
        while True:
            self.jobs.get().help()


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)


def run(body: Callable[[T], Iterator[None]], tasks: Sequence[T]) -> None:
    """Exhaust `body(task)` for every task, in any order and on any thread. A single task runs inline.

    `body` yields every few milliseconds: that is where Ctrl-C, or another task's error, stops it.
    """
    job = _Job(body, tasks)
    try:
        if len(tasks) > 1:
            _pool.invite(job, min(size(), len(tasks)) - 1)
        job.work()
        for busy in job.helpers:
            with busy:
                pass
    except BaseException as error:
        job.error = error
        raise
    finally:
        job.body = None  # an invitation may still be queued: it must not keep the caller's data alive
    if job.error is not None:
        raise job.error
