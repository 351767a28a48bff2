"""Voronoi cells, and their Delaunay dual."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PathCollection
from matplotlib.path import Path
from numpy.typing import ArrayLike

from centroidal.estimators import plane
from centroidal.plot import canvas
from centroidal.plot.canvas import INK, PALETTE
from centroidal.plot.view import view_of
from centroidal.rows.protocol import Doubles


def _path(shape: Any) -> Path:
    rings = shapely.get_rings(shapely.get_parts(shape))
    paths = (Path(shapely.get_coordinates(ring), closed=True) for ring in rings)
    return Path.make_compound_path(*paths)


def outlines(shapes: Any, tints: Doubles, opacity: float) -> PathCollection:
    """Polygons, with any holes and islands."""
    fills, paths = (
        tints[: len(shapes)] * [1, 1, 1, opacity],
        [_path(shape) for shape in shapely.orient_polygons(shapes)],
    )
    return PathCollection(
        paths, facecolors=fills, edgecolors=INK, linewidths=0.7 if len(paths) < 300 else 0.2, zorder=1
    )


def polygons(
    shapes: Any, sites: Doubles, names: Sequence[str] | None, globe: bool, equal: bool, ax: Axes | None
) -> Axes:
    """The sites are in the polygons' coordinates."""
    ax, corners = canvas.axes(ax), np.vstack([np.reshape(shapely.total_bounds(shapes), (2, 2)), sites])
    corners = corners[np.isfinite(corners).all(axis=1)]
    view = view_of(corners[:, ::-1] if globe else corners, names or ("x", "y"), globe)[1]
    spans = np.ptp(corners, axis=0)
    ax.add_collection(outlines(shapes, canvas.colors(len(sites), sites / (1 if equal else spans)), 0.4), autolim=False)
    canvas.crosshairs(ax, sites)
    if equal:
        return canvas.frame(ax, canvas.around(corners, 0.02), view.names, view.aspect)
    left, bottom, right, top = corners.min(axis=0).tolist() + corners.max(axis=0).tolist()
    return canvas.frame(ax, (left, bottom, right, top), view.names, float(spans[0] / spans[1]))


def cells(diagram: Any, *, names: Sequence[str] | None = None, ax: Axes | None = None) -> Axes:
    """The clipped cells of a diagram from `centroidal.voronoi`, in the plane or on a map, with their sites."""
    globe = type(diagram).__name__ == "GlobeVoronoi"
    return polygons(diagram.to_shapely(), diagram.sites[:, ::-1] if globe else diagram.sites, names, globe, True, ax)


def voronoi(sites: ArrayLike, *, delaunay: bool = True, circles: bool = True, ax: Axes | None = None) -> Axes:
    """The Voronoi diagram with its dual, and the triangles' empty circles, whose centers are its vertices."""
    mesh, ax = plane.delaunay(sites), canvas.axes(ax)
    points, box = mesh.points, canvas.around(mesh.points, 0.25)
    diagram = plane.voronoi(points, clip=canvas.around(points, 0.5))
    ax.add_collection(outlines(diagram.to_shapely(), canvas.colors(len(points), points), 0.12), autolim=False)
    if delaunay:
        pairs: Any = np.sort(mesh.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
        pairs = np.unique(pairs, axis=0) if len(pairs) else diagram.adjacency
        ax.add_collection(
            LineCollection(list(points[pairs]), colors=PALETTE[0], linewidths=1.2, zorder=3), autolim=False
        )
    if circles and len(mesh.triangles):
        widths = 2 * np.linalg.norm(mesh.circumcenters - points[mesh.triangles[:, 0]], axis=1)
        near = widths < 1e3 * (box[2] - box[0])  # a wider circle looks like its triangle's longest side
        style: dict[str, Any] = {"facecolors": "none", "edgecolors": PALETTE[5], "linewidths": 0.6, "alpha": 0.6}
        style |= {"units": "xy", "offsets": mesh.circumcenters[near], "offset_transform": ax.transData}
        ax.add_collection(EllipseCollection(widths[near], widths[near], 0, **style), autolim=False)
        ax.scatter(diagram.vertices[:, 0], diagram.vertices[:, 1], s=9, color=PALETTE[5], zorder=4)
    ax.scatter(points[:, 0], points[:, 1], s=float(np.clip(3000 / len(points), 1, 28)), color=INK, zorder=5)
    return canvas.frame(ax, box)
