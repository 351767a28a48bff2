"""Costs, radii and the evidence for k, as curves."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from centroidal.plot import canvas
from centroidal.plot.canvas import INK, PALETTE


def _finish(ax: Axes, across: str, up: str) -> Axes:
    ax.set(xlabel=across, ylabel=up)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(fontsize=9)
    return ax


def costs(steps: Iterable[Any], *, ax: Axes | None = None) -> Axes:
    """The cost after each of `lloyd_steps`. Neither kind of step raises it."""
    ax, values = canvas.axes(ax), np.array([step.cost for step in steps])
    times = np.arange(len(values)) / 2
    ax.plot(times, values, color=canvas.FAINT)
    ax.plot(times[::2], values[::2], "o", color=PALETTE[0], markersize=5, label="after assigning")
    ax.plot(times[1::2], values[1::2], "s", color=PALETTE[1], markersize=5, label="after moving the centers")
    return _finish(ax, "iteration", "cost")


def radii(walk: Any, *, ax: Axes | None = None) -> Axes:
    """The radius after each pick of `farthest_first`, and the half of it below which no centers can reach."""
    ax, counts = canvas.axes(ax), np.arange(1, len(walk.radii) + 1)
    ax.step(counts, walk.radii, where="post", color=PALETTE[0], label="farthest-first")
    ax.step(counts, walk.radii / 2, "--", where="post", color=PALETTE[1], label="no centers do better")
    ax.set_ylim(bottom=0)
    return _finish(ax, "picks", "radius")


def choose_k(choice: Any, *, ax: Axes | None = None) -> Axes:
    """The three curves of `centroidal.choose_k`, each scaled from 0 to 1, with their votes and the chosen k."""
    ax = canvas.axes(ax)
    curves = [
        ("elbow", "cost: where it bends", choice.costs, "-"),
        ("silhouette", "silhouette: higher is better", choice.silhouettes, "--"),
        ("bic", "BIC: lower is better", choice.bics, ":"),
    ]
    for (vote, label, values, dashes), color in zip(curves, PALETTE, strict=False):
        if (known := np.isfinite(values)).any():
            shares = np.where(known, values - values[known].min(), np.nan) / (np.ptp(values[known]) or 1)
            marked = np.flatnonzero(choice.ks == choice.votes.get(vote)).tolist()
            ax.plot(choice.ks, shares, dashes, color=color, label=label, marker="o", markevery=marked)
    ax.axvline(choice.k, color=INK, linewidth=0.8, label=f"chosen: {choice.k}")
    return _finish(ax, "clusters", "scaled from lowest to highest")
