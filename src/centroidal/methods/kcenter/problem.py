"""What is asked, and how good a set of centers is."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from centroidal.rows import residuals
from centroidal.rows.protocol import Centers, Doubles, Indices, Labels, Points

BELOW = 1 - 2.0**-44  # a radius counts as smaller only beyond rounding


@dataclass(frozen=True)
class Siting:
    centers: Centers  # the fixed ones first
    indices: Indices  # their rows, or -1
    labels: Labels
    squares: Doubles  # of each row
    square: float  # the radius


@dataclass(frozen=True)
class Problem:
    points: Points
    weights: Doubles  # all positive
    spare: float  # the weight that may stay uncovered
    fixed: Centers
    anywhere: bool  # centers need not be rows
    spherical: bool  # but have to be unit vectors
    triangular: bool  # the distances are known to obey the triangle inequality

    @property
    def n(self) -> int:
        return self.points.shape[0]

    @property
    def pair_time(self) -> float:
        """Of one float64 distance. Times are modelled, in nanoseconds, so that results can be repeated."""
        return 1.5 + self.points.density / 8

    @property
    def is_flat(self) -> bool:
        """Whether there are so few dimensions that a ball holds few rows that are far apart."""
        return self.triangular and self.points.shape[1] <= 4

    @property
    def is_wide(self) -> bool:
        """Whether there are so many that a few rows cannot stand for the others."""
        return self.triangular and self.points.shape[1] > 6

    def pass_time(self, k: int) -> float:
        """Of labelling every row."""
        screened = self.pair_time / (12 if self.triangular else 1)
        return 1e5 + self.n * (4 * self.pair_time + 15 * (self.spare > 0) + k * screened)

    def part(self, rows: Indices, weights: Doubles) -> "Problem":
        return dataclasses.replace(self, points=self.points.subset(rows), weights=weights)

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """Up to so many distinct rows, by weight."""
        return np.unique(residuals.draw(self.weights.copy(), None, rng.random(count)))

    def radius(self, squares: Doubles) -> float:
        """The least that leaves no more than the spare weight outside."""
        if not self.spare:
            return float(squares.max())
        count = int(min(self.spare / self.weights.min() + 2, self.n))
        rows = np.argpartition(squares, -count)[-count:]
        rows = rows[np.argsort(-squares[rows])]
        excused = int(self.weights[rows].cumsum().searchsorted(self.spare, "right"))
        return float(squares[rows[min(excused, count - 1)]])

    def site(self, free: Centers, indices: Indices) -> Siting:
        """Measure the fixed centers together with these."""
        centers = np.concatenate([self.fixed, free])
        labels = self.points.nearest(centers)
        squares = self.points.squared_distances(centers, labels)
        return Siting(centers, np.r_[np.full(len(self.fixed), -1), indices], labels, squares, self.radius(squares))

    def site_rows(self, rows: Indices) -> Siting:
        return self.site(self.points.take(rows), rows)

    def beyond_fixed(self, points: Points) -> Doubles:
        """Each point's squared distance to the fixed centers."""
        if not len(self.fixed):
            return np.full(points.shape[0], np.inf)
        return points.squared_distances(self.fixed, points.nearest(self.fixed))
