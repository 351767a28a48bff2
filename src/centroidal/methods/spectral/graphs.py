"""Graphs of weighted sites: symmetric matrices of affinities, sparse or dense."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from centroidal.methods.landmarks import Sites
from centroidal.rows import residuals
from centroidal.rows.neighbors import nearest_few, neighbors
from centroidal.rows.products import Kernel
from centroidal.rows.protocol import Doubles, Labels

Graph = Any
FAINT = 1e-7  # the weakest edge, as a share of a usual one: it decides only what nothing else does
_SCALES = ((40, 20.0, 40), (15, 9.0, 25))  # the neighbor that sets the scale, the sharpness, and the edges
_WIDE_SCALES = ((15, 9.0, 25), (10, 1.0, 15))  # above four columns, where sharp affinities leave many weak pockets
_TIES = 12  # neighbors to which a site keeps at least a faint edge
_WITNESSES = 24  # rows for each landmark


def _join(found: Labels, strengths: Doubles, masses: Doubles) -> Graph:
    n, count = found.shape
    shares = masses / masses.mean()
    values = strengths * shares[:, None] * shares[found] / 2
    arrows = scipy.sparse.csr_array((values.ravel(), found.ravel(), np.arange(n + 1) * count), (n, n))
    return arrows + arrows.T


def _witnessed(X: NDArray[Any], weights: Doubles | None, sites: Sites) -> Graph:
    """Two landmarks are joined by the rows that lie between them (Martinetz and Schulten, 1994), and never by a gap."""
    m, count = len(sites.points), _WITNESSES * len(sites.points)
    rows = residuals.draw_evenly(len(X), weights, np.full(count, 0.5))
    rows, copies = np.unique(rows, return_counts=True)
    found, squares = nearest_few(np.ascontiguousarray(X[rows], np.float64), sites.points, min(3, m))
    usual = np.bincount(found[:, 0], squares[:, 1], m) / np.maximum(np.bincount(found[:, 0], minlength=m), 1)
    strengths = (
        np.maximum(1 - (squares[:, 1:] - squares[:, :1]) / (1.3 * usual[found[:, :1]] + 1e-300), 0) * copies[:, None]
    )
    ends = np.repeat(found[:, 0], found.shape[1] - 1), found[:, 1:].ravel()
    arrows = scipy.sparse.csr_array((strengths.ravel() / _WITNESSES, ends), (m, m))
    return arrows + arrows.T


def local_graphs(X: NDArray[Any], weights: Doubles | None, sites: Sites, k: int) -> Iterator[Graph]:
    """exp(-b d^2 / (s_i s_j)) between neighbors, where s is the distance to the m-th neighbor, for two choices of m.

    That scaling is Zelnik-Manor and Perona's (2004). A far m makes s steady, and with b near m / 2 the affinity still
    falls off within a few neighbors, so that it thins out wherever the rows do.
    """
    n = len(sites.points)
    scalings = _SCALES if sites.points.shape[1] <= 4 else _WIDE_SCALES
    found, squares = neighbors(sites.points, min(n - 1, scalings[0][2]))
    if sites.are_landmarks:
        yield _witnessed(X, weights, sites) + _join(
            found[:, :_TIES], np.full(found[:, :_TIES].shape, FAINT), sites.masses
        )
    for rank, sharpness, edges in scalings:
        used = min(rank, max(n // k - 1, 2), n - 1)
        scales = np.sqrt(squares[:, used - 1]) + 1e-150
        exponents = squares[:, :edges] / scales[:, None] / scales[found[:, :edges]] * (sharpness * used / rank)
        strengths = np.exp(np.median(exponents[:, 0]) - exponents.clip(max=300))
        strengths[strengths < 1e-4] *= np.nonzero(strengths < 1e-4)[1] < _TIES
        strengths[:, :_TIES] += FAINT
        yield _join(found[:, :edges], strengths, sites.masses)


def neighbor_graph(sites: Sites, count: int) -> Graph:
    """Each site's `count` nearest, of which it is the first itself, as in scikit-learn."""
    found = neighbors(sites.points, min(max(count - 1, 1), len(sites.points) - 1))[0]
    return _join(found, np.ones(found.shape), sites.masses)


def usual_spacing(sites: Sites) -> float:
    """The median distance to the seventh neighbor."""
    return float(np.median(neighbors(sites.points, min(7, len(sites.points) - 1))[1][:, -1])) ** 0.5


def kernel_graph(sites: Sites, kernel: Kernel) -> Graph:
    """A site's affinity with itself counts only between the rows that it stands for."""
    n, shares = len(sites.points), sites.masses / sites.masses.mean()
    graph = np.array(kernel.against(sites.points)(sites.points)[:, :n], copy=bool(kernel.function) or None)
    graph *= shares
    graph *= shares[:, None]
    graph[np.diag_indices(n)] *= 1 - 1 / np.maximum(sites.crowds, 1)
    return graph
