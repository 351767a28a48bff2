"""Launching a Triton kernel, again and again."""

from collections.abc import Callable
from typing import Any

from centroidal.runtime.device import is_interpreted

Tensor = Any


def power_of_two(least: int, most: int) -> int:
    """The first that is no smaller than `least`, up to `most`."""
    return min(1 << (least - 1).bit_length(), most)


def blocks(n: int, size: int) -> int:
    return -(-n // size)


def shared_out(tasks: int, most: int) -> int:
    """The programs that take turns at a queue. The interpreter is slow for each."""
    return 1 if is_interpreted() else min(tasks, most)


class Launch:
    """A kernel with its arguments. Triton takes longer to sort those out than most kernels run, so it does so once."""

    def __init__(self, kernel: Any, grid: int | tuple[int, int], *arguments: Any, **options: Any) -> None:
        self._kernel, self._arguments, self._options = kernel, arguments, options
        self._grid = (grid, 1, 1) if isinstance(grid, int) else (*grid, 1)
        self._compiled: Any = None  # as it stays under the interpreter
        self._again: Callable[..., None] | None = None

    def __call__(self, *first: int) -> None:
        """With any arguments that go before the others. The kernel must not be specialized on those."""
        if self._compiled is None:
            self._compiled = self._kernel[self._grid](*first, *self._arguments, **self._options)
            return
        if self._again is None:
            self._again = self._compiled[self._grid]
            self._plain = [value.data_ptr() if hasattr(value, "data_ptr") else value for value in self._arguments]
        self._again(*first, *self._plain)
