"""Centroidal Voronoi tessellation of a region: Lloyd's method, with integrals over cells in place of sums over rows."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import shapely

from centroidal.geometry.boxed import Box
from centroidal.geometry.voronoi import Voronoi
from centroidal.methods.lloyd import Assignment, Rules, lloyd
from centroidal.rows import residuals
from centroidal.rows.homes import open_rows
from centroidal.rows.order import curve_order
from centroidal.rows.protocol import Centers, Doubles, Indices, Rows, Tally

Density = Callable[[Doubles], Doubles]  # of points (n, 2)

_POINTS_PER_SITE, _FEWEST_POINTS = 100, 250_000  # for a density


def _scatter(shape: Any, count: int, rng: np.random.Generator) -> tuple[Doubles, float]:
    """Points spread evenly over a region, however thin, by a shifted golden-ratio lattice, and the area of each."""
    corners = shapely.get_coordinates(shapely.constrained_delaunay_triangles(shape)).reshape(-1, 4, 2)
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1]
    edges = np.r_[0, np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]).cumsum()]
    running = (np.arange(count) + rng.random()) / count * edges[-1]
    at = np.minimum(edges.searchsorted(running, "right"), len(corners)) - 1
    depth = np.sqrt((running - edges[at]) / (edges[at + 1] - edges[at]))[:, None]
    across = (np.arange(count)[:, None] * (5**0.5 - 1) / 2 + rng.random()) % 1
    return corners[at, 0] + depth * (first[at] + across * second[at]), edges[-1] / 2 / count


class UniformRows:
    """The part of `Rows` that Lloyd's loop uses, by exact integrals. Its rows are a point of each cell."""

    def __init__(self, box: Box, region: Any) -> None:
        self._box, self._region = box, region

    def assign(self, centers: Centers) -> Tally:
        self._diagram = diagram = Voronoi(np.asarray(centers, np.float64), self._box, self._region)
        filled = diagram.areas > 0
        means = np.where(filled[:, None], diagram.centroids, centers)
        self._costs = np.where(filled, diagram.areas * (diagram.spreads + ((means - centers) ** 2).sum(axis=1)), 0)
        return Tally(diagram.areas, means, float(self._costs.sum()))

    def farthest(self) -> tuple[Indices, Doubles]:
        return np.arange(len(self._costs)), self._costs

    def take(self, indices: Indices) -> Centers:
        """Each cell's corner that is farthest from its site."""
        outlines = [shapely.get_coordinates(shape) for shape in self._diagram.to_shapely()[indices]]
        pairs = zip(outlines, self._diagram.sites[indices], strict=True)
        return np.array([points[((points - site) ** 2).sum(axis=1).argmax()] for points, site in pairs])


def tessellate(
    box: Box, region: Any, k: int, density: Density | None, rules: Rules, rng: np.random.Generator
) -> Assignment:
    """The sites, and their energy as the cost. With a density, the integrals are sums over a fine lattice."""
    shape = shapely.box(*box) if region is None else region
    start: Centers
    if density is None:
        rows, start = cast(Rows, UniformRows(box, region)), _scatter(shape, k, rng)[0]
    else:
        points, area = _scatter(shape, max(_POINTS_PER_SITE * k, _FEWEST_POINTS), rng)
        weights = density(points) * area
        if np.count_nonzero(weights) < k:
            raise ValueError(f"The density is 0 on all or nearly all of the region: there is no room for {k} sites.")
        points, weights = points[weights > 0], weights[weights > 0]
        # At the optimum, sites are spread as the square root of the density (Gersho, 1979).
        order = curve_order(points)
        rows = open_rows(points[order], weights[order])
        start = rows.take(residuals.draw(np.sqrt(weights[order]), None, (np.arange(k) + rng.random()) / k))
    for step in lloyd(rows, start, rules, hasty=True):
        last = step
    return cast(Assignment, last)
