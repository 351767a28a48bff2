"""The passes of EM over the rows of a dense matrix. They keep nothing of size n x k."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu import gaussians, matrix
from centroidal.kernels.cpu.gaussians import CHUNK, Components, Scratch, Sums
from centroidal.kernels.cpu.matrix import doubles
from centroidal.kernels.cpu.vector import TILE
from centroidal.rows import limits
from centroidal.rows.plan import round_up
from centroidal.rows.protocol import Doubles, Labels
from centroidal.rows.screening import aligned
from centroidal.runtime import pool

_NONE, _NO_LABELS, _NO_ROWS = np.empty(0), np.empty(0, np.int32), np.empty((0, 0))
_NO_COMPONENTS = Components(_NONE, _NO_ROWS, _NO_ROWS, np.empty((0, 0, 0)), _NONE)


@dataclass(frozen=True)
class Gaussians:
    """`factors` whiten: (k, d) inverse deviations, or upper triangular matrices, (k, d, d) or (1, d, d) for all."""

    weights: Doubles
    means: Doubles
    factors: Doubles


@dataclass(frozen=True)
class Moments:
    masses: Doubles  # (k,)
    means: Doubles  # (k, d); without mass, the anchor
    covariances: Doubles  # (k, d, d), or their diagonals
    likelihood: float  # the mean of the log densities


def _components(g: Gaussians) -> Components:
    (k, d), factors = g.means.shape, g.factors
    diagonals = factors if factors.ndim == 2 else np.diagonal(factors, axis1=1, axis2=2)
    offsets = np.log(np.maximum(g.weights, 1e-300)) + np.log(diagonals).sum(axis=1) - d / 2 * np.log(2 * np.pi)
    if factors.ndim == 2:
        return Components(offsets, doubles(g.means), doubles(factors), _NO_COMPONENTS.factors, _NONE)
    padded = np.zeros((len(factors), d, round_up(d, 8)))
    padded[:, :, :d] = factors
    if len(factors) == k:
        return Components(offsets, doubles(g.means), _NO_ROWS, padded, _NONE)
    origin = doubles(g.means[g.weights.argmax()])
    return Components(
        offsets, doubles(np.einsum("ki,ij->kj", g.means - origin, factors[0])), np.ones((k, d)), padded, origin
    )


class MomentRows:
    def __init__(self, X: NDArray[Any], weights: Doubles | None = None) -> None:
        self._X, self._weights = matrix.settled(X), _NONE if weights is None else weights
        self.shape: tuple[int, int] = X.shape

    def _sums(self, anchors: Doubles, full: bool) -> Sums:
        """The parts depend on the shape alone, and so does the rounding."""
        (k, d), n = anchors.shape, self.shape[0]
        padded = round_up(d, 8)
        parts = int(np.clip(min(n / 1024, 2**20 / (1 + k * padded * padded**full)), 1 + (n > 2 * CHUNK), 64))
        rows, parts = round_up(-(-n // 2 ** (parts.bit_length() - 1)), CHUNK), parts * (k > 0)
        shapes = (k + 1,), (k, padded), (k, padded), (k, padded // 8 * full, padded, 8)
        totals, firsts, squares, products = (np.zeros((min(parts, -(-n // rows)), *shape)) for shape in shapes)
        wide = np.zeros((k, padded))
        wide[:, :d] = anchors
        return Sums(rows, wide, totals, firsts, squares, products)

    def _run(self, k: int, g: Components, sums: Sums, labels: Labels, logs: Doubles, odds: Doubles) -> None:
        n, d = self.shape
        time = n * (10 + d + k * (2 + d * (1 + d * (len(g.factors) + sums.products.size > 0) / 4) / 8))
        summed, full, padded = len(sums.totals) > 0, sums.products.size > 0, round_up(d, 8)
        job = pool.job(n, time, sums.part_rows if summed else TILE, CHUNK)
        shapes = (2, padded, TILE), (CHUNK * summed, padded), (k + 2, CHUNK), (2, padded // 8 * full, CHUNK, 8)
        tiles, rows, shares, gaps = (aligned((job.seats, *shape), np.float64) for shape in shapes)
        scratch = Scratch(
            tiles, rows, shares, np.empty((job.seats, CHUNK + 1), np.int32), np.empty((job.seats, CHUNK)), gaps
        )
        gaussians.expect(job, matrix.view(self._X), self._weights, g, sums, scratch, labels, logs, odds)

    def _refuse(self) -> None:
        limits.check_values(self._X)
        raise ValueError("A row of X lies so many deviations from every component that its density is 0 in float64.")

    def sums_about(self, shares: Gaussians | Labels | None, anchors: Doubles, full: bool) -> tuple[Doubles, ...]:
        """One pass: the masses and the log-likelihood, and the sums of the gaps, their squares and their products."""
        shares = np.zeros(self.shape[0], np.int32) if shares is None else shares
        g, labels = (_components(shares), _NO_LABELS) if isinstance(shares, Gaussians) else (_NO_COMPONENTS, shares)
        self._run(len(anchors), g, sums := self._sums(anchors, full), labels, _NONE, _NO_ROWS)
        found = tuple(part.sum(axis=0) for part in (sums.totals, sums.firsts, sums.squares, sums.products))
        if not np.isfinite(found[0].sum() + found[2][:, : self.shape[1]].sum()):
            self._refuse()
        return found

    def moments(self, shares: Gaussians | Labels | None, anchors: Doubles, full: bool) -> Moments:
        """Of the rows' shares in each component, in their labels, or in one cluster. Anchors are guessed means."""
        k, d = anchors.shape
        for _ in range(3):
            totals, firsts, squares, products = self.sums_about(shares, anchors, full)
            masses = np.where(totals[:k] > 0, totals[:k], 1)[:, None]
            moves, squares = firsts[:, :d] / masses, squares[:, :d] / masses
            anchors = anchors + moves
            if (moves**2 <= (1 - 2**-20) * squares).all() or np.abs(moves).max() <= 2**-48 * np.abs(anchors).max():
                break  # else most digits of a variance would cancel
        covariances = np.maximum(squares - moves**2, 0)
        if full:
            upper = np.triu(products.transpose(0, 2, 1, 3).reshape(k, -1, round_up(d, 8))[:, :d, :d], 1)
            variances, covariances = (
                covariances,
                (upper + upper.mT) / masses[:, None] - moves[:, None] * moves[..., None],
            )
            covariances[:, np.arange(d), np.arange(d)] = variances
        return Moments(totals[:k], anchors, covariances, float(totals[k] / totals[:k].sum()))

    def whole(self, full: bool) -> Moments:
        """Of all rows, as one cluster."""
        return self.moments(None, np.array(self._X[:1], np.float64), full)

    def score(self, g: Gaussians, with_odds: bool = False) -> tuple[Labels, Doubles, Doubles]:
        """Each row's likeliest component, its log density and, if asked, the odds of each component."""
        (n, d), k = self.shape, len(g.means)
        labels, logs, odds = np.empty(n, np.int32), np.empty(n), np.empty((n, k)) if with_odds else _NO_ROWS
        self._run(k, _components(g), self._sums(np.empty((0, d)), False), labels, logs, odds)
        if not logs.min() > -np.inf:
            self._refuse()
        return labels, logs, odds
