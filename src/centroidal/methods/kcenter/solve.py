"""k-center from start to end: farthest-first, a search for better centers, and the bounds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from centroidal.methods.kcenter import bounds, proof
from centroidal.methods.kcenter.problem import BELOW, Problem, Siting
from centroidal.methods.kcenter.recenter import middles, recenter
from centroidal.methods.kcenter.sketch import Sketch, affordable_rows
from centroidal.methods.seeding import Traversal, traverse_farthest

Effort = Literal["plain", "auto", "best"]


@dataclass(frozen=True)
class Solution:
    siting: Siting
    bound: float  # no centers have a smaller radius
    apart: float = 0.0  # k + 1 rows lie so far from each other, and from the fixed centers


def traverse(problem: Problem, k: int, floor: float, rng: np.random.Generator) -> tuple[Traversal, Siting]:
    """Farthest-first, for k more centers or down to `floor`. The spare weight goes to the loneliest rows."""
    if not problem.spare:
        walk = traverse_farthest(problem.points, k, problem.fixed, 0, floor)
        centers = np.concatenate([problem.fixed, problem.points.take(walk.picks)])
        indices = np.r_[np.full(len(problem.fixed), -1), walk.picks]
        return walk, Siting(centers, indices, walk.labels, walk.squares, problem.radius(walk.squares))
    # A row is lonely if it is far from either of two samples: being drawn for one does not save it.
    samples = (problem.site_rows(problem.draw(min(2 * k + 4, 200 + problem.n // 50), rng)) for _ in range(2))
    loneliness = np.maximum(*(sample.squares for sample in samples))
    barred = loneliness > problem.radius(loneliness)
    walk = traverse_farthest(problem.points, k, problem.fixed, int(barred.argmin()), floor, barred)
    return walk, problem.site_rows(walk.picks)


def search_work(problem: Problem, k: int, effort: Effort) -> float:
    """The budget of a search on a sketch."""
    usual = min(6e8, 2e7 + 150 * problem.n**2 + 2e5 * problem.n)
    return max(usual * (50 if effort == "best" else 1), min(1e6 * k, 4e9))


def _start(problem: Problem, k: int, rng: np.random.Generator) -> Solution:
    """Farthest-first, and what its picks and its witness prove."""
    walk, siting = traverse(problem, k, 0.0, rng)
    if problem.spare or not siting.square:
        return Solution(siting, 0.0)
    bound = siting.square / 4 * problem.triangular
    if not problem.anywhere and (problem.n * k * problem.pair_time < 1e7 or not problem.triangular):
        rows = np.r_[walk.picks, walk.witness]
        bound = max(bound, bounds.staked_bound(problem, k, problem.points, rows, np.ones(k + 1), siting.square))
    return Solution(siting, bound, siting.square)


def _search(sketch: Sketch, k: int, effort: Effort, bound: float, goal: float, work: float) -> float:
    """Search, bound, and search on unless the two have met. Returns the bound."""
    descent, goal = sketch.descent, goal * (sketch.exact or sketch.is_whole)

    def spend(amount: float) -> None:
        if effort != "plain" and not 0 < goal < bound:
            descent.run(amount, max(bound * sketch.exact, goal), goal)

    def undecided() -> bool:
        return (
            descent.best.square > goal and descent.best.square * BELOW > bound * sketch.exact and not 0 < goal < bound
        )

    spend(min(work / 2, 3e8 + 1e6 * k))
    if undecided():
        bound = sketch.radius_bound(k, bound, min(work / 3, 2e9))
    if effort == "best" and sketch.exact:
        spend(work / 10)
        if undecided():
            bound = max(bound, proof.prove(descent, k, work / 2, goal))
    spend(work / 2)
    return bound


def solve(
    problem: Problem, k: int, effort: Effort, rng: np.random.Generator, goal: float = 0.0, pace: float = 1.0
) -> Solution:
    """Place up to k centers besides the fixed, in `pace` times the usual work.

    With a `goal`, all that matters is whether that radius can be reached.
    """
    if k == 0:
        best = problem.site_rows(np.empty(0, np.int64))
        return Solution(best, best.square)
    start, work = _start(problem, k, rng), pace * search_work(problem, k, effort)
    best, bound = start.siting, start.bound

    def settled() -> bool:
        return best.square <= goal or best.square * BELOW <= bound

    if settled() or (effort == "plain" and not problem.spare):
        return start
    passes = max(work, pace * problem.pass_time(k) * (400 if effort == "best" else 100)) * (effort != "plain")
    size = affordable_rows(problem, k, effort == "best")
    best = recenter(problem, best, passes / 8 if size else passes)
    if size and not settled():
        sketch = Sketch(problem, best, size, rng)
        bound = _search(sketch, k, effort, bound, goal, max(work, passes / 2 * (sketch.is_whole and problem.is_wide)))
        best = min(best, recenter(problem, sketch.siting(), passes), key=lambda siting: siting.square)
    if problem.anywhere and len(best.centers) == k == 1 and not problem.spare:  # one ball, of a known least size
        bound = max(bound, float(middles(problem, best, 20 + 3 * problem.points.shape[1])[2][0]))
    return Solution(best, min(bound, best.square), start.apart)
