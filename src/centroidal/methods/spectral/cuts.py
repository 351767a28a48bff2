"""From a graph to k clusters (Ng, Jordan and Weiss, 2002), with its components and its strays dealt with first."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy.sparse
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from centroidal.methods.kmeans import default_fit
from centroidal.methods.landmarks import Sites
from centroidal.methods.spectral.graphs import Graph
from centroidal.methods.spectral.modes import lowest_modes
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Doubles, Indices, Labels
from centroidal.rows.residuals import highest
from centroidal.runtime import progress

_STRAY = 0.03  # of an average cluster's weight
_CLEAR = 4.0  # a ratio of eigenvalues that shows k clusters
_ARBITRARY = 1.8  # one below which a cluster is merely sliced
_CERTAIN = 200.0  # and one that ends the search


@dataclass(frozen=True)
class Cut:
    labels: Labels
    embedding: Doubles  # (sites, k), of unit rows
    values: Doubles
    converged: bool

    @property
    def clarity(self) -> float:
        """The eigenvalue after the k-th, over the k-th."""
        k = self.embedding.shape[1]
        return float(self.values[k] / (self.values[k - 1] + 1e-9)) if len(self.values) > k else np.inf

    @property
    def is_clear(self) -> bool:
        return self.clarity >= _CLEAR


def _components(graph: Graph, least: float = 0.0) -> Labels:
    edges = graph > least
    if isinstance(edges, np.ndarray) and edges[0, 1:].all():
        return np.zeros(len(edges), np.int32)
    return np.asarray(connected_components(scipy.sparse.csr_array(edges), directed=False)[1], np.int32)


def _distances(points: Doubles, targets: Doubles) -> tuple[Labels, Doubles]:
    rows = open_rows(points)
    return (nearest := rows.nearest(targets)), rows.squared_distances(targets, nearest)


def _merge(components: Labels, masses: Doubles, points: Doubles | None, k: int) -> Labels:
    """Join the nearest components until k are left or, with no points, the lightest to the heaviest."""
    count = int(components.max()) + 1
    if points is None:
        ranks = np.argsort(np.argsort(-np.bincount(components, masses), kind="stable"))
        return np.where(ranks < k, ranks, 0).astype(np.int32)[components]
    gaps = -np.array(
        [highest(components, _distances(points, points[components == j])[1], count, -1)[1] for j in range(count)]
    )
    return np.asarray(cut_tree(linkage(squareform(np.sqrt(gaps), checks=False)), k)[:, 0], np.int32)[components]


def cut(graph: Graph, masses: Doubles, points: Doubles | None, k: int, rng: np.random.Generator) -> Cut:
    """Of all sites as they are. There are at least k."""
    components = _components(graph)
    if (count := int(components.max()) + 1) > k:
        labels = _merge(components, masses, points, k)
        return Cut(labels, np.eye(k)[labels], np.zeros(min(count, k + 3)), True)
    modes = lowest_modes(graph, components, k, rng)
    embedding = modes.vectors / np.linalg.norm(modes.vectors, axis=1, keepdims=True)
    rows = open_rows(embedding, masses)
    labels = components if count == k else default_fit(rows, k, rng).labels
    return Cut(labels, embedding, modes.values, modes.converged)


def cut_given(graph: Graph, masses: Doubles, k: int, rng: np.random.Generator) -> Cut:
    """Of a graph with no points. Nodes with no weight are left out, and get the label 0."""
    kept = np.flatnonzero(masses)
    if len(kept) == len(masses):
        return cut(graph, masses, None, k, rng)
    found = cut(graph[kept][:, kept], masses[kept], None, min(k, len(kept)), rng)
    labels, embedding = np.zeros(len(masses), np.int32), np.zeros((len(masses), found.embedding.shape[1]))
    labels[kept], embedding[kept] = found.labels, found.embedding
    return dataclasses.replace(found, labels=labels, embedding=embedding)


def _cut_among(kept: Indices, graph: Graph, sites: Sites, k: int, rng: np.random.Generator) -> Cut:
    """The other sites follow their nearest."""
    points = sites.points
    if len(kept) == len(points):
        return cut(graph, sites.masses, points, k, rng)
    found = cut(graph[kept][:, kept], sites.masses[kept], points[kept], k, rng)
    leaders = np.zeros(len(points), np.int64)
    others = np.setdiff1d(np.arange(len(points)), kept)
    leaders[kept], leaders[others] = np.arange(len(kept)), _distances(points[others], points[kept])[0]
    return dataclasses.replace(found, labels=found.labels[leaders], embedding=found.embedding[leaders])


def _cut_without_strays(graph: Graph, sites: Sites, k: int, rng: np.random.Generator) -> tuple[Cut, Indices, Labels]:
    """No very light group takes a cluster. Also returns the sites that were kept, and the graph's islands."""
    masses, least = sites.masses, _STRAY * sites.masses.sum() / k
    islands = _components(graph, 1e-5 * float(np.median(graph.sum(axis=1))))
    strays = np.bincount(islands, masses)[islands] < least
    kept, found = np.flatnonzero(~strays), None
    if masses[strays].sum() > masses.sum() / 4 or len(kept) < k:
        kept = np.arange(len(masses))
    for tries in range(6):
        found = _cut_among(kept, graph, sites, k, rng)
        heavy = (np.bincount(found.labels, masses, k) >= least)[found.labels[kept]]
        if heavy.all() or heavy.sum() < k or tries == 5:
            break
        kept = kept[heavy]
    assert found is not None
    return found, kept, islands


def _remote_groups(sites: Sites, kept: Indices, islands: Labels, fewest: int) -> Indices:
    """The strays that lie in groups of so many rows, far from the rest by the measure of its own spread."""
    points, crowds = sites.points, sites.crowds
    others = np.setdiff1d(np.flatnonzero(np.bincount(islands, crowds)[islands] >= fewest), kept)
    if not len(others):
        return others
    return others[_distances(points[others], points[kept])[1] > points[kept].var(axis=0).sum() / 4]


def clearest_cut(graphs: Iterable[Graph], sites: Sites, k: int, rng: np.random.Generator) -> Cut:
    """Of the graph with the widest eigengap. Remote groups take clusters only if the rest has no clear k of its own."""
    if (count := len(sites.points)) <= k:
        return Cut(np.arange(count, dtype=np.int32), np.eye(count, k), np.zeros(count), True)
    cuts: list[Cut] = []
    for graph in graphs:
        progress.report("cutting", len(cuts), 3)
        found, kept, islands = _cut_without_strays(graph, sites, k, rng)
        if found.clarity > _CERTAIN:
            return found
        cuts.append(found)
    best = max(cuts, key=lambda found: found.clarity)
    fewest = 1 if k > 2 and best.clarity < _ARBITRARY else 5
    if not best.is_clear and len(remote := _remote_groups(sites, kept, islands, fewest)):
        sides = (scipy.sparse.diags_array(np.isin(np.arange(count), side).astype(float)) for side in (kept, remote))
        severed = sum(side @ graph @ side for side in sides)  # a lone site's faint edges would be all that it has
        wider = _cut_among(np.union1d(kept, remote), severed, sites, k, rng)
        return wider if wider.clarity > _CERTAIN else best
    return best
