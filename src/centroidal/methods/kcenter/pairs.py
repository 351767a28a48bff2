"""k-center as a series of set covers: which candidates lie within a radius of which rows.

Only some rows, the *demands*, are listed. A row joins them when a set of centers that covers the others misses it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

from centroidal.methods.kcenter.problem import Problem, Siting
from centroidal.methods.seeding import traverse_farthest
from centroidal.rows.protocol import Doubles, Indices, Points
from centroidal.rows.residuals import highest


def _columns(some: Points, rows: Indices, others: Points) -> Iterator[tuple[Indices, Doubles]]:
    step = max(1, min(2**21 // some.shape[1], max(16, 2**18 // others.shape[0] // 16 * 16)))
    fewer = others.take(np.arange(others.shape[0])) if 16 * others.shape[0] < min(step, len(rows)) else None
    for at in range(0, len(rows), step):
        few = rows[at : at + step]
        yield few, others.all_squares(some.take(few)).T if fewer is None else some.subset(few).all_squares(fewer)


def blocks(some: Points, others: Points, reach: float, flat: bool) -> Iterator[tuple[Indices, Indices, Doubles]]:
    """A few of `some` at a time, the others that may lie within `reach` of them, and the squared distances between.

    In few dimensions they come in neighborhoods, from which the triangle inequality rules out most of the others.
    """
    rows, everything = np.arange(some.shape[0]), np.arange(others.shape[0])
    groups = min(len(rows) // 64, int((len(rows) * len(everything) / 1e5) ** 0.5))
    if not flat or groups < 8:
        yield from ((few, everything, block) for few, block in _columns(some, rows, others))
        return
    walk = traverse_farthest(some, groups, None)
    widths = np.sqrt(highest(walk.labels, walk.squares, len(walk.picks))[1])
    members = np.split(walk.labels.argsort(kind="stable"), np.bincount(walk.labels).cumsum()[:-1])
    hubs = (squares for _, block in _columns(some, walk.picks, others) for squares in block)
    for group, width, squares in zip(members, widths, hubs, strict=True):
        near = np.union1d(0, np.flatnonzero(squares <= 1.001 * (width + reach**0.5) ** 2))
        yield from ((few, near, block) for few, block in _columns(some, group, others.subset(near)))


@dataclass(frozen=True)
class SetCover:
    rows: Indices  # the demands that no fixed center covers
    matrix: Any  # CSR: a row for each of them, and a column for each candidate
    masses: Doubles
    lost: float  # the mass of further demands, which no candidate reaches


class Pairs:
    def __init__(self, problem: Problem, candidates: Points, rows: Indices, reach: float) -> None:
        self.problem, self.candidates = problem, candidates
        self._beyond = problem.beyond_fixed(problem.points)
        self._rows, self._counts = np.empty(0, np.int64), np.empty(0, np.int64)
        self._columns, self._squares = np.empty(0, np.int32), np.empty(0)
        self.work = 0.0
        self.add(rows, reach)

    def add(self, rows: Indices, reach: float) -> int:
        """List more demands, with the candidates within `reach`. Returns how many were new."""
        problem, rows = self.problem, np.setdiff1d(rows, self._rows)
        if not len(rows):
            return 0
        groups, counts, columns, squares = [self._rows], [self._counts], [self._columns], [self._squares]
        for few, near, block in blocks(problem.points.subset(rows), self.candidates, reach, problem.is_flat):
            demand, column = np.divmod(np.flatnonzero(block <= reach), len(near))
            groups.append(rows[few])
            counts.append(np.bincount(demand, minlength=len(few)))
            columns.append(near[column].astype(np.int32))
            squares.append(block[demand, column])
            self.work += 1e5 + block.size * (1 + problem.pair_time)
        self._rows, self._counts = np.concatenate(groups), np.concatenate(counts)
        self._columns, self._squares = np.concatenate(columns), np.concatenate(squares)
        self.work += 2 * len(self._columns)
        return len(rows)

    def add_missed(self, siting: Siting, square: float, reach: float) -> int:
        """List the farthest row of each cluster that is wider than `square`; with many columns, the farthest few."""
        rows, squares = highest(siting.labels, siting.squares, len(siting.centers))
        rows, more = rows[squares > square], np.flatnonzero(siting.squares > square)
        if self.problem.is_wide and self.problem.n > 10_000:
            rows = np.r_[rows, more[np.argsort(-siting.squares[more], kind="stable")[: 100 + 2 * len(siting.centers)]]]
        return self.add(rows, reach)

    def _matrix(self, square: float) -> tuple[Indices, Any]:
        kept = np.flatnonzero(self._squares <= square)
        starts = kept.searchsorted(np.r_[0, self._counts.cumsum()]).astype(np.int32)
        self.work += 2 * len(self._squares) + 12 * len(kept) + 4e5
        return kept, (np.ones(len(kept), np.float32), self._columns[kept], starts)

    def shorten(self, reach: float) -> None:
        """Forget the pairs beyond `reach`."""
        kept, (_, self._columns, starts) = self._matrix(reach)
        self._squares, self._counts = self._squares[kept], np.diff(starts)

    def within(self, square: float) -> SetCover:
        matrix = scipy.sparse.csr_array(self._matrix(square)[1], (len(self._rows), self.candidates.shape[0]))
        needy, reached = self._beyond[self._rows] > square, np.diff(matrix.indptr) > 0
        rows, lost = self._rows[needy & reached], float(self.problem.weights[self._rows[needy & ~reached]].sum())
        return SetCover(
            rows, matrix if len(rows) == len(needy) else matrix[needy & reached], self.problem.weights[rows], lost
        )
