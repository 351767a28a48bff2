"""The lowest eigenvectors of a graph's normalized Laplacian, L = I - D^-1/2 W D^-1/2."""

import functools
from collections.abc import Callable, Iterator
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
_QUICKLY_INVERTED, _MOST_INVERTED = 2000, 8000  # sites, as a dense matrix

Operator = Callable[[Doubles], Doubles]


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


def _dense_inverse(laplacian: Graph) -> Operator:
    shifted = laplacian.copy() if isinstance(laplacian, np.ndarray) else laplacian.toarray()
    shifted[np.diag_indices(len(shifted))] += _SHIFT
    factor = scipy.linalg.cho_factor(shifted.T, overwrite_a=True, check_finite=False)
    return functools.partial(scipy.linalg.cho_solve, factor, check_finite=False)


def _amplifiers(laplacian: Graph) -> Iterator[tuple[Operator, int]]:
    """Operators with the same eigenvectors, in which the lowest stand out, and the steps to allow each.

    The inverse is best. Where that is costly, (1 - L / 2)^m is tried first.
    """
    n = laplacian.shape[0]
    if not isinstance(laplacian, np.ndarray) and _is_flat(laplacian):
        shifted = (laplacian + _SHIFT * scipy.sparse.eye_array(n)).tocsc()
        yield splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve, 30
        return
    if not isinstance(laplacian, np.ndarray) and n > _QUICKLY_INVERTED:
        step = (scipy.sparse.eye_array(n) - laplacian / 2).tocsr()
        yield (
            lambda block: functools.reduce(lambda now, _: step @ now, range(_DEGREE), np.ascontiguousarray(block)),
            10 if n <= _MOST_INVERTED else 40,
        )
    if isinstance(laplacian, np.ndarray) or n <= _MOST_INVERTED:
        yield _dense_inverse(laplacian), 30


def _iterate(
    laplacian: Graph, known: Doubles, needed: int, wanted: int, rng: np.random.Generator
) -> tuple[Doubles, Doubles, bool]:
    """The lowest values and vectors besides the known, and whether their residuals are small: most so if `needed`."""

    def deflated(amplify: Operator, block: Doubles) -> Doubles:
        block = amplify(block - known @ (known.T @ block))
        return block - known @ (known.T @ block)

    for amplify, steps in _amplifiers(laplacian):
        apply = functools.partial(deflated, amplify)
        for basis, images in krylov.subspaces(apply, apply(rng.standard_normal((len(known), wanted + 2))), steps):
            vectors = krylov.leading(basis, images, wanted)[1]
            values = np.einsum("ij,ij->j", vectors, pulled := laplacian @ vectors)
            errors = np.linalg.norm(pulled - vectors * values, axis=0) / np.maximum(values, max(values[needed], 1e-8))
            if (errors < np.where(np.arange(wanted) < needed, 1, 20) * _TOLERANCE).all():
                return values, vectors, True
    return values, vectors, False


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
        values, vectors, converged = _iterate(laplacian, known, k - count, wanted, rng)
    values = np.r_[np.zeros(count), np.sort(np.maximum(values, 0))]
    return Modes(values, np.hstack([known, vectors[:, : k - count]]), converged)
