"""The passes over rows that methods are written in. Only model-sized values cross this line, labels aside."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.cover import MAX_TRIALS as MAX_TRIALS

Centers = NDArray[np.floating[Any]]
Indices = NDArray[np.int64]
Labels = NDArray[np.int32]
Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Tally:
    """The clusters of one assignment. The arrays are on loan until the next."""

    mass: Doubles  # (k,): each cluster's weight
    means: Doubles  # (k, d); an empty cluster's is its center
    cost: float


class Cover(Protocol):
    """Each row's distance to a growing set of centers. A row's cost is its weight times its squared distance."""

    def draw(self, shares: Doubles) -> Indices:
        """The rows at the given shares, in [0, 1), of the running cost. Before any center, of the running weight."""

    def farthest(self) -> int:
        """The first of the rows of positive weight that lie farthest from the centers."""

    def squares(self, rows: Indices) -> Doubles:
        """Some rows' squared distances to the centers."""

    def offer(self, trials: Indices) -> None:
        """Measure, in one pass, up to `MAX_TRIALS` rows as centers."""

    def gains(self, places: Indices) -> Doubles:
        """How much the cost would fall now if the trial at each of these places became a center."""

    def add(self, row: int) -> float:
        """Make a row a center: the first, or one of the latest trials. Returns the new cost."""


class Rows(Protocol):
    """A data set with weights. Results never depend on what an implementation caches between passes."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of centers: float32 for float32 rows, else float64."""

    @property
    def density(self) -> float:
        """The values that one row stores, on average."""

    @property
    def weights(self) -> Doubles | None: ...

    def take(self, indices: Indices) -> Centers:
        """Copies of some rows."""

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

    def subset(self, indices: Indices) -> "Rows":
        """A copy of some rows, with their weights."""

    def nearest(self, centers: Centers) -> Labels:
        """Labels alone, with no effect on the latest assignment."""

    def squared_distances(self, centers: Centers, labels: Labels) -> Doubles:
        """From each row to the center of its label."""

    def distances(self, centers: Centers) -> NDArray[np.floating[Any]]:
        """From each row to every center."""
