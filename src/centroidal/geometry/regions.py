"""Clip regions, and what is done to cells with Shapely. It is imported only when a polygon is asked for."""

import json
import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from centroidal.kernels.cpu.cells import AREA, CENTROID, MOMENTS, SPREAD
from centroidal.rows.protocol import Doubles, Indices

Shapes = NDArray[np.object_]


def _shapes(given: Any) -> list[Any]:
    if isinstance(given, shapely.Geometry):
        return [given]
    given = json.loads(given) if isinstance(given, str) else getattr(given, "__geo_interface__", given)
    if not isinstance(given, Mapping):
        raise TypeError(f"clip must be (xmin, ymin, xmax, ymax), a Shapely geometry or GeoJSON, got {type(given)}.")
    if given.get("type") == "FeatureCollection":
        return [shape for feature in given["features"] for shape in _shapes(feature)]
    if given.get("type") == "Feature":
        return _shapes(given["geometry"]) if given["geometry"] else []
    return [shapely.geometry.shape(given)]


def as_region(given: Any) -> Any:
    """One valid polygon or multipolygon: the union of all the areas given."""
    try:
        shapes = _shapes(given)
    except (ValueError, KeyError, AttributeError, shapely.errors.ShapelyError) as error:
        raise ValueError(f"The clip region is not readable as GeoJSON: {error}") from error
    for shape in shapes:
        if not shape.is_valid:
            raise ValueError(f"The clip region is not valid: {shapely.is_valid_reason(shape)}. See shapely.make_valid.")
    region = areas_of(np.array([shapely.force_2d(shapely.union_all(shapes))]))[0]
    if region.is_empty:
        raise ValueError("The clip region is empty: it has no polygon with an area.")
    shapely.prepare(region)
    return region


def areas_of(shapes: Shapes) -> Shapes:
    """Drop the points and lines from each shape, in place."""
    for at in np.flatnonzero(~np.isin(shapely.get_type_id(shapes), (3, 6))):
        parts = [part for part in shapely.get_parts(shapely.get_parts(shapes[at])) if part.geom_type == "Polygon"]
        shapes[at] = shapely.MultiPolygon(parts) if len(parts) > 1 else parts[0] if parts else shapely.Polygon()
    return shapes


def polygons(corners: Doubles, starts: Indices, filled: NDArray[np.bool_]) -> Shapes:
    shapes = np.full(len(filled), shapely.Polygon(), object)
    shapes[filled] = shapely.from_ragged_array(shapely.GeometryType.POLYGON, corners, (starts, np.arange(len(starts))))
    return shapes


def cut(shapes: Shapes, region: Any) -> Indices:
    """Clip the shapes in place. Returns those that were not wholly inside."""
    changed = np.flatnonzero(~shapely.contains_properly(region, shapes))
    crossing = shapely.intersects(region, shapes[changed])
    shapes[changed[~crossing]] = shapely.Polygon()
    shapes[changed[crossing]] = areas_of(shapely.intersection(shapes[changed[crossing]], region))
    return changed


def outlines(shapes: Shapes) -> tuple[Doubles, Doubles, Indices]:
    """Every side, with the area on its left: its start, its end, and its shape."""
    parts, owners = shapely.get_parts(shapely.orient_polygons(shapes), return_index=True)
    rings, holders = shapely.get_rings(parts, return_index=True)
    points, places = shapely.get_coordinates(rings, return_index=True)
    joined = places[1:] == places[:-1]
    return points[:-1][joined], points[1:][joined], owners[holders[places[1:][joined]]]


def moments(shapes: Shapes) -> Doubles:
    """As `measure_cells` gives them, by Green's theorem about a corner of each shape's bounds."""
    (starts, ends, owners), bounds = outlines(shapes), shapely.bounds(shapes)
    origins, units = bounds[:, :2], (bounds[:, 2:] - bounds[:, :2]).max(axis=1, initial=0)
    (ax, ay), (bx, by) = (((points - origins[owners]) / units[owners, None]).T for points in (starts, ends))
    part, out = (ax * by - ay * bx) / 2, np.empty((len(shapes), MOMENTS))
    terms = 1, (ax + bx) / 3, (ay + by) / 3, (ax * (ax + bx) + bx * bx + ay * (ay + by) + by * by) / 6
    area, x, y, second = (np.bincount(owners, part * term, len(shapes)) for term in terms)
    with np.errstate(invalid="ignore", divide="ignore"):
        centroids = np.stack([x, y], axis=1) / area[:, None]
        out[:, SPREAD] = (second / area - (centroids**2).sum(axis=1)) * units**2
    out[:, AREA], out[:, CENTROID : CENTROID + 2] = (
        np.where(area > 0, area * units**2, 0),
        origins + centroids * units[:, None],
    )
    return out


def collection(shapes: Shapes, areas: Doubles, known: Iterable[dict[str, Any]] | None = None) -> str:
    """GeoJSON, with any `known` properties. Outer rings run counterclockwise, and an empty cell has no geometry."""
    texts = np.where(shapely.is_empty(shapes), "null", shapely.to_geojson(shapely.orient_polygons(shapes)))
    own = ({"site": site, "area": area if area < np.inf else None} for site, area in enumerate(areas.tolist()))
    properties = map(json.dumps, own if known is None else map(operator.or_, known, own))
    feature = '{{"type": "Feature", "properties": {}, "geometry": {}}}'
    return f'{{"type": "FeatureCollection", "features": [{", ".join(map(feature.format, properties, texts))}]}}'


def features(shapes: Shapes, areas: Doubles) -> dict[str, Any]:
    return json.loads(collection(shapes, areas))
