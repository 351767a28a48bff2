"""Ways to choose the first centers among the rows. Each returns distinct rows that bring the `given` up to k."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from centroidal.methods.coreset import coreset_size, even_sample
from centroidal.rows.protocol import (
    MAX_TRIALS,
    Centers,
    Doubles,
    Indices,
    Labels,
    Points,
    Rows,
    Sample,
    Streamed,
    is_streamed,
)
from centroidal.runtime import progress


def _traverse(wanted: int, rule: Iterator[list[int]]) -> Indices:
    """Take what a rule picks, until there are enough rows or it finds none that is any distance from the centers."""
    picks: list[int] = []
    while len(picks) < wanted and (more := next(rule, None)):
        picks += more
        progress.report("seeding", len(picks), wanted)
    return np.array(picks, np.int64)


def _from_sample(how: "Seeding", sample: Sample, k: int, given: Centers, rng: np.random.Generator) -> Indices:
    picks = how(sample.rows, min(k, len(given) + len(sample.indices)), given, rng)
    return fill_up(sample.indices[picks], k - len(given), None)


def _coreset(rows: Streamed, k: int, given: Centers, rng: np.random.Generator) -> Sample:
    """Seeds from an even sample, and then a sample that favors the rows far from those, so that no far group is lost.

    After Bachem, Lucic and Krause, "Practical coreset constructions for machine learning", 2017. The seeds come from
    half of the first sample, so that their cost on it is near that on all rows.
    """
    sample = even_sample(rows, size := coreset_size(rows, k), rng)
    if rows.shape[0] <= size:
        return sample
    first = sample.rows
    half = first.subset(np.arange(0, first.shape[0], 2))
    rough = seed(half, min(k, len(given) + half.shape[0]), rng, given=given)
    tally = first.tally(rough)
    return rows.sample(size // 2, 3 * size, int(rng.integers(2**62)), rough, tally.cost / tally.mass.sum())


def greedy_plusplus(rows: Rows, k: int, given: Centers, rng: np.random.Generator, trials: int = 0) -> Indices:
    """Draw a few rows in proportion to their cost, keep the one that lowers the total most, and repeat.

    Arthur and Vassilvitskii, "k-means++: the advantages of careful seeding", 2007. One pass measures the draws of
    several rounds. A draw stays in the running with odds of its present cost over that when it was drawn, which is
    rejection sampling: it is then distributed as a new draw would be.
    """
    if is_streamed(rows):
        return _from_sample(partial(greedy_plusplus, trials=trials), _coreset(rows, k, given, rng), k, given, rng)
    trials, cover = trials or 2 + int(math.log(k)), rows.cover(k, given)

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
    square: float  # its squared distance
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

    picks, (witness, square) = _traverse(wanted, rule()), frontier.witness()
    return Traversal(picks, np.concatenate([*before, [square]])[1:], witness, square, *frontier.state())


def farthest_first(rows: Rows, k: int, given: Centers, rng: np.random.Generator) -> Indices:
    """Traverse the rows that have weight, from the given centers or else from a row drawn by weight."""
    start = 0 if len(given) else int(random_rows(rows, 1, given, rng)[0])
    weights = None if is_streamed(rows) else rows.weights
    walk = traverse_farthest(rows, k - len(given), given, start, barred=None if weights is None else weights == 0)
    return fill_up(walk.picks, k - len(given), weights)


def random_rows(rows: Rows, k: int, given: Centers, rng: np.random.Generator) -> Indices:
    """Draw rows in proportion to their weight, without replacement."""
    wanted = k - len(given)
    if is_streamed(rows):
        return _from_sample(random_rows, even_sample(rows, 8 * k, rng), k, given, rng)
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
