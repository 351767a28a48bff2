"""Ways to choose the first centers among the rows. Each returns distinct rows that bring the `given` up to k."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from centroidal.rows.protocol import MAX_TRIALS, Centers, Cover, Indices, Rows
from centroidal.runtime import progress


def _traverse(
    rows: Rows, k: int, given: Centers, rng: np.random.Generator, rule: Callable[[Cover], Iterator[int]]
) -> Indices:
    """Start from the given centers, or else from a row drawn by weight. Then add the rows that the rule picks."""
    cover, wanted = rows.cover(k, given), k - len(given)
    further = rule(cover)
    picks = [next(further) if len(given) else int(cover.draw(rng.random(1))[0])]
    while cover.add(picks[-1]) > 0 and len(picks) < wanted:
        progress.report("seeding", len(picks), wanted)
        picks.append(next(further))
    return _fill_up(np.array(picks, np.int64), wanted, rows)


def greedy_plusplus(rows: Rows, k: int, given: Centers, rng: np.random.Generator) -> Indices:
    """Draw a few rows in proportion to their cost, keep the one that lowers the total most, and repeat.

    Arthur and Vassilvitskii, "k-means++: the advantages of careful seeding", 2007. One pass measures the draws of
    several rounds. A draw stays in the running with odds of its present cost over that when it was drawn, which is
    rejection sampling: it is then distributed as a new draw would be.
    """
    trials = 2 + int(math.log(k))

    def rule(cover: Cover) -> Iterator[int]:
        count = max(len(given), 1)
        while True:
            rounds = max(1, min(1 + count // (2 * trials), k - count))
            drawn = cover.draw(rng.random(min(trials * rounds + rounds // 2, MAX_TRIALS)))
            cover.offer(drawn)
            bars, running = cover.squares(drawn) * rng.random(len(drawn)), np.arange(len(drawn))
            while len(running) >= trials:
                count += 1
                yield int(drawn[running[cover.gains(running[:trials]).argmax()]])
                running = running[trials:]
                running = running[cover.squares(drawn[running]) > bars[running]] if len(running) else running

    return _traverse(rows, k, given, rng, rule)


def farthest_first(rows: Rows, k: int, given: Centers, rng: np.random.Generator) -> Indices:
    """Take the row that is farthest from the centers so far, and repeat (Gonzalez, 1985)."""

    def rule(cover: Cover) -> Iterator[int]:
        while True:
            row = cover.farthest()
            cover.offer(np.array([row]))
            yield row

    return _traverse(rows, k, given, rng, rule)


def random_rows(rows: Rows, k: int, given: Centers, rng: np.random.Generator) -> Indices:
    """Draw rows in proportion to their weight, without replacement."""
    wanted = k - len(given)
    if rows.weights is None:
        return rng.choice(rows.shape[0], wanted, replace=False)
    shares = rows.weights / rows.weights.sum()
    count = min(wanted, int(np.count_nonzero(shares)))
    return _fill_up(rng.choice(len(shares), count, replace=False, p=shares), wanted, rows)


Seeding = Callable[[Rows, int, Centers, np.random.Generator], Indices]
SEEDINGS: dict[str, Seeding] = {"k-means++": greedy_plusplus, "random": random_rows, "farthest": farthest_first}


def seed(
    rows: Rows, k: int, rng: np.random.Generator, how: Seeding = greedy_plusplus, given: Centers | None = None
) -> Centers:
    """k centers, of which the given ones come first."""
    given = np.empty((0, rows.shape[1]), rows.dtype) if given is None else given
    return np.concatenate([given, rows.take(how(rows, k, given, rng))]) if k > len(given) else given.copy()


def _fill_up(picks: Indices, k: int, rows: Rows) -> Indices:
    """Complete the picks when no useful row is left: with the first unused rows, those that have weight first."""
    if len(picks) == k:
        return picks
    first = np.arange(k) if rows.weights is None else np.argsort(rows.weights == 0, kind="stable")[:k]
    return np.concatenate([picks, first[~np.isin(first, picks)]])[:k]
