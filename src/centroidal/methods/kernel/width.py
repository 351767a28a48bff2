"""A bandwidth for the RBF and Laplacian kernels, from a guess at the clusters."""

import numpy as np

from centroidal.rows.norms import all_squares
from centroidal.rows.protocol import Doubles, Labels

_STEPS = 28


def choose_gamma(points: Doubles, labels: Labels, laplacian: bool) -> float:
    """The widest kernel under which about as few of the sampled points leave their clusters as under any.

    A wide kernel cuts through curved clusters. Under a narrow one every point stays, held by its value with itself, so
    that value is left out here.
    """
    gaps = np.sqrt(all_squares(points, points, 1.0)) if laplacian else all_squares(points, points, 2.0)
    if not (usual := float(np.median(gaps[gaps > 0])) if gaps.any() else 0.0):
        return 1.0
    members = (labels[:, None] == np.unique(labels)).astype(np.float32)
    sizes, own = members.sum(axis=0), members.argmax(axis=1)
    exponents, gammas, leaving = (gaps / -usual).clip(-1e9).astype(np.float32), 2 ** (np.arange(_STEPS) / 2 - 1), []
    for gamma in gammas:
        sums = np.exp(np.maximum(exponents * np.float32(gamma), -60)) @ members - members
        products = sums / np.maximum(sizes - members, 1)
        squares = (products * members).sum(axis=0) / sizes - 2 * products
        leaving.append(np.mean((squares.argmin(axis=1) != own) & (sizes[own] > 1)))
        if len(leaving) > 2 and not any(leaving[-3:]):
            break
    steady = np.flatnonzero(np.array(leaving) <= 1.25 * min(leaving))
    run = steady[steady - steady[0] == np.arange(len(steady))][:3]
    return float(gammas[run[len(run) // 2]] / usual)
