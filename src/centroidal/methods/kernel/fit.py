"""Lloyd's method on the whole Gram matrix, or on Nyström's features (Williams and Seeger, 2001)."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from centroidal.methods.kernel.spectrum import gram_spectrum, principal_axes
from centroidal.methods.kmeans import Clustering, default_fit, kmeans
from centroidal.methods.landmarks import Sites
from centroidal.methods.lloyd import Rules
from centroidal.methods.seeding import seed
from centroidal.rows import limits
from centroidal.rows.gram import GramRows
from centroidal.rows.homes import open_moments, open_rows
from centroidal.rows.moments import Moments
from centroidal.rows.products import Expansion, Kernel, product, whiten
from centroidal.rows.protocol import Doubles, Labels

_FEATURE_VALUES = 2**27  # for all rows, unless that would leave fewer than `_LEAST_RANK` for each
_LEAST_RANK = 64


@dataclass(frozen=True)
class Starts:
    guesses: list[Labels]
    relaxed: bool  # also start from the spectral relaxation


@dataclass(frozen=True)
class Fit:
    centers: Expansion
    norms: Doubles  # the centers' squared lengths
    axes: Doubles  # of kernel PCA, over the same sites
    offsets: Doubles  # the mean row along them
    bound: float
    run: Clustering
    embedding: Doubles  # of the rows
    products: Doubles | None = None  # of the rows with the centers


def _gram(kernel: Kernel, sites: Doubles, X: NDArray[Any]) -> Doubles:
    gram = kernel.against(sites)(X)
    if not np.diagonal(gram).max() < limits.LARGEST:
        limits.refuse_overflow()
    return gram


def exact(
    X: NDArray[Any], weights: Doubles, kernel: Kernel, k: int, starts: Starts, rules: Rules, rng: np.random.Generator
) -> Fit:
    sites = np.empty((len(X), 0)) if kernel.name == "precomputed" else np.array(X, np.float64)
    gram = _gram(kernel, sites, X)
    rows, spectrum = GramRows(gram, weights), gram_spectrum(gram, weights, k, rng)  # type: ignore[abstract]

    def labelings() -> Iterator[Labels]:
        yield from starts.guesses
        if starts.relaxed:
            yield default_fit(open_rows(np.c_[spectrum.scores, np.zeros(len(X))], weights), k, rng).labels

    run = kmeans(rows, (rows.means(labels, k)[1] for labels in labelings()), rules, "plain", rng)
    centers, axes = np.asarray(run.centers.T, np.float64), spectrum.axes[:, :k]
    products = product(gram, np.c_[centers, weights / weights.sum()])  # afresh, as for new rows
    norms = np.einsum("ij,ij->j", products[:, :k], centers)
    return Fit(
        Expansion(kernel, sites, centers),
        norms,
        axes,
        products[:, k] @ axes,
        spectrum.bound,
        run,
        spectrum.scores[:, :k].copy(),
        products[:, :k],
    )


def nystrom(X: NDArray[Any], kernel: Kernel, sites: Sites, rank: int) -> tuple[Doubles, NDArray[Any]]:
    """Up to `rank` axes in the span of the sites, and the rows along them."""
    basis = principal_axes(_gram(kernel, sites.points, sites.points), sites.masses, rank)
    bounded = kernel.name in ("rbf", "laplacian")
    return basis, Expansion(kernel, sites.points, basis).products(X, np.float32 if bounded else np.float64)


def relaxed_cost(whole: Moments, k: int) -> float:
    """From the moments of all features: their Gram matrix's trace, less its k largest eigenvalues."""
    second = whole.covariances[0] + np.outer(whole.means[0], whole.means[0])
    return float(np.linalg.eigvalsh(second)[:-k].sum() * whole.masses[0])


def approximate(
    X: NDArray[Any], weights: Doubles | None, kernel: Kernel, sites: Sites, k: int, starts: Starts, rules: Rules,
    rng: np.random.Generator,
) -> Fit:  # fmt: skip
    """Centers stay in the span of the landmarks. What that leaves out of a row only adds to a cost: the bound holds."""
    basis, features = nystrom(X, kernel, sites, max(_FEATURE_VALUES // len(X), _LEAST_RANK, 2 * k))
    rows, sums, rank = open_rows(features, weights), open_moments(features, weights), basis.shape[1]
    whole = sums.whole(full=True)
    mean, covariance = whole.means[0], whole.covariances[0]
    axes = scipy.linalg.eigh(covariance, subset_by_index=(max(rank - k, 0), rank - 1))[1][:, ::-1]
    centers: Iterable[Any] = (
        sums.moments(labels, np.tile(mean, (k, 1)), full=False).means.astype(rows.dtype) for labels in starts.guesses
    )
    centers = itertools.chain(centers, (seed(rows, k, rng) for _ in range(starts.relaxed)))
    run = kmeans(rows, centers, rules, "auto" if starts.relaxed else "plain", rng)
    found = np.asarray(run.centers, np.float64).reshape(k, rank)
    embedding = whiten(features, mean, axes)
    return Fit(
        Expansion(kernel, sites.points, basis @ found.T),
        (found**2).sum(axis=1),
        basis @ axes,
        mean @ axes,
        relaxed_cost(whole, k),
        run,
        embedding,
    )
