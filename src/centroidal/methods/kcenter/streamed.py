"""k-center for rows over which a pass is dear: solve on a working set, measure on all rows, and add those it missed."""

import dataclasses

import numpy as np

from centroidal.methods.coreset import even_sample
from centroidal.methods.kcenter.answer import Answer, answer_for
from centroidal.methods.kcenter.problem import Problem
from centroidal.methods.kcenter.solve import Effort
from centroidal.methods.seeding import traverse_farthest
from centroidal.rows.protocol import Doubles, Indices, Streamed

_ROUNDS = {"plain": 0, "auto": 3, "best": 8}
_WORKING_VALUES = 2**21


def _size(rows: Streamed, k: int) -> int:
    return max(8 * k, min(_WORKING_VALUES // rows.shape[1], 200_000))


def _complete(problem: Problem, rows: Streamed, start: Answer, k: int, floor: float) -> tuple[Answer, float]:
    """With up to k more centers, by farthest-first, and the squared radius."""
    walk = traverse_farthest(rows, k, np.concatenate([problem.fixed, start.centers]), rows.first, floor)
    centers, indices = np.concatenate([start.centers, rows.take(walk.picks)]), np.r_[start.indices, walk.picks]
    return dataclasses.replace(start, centers=centers, indices=indices), walk.square


def solve_streamed(
    problem: Problem, rows: Streamed, k: int, square: float | None, effort: Effort, rng: np.random.Generator
) -> Answer:
    """As `answer_for`. Only the rules of `problem` are used, not its points.

    The bound is farthest-first's, because one from a working set says nothing of centers on rows outside it.
    """

    def solve_part(some: Indices, weights: Doubles) -> Answer:
        part = dataclasses.replace(problem, points=rows.subset(some), weights=weights)
        return answer_for(
            dataclasses.replace(part, spare=part.spare * (part.spare >= weights.min())), some, k, square, effort, rng
        )

    size = _size(rows, k if square is None else 1)
    sample = even_sample(rows, size, rng)
    if rows.shape[0] <= size:  # the sample has them all
        return solve_part(sample.indices, sample.weights)
    if problem.spare:
        if square is not None:
            raise ValueError("radius and outliers go together only for rows that are in memory.")
        weights = sample.weights * (rows.mass / sample.weights.sum())
        found = solve_part(sample.indices, weights)
        return dataclasses.replace(found, bound=0.0, apart=0.0)
    none, floor = Answer(problem.fixed[:0], np.empty(0, np.int64), 0.0, 0.0), square or 0.0
    best, radius = _complete(problem, rows, none, k, floor)
    apart, needed = radius, 0
    if square is not None:  # rows that are over twice the radius apart share no center
        needed = len(_complete(problem, rows, none, k, 4 * square)[0].centers) or min(1, len(best.centers))
    some, latest = np.union1d(sample.indices, best.indices), best
    for _ in range(_ROUNDS[effort] * (radius > 0 and len(best.centers) > 0)):
        some = np.union1d(some, rows.extremes(np.concatenate([problem.fixed, latest.centers]), size // 4)[0])
        latest = solve_part(some, np.ones(len(some)))
        whole, reach = _complete(problem, rows, latest, k - len(latest.centers), floor)
        if (len(whole.centers) * (square is not None), reach) < (len(best.centers) * (square is not None), radius):
            best, radius = whole, reach
    if square is not None:  # the proof of the radius has to be for this count of centers
        apart = _complete(problem, rows, none, len(best.centers), 0.0)[1]
    return Answer(best.centers, best.indices, apart / 4 if len(best.centers) else apart, apart, needed)
