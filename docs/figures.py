"""python docs/figures.py: draw the manual's pictures."""

from pathlib import Path

import numpy as np
import shapely
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs, make_circles, make_moons

import centroidal as cd

FOLDER = Path(__file__).parent


def hard_shapes(rng):
    angles = np.pi / 2 + 3 * np.pi * np.sqrt(np.arange(800) / 800)
    arms = (np.where(np.arange(800) % 2, 1, -1) * angles)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    bars = np.c_[rng.normal(0, 2, 750), np.arange(750) % 3 * 1.6 + rng.normal(0, 0.16, 750)] @ [[0.8, 0.6], [-0.6, 0.8]]
    return {
        "stretched": (bars, 3),
        "unequal": (np.r_[rng.normal(0, 1, (700, 2)), rng.normal([3.6, 0], 0.15, (60, 2))], 2),
        "moons": (make_moons(700, noise=0.06, random_state=0)[0], 2),
        "rings": (make_circles(700, noise=0.05, factor=0.4, random_state=0)[0], 2),
        "spirals": (arms + rng.normal(0, 0.2, arms.shape), 2),
    }


def methods():
    figure, shapes = Figure((12, 9.4), layout="constrained"), hard_shapes(np.random.default_rng(0))
    for row, (name, (X, k)) in zip(figure.subplots(len(shapes), 6), shapes.items(), strict=True):
        for ax, model in zip(row, cd.compare(X, k).models.values(), strict=True):
            cd.plot.walls(X, model, names=("", ""), ax=ax).set(xticks=[], yticks=[])
            ax.set_title(type(model).__name__ * (name == "stretched"), fontsize=11)
            ax.collections[0].set_sizes([3])
        row[0].set_ylabel(name, fontsize=11)
    figure.savefig(FOLDER / "methods.png", dpi=100)


def plots():
    figure, rng = Figure((12, 11), layout="constrained"), np.random.default_rng(1)
    X, rings = (
        make_blobs(400, centers=5, random_state=3)[0],
        make_circles(400, noise=0.05, factor=0.4, random_state=0)[0],
    )
    lake = shapely.Point(0, 0).buffer(1).difference(shapely.Point(0.3, 0.2).buffer(0.3))
    calls = {
        "clusters": (X, cd.KMeans(5, random_state=0).fit(X)),
        "walls": (rings, cd.KernelKMeans(2, random_state=0).fit(rings)),
        "balls": (X, cd.KCenter(5, random_state=0).fit(X)),
        "voronoi": (rng.random((9, 2)),),
        "cells": (cd.cvt(lake, 14, random_state=0).diagram,),
        "lift": (rings,),
        "costs": (cd.lloyd_steps(X, X[:5]),),
        "radii": (cd.farthest_first(X, 30),),
        "choose_k": (cd.choose_k(X, random_state=0),),
    }
    for at, (name, arguments) in enumerate(calls.items(), 1):
        ax = figure.add_subplot(3, 3, at, projection="3d" if name == "lift" else None)
        getattr(cd.plot, name)(*arguments, ax=ax).set_title(name)
    figure.savefig(FOLDER / "plots.png", dpi=90)


if __name__ == "__main__":
    methods()
    plots()
