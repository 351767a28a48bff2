"""What all pictures share: axes, colors, and marks for points and centers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from centroidal.geometry.extent import box_around
from centroidal.rows.protocol import Doubles

# Okabe and Ito's colors, and two of Paul Tol's. Readers with the common kinds of color blindness can tell them apart.
PALETTE = to_rgba_array(["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#DDCC77"])
INK, FAINT = "#1a1a1a", "#9a9a9a"
HALO = [patheffects.withStroke(linewidth=3, foreground="white")]
Box = tuple[float, float, float, float]
_MOST_MARKERS, _PIXELS = 20_000, 600


def axes(ax: Axes | None, **options: Any) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot(**options)


def around(points: Doubles, margin: float = 0.05) -> Box:
    return box_around(points, margin, margin / 3)


def frame(ax: Axes, box: Box, names: Sequence[str] = ("", ""), aspect: float = 1.0) -> Axes:
    """Names are users' text, so dollar signs stay what they are."""
    ax.set(xlim=box[::2], ylim=box[1::2], aspect=aspect)
    ax.set_xlabel(names[0], parse_math=False)
    ax.set_ylabel(names[1], parse_math=False)
    return ax


def colors(k: int, places: Doubles | None = None) -> Doubles:
    """One for each cluster, and last gray, for the label -1. Past the palette, each takes the one used farthest off."""
    picks = np.arange(k) % len(PALETTE)
    if places is not None and len(PALETTE) < k <= 5000:
        gaps = np.full((k, len(PALETTE)), np.inf)
        for j in range(k):
            picks[j] = gaps[j].argmax()
            gaps[:, picks[j]] = np.fmin(gaps[:, picks[j]], np.square(places - places[j]).sum(axis=1))
    return np.vstack([PALETTE[picks], to_rgba_array(FAINT)])


def dots(ax: Axes, points: Doubles, labels: NDArray[Any], tints: Doubles, box: Box) -> None:
    """Every row is drawn. Very many become one image, each pixel in its rows' mean color, and darker the more."""
    if len(points) <= _MOST_MARKERS:
        ax.scatter(
            points[:, 0],
            points[:, 1],
            c=tints[labels],
            s=float(np.clip(8000 / len(points), 2, 22)),
            linewidths=0,
            zorder=2,
        )
        return
    sides = np.subtract(box[2:], box[:2])
    width, height = np.maximum(sides / sides.max() * min(_PIXELS, 1.5 * len(points) ** 0.5), 1).astype(int)
    x, y = (
        ((points[:, at] - box[at]) * (count / sides[at])).astype(int).clip(0, count - 1)
        for at, count in enumerate((width, height))
    )
    pixels = y * width + x
    counts = np.bincount(pixels, minlength=width * height)
    channels = [np.bincount(pixels, tints[:, c][labels], len(counts)) / np.maximum(counts, 1) for c in range(3)]
    opacity = (counts > 0) * (0.55 + 0.45 * np.log1p(counts) / np.log1p(counts.max()))
    image = np.stack([*channels, opacity], axis=1).reshape(height, width, 4).clip(0, 1)
    ax.imshow(image, origin="lower", extent=(box[0], box[2], box[1], box[3]), interpolation="auto", zorder=2)


def crosshairs(ax: Axes, centers: Doubles) -> None:
    few = len(centers) <= 40
    ax.scatter(
        centers[:, 0],
        centers[:, 1],
        marker="+",
        c=INK,
        s=110 if few else 20,
        linewidths=1.5 if few else 0.7,
        zorder=5,
        path_effects=HALO * few,
    )
    for j, center in enumerate(centers if few else ()):
        ax.annotate(str(j), center, (5, 5), textcoords="offset points", fontsize=9, path_effects=HALO, zorder=6)
