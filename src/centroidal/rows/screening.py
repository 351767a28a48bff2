"""What the screens need of one matrix: its frame, its codes, panels of centers, and scratch memory."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu import matrix
from centroidal.kernels.cpu.encoding import BIAS, FAR, HEADER, NORM_LEVELS, SLOT, TERMS, Frame, Panel, fill_panel
from centroidal.kernels.cpu.matrix import Matrix
from centroidal.kernels.cpu.screen import PACKED, RECHECKED, SCORED, UNSAFE, Scratch, Source
from centroidal.kernels.cpu.vector import BLOCK, TILE
from centroidal.rows import limits
from centroidal.rows.plan import Plan, round_up
from centroidal.rows.protocol import Doubles
from centroidal.runtime import pool

SETUP_TIME = 60e3  # of a screen, in nanoseconds
_NO_CODES = np.empty((0, HEADER), np.float32)


def aligned(shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    count = math.prod(shape)
    if count < 256:  # not worth the microseconds
        return np.zeros(shape, dtype)
    raw: NDArray[Any] = np.zeros(count + 32, dtype)
    first = -raw.__array_interface__["data"][0] % 64 // raw.itemsize
    return raw[first : first + count].reshape(shape)


def choose_frame(X: Matrix, centers: Matrix) -> Frame:
    """Put the origin at the median of some rows, which outliers cannot drag away, and bring their spread near 1."""
    n, working = len(X), matrix.working_type(X.dtype)
    sample = X[:: max(1, n // min(127, 15 + n // 256, 5 + 2**13 // X.shape[1]))].astype(working)
    if not float(np.abs(sample).max()) <= limits.LARGEST:
        limits.check_values(X)
    origin = np.sort(sample, axis=0)[len(sample) // 2]
    spreads = np.sort(np.abs(np.subtract(sample, origin, dtype=np.float64)).max(axis=1))
    spread = spreads[len(spreads) * 3 // 4] or spreads[-1]
    if spread < limits.SMALLEST_SPREAD:
        spread = limits.checked_spread(X, centers) or 1.0
    exponent = -math.frexp(spread)[1]
    if working == np.float32:
        exponent = min(max(exponent, -120), 120)
    return Frame(np.concatenate([origin, np.zeros(3, working)]), math.ldexp(1, exponent))


def slack(d: int, bits: int) -> float:
    """A bound on a score's error, as a share of |x|^2 + |c|^2 (docs/exactness.md)."""
    roundings = (3 * d + 24) * 2.0**-24
    return roundings / (1 - 2 * roundings) + (bits == 16) * 1.05 * math.sqrt(d) / NORM_LEVELS


class Screening:
    """Starts with the fewest bits that should pay, and takes more for good once the rechecks show that they do not."""

    def __init__(self, X: Matrix, plan: Plan, centers: Matrix, k: int, passes: int, least_bits: int = 8) -> None:
        self.X, self.plan = X, plan
        self.frame = choose_frame(X, centers)
        self._center_frame = Frame(self.frame.origin.astype(np.float64), self.frame.scale)
        keep = passes > 1 and plan.keeps_codes(k)
        self.bits, *self._fallbacks = (bits for bits in plan.screens(k, passes if keep else 1) if bits >= least_bits)
        self._codes = aligned((plan.n, HEADER + plan.code_words), np.float32) if self.bits == 8 and keep else _NO_CODES
        self._view = matrix.view(X)
        self._filling: tuple[pool.Job, NDArray[np.float32]] | None = None
        self._written = False
        self._saved = 0.0

    def source(self) -> Source:
        """The rows for the next pass, which must visit them all."""
        if self.bits != 8:
            self._codes = _NO_CODES
        fresh, self._written = not self._written, len(self._codes) > 0
        return Source(self._view, self.frame, self._codes, fresh)

    def review(self, packed: int, scored: int, rechecked: int) -> None:
        """Weigh what this screen has saved lately, over the next, against the rechecks that it has caused."""
        if self._fallbacks:
            plan = self.plan
            other = plan.screen_time(self._fallbacks[0], packed, scored)
            spent = plan.screen_time(self.bits, packed, scored) + rechecked * plan.recheck_time
            self._saved = self._saved / 2 + other - spent
            if self._saved < -0.1 * other:
                self.bits, self._saved = self._fallbacks.pop(0), 0.0

    def panel(self, order: NDArray[np.integer], group_size: int) -> Panel:
        """Empty slots for centers in the given order."""
        slots, depth = round_up(len(order), BLOCK), self.plan.depth(self.bits)
        terms, padded = np.zeros((TERMS, slots), np.float32), np.zeros(slots, np.int32)
        terms[BIAS], terms.view(np.int32)[SLOT], padded[: len(order)] = FAR, np.arange(slots) % group_size, order
        words, mask = np.zeros(slots * depth, np.float32), 2 ** (group_size - 1).bit_length() - 1
        return Panel(words, terms, padded, depth, mask, self.bits, slack(self.plan.d, self.bits))

    def fill(self, panel: Panel, centers: Doubles, shifts: Doubles) -> None:
        """Write to the panel the centers whose shift is not 0."""
        if self._filling is None or self._filling[0].n != len(centers):
            job = pool.job(len(centers), len(centers) * (20 + self.plan.d / 2))
            self._filling = job, np.zeros((job.seats, round_up(self.plan.d, 16)), np.float32)
        fill_panel(self._filling[0], centers, shifts, self._center_frame, panel, self._filling[1])

    def scratch(self, seats: int, k: int, groups: int, chunk: int) -> Scratch:
        d, width = self.plan.d, HEADER + self.plan.code_words
        return Scratch(
            tile=aligned((seats, (HEADER + max(d + 4, width)) * TILE), np.float32),
            scores=aligned((seats, round_up(k, BLOCK) * TILE), np.float32),
            values=np.zeros((seats, round_up(d, 16)), np.float32),
            codes=np.empty((seats, chunk * (self.bits == 8 and not len(self._codes)), width), np.float32),
            queue=aligned((seats, chunk + 2 * TILE), np.int32),
            homes=np.empty((seats, chunk + TILE), np.int32),
            places=aligned((seats, 2 * TILE), np.int64),
            minima=aligned((seats, round_up(groups * TILE, 32)), np.float32),
            winners=np.empty((seats, 2 * TILE), np.int32),
            distances=np.empty((seats, 2 * TILE)),
            counts=np.zeros((seats, 16), np.int64),
        )

    def collect(self, scratch: Scratch) -> tuple[int, int, int]:
        """The rows packed, scores and float64 distances since the last call. Refuses the values behind a wild one."""
        counts = [sum(seats) for seats in scratch.counts[:, :4].T.tolist()]
        scratch.counts.fill(0)
        if counts[UNSAFE]:
            limits.check_values(self.X)
        return counts[PACKED], counts[SCORED], counts[RECHECKED]
