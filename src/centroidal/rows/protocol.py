"""The passes over rows that methods are written in. Only model-sized values cross this line, labels aside."""

from dataclasses import dataclass
from typing import Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.cover import MAX_TRIALS as MAX_TRIALS

Centers = NDArray[np.floating[Any]]
Indices = NDArray[np.int64]
Labels = NDArray[np.int32]
Doubles = NDArray[np.float64]


class Placing(Protocol):
    """Where centers may go."""

    @property
    def fixed(self) -> int: ...

    @property
    def spherical(self) -> bool: ...

    def place(self, means: Centers, centers: Centers) -> Centers: ...


@dataclass(frozen=True)
class Tally:
    """The clusters of one assignment. The arrays are on loan until the next."""

    mass: Doubles  # (k,): each cluster's weight
    means: Doubles  # (k, d); an empty cluster's is its center
    cost: float

    def move(self, centers: Centers, rules: Placing) -> tuple[Centers, bool]:
        """The best places for the centers that were assigned, and whether any is new.

        The places may lie with the rows. `len` and `assign` take them as they are; all else, through `np.asarray`.
        """
        placed = rules.place(self.means, centers)
        return placed, bool(np.count_nonzero(placed != centers))


class Cover(Protocol):
    """Each row's distance to a growing set of centers. A row's cost is its weight times its squared distance."""

    def draw(self, shares: Doubles) -> Indices:
        """The rows at the given shares, in [0, 1), of the running cost. Before any center, of the running weight."""

    def squares(self, rows: Indices) -> Doubles:
        """The squared distances to the centers of some rows, which are among the latest trials."""

    def offer(self, trials: Indices) -> None:
        """Measure, in one pass, up to `MAX_TRIALS` rows as centers."""

    def gains(self, places: Indices) -> Doubles:
        """How much the cost would fall now if the trial at each of these places became a center."""

    def add(self, row: int) -> float:
        """Make a row a center: the first, or one of the latest trials. Returns the new cost."""


class Frontier(Protocol):
    """The same distances, for a traversal that always takes the farthest row, and the first of equals."""

    def advance(self, most: int, floor: float) -> tuple[Indices, Doubles]:
        """Make centers of up to `most` rows in turn. Returns them, and their squared distances when they were taken.

        It takes no row within the square `floor`, and at least one if any lies beyond.
        """

    def witness(self) -> tuple[int, float]:
        """The row that would be next, and its squared distance."""

    def state(self) -> tuple[Labels, Doubles]:
        """Each row's nearest center and its squared distance, which is -1 for a barred row. On loan."""


class Points(Protocol):
    """A data set in any metric. Results never depend on what an implementation caches between passes."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]  # of centers: float32 for float32 rows, else float64
    density: float  # the values that one row stores, on average, or as many as would take as long to measure

    def take(self, indices: Indices) -> Centers:
        """Copies of some rows."""

    def subset(self, indices: Indices) -> "Points":
        """A copy of some rows, with any weights."""

    def nearest(self, centers: Centers) -> Labels:
        """Labels alone, with no effect on the latest assignment."""

    def squared_distances(self, centers: Centers, labels: Labels) -> Doubles:
        """From each row to the center of its label."""

    def all_squares(self, centers: Centers) -> Doubles:
        """From each row to each of a few centers."""

    def frontier(self, given: Centers, barred: NDArray[np.bool_] | None) -> Frontier:
        """Start from the given centers, of which there is at least one. Barred rows are never taken."""


class Rows(Points, Protocol):
    """A data set in Euclidean space, with weights."""

    weights: Doubles | None

    def assign(self, centers: Centers) -> Tally:
        """Give every row to its nearest center, and sum the clusters."""

    def tally(self, centers: Centers) -> Tally:
        """The same sums, with the plain means of the cells, and no effect on the latest assignment."""

    def draw(self, shares: Doubles) -> Indices:
        """The rows at the given shares, in [0, 1), of a running sum that is half weight and half the latest cost."""

    def labels(self) -> Labels:
        """The labels of the latest assignment, on loan until the next."""

    def farthest(self) -> tuple[Indices, Doubles]:
        """Each cluster's farthest row of positive weight in the latest assignment, and its squared distance."""

    def cover(self, k: int, given: Centers) -> Cover:
        """Start a traversal from the given centers, if any, that will end with up to k."""

    def subset(self, indices: Indices) -> "Rows": ...

    def distances(self, centers: Centers) -> NDArray[np.floating[Any]]:
        """From each row to every center."""


@dataclass(frozen=True)
class Sample:
    indices: Indices  # rising
    weights: Doubles  # of the rows that each stands for
    rows: Rows  # in memory, with those weights


class Streamed(Rows, Protocol):
    """Rows over which a pass is dear. They offer no `cover`, and results for each row are put off, as `Blocks`."""

    mass: float  # the total weight
    first: int  # row that has weight

    def sample(self, count: int, most: int, seed: int, centers: Centers | None = None, usual: float = 0.0) -> Sample:
        """About `count` rows, half of them by weight and half evenly, but no more than `most`.

        With `centers`, a row's odds grow by as much again for each `usual` in its squared distance to them.
        """

    def extremes(self, centers: Centers, count: int, ceiling: float = np.inf) -> tuple[Indices, Doubles]:
        """The farthest rows that have weight and lie within `ceiling`, and their squared distances, falling."""

    def quantile(self, centers: Centers, spare: float) -> float:
        """The least squared radius that leaves no more than the `spare` weight outside."""


def is_streamed(points: Points) -> TypeGuard[Streamed]:
    return hasattr(points, "extremes")
