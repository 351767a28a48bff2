"""The engine's choices, from a rough model of what each step costs. They affect time and memory, never a result.

Times are nanoseconds on one core of about 3 GHz. Only their ratios and orders of magnitude matter.
"""

from dataclasses import dataclass

from centroidal.runtime.cpu import TARGET
from centroidal.runtime.pool import SLICE

_MAX_GROUPS = 64
_LARGEST_GROUP = 2**16  # a slot's number takes the lowest bits of its score
_SMALL_INPUT = 64 * 2**20  # bytes that any input may use for bounds and codes


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


@dataclass(frozen=True)
class Plan:
    """The choices for a matrix of one shape."""

    n: int
    d: int
    itemsize: int
    weighted: bool
    allowance: float = 0.0  # bytes for each row's bounds and codes, if that is set from outside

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

    def depth(self, bits: int) -> int:
        """The words of one row."""
        return self.code_words if bits == 8 else -(-self.d * bits // 32)

    def score_time(self, bits: int) -> float:
        """One row against one center."""
        step = 1.0 if bits == 32 or TARGET.byte_dot != "avx2" else 2.5 if bits == 8 else 1.4
        return (self.depth(bits) * step + {32: 2.5, 16: 4.5, 8: 6.5}[bits]) / (4 * TARGET.lanes)

    def pack_time(self, bits: int) -> float:
        """One row into a tile, and its results out."""
        return 3 + (self.d if bits == 8 else self.d * (max(4, self.itemsize) + (bits == 16) / 2)) / 20 + (bits == 16)

    def screen_time(self, bits: int, packed: float, scored: float) -> float:
        return packed * self.pack_time(bits) + scored * self.score_time(bits)

    def screens(self, k: int, passes: int) -> list[int]:
        """The sizes of a value, in bits, that may pay: the most promising first, and 32 last."""
        ladder, best = [32], self.screen_time(32, 1, k)
        if TARGET.has_pair_dot and self.d <= 2**16 and self.screen_time(16, 1.0, k) < 0.92 * best:
            ladder, best = [16, 32], self.screen_time(16, 1, k)
        if TARGET.byte_dot and 16 <= self.d <= 2**16:
            coding = (15 + self.pack_time(32)) / passes
            if coding + self.screen_time(8, 1, k) + self.recheck_time / 2 + min(k / 20, 20) < 0.88 * best:
                ladder.insert(0, 8)
        return ladder

    def _spare_bytes(self, k: int) -> float:
        """For each row: the input's size plus 24 bytes, less labels, upper bounds, weights and model-sized arrays."""
        if self.allowance:
            return self.allowance - 4
        allowance = max(self.d * self.itemsize + 24, _SMALL_INPUT / self.n)
        return 0.95 * allowance - 13 - 8 * self.weighted - self.d / 8 - 64 * k * self.d / self.n

    def keeps_codes(self, k: int) -> bool:
        """Whether the codes fit in memory. If not, each pass would have to make them again."""
        return self._spare_bytes(k) >= 4 * self.code_words + 16 + 4

    def group_size(self, k: int, bits: int) -> int:
        """Centers to a group: enough to outweigh packing a row for them, and no more groups than memory allows."""
        room = (self._spare_bytes(k) - (bits == 8) * (4 * self.code_words + 16)) / 4
        smallest = max(16, (5 + 0.7 * self.pack_time(bits)) / self.score_time(bits))
        groups = int(min(k / smallest, room, _MAX_GROUPS))
        return min(round_up(-(-k // (groups if groups >= 3 else 1)), TARGET.block), _LARGEST_GROUP)

    def chunk(self, k: int, groups: int) -> int:
        """Rows to a chunk: within the cache where one group is enough, else as many as fill the tiles of each."""
        rows = 256 * groups if groups > 1 else min(4096, 2**18 // (self.d * self.itemsize))
        return round_up(int(min(rows, SLICE / self.screen_time(32, 1, k))) + 1, TARGET.tile)

    def part_rows(self, k: int) -> int:
        """Rows to a part of the sums. This one choice does affect rounding, so it depends on n and k alone."""
        parts = min(256, max(1, self.n // max(64 * k, 1024)))
        return round_up(-(-self.n // 2 ** (parts.bit_length() - 1)), 64)
