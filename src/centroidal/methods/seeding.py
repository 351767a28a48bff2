"""Ways to choose the first centers among the rows. Each returns distinct row indices."""

import math

import numpy as np

from centroidal.rows.protocol import MAX_TRIALS, Indices, Rows
from centroidal.runtime import progress


def greedy_plusplus(rows: Rows, k: int, rng: np.random.Generator) -> Indices:
    """Draw a few rows in proportion to their cost, keep the one that lowers the total most, and repeat.

    Arthur and Vassilvitskii, "k-means++: the advantages of careful seeding", 2007.
    """
    trials = min(2 + int(math.log(k)), MAX_TRIALS)
    cover = rows.cover(k)
    picks = [int(cover.draw(rng.random(1))[0])]
    while cover.add(picks[-1]) > 0 and len(picks) < k:
        progress.report("seeding", len(picks), k)
        candidates = cover.draw(rng.random(trials))
        picks.append(int(candidates[cover.gains(candidates).argmax()]))
    return _fill_up(np.array(picks, np.int64), k, rows)


def random_rows(rows: Rows, k: int, rng: np.random.Generator) -> Indices:
    """Draw rows in proportion to their weight, without replacement."""
    if rows.weights is None:
        return rng.choice(rows.shape[0], k, replace=False)
    shares = rows.weights / rows.weights.sum()
    return _fill_up(rng.choice(len(shares), min(k, int(np.count_nonzero(shares))), replace=False, p=shares), k, rows)


def _fill_up(picks: Indices, k: int, rows: Rows) -> Indices:
    """Complete the picks when no useful row is left: with the first unused rows, those that have weight first."""
    if len(picks) == k:
        return picks
    first = np.arange(k) if rows.weights is None else np.argsort(rows.weights == 0, kind="stable")[:k]
    return np.concatenate([picks, first[~np.isin(first, picks)]])[:k]
