"""k-means under one covariance for all clusters. Learning it minimizes its determinant (Friedman and Rubin, 1967)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.methods.covariance import whiteners
from centroidal.methods.kmeans import Clustering, Effort, kmeans
from centroidal.methods.lloyd import Rules
from centroidal.methods.mixture import Mixture, maximize, mixture_of
from centroidal.methods.seeding import seed
from centroidal.rows import residuals
from centroidal.rows.homes import open_moments, open_rows
from centroidal.rows.moments import MomentRows
from centroidal.rows.products import whiten
from centroidal.rows.protocol import Doubles

_ROUGH = Rules(5, 1e-2)  # for clusters that only serve a guess
_HOPE = 10  # a start is given up when it is behind by more than this many times its last round's gain
_SAMPLE = 4000  # rows on which starts are compared


@dataclass(frozen=True)
class Tilted:
    centers: Doubles
    covariance: Doubles
    iterations: int = 0
    converged: bool = False

    @property
    def volume(self) -> float:
        return float(np.linalg.slogdet(self.covariance)[1])


class Learner:
    def __init__(self, X: NDArray[Any], weights: Doubles | None, ridge: Doubles, rules: Rules) -> None:
        self._X, self._weights, self._ridge, self._rules = X, weights, ridge, rules
        self._moments = open_moments(X, weights)

    def cluster(
        self, covariance: Doubles, start: Doubles | int, effort: Effort, rng: np.random.Generator, runs: int = 1
    ) -> Tilted:
        """k-means in the whitened space, from some centers or their count, and the covariance within its clusters."""
        factor, origin = (
            whiteners(covariance[None])[0],
            np.asarray(self._X[0] if isinstance(start, int) else start[0], float),
        )
        rows = open_rows(whiten(self._X, origin, factor), self._weights)
        starts = (
            seed(rows, start, rng) if isinstance(start, int) else whiten(start, origin, factor) for _ in range(runs)
        )
        found: Clustering = kmeans(rows, starts, self._rules, effort, rng)
        moments = self._moments.moments(found.labels, origin + np.linalg.solve(factor.T, found.centers.T).T, full=True)
        pooled = maximize(moments, "tied", self._ridge)
        return Tilted(pooled.means, pooled.covariances, found.iterations, found.converged)

    def settle(self, state: Tilted, rng: np.random.Generator, rounds: int, goal: float = np.inf) -> Tilted:
        """Find clusters and their covariance in turn. Neither step raises the determinant.

        It gives up once the volume `goal` looks out of reach.
        """
        for done in range(1, rounds + 1):
            before, state = state.volume, self.cluster(state.covariance, state.centers, "plain", rng)
            if before - state.volume <= max(self._rules.tol, (state.volume - goal) / _HOPE):
                return Tilted(state.centers, state.covariance, done, state.converged)
        return Tilted(state.centers, state.covariance, rounds, False)

    def _guesses(self, k: int, rng: np.random.Generator) -> Iterator[Doubles]:
        """Round; standardized; that of all rows; and those within many small clusters, which show thin directions."""
        whole = self._whole()
        if k == 1 or len(whole) == 1:  # every guess gives the same clusters
            yield whole
            return
        yield from (np.eye(len(whole)) * self._ridge.max(), np.diag(self._ridge), whole)
        for count in (2 * k, 3 * k, 5 * k):
            if count * (4 + len(whole)) < len(self._X):
                yield self._thin(whole, count, rng)

    def _whole(self) -> Doubles:
        return maximize(self._moments.whole(full=True), "tied", self._ridge).covariances

    def _thin(self, whole: Doubles, count: int, rng: np.random.Generator) -> Doubles:
        rough = Learner(self._X, self._weights, self._ridge, _ROUGH)
        return rough.settle(rough.cluster(whole, count, "plain", rng), rng, 6).covariance

    def glance(self, k: int, rng: np.random.Generator) -> Tilted:
        """From one guess alone."""
        return self.cluster(self._thin(self._whole(), 3 * k, rng), k, "plain", rng, runs=2)

    def explore(self, k: int, effort: Effort, runs: int, rng: np.random.Generator) -> Tilted:
        starts = (self.cluster(guess, k, effort, rng) for _ in range(runs) for guess in self._guesses(k, rng))
        settled: list[Tilted] = []
        for start in sorted(starts, key=lambda state: state.volume):
            goal = min((state.volume for state in settled), default=np.inf)
            settled.append(self.settle(start, rng, self._rules.max_iter, goal))
        return min(settled, key=lambda state: state.volume)


def learn(
    X: NDArray[Any], weights: Doubles | None, k: int, ridge: Doubles, rules: Rules, effort: Effort, runs: int,
    rng: np.random.Generator,
) -> Tilted:  # fmt: skip
    whole, size = Learner(X, weights, ridge, rules), max(_SAMPLE, 40 * k, 10 * X.shape[1])
    if len(X) <= 2 * size:
        return whole.explore(k, effort, runs, rng)
    rows = residuals.draw_by_weight(len(X), weights, rng.random(size))
    guess = Learner(X[rows], None, ridge, rules).explore(k, effort, runs, rng)
    # The sample may have missed a small cluster, which seeding on all rows finds.
    starts = (
        whole.cluster(guess.covariance, guess.centers, "plain", rng),
        whole.cluster(guess.covariance, k, effort, rng),
    )
    return whole.settle(min(starts, key=lambda state: state.volume), rng, rules.max_iter)


def tilted_start(
    X: NDArray[Any], weights: Doubles | None, plain: Mixture, ridge: Doubles, rng: np.random.Generator
) -> Mixture:
    """The start for EM from k-means or, if clearly likelier, one from a glance at how the clusters are stretched."""
    k, (n, d) = len(plain.means), X.shape
    if not (1 < k <= 40 and 1 < d <= 10 and n > 6 * k * (4 + d) and ridge.all()):
        return plain
    some = X[residuals.draw_evenly(n, weights, rng.random(min(n, 300 + 100 * k)))]
    found = Learner(some, None, ridge, _ROUGH).glance(k, rng)
    shared = mixture_of("tied", np.full(k, 1 / k), found.centers, found.covariance)
    tilted = maximize(MomentRows(some).moments(shared.gaussians, shared.means, full=True), plain.kind, ridge)
    thinnest = (
        mixture.covariances.diagonal(axis1=-2, axis2=-1).reshape(-1, d).min(axis=0) for mixture in (tilted, plain)
    )
    if ((next(thinnest) < 3 * ridge) & (next(thinnest) >= 3 * ridge)).any():  # it has split on a column of few values
        return plain
    rows = open_moments(X, weights)
    old, new = (rows.moments(mixture.gaussians, mixture.means, full=False).likelihood for mixture in (plain, tilted))
    return tilted if new > old + 0.1 else plain
