"""Lower bounds on the radius. Each is a fact about a few rows that can be checked with no search."""

import math

import numpy as np

from centroidal.methods.kcenter.pairs import Pairs, SetCover, blocks
from centroidal.methods.kcenter.problem import Problem
from centroidal.rows.protocol import Doubles, Indices, Points


def _kept(stakes: Doubles, masses: Doubles, spare: float) -> float:
    """Just under the least stake that is left when rows of the spare mass are dropped, in part if need be."""
    total = float(stakes.sum()) * (1 - 2**-36)
    if not spare:
        return total
    droppable = masses <= spare
    order = np.flatnonzero(droppable)[np.argsort(-(stakes / masses)[droppable])]
    dropped = np.clip((spare - masses[order].cumsum()) / masses[order] + 1, 0, 1)
    return total - float((stakes[order] * dropped).sum())


def staked_bound(problem: Problem, k: int, candidates: Points, rows: Indices, stakes: Doubles, reach: float) -> float:
    """Put any stakes on some rows. One of k centers has to cover a k-th of them: how far must it reach for that?

    This is the dual of the set cover's linear relaxation, and needs no triangle inequality. It is at most `reach`.
    """
    share = _kept(stakes, problem.weights[rows], problem.spare) / k
    if share <= 0:
        return 0.0
    staked = problem.points.subset(rows)
    bound = min(reach, problem.beyond_fixed(staked).min())
    for _, near, squares in blocks(candidates, staked, bound, problem.is_flat):
        while len(squares):
            held = np.einsum("ij,j->i", squares < bound, stakes[near])
            if held[most := held.argmax()] >= share:
                order = squares[most].argsort()
                bound = squares[most, order[min(stakes[near[order]].cumsum().searchsorted(share), len(order) - 1)]]
            held[most] = 0
            squares = squares[held >= share]
    return float(bound)


def staked_count(problem: Problem, square: float, candidates: Points, rows: Indices, stakes: Doubles) -> int:
    """The same argument for a given radius: the stakes, over the most of them that one center can cover."""
    reaches = blocks(candidates, problem.points.subset(rows), square, problem.is_flat)
    held = max(np.einsum("ij,j->i", squares <= square, stakes[near]).max() for _, near, squares in reaches)
    return max(0, math.ceil(_kept(stakes, problem.weights[rows], problem.spare) / held))


def stake(instance: SetCover, spare: float, work: float) -> tuple[Doubles, float]:
    """Stakes that no candidate covers much of, and the count of centers that they prove necessary.

    The largest load on a candidate is smoothed into a p-norm of the loads, with a rising p, which multiplicative steps
    with momentum lower. With spare weight, no row gets more than a common price for each unit of its mass.
    """
    matrix, masses = instance.matrix, instance.masses
    if masses.sum() <= spare:
        return masses, 0.0
    round_time = 5e4 + 1.6 * matrix.nnz + 12 * sum(matrix.shape)
    columns, rounds = matrix.T.tocsr(), int(np.clip(work / round_time, 10, 1500))
    stakes, speed = 1 / np.diff(matrix.indptr), np.zeros(len(masses))
    price = (stakes / masses).max()
    for power in np.geomspace(4, 20 + min(rounds / 2, 300), rounds):
        loads = columns @ stakes.astype(np.float32)
        top = float(loads.max())
        old, price = stakes / top, price / top
        covered = matrix @ (np.maximum(loads / top, 1e-30 ** (1 / float(power))) ** float(power))
        covered = covered * (max(old.sum() - price * spare, 0.05 * old.sum()) / (old * covered).sum())
        stakes = np.maximum(old * np.exp(np.clip(-np.log(covered), -3, 3) * 1.5 / power + 0.9 * speed), 1e-9)
        if spare:
            excused = (masses * np.maximum(1 - covered, 0))[stakes >= price * masses].sum()
            price *= np.exp(np.clip(np.log(excused / spare + 1e-9), -1, 1) * 1.5 / power)
            stakes = np.minimum(stakes, np.maximum(price * masses, 1e-9))
        speed = np.log(stakes / old)
        speed -= np.average(speed, weights=stakes)
    tries = [stakes]
    for _ in range(3):  # each row takes up the room that its fullest candidate has left
        tries.append(tries[-1] / np.maximum.reduceat((columns @ tries[-1])[matrix.indices], matrix.indptr[:-1]))
    counts = [_kept(tried, masses, spare) / (columns @ tried).max() for tried in tries]
    return tries[np.argmax(counts)], max(counts)


def find_stakes(pairs: Pairs, k: int, low: float, high: float, work: float) -> tuple[Indices, Doubles] | None:
    """Rows and stakes that rule out as large a radius between `low` and `high` as can be found."""
    found, tries, square = None, 5, max(0.9 * high, (low + high) / 2)
    for _ in range(tries):
        instance = pairs.within(square)
        stakes, count = stake(instance, pairs.problem.spare, work / tries)
        if count > k:
            used = stakes > 0.1 * stakes.mean() * min(1, count / k - 1)
            found, low = (instance.rows[used], stakes[used]), square
        else:
            high = square
        # In the plane, the count of centers is inversely proportional to the squared radius.
        square = float(np.clip(square * count / k * 0.99, low + (high - low) / 8, high - (high - low) / 8))
    return found


def spread_bound(problem: Problem, k: int, rows: Indices, low: float, high: float) -> float:
    """Find k + 1 of the rows that lie far apart. Two share a center, wherever it is, so it reaches half that far."""
    part = problem.points.subset(rows)
    squares, beyond = part.all_squares(problem.points.take(rows)) / 4, problem.beyond_fixed(part)
    for _ in range(8):
        square = (low + high) / 2
        left = beyond >= square
        close, picks = (squares < square) & left, list[int]()
        crowds = close.sum(axis=1)
        while left.any() and len(picks) <= k:
            picks.append(int(np.where(left, crowds, len(rows) + 1).argmin()))
            gone = close[picks[-1]] & left
            left, crowds = left & ~gone, crowds - (squares[gone] < square).sum(axis=0)
        if len(picks) > k:
            low = min(squares[np.ix_(picks, picks)][np.triu_indices(k + 1, 1)].min(), beyond[picks].min())
        else:
            high = square
        if high <= low:
            break
    return float(low)
