"""Model-sized linear algebra runs on one thread: BLAS's own would spin on the pool's cores, and change the rounding."""

import contextlib
import functools
import importlib
import os
import threading
from collections.abc import Iterator
from typing import Any

import threadpoolctl


@functools.cache
def _controller() -> Any:
    importlib.import_module("scipy.linalg")  # which has a BLAS of its own
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


class _Holders:
    """The limit is process-wide, so the last caller to leave lifts it."""

    def __init__(self) -> None:
        self.limit: Any = None
        self.reset()

    def reset(self) -> None:
        self.lock, self.count = threading.Lock(), 0


_HOLDERS = _Holders()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_HOLDERS.reset)


@contextlib.contextmanager
def serial() -> Iterator[None]:
    """A block, or a decorator."""
    with _HOLDERS.lock:
        if not _HOLDERS.count:
            _HOLDERS.limit = _controller().limit(limits=1)
        _HOLDERS.count += 1
    try:
        yield
    finally:
        with _HOLDERS.lock:
            _HOLDERS.count -= 1
            if not _HOLDERS.count:
                _HOLDERS.limit.restore_original_limits()
