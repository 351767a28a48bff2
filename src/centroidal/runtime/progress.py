"""How long work tells a front end, or a terminal, that it is under way."""

import contextlib
import functools
import sys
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


@functools.cache
def announce_compilation() -> None:
    """Explain the first run's pause, once, to a person at a terminal."""
    if sys.stderr is not None and sys.stderr.isatty():
        print("centroidal: compiling for this processor; it takes a few seconds, once.", file=sys.stderr, flush=True)
