"""Settle with HiGHS whether k candidates can cover the demands. If they cannot, neither can they cover all rows."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import scipy.sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from centroidal.methods.kcenter.pairs import SetCover
from centroidal.methods.kcenter.problem import BELOW
from centroidal.methods.kcenter.search import Descent
from centroidal.rows.protocol import Indices

_MARGIN = 1e-6
_MOST_FRACTIONS = 300  # with more fractional variables in the relaxation, HiGHS needs minutes for its first node
_PATIENCE = 30.0  # seconds: a last resort, as HiGHS can count nodes but not the work within one


def _aside(solver: Any, *arguments: Any, **options: Any) -> Any:
    """Wait where Ctrl-C can reach."""
    executor = ThreadPoolExecutor(1, "centroidal-highs")
    try:
        return executor.submit(solver, *arguments, **options).result()
    finally:
        executor.shutdown(wait=False)


def _undominated(sets: Any, larger: bool) -> Indices:
    """The rows of a matrix of ones that lie within no other if `larger`, or else that hold no other."""
    sizes, shared = np.diff(sets.indptr), (sets @ sets.T).tocoo()
    inner, outer = shared.coords
    within = (shared.data == sizes[inner]) & ((sizes[inner] < sizes[outer]) | (inner > outer))
    return np.setdiff1d(np.flatnonzero(sizes >= larger), (inner if larger else outer)[within])


def _decide(instance: SetCover, k: int, spare: float, work: float) -> tuple[Indices | bool, float]:
    """Returns a cover, False if there is none, or True if that is not known; and the work that it took."""
    matrix, columns = instance.matrix, np.arange(instance.matrix.shape[1])
    if (spare := spare - instance.lost) < 0:
        return False, 1e6
    if instance.masses.sum() <= spare:
        return columns[:1], 1e6
    spent = 1e7 + 4 * float(np.square(np.diff(matrix.indptr), dtype=np.float64).sum())
    if spent > work:
        return True, 0.0
    for _ in range(2):
        kept = _undominated(matrix.T.tocsr(), larger=True)
        matrix, columns = matrix[:, kept], columns[kept]
        matrix = matrix if spare else matrix[_undominated(matrix, larger=False)]
    count, width = matrix.shape
    costs, floors = np.ones(width), np.ones(count)
    if spare:  # one more variable for each demand, which excuses it
        matrix = scipy.sparse.block_array(
            [[matrix, scipy.sparse.eye_array(count)], [None, -instance.masses[None] / spare]]
        ).tocsr()
        costs, floors = np.r_[costs, np.zeros(count)], np.r_[floors, -1]
    relaxed = _aside(
        linprog, costs, -matrix, -floors, bounds=(0, 1), method="highs-ipm", options={"time_limit": _PATIENCE}
    )
    node_time = 3e5 + 4 * matrix.nnz * count**0.5
    spent += 30 * node_time
    if relaxed.status != 0 or relaxed.fun > k + _MARGIN:
        return relaxed.status != 0, spent
    # A candidate whose reduced cost is more than the gap is in no cover.
    usable = np.flatnonzero((relaxed.lower.marginals <= k + _MARGIN - relaxed.fun) | (costs == 0))
    matrix, costs = matrix[:, usable], costs[usable]
    node_time = 3e5 + 4 * matrix.nnz * count**0.5
    nodes = int((work - spent) / node_time) - 1000
    if nodes < 1 or (np.abs(relaxed.x - 0.5) < 0.5 - _MARGIN).sum() > _MOST_FRACTIONS:
        return True, spent
    limits = [LinearConstraint(matrix, floors, np.inf), LinearConstraint(costs, 0, k)]
    options = {"node_limit": nodes, "mip_rel_gap": 1, "time_limit": _PATIENCE}
    result = _aside(milp, costs, constraints=limits, integrality=1, bounds=Bounds(0, 1), options=options)
    spent += (200 + (result.mip_node_count or 0)) * node_time
    if result.x is None:
        return result.status != 2, spent
    return columns[usable[(result.x > 0.5) & (costs > 0)]], spent


def prove(descent: Descent, k: int, work: float, goal: float) -> float:
    """Ask for a better cover, or one within a `goal`, until there is none. Returns the lower bound that follows."""
    while work > 0 and descent.best.square > goal:
        target = goal or descent.best.square * BELOW
        answer, spent = _decide(descent.pairs.within(target), k, descent.pairs.problem.spare, work)
        if answer is False:
            return float(np.nextafter(target, np.inf)) if goal else descent.best.square
        if answer is True or not descent.offer(np.resize(answer, k), target):
            break
        before = descent.work
        descent.run(spent, goal, goal)
        work -= spent + descent.work - before
    return 0.0
