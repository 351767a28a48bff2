"""The Voronoi diagram of sites in the plane, whole or clipped."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.geometry import boxed
from centroidal.geometry.boxed import Box
from centroidal.geometry.delaunay import triangulate
from centroidal.geometry.edges import Edges, dual
from centroidal.geometry.extent import box_around
from centroidal.kernels.cpu.cells import AREA, CENTROID, SPREAD
from centroidal.kernels.cpu.exact import Ints
from centroidal.rows.protocol import Doubles


class Voronoi:
    """One cell for each site, in the input's order. Of equal sites, the first has the cell.

    `vertices`, `edges` and `adjacency` are those of the whole diagram. The rest are of the clipped cells.
    """

    def __init__(self, sites: Doubles, box: Box | None = None, region: Any = None) -> None:
        """A `region` lies inside the `box`."""
        mesh = triangulate(sites)
        self._diagram, self._hull, self._box, self._region = dual(mesh), mesh.hull, box, region
        self.sites: Doubles = sites
        self.vertices: Doubles = self._diagram.vertices
        self.adjacency: Ints = self._diagram.pairs
        self.edges = Edges(self._diagram.pairs, self._diagram.ends, sites, self.vertices)

    @cached_property
    def _clipped(self) -> tuple[Doubles, NDArray[np.object_]]:
        """The cells' moments and polygons."""
        from centroidal.geometry import regions

        out = boxed.measure(self._diagram, self._box or box_around(self.sites, 0, 1), rings=True)
        shapes = regions.polygons(*boxed.corners(self._diagram, out), out.sizes > 0)
        if self._region is not None:
            changed = regions.cut(shapes, self._region)
            out.moments[changed] = regions.moments(shapes[changed])
        return out.moments, shapes

    @cached_property
    def _moments(self) -> Doubles:
        if self._region is not None:
            return self._clipped[0]
        if self._box:
            return boxed.measure(self._diagram, self._box).moments
        moments = boxed.measure(self._diagram, box_around(np.vstack([self.sites, self.vertices]), 0, 0)).moments
        moments[self._hull], moments[self._hull, AREA] = np.nan, np.inf
        return moments

    @property
    def areas(self) -> Doubles:
        """(n,): infinite for an unbounded cell, and 0 for an empty one."""
        return self._moments[:, AREA]

    @property
    def centroids(self) -> Doubles:
        """(n, 2): NaN for an unbounded or an empty cell."""
        return self._moments[:, CENTROID : CENTROID + 2]

    @property
    def spreads(self) -> Doubles:
        """(n,): each cell's mean squared distance from its centroid."""
        return self._moments[:, SPREAD]

    def to_shapely(self) -> NDArray[np.object_]:
        """Polygons or multipolygons. With no clip, they end at the sites' bounds widened by their extent."""
        return self._clipped[1].copy()

    def to_geojson(self) -> dict[str, Any]:
        """A FeatureCollection, with the properties `site` and `area`."""
        from centroidal.geometry import regions

        return regions.features(self.to_shapely(), self.areas)
