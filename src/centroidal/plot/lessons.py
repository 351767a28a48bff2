"""Pictures for teaching: the lift, and Lloyd's method in motion."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from centroidal.estimators import functions, lifting, plane
from centroidal.estimators.mahalanobis import MahalanobisKMeans
from centroidal.estimators.stepping.frames import Frame
from centroidal.plot import canvas
from centroidal.plot.diagrams import outlines
from centroidal.plot.view import view_of


def lift(X: ArrayLike, labels: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """Rows of two columns, raised to their squared norm, on 3-D axes. Of over 5,000, an even share is drawn.

    With no labels, Mahalanobis k-means splits the lifted rows in two, and its flat wall is drawn.
    """
    rows = lifting.lift(X)
    if rows.shape[1] != 3:
        raise ValueError(f"The lift is drawn for two columns, but X has {rows.shape[1] - 1}.")
    space: Any = canvas.axes(ax, projection="3d")
    if space.name != "3d":
        raise ValueError("The lift needs 3-D axes: make them with projection='3d'.")
    if labels is None:
        model = MahalanobisKMeans(2, random_state=0).fit(rows)
        labels, wall, box = model.labels_, model.bisector(0, 1), canvas.around(rows[:, :2])
        x, y = np.meshgrid(np.linspace(*box[::2], 30), np.linspace(*box[1::2], 30))
        heights = (wall.offset - wall.normal[0] * x - wall.normal[1] * y) / (wall.normal[2] or 1e-100)
        heights[(heights < 0) | (heights > rows[:, 2].max())] = np.nan
        if np.isfinite(heights).any():
            space.plot_surface(x, y, heights, color=canvas.FAINT, alpha=0.3, linewidth=0)
    step, labels = 1 + len(rows) // 5001, np.asarray(labels, np.int64)
    space.scatter(*rows[::step].T, c=canvas.colors(labels.max() + 1)[labels[::step]], s=8, depthshade=False)
    space.set(xlabel="x", ylabel="y", zlabel="x² + y²", zlim=(0, 1.05 * rows[:, 2].max() or 1))
    space.locator_params(nbins=3)
    space.set_aspect("equalxy")
    space.view_init(elev=14)
    return space


def step(X: ArrayLike, frame: Frame, *, ax: Axes | None = None) -> Axes:
    """One frame of `centroidal.steps` on rows of two columns, with its walls, centers, balls and ellipses."""
    points, view = view_of(X, None)
    if points.shape[1] != 2:
        raise ValueError(f"A step is drawn for two columns, but X has {points.shape[1]}.")
    page, tints = canvas.axes(ax), canvas.colors(frame.k)
    centers = np.empty((0, 2)) if frame.centers is None or frame.lifted is not None else frame.centers
    box = canvas.around(np.vstack([points, centers]))
    for rings in frame.rule.cells(box) if frame.rule else ():
        for ring in rings:
            page.plot(*ring.T, color=canvas.FAINT, linewidth=1)
    if frame.labels is not None:
        canvas.dots(page, points, frame.labels, tints, box)
    canvas.crosshairs(page, centers)
    for j, center in enumerate(centers):
        if frame.radius is not None:
            page.add_patch(Circle(center, frame.radius, fill=False, color=tints[j]))
        if frame.ellipses is not None:
            turns = np.linspace(0, 2 * np.pi, 100)
            page.plot(*(center + np.c_[np.cos(turns), np.sin(turns)] @ frame.ellipses[j].T).T, color=tints[j])
    page.set_title(textwrap.fill(frame.text, 70), fontsize=10)
    return canvas.frame(page, box, view.names)


def animate(X: ArrayLike, init: ArrayLike, *, interval: int = 600, ax: Axes | None = None) -> FuncAnimation:
    """Lloyd's steps from the centers `init`, `interval` milliseconds apart. This one returns the animation.

    Keep a reference to it. Its ``save("steps.gif")`` writes a file, and ``to_jshtml()`` suits a notebook.
    """
    rows, view = view_of(X, None)
    steps, points, page = list(functions.lloyd_steps(rows, init)), view.place(rows), canvas.axes(ax)
    box = canvas.around(np.vstack([points, view.place(steps[0].centers)]))
    tints = canvas.colors(len(steps[0].centers), view.place(steps[-1].centers))

    def show(at: int) -> list[Any]:
        step, assigned = steps[at], steps[at - at % 2]
        page.clear()
        if view.is_whole:
            shapes = plane.voronoi(assigned.centers, clip=canvas.around(np.reshape(box, (2, 2)))).to_shapely()
            page.add_collection(outlines(shapes, tints, 0.1), autolim=False)
        canvas.dots(page, points, step.labels, tints, box)
        canvas.crosshairs(page, view.place(step.centers))
        action = "rows go to their nearest center" if step.phase == "assign" else "centers move to their means"
        canvas.frame(page, box, view.names).set_title(f"{at // 2 + 1}: {action}; cost {step.cost:.4g}", fontsize=10)
        return []

    show(0)
    figure: Any = page.figure
    return FuncAnimation(figure, show, len(steps), interval=interval)
