"""Lloyd's method for the radius: give each row to its nearest center, and move each center to its cluster's middle.

A cluster's middle is set by a few of its rows, the *rim*. It is found by adding to the rim, again and again, the row
that lies farthest from the middle of the rim so far (Badoiu and Clarkson, "Smaller core-sets for balls", 2003).
"""

import numpy as np

from centroidal.kernels.cpu.balls import balance
from centroidal.methods.kcenter.problem import BELOW, Problem, Siting
from centroidal.rows.protocol import Centers, Doubles, Indices
from centroidal.rows.residuals import highest
from centroidal.runtime import pool, progress


class Balls:
    """The smallest balls around growing groups of points."""

    def __init__(self, problem: Problem, first: Centers) -> None:
        self._problem, self._points = problem, first[:, None].astype(np.float64)
        self._shares, self._squares = np.ones((len(first), 1)), np.zeros((len(first), 1, 1))

    def add(self, points: Centers) -> None:
        """One more point for each group. It takes the place of one that has no share, if every group has such."""
        if self._shares.min(axis=1).any():
            self._points = np.concatenate([self._points, self._points[:, :1]], axis=1)
            self._shares = np.pad(self._shares, ((0, 0), (0, 1)))
            self._squares = np.pad(self._squares, ((0, 0), (0, 1), (0, 1)))
        groups, places = np.arange(len(points)), self._shares.argmin(axis=1)
        self._points[groups, places] = points
        gaps = self._points - points[:, None]
        self._squares[groups, places] = self._squares[groups, :, places] = np.einsum("ijk,ijk->ij", gaps, gaps)
        job = pool.job(len(points), 30.0 * self._squares.size, step=16)
        balance(job, self._squares, self._shares, np.empty_like(self._shares))

    def centers(self) -> Centers:
        first = self._points[:, 0]
        centers = first + np.einsum("ij,ijk->ik", self._shares, self._points - first[:, None])
        if self._problem.spherical:
            lengths = np.sqrt(np.einsum("ij,ij->i", centers, centers))[:, None]
            centers = np.divide(centers, lengths, out=first.copy(), where=lengths > 2**-20)
        return centers.astype(self._problem.points.dtype)

    def radii(self) -> Doubles:
        """Squared, and never too large."""
        return np.einsum("ij,ijk,ik->i", self._shares, self._squares, self._shares) / 2


def middles(problem: Problem, siting: Siting, rounds: int) -> tuple[Centers, Indices, Doubles, int]:
    """Centers that widen no cluster, their rows, a lower bound on each cluster's radius, and the rounds taken."""
    points, labels, k = problem.points, siting.labels, len(siting.centers)
    members = np.where(siting.squares > siting.square, np.int32(-1), labels) if problem.spare else labels
    centers, indices = siting.centers.copy(), siting.indices.copy()
    rim, radii = highest(members, siting.squares, k)
    radii[: len(problem.fixed)] = -np.inf
    balls, widest, lows = Balls(problem, points.take(rim)), np.zeros(problem.n * (not problem.anywhere)), np.zeros(k)
    done = 0
    while done < rounds:
        done += 1
        if problem.anywhere:
            trial, rows, lows = balls.centers(), np.full(k, -1), balls.radii()
        else:
            np.maximum(widest, points.squared_distances(points.take(rim), labels), out=widest)
            rows, lows = highest(labels, widest, k, -1.0)
            trial, lows = points.take(rows), -lows
        if (lows >= radii * BELOW**16).all():
            break
        rim, reach = highest(members, points.squared_distances(trial, labels), k)
        better = reach < radii * BELOW
        centers[better], indices[better], radii[better] = trial[better], rows[better], reach[better]
        if problem.anywhere:
            balls.add(points.take(rim))
    return centers, indices, lows, done


def recenter(problem: Problem, siting: Siting, work: float) -> Siting:
    """Until no center moves, or the work is spent. The radius never rises."""
    k, fixed, whole = len(siting.centers), len(problem.fixed), work
    round_time = 5e4 + problem.n * (4 + 4 * problem.pair_time) + 4 * k * problem.points.shape[1]
    while (rounds := int(min((work - problem.pass_time(k)) / round_time, 12 + problem.points.density))) > 1:
        progress.report("centering", int(whole - work), int(whole))
        centers, indices, _, done = middles(problem, siting, rounds)
        if (centers == siting.centers).all():
            break
        moved = problem.site(centers[fixed:], indices[fixed:])
        if moved.square > siting.square:
            break
        siting, work = moved, work - done * round_time - problem.pass_time(k)
    return siting
