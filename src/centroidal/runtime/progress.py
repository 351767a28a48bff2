"""How long work tells a front end, or a terminal, that it is under way."""

import contextlib
import functools
import sys
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]  # the stage, steps done, and the most steps that it can take

_listener: ContextVar[Listener | None] = ContextVar("centroidal_progress", default=None)


@contextlib.contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the progress of work started in this block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: str, done: int, total: int) -> None:
    """Tell the listener, if there is one."""
    if listener := _listener.get():
        listener(stage, done, total)


@contextlib.contextmanager
def on_terminal() -> Iterator[None]:
    """Unless something listens already, keep a line on a terminal up to date once the block has taken a while."""
    due = start = time.monotonic() + 2

    def show(stage: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 0.2
            print(
                f"\r\x1b[Kcentroidal: {stage}" + f", {done:,} of {total:,}" * (total > 0),
                end="",
                file=sys.stderr,
                flush=True,
            )

    try:
        with listening(show) if _is_watched() and not _listener.get() else contextlib.nullcontext():
            yield
    finally:
        if due != start:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@functools.cache
def announce_compilation() -> None:
    """Explain the first run's pause, once, to a person at a terminal."""
    if _is_watched():
        print("centroidal: compiling for this processor; it takes a few seconds, once.", file=sys.stderr, flush=True)
