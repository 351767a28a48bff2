"""Delaunay, Voronoi and centroidal tessellations, as functions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
from centroidal.estimators.metrics import metric_named
from centroidal.geometry.boxed import Box
from centroidal.geometry.delaunay import MOST_POINTS, WIDEST_RANGE, Delaunay, triangulate
from centroidal.geometry.voronoi import Voronoi
from centroidal.methods.lloyd import Rules
from centroidal.rows import limits
from centroidal.rows.protocol import Doubles

if TYPE_CHECKING:
    from centroidal.geometry.globe import GlobeVoronoi


def _as_points(given: ArrayLike, name: str) -> Doubles:
    data = checks.as_matrix(given, name)
    if data.shape[1] != 2 or len(data) > MOST_POINTS:
        raise ValueError(f"{name} must have the shape (n, 2), with n up to {MOST_POINTS:,}, got {data.shape}.")
    points = np.array(data, np.float64, order="C")
    sizes = np.abs(points)
    largest = sizes.max()
    if not largest <= limits.LARGEST:
        limits.check_values(points, name)
    tiny = sizes < largest / WIDEST_RANGE
    if tiny.any() and len(places := np.argwhere(tiny & (sizes > 0))):
        row, column = places[0]
        raise ValueError(
            f"{name} contains {points[row, column]:.3g} at row {row}, column {column}, beside {largest:.3g}. Exact "
            f"arithmetic covers magnitudes within a factor of {WIDEST_RANGE:g}: round such values to 0."
        )
    return points


def delaunay(points: ArrayLike) -> Delaunay:
    """The exact Delaunay triangulation: no point lies inside the circle of any triangle.

    Every distinct point is a corner, at any offset and scale. Points on one line give no triangles. Where four or more
    lie on one empty circle, one of the valid triangulations is chosen, the same for the same input.

    Parameters
    ----------
    points : array-like of shape (n, 2)

    Returns
    -------
    Delaunay
        With ``triangles`` and ``neighbors`` as SciPy's ``simplices`` and ``neighbors``, ``circumcenters``, the
        counterclockwise ``hull``, and ``owners``, the first point that equals each. Indices are those of the input.
    """
    return triangulate(_as_points(points, "points"))


def _as_clip(clip: Any) -> tuple[Box, Any]:
    """The region's bounds, and the region unless it is that box."""
    if isinstance(clip, (tuple, list, np.ndarray)):
        given, region = clip, None
    else:
        from centroidal.geometry.regions import as_region

        region = as_region(clip)
        given = region.bounds
    (left, bottom), (right, top) = (corner.tolist() for corner in checks.as_box(given, 2))
    return (left, bottom, right, top), None if region is None or region.equals(region.envelope) else region


def _on_the_globe(sites: ArrayLike, clip: Any) -> "GlobeVoronoi":
    import shapely

    from centroidal.geometry.globe import MAP, GlobeVoronoi

    places, region = np.array(checks.as_matrix(sites, "sites"), np.float64), None
    points = np.asarray(metric_named("great_circle").embed(places, "sites"), np.float64)
    if clip is not None:
        box, region = _as_clip(clip)
        if not shapely.box(*MAP).covers(shapely.box(*box)):
            raise ValueError(f"The clip region spans {box}, but must lie within {MAP}, as longitude and latitude.")
        region = shapely.box(*box) if region is None else region
    return GlobeVoronoi(places, points, region)


def voronoi(
    sites: ArrayLike, *, clip: Any = None, metric: Literal["euclidean", "great_circle"] = "euclidean"
) -> "Voronoi | GlobeVoronoi":
    """The Voronoi diagram, with one valid cell for each site, in order.

    Parameters
    ----------
    sites : array-like of shape (n, 2)
    clip : (xmin, ymin, xmax, ymax), a Shapely geometry or GeoJSON, optional
        It may have holes and islands.
    metric : "euclidean" or "great_circle"
        On the globe, sites are latitude and longitude, `clip` and all polygons are longitude and latitude as in
        GeoJSON, and areas are in square kilometers.

    Returns
    -------
    Voronoi
        With the whole diagram's ``vertices``, ``edges`` and ``adjacency``, and the clipped cells' ``areas``,
        ``centroids``, ``to_shapely()`` and ``to_geojson()``.
    """
    if checks.as_choice(metric, "metric", ("euclidean", "great_circle")) == "great_circle":
        return _on_the_globe(sites, clip)
    points = _as_points(sites, "sites")
    return Voronoi(points) if clip is None else Voronoi(points, *_as_clip(clip))


@dataclass(frozen=True, eq=False)
class Tessellation:
    sites: Doubles  # (k, 2)
    energy: float  # the integral of the density times the squared distance to the nearest site
    diagram: Voronoi
    converged: bool


def _as_density(density: Any, box: Box) -> Callable[[Doubles], Doubles]:
    def look_up(x: Doubles, y: Doubles) -> Doubles:
        image = checks.as_matrix(density, "density")
        rows, columns = (box[3] - y) / (box[3] - box[1]) * len(image), (x - box[0]) / (box[2] - box[0]) * image.shape[1]
        return image[rows.astype(int).clip(0, len(image) - 1), columns.astype(int).clip(0, image.shape[1] - 1)]

    def evaluate(points: Doubles) -> Doubles:
        values = np.broadcast_to(np.asarray((density if callable(density) else look_up)(*points.T), float), len(points))
        if not (good := (values >= 0) & (values < np.inf)).all():
            at = good.argmin()
            raise ValueError(
                f"The density is {values[at]} at {points[at].tolist()}: it must be finite and not negative."
            )
        return values

    return evaluate


def cvt(
    region: Any,
    k: int,
    *,
    density: Any = None,
    max_iter: int = 300,
    tol: float = 1e-4,
    random_state: checks.RandomSource = None,
) -> Tessellation:
    """Place k sites in a region, each at the centroid of its own cell.

    Parameters
    ----------
    region : (xmin, ymin, xmax, ymax), a Shapely geometry or GeoJSON
    k : int
    density : callable or array-like of shape (height, width), optional
        ``density(x, y)`` for arrays of coordinates, or an image stretched over the region's bounds, top row first.
    max_iter : int, default=300
    tol : float, default=1e-4
        Stop when an iteration saves less than this share of the energy.
    random_state : int, Generator, RandomState or None

    Returns
    -------
    Tessellation
        With ``sites``, ``energy``, ``diagram`` and ``converged``.
    """
    from centroidal.methods.cvt import tessellate

    (box, shape), k = _as_clip(region), checks.as_count(k, "k")
    rules = Rules(checks.as_count(max_iter, "max_iter"), checks.as_tolerance(tol) * k)
    weigh = None if density is None else _as_density(density, box)
    last = tessellate(box, shape, k, weigh, rules, checks.as_generator(random_state))
    sites = np.asarray(last.centers, np.float64)
    return Tessellation(sites, last.cost, Voronoi(sites, box, shape), last.converged)
