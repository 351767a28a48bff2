"""Each point's nearest few, exactly."""

import numpy as np

from centroidal.kernels.cpu import matrix, norms
from centroidal.rows.norms import columns_of
from centroidal.rows.protocol import Doubles, Labels
from centroidal.runtime import pool


def nearest_few(X: Doubles, sites: Doubles, count: int) -> tuple[Labels, Doubles]:
    """The indices of each row's nearest sites, nearest first, and the squared distances."""
    n, (m, d) = len(X), sites.shape
    if d <= 6 and m > 400 * 2**d:
        from scipy.spatial import KDTree

        lengths, found = KDTree(sites).query(X, range(1, count + 1), workers=pool.size())
        return found.astype(np.int32), lengths**2
    found, squares = np.zeros((n, count), np.int32), np.full((n, count), np.inf)
    order = np.random.default_rng(0).permutation(m)  # sorted sites would each displace all before them
    job = pool.job(n, n * (m * (0.2 + d / 12) + 10 * count**2))
    norms.rank(job, matrix.view(X), columns_of(sites[order]), m, found, squares)
    return order[found].astype(np.int32), squares


def neighbors(points: Doubles, count: int) -> tuple[Labels, Doubles]:
    """The same among distinct points, without each itself."""
    found, squares = nearest_few(points, points, count + 1)
    return found[:, 1:], squares[:, 1:]
