"""Expectation-maximization for a mixture of Gaussians (Dempster, Laird and Rubin, 1977)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from centroidal.methods.covariance import ridged, whiteners
from centroidal.rows.moments import Gaussians, MomentRows, Moments
from centroidal.rows.protocol import Doubles

CovarianceType = Literal["full", "tied", "diag", "spherical"]


@dataclass(frozen=True)
class Mixture:
    kind: CovarianceType
    weights: Doubles
    means: Doubles
    covariances: Doubles  # (k, d, d), (d, d), (k, d) or (k,)
    factors: Doubles  # in the same shape: the Cholesky factors of the precisions

    @property
    def gaussians(self) -> Gaussians:
        factors = self.factors[None] if self.kind == "tied" else self.factors
        if self.kind == "spherical":
            factors = np.repeat(factors[:, None], self.means.shape[1], axis=1)
        return Gaussians(self.weights, self.means, factors)


def has_matrices(kind: CovarianceType) -> bool:
    return kind in ("full", "tied")


def mixture_of(kind: CovarianceType, weights: Doubles, means: Doubles, covariances: Doubles) -> Mixture:
    """Raises LinAlgError unless the covariances are positive definite."""
    if has_matrices(kind):
        factors = whiteners(covariances.reshape(-1, *covariances.shape[-2:])).reshape(covariances.shape)
    elif covariances.min() > 0:
        factors = covariances**-0.5
    else:
        raise np.linalg.LinAlgError("A variance is not positive.")
    return Mixture(kind, weights, means, covariances, factors)


def maximize(moments: Moments, kind: CovarianceType, ridge: Doubles) -> Mixture:
    """The M step. `ridge` is added to the variances of the columns."""
    weights, covariances = moments.masses / moments.masses.sum(), moments.covariances
    if kind == "tied":
        covariances = ridged(np.einsum("k,kij->ij", weights, covariances)[None], ridge)[0]
    elif kind == "full":
        covariances = ridged(covariances, ridge)
    else:
        covariances = covariances + ridge if kind == "diag" else covariances.mean(axis=1) + ridge.mean()
    return mixture_of(kind, weights, moments.means, covariances)


def widened(moments: Moments, rows: MomentRows) -> Moments:
    """For a start: a cell with too few rows to have a shape gets that of all rows, or it would never gain any."""
    d, row = rows.shape[1], moments.masses.sum() / rows.shape[0]
    few = moments.masses <= row * (d if moments.covariances.ndim == 3 else 1)
    if not few.any():
        return moments
    covariances = moments.covariances.copy()
    covariances[few] = rows.whole(full=covariances.ndim == 3).covariances
    return Moments(np.maximum(moments.masses, row * few), moments.means, covariances, moments.likelihood)


def em(rows: MomentRows, mixture: Mixture, ridge: Doubles) -> Iterator[tuple[float, Mixture]]:
    """Yield, without end, the mean log-likelihood of the mixture, and the better one that follows it."""
    while True:
        moments = rows.moments(mixture.gaussians, mixture.means, has_matrices(mixture.kind))
        mixture = maximize(moments, mixture.kind, ridge)
        yield moments.likelihood, mixture
