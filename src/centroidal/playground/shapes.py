"""A frame as the shapes that the page draws, in the data's own coordinates."""

import base64
import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators.partition import Partition
from centroidal.estimators.stepping.frames import Frame
from centroidal.estimators.stepping.rules import Cells, Nearest
from centroidal.geometry.boxed import Box
from centroidal.geometry.delaunay import triangulate
from centroidal.geometry.voronoi import Voronoi
from centroidal.playground.clouds import Cloud, framed
from centroidal.playground.runs import Run
from centroidal.rows.protocol import Doubles

_GLIDE, _MOST_GLIDING = 9, 30  # diagrams between two steps, for up to so many centers
_MOST_WALLED = 10  # centers in space
_TRAIL = 40  # frames


def packed(array: NDArray[Any] | None, kind: str = "<f8") -> str | None:
    return None if array is None else base64.b64encode(np.ascontiguousarray(array, kind).tobytes()).decode()


def _rings(cells: Cells) -> list[list[list[float]]]:
    return [[ring.ravel().tolist() for ring in rings] for rings in cells]


def _window(box: Doubles, aspect: float) -> Box:
    """A little more than a stage of this shape shows when the box fills it."""
    middle, (width, height) = box.mean(axis=0), box[1] - box[0]
    reach = 0.6 * np.array([max(width, height * aspect), max(height, width / aspect)])
    left, bottom, right, top = np.r_[middle - reach, middle + reach].tolist()
    return left, bottom, right, top


def _layers(sites: Doubles) -> dict[str, Any]:
    mesh, pairs, partition = triangulate(sites), Voronoi(sites).adjacency, Partition(sites)
    walls = [partition.bisector(i, j) for i, j in pairs.tolist()]
    radii = np.hypot(*(mesh.circumcenters - sites[mesh.triangles[:, 0]]).T)
    circles = np.unique(np.c_[mesh.circumcenters, radii], axis=0)
    return {
        "dual": pairs.tolist(),
        "bisectors": [[*wall.midpoint, *wall.normal] for wall in walls],
        "circles": circles[np.isfinite(circles).all(axis=1)].tolist(),
    }


def _cut(polygon: Doubles, normal: Doubles, offset: float) -> Doubles:
    """The part of a convex polygon where normal . x <= offset."""
    heights, kept = polygon @ normal - offset, []
    for (a, b), (low, high) in zip(
        *(itertools.pairwise([*part, *part[:1]]) for part in (polygon, heights)), strict=True
    ):
        kept += [a] * bool(low <= 0) + ([a + (b - a) * low / (low - high)] if low * high < 0 else [])
    return np.reshape(kept, (-1, 3))


def _faces(sites: Doubles, box: Doubles) -> list[list[float]]:
    """The walls between cells in space, inside the box."""
    partition, faces = Partition(sites), []
    square = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * 2 * np.linalg.norm(np.ptp([*box, *sites], axis=0))
    for i, j in itertools.combinations(range(len(sites) * (len(sites) <= _MOST_WALLED)), 2):
        if (sites[i] != sites[j]).any():
            wall, (normals, offsets) = partition.bisector(i, j), partition.halfspaces(i)
            polygon = wall.midpoint + square @ np.linalg.svd(wall.normal[None])[2][1:]
            normals, offsets = np.delete(normals, j - 1, axis=0), np.delete(offsets, j - 1)
            for normal, offset in zip([*normals, *np.eye(3), *-np.eye(3)], [*offsets, *box[1], *-box[0]], strict=True):
                polygon = _cut(polygon, normal, offset)
            faces += [polygon.ravel().tolist()] * (len(polygon) > 2)
    return faces


def _glide(before: Frame, frame: Frame, window: Box) -> list[Any]:
    """The cells while the centers move in straight lines."""
    old, new = before.rule, frame.rule
    if not (isinstance(old, Nearest) and isinstance(new, Nearest) and old.centers.shape == new.centers.shape):
        return []
    if len(new.centers) > _MOST_GLIDING or np.array_equal(old.centers, new.centers):
        return []
    shares = np.arange(1, _GLIDE + 1) / (_GLIDE + 1)
    factors = [
        None if old.factor is None or new.factor is None else old.factor + t * (new.factor - old.factor) for t in shares
    ]
    rules = map(Nearest, old.centers + shares[:, None, None] * (new.centers - old.centers), factors)
    return [_rings(rule.cells(window)) for rule in rules]


def _geometry(run: Run, step: int, box: Doubles, aspect: float) -> dict[str, Any]:
    frame = run.frames[step]
    if frame.rule is None:
        return {}
    if box.shape[1] == 3:
        return {} if frame.centers is None else {"faces": _faces(frame.centers, box)}
    window, plain = frame.region or _window(box, aspect), isinstance(frame.rule, Nearest) and frame.rule.factor is None
    return {
        "cells": _rings(frame.rule.cells(window)),
        "glide": _glide(run.frames[step - 1], frame, window) if step else [],
        **(_layers(frame.centers) if plain and frame.centers is not None else {}),
    }


def describe(run: Run, step: int, aspect: float, known: list[Any]) -> dict[str, Any]:
    """What `Frame` in web/types.js lists. The points are left out if their key is `known`."""
    frame, so_far = run.frames[step], run.frames[: step + 1]
    cloud = run.cloud if frame.lifted is None else Cloud(frame.lifted, framed(frame.lifted))
    key = run.cloud.key + "^" * (frame.lifted is not None)
    # Trails reach back to the latest jump.
    trail = [*itertools.takewhile(lambda past: past.phase in ("assign", "update", "result"), so_far[::-1][:_TRAIL])]
    moved = [past.centers for past in trail[::-1] if past.phase != "result" and past.centers is not None]
    moved = moved if moved and np.array_equal(moved[-1], np.asarray(frame.centers)) else []
    lists = {name: getattr(frame, name) for name in ("centers", "ellipses")}
    return {
        **{
            name: getattr(frame, name)
            for name in ("k", "phase", "text", "cost", "bound", "radius", "witness", "region")
        },
        **{name: None if array is None else array.tolist() for name, array in lists.items()},
        **_geometry(run, step, cloud.box, aspect),
        "step": step,
        "count": len(run.frames),
        "done": run.done,
        "measure": next((past.measure for past in so_far[::-1] if past.cost is not None), frame.measure),
        "costs": [past.cost for past in so_far],
        "trail": [centers.tolist() for centers in moved[::2] + moved[-1:]],
        "labels": packed(frame.labels, "u1"),
        "links": packed(frame.links),
        "key": key,
        "points": None if key in known else packed(cloud.points),
        "box": cloud.box.tolist(),
        "plane": run.cloud.box.tolist(),
        "axes": run.cloud.axes,
        "scaled": run.cloud.scaled,
        "notes": run.cloud.notes,
    }
