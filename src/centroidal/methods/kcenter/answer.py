"""Either question, for some of a data set's rows, with the answer in the data set's row numbers."""

from dataclasses import dataclass

import numpy as np

from centroidal.methods.kcenter.fewest import fewest
from centroidal.methods.kcenter.problem import Problem
from centroidal.methods.kcenter.solve import Effort, solve
from centroidal.rows.protocol import Centers, Indices


@dataclass(frozen=True)
class Answer:
    centers: Centers  # besides the fixed
    indices: Indices  # their rows, or -1
    bound: float  # as in `Solution`
    apart: float
    needed: int = 0  # centers, at least, for a given radius


def answer_for(
    problem: Problem, rows: Indices, k: int, square: float | None, effort: Effort, rng: np.random.Generator
) -> Answer:
    """Up to k centers or, with a `square`, as few as reach it. The problem's points are those `rows`."""
    found, needed = (solve(problem, k, effort, rng), 0) if square is None else fewest(problem, square, effort, rng)
    picks, fixed = found.siting.indices[len(problem.fixed) :], len(problem.fixed)
    return Answer(found.siting.centers[fixed:], np.where(picks < 0, -1, rows[picks]), found.bound, found.apart, needed)
