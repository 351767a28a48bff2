"""k-means for one of many small problems, where every pass counts."""

import numpy as np

from centroidal.methods.kmeans import Clustering, Contest
from centroidal.methods.lloyd import Rules
from centroidal.methods.seeding import random_rows, seed
from centroidal.rows import residuals
from centroidal.rows.protocol import Centers, Rows

_ONE_BY_ONE = 32  # the largest k for which greedy k-means++ is cheap enough


def _in_rounds(rows: Rows, k: int, rng: np.random.Generator) -> Centers:
    """k-means++ with many draws at a time, in rounds that double the centers (after k-means||)."""
    centers = latest = seed(rows, k // 8, rng, random_rows)
    squares = np.full(rows.shape[0], np.inf)
    while len(centers) < k:
        np.minimum(squares, rows.squared_distances(latest, rows.nearest(latest)), out=squares)
        count = min(len(centers), k - len(centers))
        shares = (np.arange(count) + rng.random(count)) / count
        latest = rows.take(residuals.draw(squares.copy(), rows.weights, shares) if squares.any() else np.arange(count))
        centers = np.concatenate([centers, latest])
    return centers


def codebook(rows: Rows, k: int, max_iter: int, rng: np.random.Generator) -> Clustering:
    contest = Contest(rows, Rules(max_iter))
    contest.run(seed(rows, k, rng) if k <= _ONE_BY_ONE else _in_rounds(rows, k, rng), hasty=True)
    return contest.result()
