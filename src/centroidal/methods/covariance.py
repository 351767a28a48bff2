"""Covariances that can be inverted, whatever the columns' units, and whether or not they are constant or collinear."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.rows import limits, residuals
from centroidal.rows.homes import open_moments
from centroidal.rows.protocol import Doubles

_SAMPLE = 2048


def column_spreads(X: NDArray[Any], weights: Doubles | None, k: int) -> Doubles:
    """Each column's variance, capped so that neither outliers nor the gaps between k clusters inflate it.

    The cap is the squared width that the column would have if it were everywhere as dense as in its densest part. A
    constant column borrows the largest spread of the others.
    """
    size = int(np.clip(2**20 // X.shape[1], 256, _SAMPLE))
    sample = np.array(X[residuals.draw_evenly(len(X), weights, np.full(size, 0.5))].T, np.float64, order="C")
    sample.sort()
    whole, count = open_moments(X, weights).whole(full=False), max(16, size // max(10, 2 * k))
    windows = sample[:, count:] - sample[:, :-count]
    np.putmask(windows, ~(windows > 0), np.inf)
    spreads = np.minimum(whole.covariances[0], (windows.min(axis=1) * (size / count)) ** 2)
    if spreads.max() < limits.SMALLEST_SPREAD**2:
        limits.checked_spread(X, X[:1])
    return np.where(spreads > 1e-290, spreads, spreads.max() or 1.0)


def ridged(covariances: Doubles, ridge: Doubles) -> Doubles:
    """Add a ridge to the diagonals of (k, d, d) matrices: enough to outweigh their rounding, unless it is 0."""
    d, variances = len(ridge), np.diagonal(covariances, axis1=1, axis2=2)
    return covariances + np.maximum(ridge, variances * (2**-42 * ridge.any()))[:, None] * np.eye(d)


def whiteners(covariances: Doubles) -> Doubles:
    """Upper triangular U with U U' the inverse of each matrix. Raises LinAlgError unless they are positive definite."""
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    if not variances.min() > 0:
        raise np.linalg.LinAlgError("A variance is not positive.")
    scales = variances[:, :, None] ** -0.5
    return np.triu(np.linalg.inv(np.linalg.cholesky(covariances * scales * scales.mT).mT)) * scales
