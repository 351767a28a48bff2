"""The eigenvectors of a Gram matrix: kernel PCA, and the relaxation that bounds every clustering's cost."""

from dataclasses import dataclass

import numpy as np

from centroidal.methods import krylov
from centroidal.rows.plan import round_up
from centroidal.rows.products import product
from centroidal.rows.protocol import Doubles

_NOISE = 1e-11  # an eigenvalue below this share of the largest is rounding


@dataclass(frozen=True)
class Spectrum:
    bound: float  # the trace, less the k largest eigenvalues
    axes: Doubles  # (sites, rank): the principal axes, as sums of the sites' features
    scores: Doubles  # (rows, rank): the rows along them, from their mean


def principal_axes(gram: Doubles, masses: Doubles, most: int) -> Doubles:
    """Orthonormal vectors in the span of a few weighted sites, as sums of their features, the fullest first."""
    roots = np.sqrt(masses)
    values, vectors = np.linalg.eigh(gram[:, : len(gram)] * roots * roots[:, None])
    kept = np.flatnonzero(values > _NOISE * values[-1])[::-1][:most]
    return vectors[:, kept] * roots[:, None] / np.sqrt(values[kept]) if len(kept) else np.zeros((len(gram), 1))


def _guess(gram: Doubles, roots: Doubles, width: int, rng: np.random.Generator) -> Doubles:
    """Nyström's approximation of the leading eigenvectors, from a few rows."""
    n = len(roots)
    some = np.sort(rng.choice(n, min(n, 128 + 4 * width), replace=False))
    columns = gram[some, :n]
    features = product(columns.T, principal_axes(columns[:, some], np.ones(len(some)), 64 + 2 * width)) * roots[:, None]
    found = features @ np.linalg.eigh(features.T @ features)[1][:, ::-1][:, :width]
    return np.hstack([found, rng.standard_normal((n, width - found.shape[1])) * roots[:, None]])


def gram_spectrum(gram: Doubles, weights: Doubles, k: int, rng: np.random.Generator) -> Spectrum:
    """Each eigenvalue is raised by its possible error, so a search that ends early only weakens the bound."""
    n, roots = len(weights), np.sqrt(weights)
    trace, width = float(np.diagonal(gram) @ weights), round_up(k + 5, 16)
    guess = _guess(gram, roots, width - 1, rng) if n > 10 * width else np.eye(n, n - 1)
    tolerance = 1e-8 if n <= 2000 else 1e-3

    def apply(block: Doubles) -> Doubles:
        return product(gram, block * roots[:, None]) * roots[:, None]

    for basis, images in krylov.subspaces(apply, np.c_[roots, guess], 25):
        values, vectors, pulled = krylov.leading(basis, images, width - 1)
        errors = np.linalg.norm(pulled - vectors * values, axis=0)
        gaps = np.maximum(values - values[-1] - errors[-1], errors + 1e-300)
        slack, bound = float((errors**2 / gaps)[:k].sum()), trace - float(values[:k].clip(0).sum())
        if slack <= tolerance * bound + _NOISE * trace:
            break
    # The first vector of the basis is the mean's, so the others span centered features.
    values, vectors, pulled = krylov.leading(basis[:, 1:], images[:, 1:], width - 1)
    lengths = np.sqrt(np.where(values > _NOISE * trace, values, np.inf))
    axes = vectors * roots[:, None] / lengths
    scores = np.divide(pulled / lengths, roots[:, None], out=np.zeros_like(pulled), where=roots[:, None] > 0)
    return Spectrum(bound - slack, axes, scores - np.average(scores, axis=0, weights=weights))
