"""The vertices and edges of a Voronoi diagram in the plane: the dual of the Delaunay triangulation."""

from dataclasses import dataclass

import numpy as np

from centroidal.geometry.delaunay import Delaunay, exponent_for
from centroidal.kernels.cpu import edges, predicates
from centroidal.kernels.cpu.cells import Diagram
from centroidal.kernels.cpu.exact import Ints
from centroidal.rows.protocol import Doubles

_SLICE = 32_768  # triangles between two looks for Ctrl-C


@dataclass(frozen=True, eq=False)
class Edges:
    """Edge e parts the cells of `sites[e]`, and runs with the first of them on its left."""

    sites: Ints  # (m, 2), the lower index first
    vertices: Ints  # (m, 2): where it starts and ends; -1 is infinity
    _points: Doubles
    _corners: Doubles

    def __len__(self) -> int:
        return len(self.sites)

    def _ends(self, finite: int) -> tuple[Doubles, Doubles, Ints]:
        """For the edges with so many finite ends: their sites' midpoints, their unit directions, and their vertices."""
        chosen = (self.vertices >= 0).sum(axis=1) == finite
        first, second = self._points[self.sites[chosen].T]
        heading = (second - first)[:, ::-1] * [-1, 1]
        return (first + second) / 2, heading / np.hypot(*heading.T)[:, None] + 0.0, self.vertices[chosen]

    @property
    def segments(self) -> Doubles:
        """(s, 2, 2): each one's start and end."""
        return self._corners[self._ends(2)[2]]

    @property
    def rays(self) -> Doubles:
        """(r, 2, 2): each one's vertex, and its unit direction from there."""
        _, headings, ends = self._ends(1)
        return np.stack([self._corners[ends.max(axis=1)], np.where(ends[:, :1] < 0, -headings, headings) + 0.0], axis=1)

    @property
    def lines(self) -> Doubles:
        """(l, 2, 2): a point of each, and its unit direction."""
        return np.stack(self._ends(0)[:2], axis=1)


def dual(mesh: Delaunay) -> Diagram:
    """Triangles with one circle make one vertex, and have no edge between them."""
    n, m = len(mesh.points), len(mesh.triangles)
    if m:
        exponent, parents = exponent_for(mesh.points), np.arange(m, dtype=np.int32)
        with np.errstate(over="ignore"):
            scaled = edges.Mesh(
                np.ldexp(mesh.points, exponent), mesh.triangles, mesh.neighbors, np.ldexp(mesh.circumcenters, exponent)
            )
        work = np.empty(predicates.WORK_SHAPE)
        for start in range(0, m, _SLICE):
            edges.join_circles(scaled, 2 * predicates.LARGEST, work, parents, start, min(start + _SLICE, m))
        roots, (pairs, ends) = np.empty(m, np.int32), np.empty((2, (3 * m + len(mesh.hull)) // 2, 2), np.int32)
        corners, count = edges.list_edges(scaled, parents, roots, pairs, ends)
        del scaled
        vertices, pairs, ends = (
            mesh.circumcenters if corners == m else mesh.circumcenters[roots[:corners]],
            pairs[:count],
            ends[:count],
        )
    else:
        vertices, pairs = np.empty((0, 2)), np.sort(np.stack([mesh.hull[:-1], mesh.hull[1:]], axis=1), axis=1)
        ends = np.full_like(pairs, -1)
    starts, listed = np.zeros(n + 2, np.int32), np.empty(pairs.size, np.int32)
    edges.group_edges(pairs, starts, listed)
    return Diagram(mesh.points, vertices, pairs, ends, starts[:-1], listed)


def neighbors(diagram: Diagram, site: int) -> Ints:
    """The sites whose cells share an edge with this one's, in rising order."""
    return np.sort(
        diagram.pairs[diagram.listed[diagram.starts[site] : diagram.starts[site + 1]]].sum(axis=1, dtype=np.int32)
        - np.int32(site)
    )
