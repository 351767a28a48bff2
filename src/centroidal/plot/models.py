"""Rows with their clusters, and the walls and balls of a fitted model."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike, NDArray

from centroidal.estimators import checks
from centroidal.estimators.catalog import explain, method_of
from centroidal.estimators.metrics import metric_named
from centroidal.estimators.plane import voronoi
from centroidal.estimators.table_model import TableModel
from centroidal.geometry.degrees import EARTH_RADIUS
from centroidal.plot import canvas
from centroidal.plot.canvas import INK, Box
from centroidal.plot.diagrams import outlines
from centroidal.plot.view import View, view_of
from centroidal.rows.protocol import Doubles

_GRID = 400


class _Scene:
    """A table's model is drawn in the scaled units in which it measures."""

    def __init__(self, X: Any, model: Any, names: Sequence[str] | None) -> None:
        if isinstance(model, TableModel):
            names = [name + " (standardized)" * model.is_scaled for name in model.columns]
            X, model = model.scaled(X, force=True), model.estimator
        self.model = None
        if hasattr(model, "predict"):  # X's names are checked once, below
            self.model = copy.copy(model)
            vars(self.model).pop("feature_names_in_", None)
        self.metric = getattr(self.model, "metric", "euclidean")
        if "precomputed" in (self.metric, getattr(model, "kernel", None), getattr(model, "affinity", None)):
            raise ValueError("A precomputed model has no coordinates: pass its labels_ in its place, with the rows.")
        self.labels = np.asarray(model if self.model is None else model.predict(X), np.int64)
        names = getattr(X, "columns", None) if names is None else names
        if self.metric == "cosine":  # its centers are unit vectors
            X = metric_named("cosine").points(checks.as_matrix(X))
        rows, self.view = view_of(X, names, self.metric == "great_circle")
        if self.labels.shape != (len(rows),):
            raise ValueError(f"There are {len(rows)} rows, but the labels have the shape {self.labels.shape}.")
        centers = getattr(model, "cluster_centers_", getattr(model, "means_", None))
        self.rows, self.points = rows, self.view.place(rows)
        self.centers = None if centers is None else self.view.place(centers)
        self.box = canvas.around(self.points if self.centers is None else np.vstack([self.points, self.centers]))
        k = max(self.labels.max() + 1, 0 if centers is None else len(centers))
        sizes = np.maximum(np.bincount(self.labels + 1, minlength=k + 1)[1:], 1)
        middles = np.c_[tuple(np.bincount(self.labels + 1, column, k + 1)[1:] / sizes for column in self.points.T)]
        self.tints = canvas.colors(k, middles)

    def draw(self, ax: Axes | None) -> Axes:
        ax = canvas.axes(ax)
        if self.rows.shape[1] == 1:
            ax.set_yticks([])
        canvas.dots(ax, self.points, self.labels, self.tints, self.box)
        if self.centers is not None:
            canvas.crosshairs(ax, self.centers)
        return canvas.frame(ax, self.box, self.view.names, self.view.aspect)

    def add_walls(self, ax: Axes) -> None:
        flat = method_of(self.model) in ("kmeans", "kcenter") and self.metric in ("euclidean", "great_circle")
        if flat and self.centers is not None:
            globe = self.metric == "great_circle"
            sites = self.view.rows_at(self.centers)
            diagram = (
                voronoi(sites, metric="great_circle")
                if globe
                else voronoi(sites, clip=canvas.around(np.reshape(self.box, (2, 2))))
            )
            ax.add_collection(outlines(diagram.to_shapely(), self.tints, 0.1), autolim=False)
        else:
            _grid_walls(ax, self.model, self.view, self.box, self.tints)


def _grid_walls(ax: Axes, model: Any, view: View, box: Box, tints: Doubles) -> None:
    x, y = np.linspace(box[0], box[2], _GRID), np.linspace(box[1], box[3], _GRID)
    rows: Any = view.rows_at(np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2))
    rows[~rows.any(axis=1)] = box[2]  # the origin has no direction, for cosines
    labels = model.predict(rows).reshape(_GRID, _GRID)
    ax.imshow(tints[labels], origin="lower", extent=(box[0], box[2], box[1], box[3]), alpha=0.1, zorder=0)
    for j in np.unique(labels)[1:]:
        ax.contour(x, y, labels == j, [0.5], colors=INK, linewidths=0.7, zorder=3)


def clusters(X: ArrayLike, model: Any, *, names: Sequence[str] | None = None, ax: Axes | None = None) -> Axes:
    """The rows in their clusters' colors, with the centers and, for two columns, the cells.

    `model` is a fitted estimator, a `TableModel`, or an array of labels. More than two columns are projected.
    """
    scene = _Scene(X, model, names)
    ax = scene.draw(ax)
    if scene.model is not None and scene.view.is_whole:
        scene.add_walls(ax)
    return canvas.frame(ax, scene.box, scene.view.names, scene.view.aspect)


def walls(X: ArrayLike, model: Any, *, names: Sequence[str] | None = None, ax: Axes | None = None) -> Axes:
    """As `clusters`, but only where the model's walls, straight or curved, can be drawn: for two columns."""
    if np.shape(X)[1:] != (2,) or not hasattr(model, "predict"):
        raise ValueError("Walls are drawn for a fitted model of two columns. Use clusters() for a projection.")
    return clusters(X, model, names=names, ax=ax)


def _rims(centers: Doubles, radius: float, model: Any) -> NDArray[Any]:
    """(k, points, 2), on the page."""
    angles = np.linspace(0, 2 * np.pi, 361)
    if model.metric != "great_circle":
        p = {"manhattan": 1, "chebyshev": np.inf, "minkowski": model.p}.get(model.metric, 2)
        rim = np.c_[np.cos(angles), np.sin(angles)]
        return np.asarray(centers[:, None] + radius * rim / np.linalg.norm(rim, p, axis=1, keepdims=True))
    (longitude, latitude), arc = np.radians(centers).T[:, :, None], radius / EARTH_RADIUS
    rise = np.sin(latitude) * np.cos(arc) + np.cos(latitude) * np.sin(arc) * np.cos(angles)
    turn = np.arctan2(
        np.sin(angles) * np.sin(arc), np.cos(latitude) * np.cos(arc) - np.sin(latitude) * np.sin(arc) * np.cos(angles)
    )
    east = (np.degrees(longitude + turn) + 180) % 360 - 180
    east[:, 1:][np.abs(np.diff(east)) > 180] = np.nan  # the date line
    return np.stack([east, np.degrees(np.arcsin(rise.clip(-1, 1)))], axis=-1)


def balls(X: ArrayLike, model: Any, *, names: Sequence[str] | None = None, ax: Axes | None = None) -> Axes:
    """A `KCenter`'s covering balls, and the witness: the covered row that is farthest from its center.

    In a projection, the balls are their shadows. Metrics with no round or square balls get the witness alone.
    """
    scene = _Scene(X, model, names)
    if method_of(scene.model) != "kcenter" or scene.model is None or scene.centers is None:
        raise TypeError("balls() takes a fitted KCenter.")
    ax, shown = (
        scene.draw(ax),
        ("euclidean", "great_circle", *("manhattan", "chebyshev", "minkowski") * scene.view.is_whole),
    )
    box = scene.box
    if scene.metric in shown and scene.model.radius_:
        rims = _rims(scene.centers, scene.model.radius_, scene.model)
        ax.add_collection(LineCollection(list(rims), colors=scene.tints[:-1], linewidths=1, zorder=3), autolim=False)
        box = canvas.around(np.vstack([scene.points, rims[np.isfinite(rims).all(axis=2)]]), 0.02)
    row = int(np.where(scene.labels < 0, -1, explain(scene.model, scene.rows)["distance"]).argmax())
    ax.plot(*np.c_[scene.points[row], scene.centers[scene.labels[row]]], color=INK, linewidth=1, zorder=4)
    x, y = scene.points[row]
    ax.scatter(x, y, s=120, facecolors="none", edgecolors=INK, linewidths=1.5, zorder=6)
    ax.annotate("witness", (x, y), (8, -10), textcoords="offset points", fontsize=9, path_effects=canvas.HALO, zorder=6)
    return canvas.frame(ax, box, scene.view.names, scene.view.aspect)
