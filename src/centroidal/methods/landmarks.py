"""Weighted points that stand for the rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.methods.draft import sample
from centroidal.methods.seeding import seed
from centroidal.rows import limits
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Centers, Doubles, Indices, Labels
from centroidal.rows.spread.blocks import Blocks, count_labels, gathered

_ROWS_PER_LANDMARK = 8


@dataclass(frozen=True)
class Sites:
    points: Doubles  # distinct
    masses: Doubles  # positive
    owners: Labels  # each row's nearest
    crowds: Indices  # how many rows that makes for each
    are_landmarks: bool = False


def _occupied(X: NDArray[Any], weights: Doubles | None, points: Centers, owners: Labels, drawn: bool) -> Sites:
    masses = np.asarray(count_labels(owners, len(points), weights), np.float64)
    points, masses, places = (
        np.asarray(points[masses > 0], np.float64),
        masses[masses > 0],
        np.cumsum(masses > 0, dtype=np.int32) - 1,
    )
    owners = open_rows(X).nearest(points) if isinstance(owners, Blocks) else places[owners]
    if isinstance(weights, np.ndarray) and len(idle := np.flatnonzero(weights == 0)):
        owners[idle] = open_rows(X[idle]).nearest(points)
    crowds = masses.astype(np.int64) if weights is None else count_labels(owners, len(points))
    return Sites(points, masses, owners, crowds, drawn)


def distinct_rows(X: NDArray[Any], weights: Doubles | None) -> Sites:
    """In the order of their first copies."""
    limits.checked_spread(X, X[:1])
    X, weights = gathered(X, weights, "A fit with no landmarks")
    rows = np.ascontiguousarray(X, np.float64) + 0.0  # which has one zero
    _, firsts, copies = np.unique(rows.view(f"V{rows.strides[0]}")[:, 0], return_index=True, return_inverse=True)
    return _occupied(X, weights, rows, firsts[copies].astype(np.int32), False)


def landmarks(X: NDArray[Any], weights: Doubles | None, count: int, rng: np.random.Generator) -> Sites:
    """Up to so many rough k-means centers. The farthest rows of a few cells join them, which a sample would miss."""
    rows, spare = open_rows(X, weights), count // 64
    limits.check_values(X)  # before a sample numbers the rows anew
    part = sample(rows, _ROWS_PER_LANDMARK * count, rng)
    centers = seed(part, min(count - spare, part.shape[0]), rng)
    means = rows.assign(part.assign(centers).means.astype(rows.dtype)).means.astype(rows.dtype)
    farthest, squares = rows.farthest()
    strays = np.argsort(-squares, kind="stable")[: min(spare, np.count_nonzero(squares))]
    centers = np.concatenate([means, rows.take(farthest[strays])])
    return _occupied(X, weights, centers, rows.nearest(centers), True)
