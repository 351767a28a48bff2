"""The engine's choices, from a rough model of what each step costs. They affect time and memory, never a result.

Times are nanoseconds on one core of about 3 GHz. Only their ratios and orders of magnitude matter.
"""

from dataclasses import dataclass
from itertools import pairwise

from centroidal.runtime import pool
from centroidal.runtime.cpu import TARGET

SLICE = 10e6  # a kernel returns to Python about this often, where Ctrl-C can reach it
_SHORTEST_TASK = 100e3  # anything shorter is not worth waking a thread for
_MAX_GROUPS = 64
_SMALL_INPUT = 64 * 2**20  # bytes that any input may use for bounds and codes


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def spans(n: int, time: float, unit: int) -> list[tuple[int, int]]:
    """Cut n rows, at multiples of `unit`, into tasks for work that takes one thread `time`."""
    threads = pool.size() if time >= 2 * _SHORTEST_TASK else 1
    if threads == 1:
        return [(0, n)]
    units, wanted = -(-n // unit), int(time / _SHORTEST_TASK)
    count = min(units, wanted, threads * min(8, max(1, wanted // (4 * threads))))
    return list(pairwise(min(n, units * task // count * unit) for task in range(count + 1)))


def slices(span: tuple[int, int], row_time: float, unit: int = 1) -> list[tuple[int, int]]:
    """Cut one task into kernel calls."""
    step = round_up(int(SLICE / row_time) + 1, unit)
    return [(start, min(start + step, span[1])) for start in range(*span, step)]


@dataclass(frozen=True)
class Plan:
    """The choices for a matrix of one shape."""

    n: int
    d: int
    itemsize: int
    weighted: bool

    @property
    def code_words(self) -> int:
        return round_up(self.d, 16) // 4

    @property
    def distance_time(self) -> float:
        """One float64 distance, or one row posted to the sums."""
        return 3 + 0.2 * self.d

    @property
    def recheck_time(self) -> float:
        return 25 + self.distance_time

    def score_time(self, coded: bool) -> float:
        """One row against one center."""
        steps = self.code_words * (2.5 if TARGET.byte_dot == "avx2" else 1) + 10 if coded else self.d + 6
        return steps / (5 * TARGET.lanes)

    def pack_time(self, coded: bool) -> float:
        """One row into a tile, and its results out."""
        return 3 + (self.d if coded else self.d * max(4, self.itemsize)) / 14

    def screen_time(self, coded: bool, packed: float, scored: float) -> float:
        return packed * self.pack_time(coded) + scored * self.score_time(coded)

    def wants_codes(self, k: int, passes: int) -> bool:
        """Whether 8 bits should pay, if a pass rechecks about every second row."""
        if TARGET.byte_dot is None or not 16 <= self.d <= 2**16:
            return False
        coding = (15 + self.pack_time(False)) / passes
        return coding + self.screen_time(True, 1, k) + self.recheck_time / 2 < self.screen_time(False, 1, k)

    def _spare_bytes(self, k: int) -> float:
        """For each row: the input's size plus 24 bytes, less labels, upper bounds, weights and model-sized arrays."""
        allowance = max(self.d * self.itemsize + 24, _SMALL_INPUT / self.n)
        return 0.95 * allowance - 13 - 8 * self.weighted - self.d / 8 - 64 * k * self.d / self.n

    def keeps_codes(self, k: int) -> bool:
        """Whether the codes fit in memory. If not, each pass would have to make them again."""
        return self._spare_bytes(k) >= 4 * self.code_words + 16 + 4

    def group_size(self, k: int, coded: bool) -> int:
        """Centers to a group: enough to outweigh packing a row for them, and no more groups than memory allows."""
        room = (self._spare_bytes(k) - coded * (4 * self.code_words + 16)) / 4
        smallest = max(16, 2.5 * self.pack_time(coded) / self.score_time(coded))
        groups = int(min(k / smallest, room, _MAX_GROUPS))
        return round_up(-(-k // (groups if groups >= 3 else 1)), TARGET.block)

    def chunk(self, k: int, groups: int) -> int:
        """Rows to a chunk: within the cache where one group is enough, else as many as fill the tiles of each."""
        rows = 256 * groups if groups > 1 else min(4096, 2**18 // (self.d * self.itemsize))
        return round_up(int(min(rows, 4 * SLICE / self.screen_time(False, 1, k))) + 1, TARGET.tile)

    def part_rows(self, k: int) -> int:
        """Rows to a part of the sums. This one choice does affect rounding, so it depends on n and k alone."""
        parts = min(256, max(1, self.n // max(64 * k, 1024)))
        return round_up(-(-self.n // 2 ** (parts.bit_length() - 1)), 64)
