"""What the screens need of one matrix: its frame, its codes, panels of centers, and scratch memory."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu import matrix
from centroidal.kernels.cpu.encoding import BIAS, FAR, HEADER, TERMS, Frame, Panel, fill_panel
from centroidal.kernels.cpu.matrix import Matrix
from centroidal.kernels.cpu.screen import Scratch, Source
from centroidal.kernels.cpu.vector import BLOCK, TILE
from centroidal.rows import limits
from centroidal.rows.plan import Plan, round_up
from centroidal.rows.protocol import Doubles

_NO_CODES = np.empty((0, HEADER), np.float32)


def aligned(count: int, dtype: type) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    raw = np.zeros(count + 32, dtype)
    first = -raw.__array_interface__["data"][0] % 64 // raw.itemsize
    return raw[first : first + count]


def choose_frame(X: Matrix, centers: Matrix) -> Frame:
    """Put the origin at the median of some rows, which outliers cannot drag away, and bring their spread near 1."""
    n, d = X.shape
    working = matrix.working_type(X.dtype)
    sample = X[:: max(1, n // min(127, 15 + n // 256))].astype(working)
    if not float(np.abs(sample).max()) <= limits.LARGEST:
        limits.check_values(X)
    origin = np.sort(sample, axis=0)[len(sample) // 2].copy()
    spreads = np.sort(np.abs(np.subtract(sample, origin, dtype=np.float64)).max(axis=1))
    spread = spreads[len(spreads) * 3 // 4] or spreads[-1]
    if spread < limits.SMALLEST_SPREAD:
        spread = limits.checked_spread(X, centers) or 1.0
    exponent = -math.frexp(spread)[1]
    if working == np.float32:
        exponent = min(max(exponent, -120), 120)
    roundings = (3 * d + 24) * 2.0**-24
    return Frame(origin, math.ldexp(1, exponent), roundings / (1 - 2 * roundings))


class Screening:
    """Starts in 8 bits where that should pay, and drops to float32 for good once the rechecks show that it does not."""

    def __init__(self, X: Matrix, plan: Plan, centers: Matrix, k: int, passes: int) -> None:
        self.X, self.plan = X, plan
        self.frame = choose_frame(X, centers)
        self._center_frame = self.frame._replace(origin=self.frame.origin.astype(np.float64))
        keep = passes > 1 and plan.keeps_codes(k)
        self.coded = plan.wants_codes(k, passes if keep else 1)
        self._codes = _NO_CODES
        if self.coded and keep:
            self._codes = aligned(plan.n * (HEADER + plan.code_words), np.float32).reshape(plan.n, -1)
        self._written = False
        self._saved = 0.0
        self._values = np.zeros(round_up(plan.d, 16), np.float32)

    def source(self) -> Source:
        """The rows for the next pass, which must visit them all."""
        if not self.coded:
            self._codes = _NO_CODES
        fresh, self._written = not self._written, len(self._codes) > 0
        return Source(matrix.view(self.X), self.frame, self._codes, fresh)

    def review(self, packed: int, scored: int, rechecked: int) -> None:
        """Weigh what the 8-bit screen has saved lately against the rechecks that it has caused."""
        plan = self.plan
        plain = plan.screen_time(False, packed, scored)
        self._saved = self._saved / 2 + plain - plan.screen_time(True, packed, scored) - rechecked * plan.recheck_time
        if self._saved < -0.25 * plain:
            self.coded = False

    def panel(self, order: NDArray[np.integer], coded: bool) -> Panel:
        """Empty slots for centers in the given order."""
        slots = round_up(len(order), BLOCK)
        depth = self.plan.code_words if coded else self.plan.d
        stride = depth + 16 * (depth % 256 == 0)  # or a block's centers would share one cache set
        terms, padded = np.zeros((TERMS, slots), np.float32), np.zeros(slots, np.int32)
        terms[BIAS], padded[: len(order)] = FAR, order
        return Panel(np.zeros((slots, stride), np.float32), terms, padded, depth, coded)

    def fill(self, panel: Panel, centers: Doubles, changed: NDArray[np.bool_]) -> None:
        fill_panel(centers, changed, self._center_frame, panel, self._values)

    def scratch(self, k: int, groups: int, chunk: int) -> Scratch:
        width = HEADER + self.plan.code_words
        counts = (
            (HEADER + max(self.plan.d, width)) * TILE,
            round_up(k, BLOCK) * TILE,
            len(self._values),
            groups * TILE,
        )
        floats = aligned(sum(counts), np.float32)
        ends = np.cumsum(counts).tolist()
        tile, scores, values, minima = (floats[end - count : end] for end, count in zip(ends, counts, strict=True))
        codes = np.zeros((chunk, width), np.float32) if self.coded and not len(self._codes) else _NO_CODES
        queue, homes = np.zeros((2, chunk + TILE), np.int32)
        return Scratch(tile, scores, values, codes, queue, homes, minima, np.zeros(TILE, np.int32), np.zeros(TILE))
