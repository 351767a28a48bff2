"""The lowest eigenvectors of a graph's normalized Laplacian, L = I - D^-1/2 W D^-1/2."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from centroidal.methods import krylov
from centroidal.methods.spectral.graphs import Graph
from centroidal.rows.protocol import Doubles, Labels

_SHIFT = 1e-9
_TOLERANCE = 2e-3  # of a residual, as a share of the eigenvalue after the k-th
_DEGREE = 16


@dataclass(frozen=True)
class Modes:
    values: Doubles  # a few more than k, from 0
    vectors: Doubles  # (n, k)
    converged: bool


def _is_flat(laplacian: Graph) -> bool:
    """Whether the graph has cuts as short as one in the plane, so that its factors stay sparse."""
    places = np.argsort(reverse_cuthill_mckee(laplacian, symmetric_mode=True))
    widths = places - np.minimum.reduceat(places[laplacian.indices], laplacian.indptr[:-1])
    return bool(widths.mean() < 250 + 1.2 * laplacian.nnz**0.5)


def _amplifier(laplacian: Graph) -> Callable[[Doubles], Doubles]:
    """An operator with the same eigenvectors, in which the lowest stand out: the inverse, or (1 - L / 2)^m."""
    n = laplacian.shape[0]
    if isinstance(laplacian, np.ndarray):
        shifted = laplacian.copy()
        shifted[np.diag_indices(n)] += _SHIFT
        factor = scipy.linalg.cho_factor(shifted.T, overwrite_a=True, check_finite=False)
        return functools.partial(scipy.linalg.cho_solve, factor, check_finite=False)
    if _is_flat(laplacian):
        shifted = (laplacian + _SHIFT * scipy.sparse.eye_array(n)).tocsc()
        return splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve
    step = (scipy.sparse.eye_array(n) - laplacian / 2).tocsr()
    return lambda block: functools.reduce(lambda now, _: step @ now, range(_DEGREE), np.ascontiguousarray(block))


def lowest_modes(graph: Graph, components: Labels, k: int, rng: np.random.Generator) -> Modes:
    """Each component has a known eigenvector of eigenvalue 0, and there are at most k. The others are checked."""
    n, degrees, count = len(components), np.asarray(graph.sum(axis=1)), int(components.max()) + 1
    roots = np.sqrt(np.where(degrees > 0, degrees, 1))
    if isinstance(graph, np.ndarray):
        laplacian = graph / -roots
        laplacian /= roots[:, None]
        laplacian[np.diag_indices(n)] += degrees > 0
    else:
        scaling = scipy.sparse.diags_array(1 / roots)
        laplacian = (scipy.sparse.diags_array(np.where(degrees > 0, 1, 1e-300)) - scaling @ graph @ scaling).tocsr()
    known = np.zeros((n, count))
    known[np.arange(n), components] = roots / np.sqrt(np.bincount(components, roots**2))[components]
    wanted, converged = min(k + 3, n) - count, True
    if n <= 120 + 6 * k:
        dense = laplacian if isinstance(laplacian, np.ndarray) else laplacian.toarray()
        values, vectors = (part[..., :wanted] for part in np.linalg.eigh(dense + 3 * known @ known.T))
    else:
        amplify = _amplifier(laplacian)

        def deflate(block: Doubles) -> Doubles:
            return block - known @ (known.T @ block)

        start = deflate(amplify(deflate(rng.standard_normal((n, wanted + 2)))))
        for basis, images in krylov.subspaces(lambda block: deflate(amplify(deflate(block))), start, 30):
            vectors = krylov.leading(basis, images, wanted)[1]
            values = np.einsum("ij,ij->j", vectors, pulled := laplacian @ vectors)
            errors = np.linalg.norm(pulled - vectors * values, axis=0) / np.maximum(
                values, max(values[k - count], 1e-8)
            )
            if converged := bool((errors < np.where(np.arange(wanted) < k - count, 1, 20) * _TOLERANCE).all()):
                break
    values = np.r_[np.zeros(count), np.sort(np.maximum(values, 0))]
    return Modes(values, np.hstack([known, vectors[:, : k - count]]), converged)
