"""Voronoi cells on the Earth, and as polygons on a map of longitude and latitude."""

from functools import cached_property
from typing import Any

import numpy as np
import shapely

from centroidal.geometry import regions
from centroidal.geometry.degrees import EARTH_RADIUS, from_degrees, to_degrees
from centroidal.geometry.regions import Shapes
from centroidal.geometry.sphere import Arcs, arcs, unit
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Doubles, Indices

MAP = (-180.0, -90.0, 180.0, 90.0)
_LONGEST = np.radians(1.0)  # piece of an edge
_SAG, _LEAST_SAG = 1e-4, 1e-7  # how far a piece may stray from its arc: a share of its sites' distance, and radians


def _on_map(points: Doubles) -> Doubles:
    return to_degrees(points)[:, ::-1]


def _pieces(diagram: Arcs) -> Doubles:
    """The edges as straight pieces on the map. One that crosses the date line is drawn from both sides."""
    starts, ends, pairs = diagram.halves()
    sags = np.maximum(_SAG * np.linalg.norm(np.subtract(*diagram.sites[pairs.T]), axis=1), _LEAST_SAG)
    done = [np.empty((0, 2, 2))]
    while len(starts):
        a, b, middles = _on_map(starts), _on_map(ends), unit(starts + ends)
        wraps = np.round((a - b) / 360) * [360, 0]
        drawn, lengths = (a + b + wraps) / 2, np.linalg.norm(ends - starts, axis=1)
        strays = np.linalg.norm(from_degrees(drawn[:, 1], drawn[:, 0]) - middles, axis=1) > sags
        split = (strays & (lengths > sags)) | (lengths > _LONGEST)
        done += [np.stack([a, b + wraps], axis=1)[~split], np.stack([a - wraps, b], axis=1)[~split & wraps.any(axis=1)]]
        starts, ends = np.vstack([starts[split], middles[split]]), np.vstack([middles[split], ends[split]])
        sags = np.tile(sags[split], 2)
    return np.concatenate(done)


def _polygons(diagram: Arcs) -> Shapes:
    """The edges and the map's frame cut the map into faces, and each face goes to its nearest site."""
    lines = shapely.multilinestrings([*shapely.linestrings(_pieces(diagram)), shapely.box(*MAP).boundary])
    faces = shapely.get_parts(shapely.polygonize([shapely.node(lines)]))
    longitude, latitude = shapely.get_coordinates(shapely.point_on_surface(faces)).T
    on_map = np.abs(longitude) < 180
    faces, labels = faces[on_map], open_rows(from_degrees(latitude[on_map], longitude[on_map])).nearest(diagram.sites)
    shapes = np.full(len(diagram.sites), shapely.Polygon(), object)
    shapes[labels] = faces
    for site in np.flatnonzero(np.bincount(labels) > 1):
        shapes[site] = shapely.union_all(faces[labels == site])
    return shapes


def _moments(shapes: Shapes) -> tuple[Doubles, Doubles]:
    """As `Arcs.moments`, for polygons on the map: Green's theorem, with three-point Gauss rules on short sides."""
    starts, ends, owners = regions.outlines(shapely.segmentize(shapes, 1.0))
    nodes, weights = np.polynomial.legendre.leggauss(3)
    longitude, latitude = np.radians(starts.T[:, :, None] + (ends - starts).T[:, :, None] * (nodes + 1) / 2)
    steps, band = np.radians(starts[:, 0] - ends[:, 0]) / 2, latitude + np.sin(2 * latitude) / 2
    terms = np.sin(latitude), band * np.cos(longitude), band * np.sin(longitude), np.sin(latitude) ** 2
    areas, *pulls = (np.bincount(owners, steps * (term * weights).sum(axis=1), len(shapes)) for term in terms)
    return areas.astype(np.float64), np.stack(pulls, axis=1)


class GlobeVoronoi:
    """One cell for each site, in the input's order. Places are latitude, longitude; polygons are longitude, latitude.

    `vertices`, `edges` and `adjacency` are those of the whole diagram. The rest are of the clipped cells.
    """

    def __init__(self, sites: Doubles, points: Doubles, region: Any = None) -> None:
        self._arcs, self._region = arcs(points), region
        self.sites: Doubles = sites
        self.vertices: Doubles = to_degrees(self._arcs.vertices)
        self.edges: Indices = self._arcs.ends  # each arc's two vertices
        self.adjacency: Indices = self._arcs.pairs[: 1 if len(self.edges) == 2 else None]  # two sites share two arcs

    @cached_property
    def _clipped(self) -> tuple[Shapes, Indices]:
        shapes = _polygons(self._arcs)
        return shapes, np.empty(0, np.int64) if self._region is None else regions.cut(shapes, self._region)

    @cached_property
    def _moments(self) -> tuple[Doubles, Doubles]:
        areas, pulls = self._arcs.moments()
        if self._region is not None:
            shapes, changed = self._clipped
            pulls = pulls.astype(np.float64)
            areas[changed], pulls[changed] = _moments(shapes[changed])
        return areas, pulls

    @property
    def areas(self) -> Doubles:
        """(n,), in square kilometers."""
        return self._moments[0] * EARTH_RADIUS**2

    @property
    def centroids(self) -> Doubles:
        """(n, 2): the place above each cell's center of mass; NaN for an empty cell, or the whole globe."""
        return np.where(self._moments[1].any(axis=1, keepdims=True), to_degrees(self._moments[1]), np.nan)

    def to_shapely(self) -> Shapes:
        """An array of polygons or multipolygons, cut at the date line."""
        return self._clipped[0].copy()

    def to_geojson(self) -> dict[str, Any]:
        """A FeatureCollection, with the properties `site` and `area`."""
        return regions.features(self.to_shapely(), self.areas)
