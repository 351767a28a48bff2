"""Whether a vector is a non-negative combination of others: in floats where that is clear, else in fractions."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from centroidal.rows.protocol import Doubles

_CLEAR = 2.0**-30  # of unit vectors whose entries are right to a few roundings

Exact = list[Fraction]


def _exactly_in_cone(columns: Sequence[Exact], target: Exact) -> bool:
    """The first phase of the simplex method, with Bland's rule, which cannot cycle."""
    table = [
        [(-1 if goal < 0 else 1) * value for value in (*row, goal)] for *row, goal in zip(*columns, target, strict=True)
    ]
    basis = [len(columns) + at for at in range(len(table))]
    gains = [sum(column, Fraction()) for column in zip(*table, strict=True)]
    while gains[-1]:
        entering = next((at for at, gain in enumerate(gains[:-1]) if gain > 0), None)
        if entering is None:
            return False
        *_, leaving = min((row[-1] / row[entering], basis[at], at) for at, row in enumerate(table) if row[entering] > 0)
        pivot = [value / table[leaving][entering] for value in table[leaving]]
        *table, gains = ([a - row[entering] * b for a, b in zip(row, pivot, strict=True)] for row in (*table, gains))
        table[leaving], basis[leaving] = pivot, entering
    return True


def unit_rows(vectors: Doubles) -> Doubles:
    vectors = vectors / np.abs(vectors).max(axis=1, keepdims=True)
    return vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]


def in_cone(vectors: Doubles, target: int, others: Sequence[int], exact: Callable[[int], Exact]) -> bool:
    """Whether one of these unit vectors lies in the cone of some others. `exact(i)` is vector i, at any length."""
    from scipy.optimize import nnls

    columns, goal = vectors[others].T, vectors[target]
    try:
        shares, _ = nnls(columns, goal, maxiter=30 * len(goal) + 3 * len(others))
    except RuntimeError:
        shares = np.zeros(len(others))
    used, miss = np.flatnonzero(shares), goal - columns @ shares
    if (length := np.linalg.norm(miss)) > _CLEAR:
        # A plane that has the goal on one side and all others on the other: tilt it off those that it touches.
        normal = miss / length
        tilt = np.linalg.lstsq(columns[:, used].T, np.ones(len(used)), rcond=None)[0] if len(used) else 0 * normal
        for step in (2.0**-8, 2.0**-20):
            plane = normal - step * length * tilt / max(float(np.linalg.norm(tilt)), 1.0)
            if (plane @ columns).max() < -(2.0**-40) and plane @ goal > 2.0**-40:
                return False
    elif len(used) == len(goal):
        firmness = np.linalg.svd(columns[:, used], compute_uv=False)[-1]
        if shares[used].min() * firmness > 2 * length + _CLEAR * shares.sum():
            return True
    wanted = exact(target)
    if length <= _CLEAR and _exactly_in_cone([exact(others[at]) for at in used.tolist()], wanted):
        return True
    return _exactly_in_cone([exact(other) for other in others], wanted)
