"""The Voronoi diagram of points on the unit sphere.

Stereographic projection from the first site keeps circles. So the other sites' diagram in that plane gives all the
vertices and edges but the first site's, which lie along the hull.
"""

from dataclasses import dataclass

import numpy as np

from centroidal.geometry.delaunay import triangulate
from centroidal.geometry.edges import dual
from centroidal.rows.protocol import Doubles, Indices

_SHORTEST = 2.0**-32  # an edge shorter than this share of its sites' distance is the projection's rounding


@dataclass(frozen=True, eq=False)
class Arcs:
    """Each edge is at most half a great circle, and has the first of its sites on its left."""

    sites: Doubles
    vertices: Doubles
    pairs: Indices
    ends: Indices

    def halves(self) -> tuple[Doubles, Doubles, Indices]:
        """Each half of an edge: its start, its end and its sites."""
        (start, end), (left, right) = self.vertices[self.ends.T], self.sites[self.pairs.T]
        middle = unit(np.where(dot(start, end)[:, None] > 0, start + end, np.cross(left - right, start - end)))
        return np.vstack([start, middle]), np.vstack([middle, end]), np.vstack([self.pairs, self.pairs])

    def moments(self) -> tuple[Doubles, Doubles]:
        """Each cell's area, and twice the integral of the position over it."""
        n, (starts, ends, pairs) = len(self.sites), self.halves()
        owners, b, c = pairs.T.ravel(), np.vstack([starts, ends]), np.vstack([ends, starts])
        a = self.sites[owners]
        flat, normals = np.cross(b - a, c - a), np.cross(b, c - b)
        areas = 2 * np.arctan2(dot(a, flat), dot(a + b, a + c))  # Van Oosterom and Strackee, 1983
        angles = np.arctan2(np.linalg.norm(normals, axis=1), dot(b, c))
        pulls = flat + normals * (1 / np.sinc(angles / np.pi) - 1)[:, None]
        whole = np.bincount(owners, areas, n) if len(owners) else 4 * np.pi * (np.arange(n) == 0)
        return whole.astype(np.float64), np.stack([np.bincount(owners, pull, n) for pull in pulls.T], axis=1)


def unit(vectors: Doubles) -> Doubles:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def dot(a: Doubles, b: Doubles) -> Doubles:
    return np.einsum("ij,ij->i", a, b)


def _merged(sites: Doubles, vertices: Doubles, pairs: Indices, ends: Indices) -> Arcs:
    from scipy.sparse import coo_array, csgraph

    lengths, spans = (np.linalg.norm(np.subtract(*points), axis=1) for points in (vertices[ends.T], sites[pairs.T]))
    short = ends[lengths <= _SHORTEST * spans]
    names = csgraph.connected_components(coo_array((np.ones(len(short)), tuple(short.T)), (len(vertices),) * 2))[1]
    ends, swapped = names[ends].astype(np.int64), (pairs[:, 0] > pairs[:, 1])[:, None]
    kept = ends[:, 0] != ends[:, 1]
    pairs, ends = (np.where(swapped, both[:, ::-1], both)[kept] for both in (pairs, ends))
    return Arcs(sites, vertices[np.unique(names, return_index=True)[1]], pairs, ends)


def arcs(sites: Doubles) -> Arcs:
    pole, gaps = sites[0], sites - sites[0]
    east = unit(np.cross(pole, np.eye(3)[np.abs(pole).argmin()]))
    axes = np.array([east, np.cross(east, pole), pole])  # so that left stays left
    names = np.flatnonzero(dot(gaps, gaps) > 2.0**-120)
    if not len(names):
        return Arcs(sites, np.empty((0, 3)), np.empty((0, 2), np.int64), np.empty((0, 2), np.int64))
    points = 2 * np.einsum("ij,kj->ik", gaps[names], axes[:2]) / dot(gaps, gaps)[names, None]
    mesh = triangulate(np.ascontiguousarray(np.where(np.abs(points) < 2.0**-120, 0, points)))
    hull = mesh.hull if len(mesh.triangles) else np.r_[mesh.hull, mesh.hull[-2:0:-1]]
    if len(hull) == 1:
        side = unit(np.cross(gaps[names[0]], np.eye(3)[np.abs(gaps[names[0]]).argmin()]))
        return Arcs(sites, np.array([side, -side]), np.array([[0, names[0]]] * 2), np.array([[0, 1], [1, 0]]))

    # The circle about m through q is the rim of the cap about (2m, 2 m.q - |q|^2 - 1). The half-plane beyond a side
    # of the hull, n.x > n.q, is the cap about (n, n.q).
    plane, following = dual(mesh), np.roll(hull, -1)
    through = np.empty((len(plane.vertices) + 1, 2))
    through[plane.ends] = points[plane.pairs[:, :1]]
    inner = np.c_[2 * plane.vertices, dot(2 * plane.vertices - through[:-1], through[:-1]) - 1]
    outward = (points[following] - points[hull])[:, ::-1] * [1, -1]
    vertices = np.einsum("ij,jk->ik", unit(np.vstack([inner, np.c_[outward, dot(outward, points[hull])]])), axes)

    # An edge that starts at infinity crosses the hull's side from its first site to its second.
    n, outer, ends = len(points), len(inner) + np.arange(len(hull)), plane.ends.astype(np.int64)
    keys = hull.astype(np.int64) * n + following
    order, (edges, places) = keys.argsort(), np.nonzero(ends < 0)
    wanted = plane.pairs[edges, places].astype(np.int64) * n + plane.pairs[edges, 1 - places]
    ends[edges, places] = outer[order[keys.searchsorted(wanted, sorter=order)]]
    pairs = np.vstack([names[plane.pairs], np.c_[names[hull], np.zeros_like(hull)]])
    return _merged(sites, vertices, pairs, np.vstack([ends, np.c_[np.roll(outer, 1), outer]]))
