"""Ways to choose the first centers among the rows. Each returns distinct rows that bring the `given` up to k."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from centroidal.rows.protocol import MAX_TRIALS, Centers, Doubles, Indices, Labels, Points, Rows
from centroidal.runtime import progress


def _traverse(wanted: int, rule: Iterator[list[int]]) -> Indices:
    """Take what a rule picks, until there are enough rows or it finds none that is any distance from the centers."""
    picks: list[int] = []
    while len(picks) < wanted and (more := next(rule, None)):
        picks += more
        progress.report("seeding", len(picks), wanted)
    return np.array(picks, np.int64)


def greedy_plusplus(rows: Rows, k: int, given: Centers, rng: np.random.Generator) -> Indices:
    """Draw a few rows in proportion to their cost, keep the one that lowers the total most, and repeat.

    Arthur and Vassilvitskii, "k-means++: the advantages of careful seeding", 2007. One pass measures the draws of
    several rounds. A draw stays in the running with odds of its present cost over that when it was drawn, which is
    rejection sampling: it is then distributed as a new draw would be.
    """
    trials, cover = 2 + int(math.log(k)), rows.cover(k, given)

    def rule() -> Iterator[list[int]]:
        count, cost = max(len(given), 1), np.inf
        if not len(given):
            cost = cover.add(row := int(cover.draw(rng.random(1))[0]))
            yield [row]
        while cost > 0:
            rounds = max(1, min(1 + count // (2 * trials), k - count))
            drawn = cover.draw(rng.random(min(trials * rounds + rounds // 2, MAX_TRIALS)))
            cover.offer(drawn)
            bars, running = cover.squares(drawn) * rng.random(len(drawn)), np.arange(len(drawn))
            while len(running) >= trials and cost > 0:
                count += 1
                cost = cover.add(row := int(drawn[running[cover.gains(running[:trials]).argmax()]]))
                yield [row]
                running = running[trials:]
                running = running[cover.squares(drawn[running]) > bars[running]] if len(running) else running

    return fill_up(_traverse(k - len(given), rule()), k - len(given), rows.weights)


@dataclass(frozen=True)
class Traversal:
    picks: Indices
    radii: Doubles  # squared, after each pick
    witness: int  # the row that would be next
    labels: Labels  # the given centers come first
    squares: Doubles


def traverse_farthest(
    points: Points, wanted: int, given: Centers | None, start: int = 0, floor: float = 0.0,
    barred: NDArray[np.bool_] | None = None,
) -> Traversal:  # fmt: skip
    """Take the row that is farthest from the centers so far, and repeat (Gonzalez, 1985).

    It begins with the row `start` unless centers are given, and ends early when all lie within the square `floor`.
    """
    first = [start] if given is None or not len(given) else []
    frontier = points.frontier(points.take(np.array(first)) if first or given is None else given, barred)
    before = [np.full(len(first), np.inf)]

    def rule() -> Iterator[list[int]]:
        count = len(first)
        if first:
            yield first
        while True:
            rows, squares = frontier.advance(wanted - count, floor)
            before.append(squares)
            count += len(rows)
            yield rows.tolist()

    picks, (labels, squares) = _traverse(wanted, rule()), frontier.state()
    witness = int(squares.argmax())
    return Traversal(picks, np.concatenate([*before, squares[[witness]]])[1:], witness, labels, squares)


def farthest_first(rows: Rows, k: int, given: Centers, rng: np.random.Generator) -> Indices:
    """Traverse the rows that have weight, from the given centers or else from a row drawn by weight."""
    start = 0 if len(given) else int(random_rows(rows, 1, given, rng)[0])
    walk = traverse_farthest(
        rows, k - len(given), given, start, barred=None if rows.weights is None else rows.weights == 0
    )
    return fill_up(walk.picks, k - len(given), rows.weights)


def random_rows(rows: Rows, k: int, given: Centers, rng: np.random.Generator) -> Indices:
    """Draw rows in proportion to their weight, without replacement."""
    wanted = k - len(given)
    if rows.weights is None:
        return rng.choice(rows.shape[0], wanted, replace=False)
    shares = rows.weights / rows.weights.sum()
    count = min(wanted, int(np.count_nonzero(shares)))
    return fill_up(rng.choice(len(shares), count, replace=False, p=shares), wanted, rows.weights)


Seeding = Callable[[Rows, int, Centers, np.random.Generator], Indices]
SEEDINGS: dict[str, Seeding] = {"k-means++": greedy_plusplus, "random": random_rows, "farthest": farthest_first}


def seed(
    rows: Rows, k: int, rng: np.random.Generator, how: Seeding = greedy_plusplus, given: Centers | None = None
) -> Centers:
    """k centers, of which the given ones come first."""
    given = np.empty((0, rows.shape[1]), rows.dtype) if given is None else given
    return np.concatenate([given, rows.take(how(rows, k, given, rng))]) if k > len(given) else given.copy()


def fill_up(picks: Indices, k: int, weights: Doubles | None) -> Indices:
    """Complete the picks when no useful row is left: with the first unused rows, those that have weight first."""
    if len(picks) == k:
        return picks
    first = np.arange(k) if weights is None else np.argsort(weights == 0, kind="stable")[:k]
    return np.concatenate([picks, first[~np.isin(first, picks)]])[:k]
