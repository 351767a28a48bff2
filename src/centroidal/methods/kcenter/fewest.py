"""The fewest centers that cover within a given radius."""

import numpy as np

from centroidal.methods.kcenter.problem import Problem
from centroidal.methods.kcenter.sketch import Sketch, affordable_rows
from centroidal.methods.kcenter.solve import Effort, Solution, search_work, solve, traverse
from centroidal.methods.seeding import traverse_farthest

_MOST_TRIES = 12


def fewest(problem: Problem, square: float, effort: Effort, rng: np.random.Generator) -> tuple[Solution, int]:
    """Centers that reach the radius, and how many it takes at least besides the fixed."""
    if len(problem.fixed) and (alone := solve(problem, 0, effort, rng)).siting.square <= square:
        return alone, 0
    walk, best = traverse(problem, problem.n, square, rng)
    high, needed = len(walk.picks), 1
    if problem.triangular and not problem.spare:  # rows that are over twice the radius apart share no center
        needed = max(1, len(traverse_farthest(problem.points, high, problem.fixed, 0, 4 * square).picks))
    if effort != "plain" and needed < high and square and (size := affordable_rows(problem, high, False)):
        sketch = Sketch(problem, best, min(size, int(1000 * high**0.5)), rng, square)
        needed = max(needed, sketch.count_bound(square, search_work(problem, high, "auto") / 2))
    low = needed
    for _ in range(_MOST_TRIES * (effort != "plain")):
        if high - low <= (high // 200 if effort == "auto" else 0):
            break
        k = (low + high) // 2
        tried = solve(problem, k, effort, rng, square, pace=0.4)
        if tried.siting.square <= square:
            best, high = tried.siting, len(tried.siting.centers) - len(problem.fixed)
        else:
            low, needed = k + 1, k + 1 if tried.bound > square else needed
    # Use the slack: the same count of centers may reach a smaller radius. This also bounds that radius.
    last = solve(problem, high, "plain" if effort == "plain" else "auto", rng)
    return (last if last.siting.square <= best.square else Solution(best, last.bound, last.apart)), needed
