"""Centers for a huge k at little cost: split a sample into about sqrt(k) groups, and then split each group."""

import math

import numpy as np

from centroidal.methods.coreset import even_sample
from centroidal.methods.kmeans import Clustering, Contest
from centroidal.methods.lloyd import Rules
from centroidal.methods.seeding import greedy_plusplus, random_rows, seed
from centroidal.rows.protocol import Centers, Rows, is_streamed

_ROWS_PER_CENTER = 32
_SMALLEST_SAMPLE = 10_000


def sample(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    """Up to `size` of the rows that have weight, drawn evenly, with their weights."""
    if is_streamed(rows):
        return even_sample(rows, size, rng).rows
    pool = rows.shape[0] if rows.weights is None else np.flatnonzero(rows.weights)
    count = pool if isinstance(pool, int) else len(pool)
    return rows.subset(np.sort(rng.choice(pool, min(size, count), replace=False)))


def _split(rows: Rows, k: int, spherical: bool, careful: bool, rng: np.random.Generator) -> Clustering:
    contest = Contest(rows, Rules(max_iter=5, spherical=spherical))
    contest.run(seed(rows, k, rng, greedy_plusplus if careful else random_rows), hasty=True)
    return contest.result()


def two_level(rows: Rows, k: int, given: Centers, spherical: bool, rng: np.random.Generator) -> Centers:
    """k centers, of which the given ones come first."""
    part, wanted = sample(rows, max(_ROWS_PER_CENTER * k, _SMALLEST_SAMPLE), rng), k - len(given)
    if part.shape[0] <= wanted or wanted == 0:
        return seed(rows, k, rng, random_rows, given)
    if wanted <= 64:
        return np.concatenate([given, _split(part, wanted, spherical, True, rng).centers])
    count = math.isqrt(wanted)
    labels = part.nearest(_split(sample(part, 200 * count, rng), count, spherical, True, rng).centers)
    # Each group gets one center, and the rest go by its count of further rows, so none gets more centers than rows.
    sizes = np.bincount(labels)
    groups = np.split(labels.argsort(kind="stable"), sizes.cumsum()[:-1])
    groups, further = [group for group in groups if len(group)], np.r_[0, (sizes[sizes > 0] - 1).cumsum()]
    quotas = 1 + np.diff(further * (wanted - len(groups)) // further[-1])
    parts = zip(groups, quotas.tolist(), strict=True)
    return np.concatenate(
        [given, *(_split(part.subset(g), quota, spherical, False, rng).centers for g, quota in parts)]
    )
