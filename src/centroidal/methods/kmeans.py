"""k-means: the best of some runs of Lloyd's method, and then a local search."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from centroidal.methods import swaps
from centroidal.methods.budgets import search_budget
from centroidal.methods.lloyd import Assignment, Rules, Update, lloyd
from centroidal.methods.seeding import seed
from centroidal.rows.cloud import Cloud
from centroidal.rows.protocol import Centers, Labels, Rows
from centroidal.runtime import progress

Effort = Literal["draft", "plain", "auto", "best"]
Watcher = Callable[[Assignment], None]

_BETTER = 1 - 2**-36  # beyond the cost's rounding
_HOPE = 30  # a challenger is given up when it is behind by more than this many times its last iteration's saving


@dataclass(frozen=True)
class Clustering:
    centers: Centers
    labels: Labels
    cost: float
    iterations: int
    converged: bool
    occupied: int  # clusters that hold some weight, or are fixed


class Contest:
    """Runs of Lloyd's method on one set of rows. The lowest cost wins; of equals, the first."""

    def __init__(self, rows: Rows, rules: Rules, watch: Watcher | None = None) -> None:
        self.rows, self.rules, self._watch = rows, rules, watch
        self._best: Assignment | None = None
        self._latest: Assignment | None = None

    @property
    def best(self) -> Assignment:
        assert self._best is not None
        return self._best

    def steps(self, start: Centers, patient: bool = True, hasty: bool = False) -> Iterator[Assignment | Update]:
        """One run. Unless `patient`, it ends once the lead looks out of reach."""
        goal, previous = np.inf if self._best is None else self._best.cost * _BETTER, np.inf
        for step in lloyd(self.rows, start, self.rules, hasty):
            yield step
            if isinstance(step, Assignment):
                self._latest = step
                progress.report("refining", step.updates, self.rules.max_iter)
                if self._watch:
                    self._watch(step)
                if not patient and step.cost - goal > _HOPE * (previous - step.cost):
                    break
                previous = step.cost
        assert self._latest is not None
        if self._latest.cost < goal:
            self._best = self._latest

    def run(self, start: Centers, patient: bool = True, hasty: bool = False) -> None:
        for _ in self.steps(start, patient, hasty):
            pass

    def restore(self) -> None:
        """Make the winner the rows' latest assignment."""
        if self._best is not self._latest:
            self.rows.assign(self.best.centers)
            self._latest = self._best

    def result(self) -> Clustering:
        self.restore()
        best = self.best
        # As in scikit-learn, the assignment that shows convergence counts as an iteration.
        iterations = min(best.updates + 1, self.rules.max_iter)
        return Clustering(best.centers, self.rows.labels(), best.cost, iterations, best.converged, best.occupied)


def challengers(
    contest: Contest, effort: Effort, rng: np.random.Generator, watch: swaps.Watcher | None = None
) -> Iterator[tuple[Cloud, Centers, bool]]:
    """Search a summary of the rows. Yields what it found, as centers too, and whether to be patient with them."""
    rows, rules, k = contest.rows, contest.rules, len(contest.best.centers)
    budget = search_budget(rows, k, contest.best.updates, thorough=effort == "best")
    if budget is None or contest.best.cost == 0 or k <= max(rules.fixed, 1):
        return
    for _ in range(budget.rounds):
        contest.restore()
        centers = contest.best.centers
        cloud, promising = swaps.explore(
            swaps.summarize(rows, centers, budget.points, rng), centers, rules.fixed, rng, budget, watch
        )
        if cloud.cost < np.inf and (promising or not budget.frugal):
            found = rules.place(cloud.centers, centers)
            if np.abs(found - centers).max() > 2**-30 * np.abs(centers - centers[0]).max():
                yield cloud, found, not budget.frugal


def improve(contest: Contest, effort: Effort, rng: np.random.Generator) -> None:
    """Let the search's centers challenge the best so far."""
    for _, found, patient in challengers(contest, effort, rng):
        contest.run(found, patient)


def kmeans(
    rows: Rows, starts: Iterable[Centers], rules: Rules, effort: Effort, rng: np.random.Generator,
    watch: Watcher | None = None,
) -> Clustering:  # fmt: skip
    """Run from each start, and then search as far as `effort` asks."""
    if effort == "draft":
        rules = dataclasses.replace(rules, max_iter=1)
    contest = Contest(rows, rules, watch)
    for start in starts:
        contest.run(start)
    if effort == "best" or (effort == "auto" and (contest.best.converged or rules.max_iter >= Rules.max_iter)):
        improve(contest, effort, rng)
    return contest.result()


def default_fit(rows: Rows, k: int, rng: np.random.Generator) -> Clustering:
    """For methods that have k-means as one of their steps."""
    return kmeans(rows, [seed(rows, k, rng)], Rules(), "auto", rng)
