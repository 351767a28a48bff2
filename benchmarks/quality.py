"""The cost that default fits reach, and the time that they take."""

import csv
import functools
import os
import time
from pathlib import Path

import bkmeans
import faiss
import matplotlib.figure
import numpy as np
import sklearn.cluster

import centroidal
from benchmarks import data
from benchmarks.lloyd import cost
from benchmarks.timing import seconds, silence, summary

SEEDS = range(5)
EFFORTS = ("draft", "plain", "auto", "best")
FIGURE = Path(__file__).parent.parent / "docs" / "cost_against_time.png"


def _ours(effort):
    return lambda X, k, seed: centroidal.KMeans(k, effort=effort, random_state=seed).fit(X).cluster_centers_


def _faiss(X, k, seed):
    model = faiss.Kmeans(X.shape[1], k, seed=seed)
    model.train(np.float32(X))
    model.assign(np.float32(X))
    return model.centroids


def _superkmeans(X, k, seed):
    from superkmeans import SuperKMeans

    model, rows = SuperKMeans(k, X.shape[1], seed=seed), np.asarray(X, np.float32)
    centers = model.train(rows)
    model.assign_training_points(rows, centers)
    return centers


METHODS = {
    **{effort: _ours(effort) for effort in EFFORTS},
    "scikit-learn": lambda X, k, seed: sklearn.cluster.KMeans(k, random_state=seed).fit(X).cluster_centers_,
    "n_init=10": lambda X, k, seed: sklearn.cluster.KMeans(k, n_init=10, random_state=seed).fit(X).cluster_centers_,
    "bkmeans": lambda X, k, seed: bkmeans.BKMeans(n_clusters=k, random_state=seed).fit(X).cluster_centers_,
    "faiss": _faiss,
    "superkmeans": _superkmeans,
}


def measure(method, X, k, seeds=SEEDS):
    """The mean cost and the mean time."""
    costs, spent = [], 0.0
    time.sleep(0.1)
    for seed in seeds:
        with silence():
            start = time.perf_counter()
            centers = METHODS[method](X, k, seed)
            spent += time.perf_counter() - start
        costs.append(cost(X, centers, centroidal.nearest(X, centers)[0]))
    return np.mean(costs), spent / len(seeds)


@functools.cache
def _load(name):
    path = Path(os.environ["CENTROIDAL_DATA"], name)
    return (np.load(path) if path.suffix == ".npy" else np.loadtxt(path)).astype(np.float64)


def _warm_up():
    for dtype in (np.float32, np.float64):
        for n in (50, 20_000):
            centroidal.KMeans(9).fit(data.generate("mixture", n, 3, dtype))


def references():
    yield "data", "k", "ours", "our worst k", "`n_init=10`", "bkmeans", '`"best"`', "time: ours", "peer", "lowest ratio"
    if "CENTROIDAL_DATA" not in os.environ:
        return
    _warm_up()
    with Path(os.environ["CENTROIDAL_DATA"], "reference.csv").open() as file:
        cases = [row for row in csv.DictReader(file) if row["problem"] == "kmeans"]
    methods, excess, times = ("auto", "n_init=10", "bkmeans", "best", "scikit-learn"), [], []
    for case in cases:
        found = np.array([measure(method, _load(case["file"]), int(case["k"])) for method in methods])
        excess.append(np.round(found[:, 0] / float(case["value"]) - 1, 7) + 0.0)
        times.append(found[:, 1])
    excess, times = np.array(excess), np.array(times)
    for name in dict.fromkeys(case["file"] for case in cases):
        own = np.array([case["file"] == name for case in cases])
        ks, (n, d) = [case["k"] for case in cases if case["file"] == name], _load(name).shape
        peer, means = 4 if n >= 10_000 else 1, excess[own].mean(axis=0)
        shares = [f"{share:.2%}" for share in (means[0], excess[own, 0].max(), *means[1:4])]
        spent = seconds(times[own, 0].mean()), f"{methods[peer]} {seconds(times[own, peer].mean())}"
        label = f"{Path(name).stem}, {n:,} x {d}", ks[0] if len(ks) == 1 else f"{len(ks)} from {ks[0]} to {ks[-1]}"
        yield *label, *shares, *spent, f"**{(times[own, peer] / times[own, 0]).min():.1f}x**"
    means, published = excess.mean(axis=0), np.array([case["status"].startswith("published") for case in cases])
    yield (
        f"\nOver the {len(cases)} cases, the default is **{means[0]:.3%}** above the reference, against {means[1]:.2%} "
        f"for ten restarts, {means[2]:.2%} for bkmeans and {means[4]:.2%} for scikit-learn's default. It is at most "
        f"{((1 + excess[:, 0]) / (1 + excess[:, 1]) - 1).max():.2%} above ten restarts. "
        f'`"best"` reaches {np.count_nonzero(excess[published, 3] < 1e-6)} of the {published.sum()} published values.'
    )


def defaults():
    yield "n x d x k", "data", "ours", "peer", "ratio", "our cost over its cost"
    shapes = [(10_000, 2, 3), (10_000, 8, 8), (10_000, 50, 20), (30_000, 300, 5), (100_000, 16, 10), (100_000, 32, 50)]
    inputs = [(kind, data.generate(kind, n, d), k) for n, d, k in shapes for kind in ("mixture", "uniform")]
    ratios = []
    _warm_up()
    for name, X, k in [*inputs, ("pixels", data.pixels(), 64), ("patches", data.patches(), 256)]:
        seeds = SEEDS if X.size * k < 1e9 else [0]
        (ours, our_time), (theirs, its_time) = (measure(method, X, k, seeds) for method in ("auto", "scikit-learn"))
        ratios.append(its_time / our_time)
        spent = seconds(our_time), f"scikit-learn {seconds(its_time)}", f"**{ratios[-1]:.1f}x**"
        yield f"{len(X):,} x {X.shape[1]} x {k}", name, *spent, f"{ours / theirs - 1:+.2%}"
    yield f"\nOver the {len(ratios)} rows: {summary(ratios)}."


def draw(panels):
    """`panels` has, under each title, each method's cost and time."""
    figure = matplotlib.figure.Figure(figsize=(11, 4.2), layout="constrained")
    for place, (title, found) in enumerate(panels.items(), 1):
        axes, lowest = figure.add_subplot(1, len(panels), place), min(value for value, _ in found.values())
        for method, (value, spent) in found.items():
            point, color = (spent, 100 * (value / lowest - 1)), "#0072B2" if method in EFFORTS else "#D55E00"
            offset = {"best": (8, -14), "bkmeans": (-22, -14), "auto": (0, -14)}.get(method, (0, 7))
            axes.plot(*point, "o" if method in EFFORTS else "s", color=color)
            axes.annotate(method, point, offset, textcoords="offset points", color=color, ha="center")
        axes.set(xscale="log", xlabel="seconds", ylabel="cost above the lowest found, %")
        axes.set_title(f"{title} (circles: Centroidal's efforts)", fontsize=10)
        axes.margins(0.17, 0.1)
        axes.grid(alpha=0.3)
    figure.savefig(FIGURE, dpi=90)


def frontier():
    yield "data", "method", "time", "cost"
    jobs, panels = [], {}
    if "CENTROIDAL_DATA" in os.environ:
        jobs.append(("birch1", _load("blobs/birch1.txt"), 100, SEEDS, ()))
    if (embeddings := data.embeddings()) is not None:
        jobs.append(("embeddings", embeddings, 1024, [0], ("n_init=10", "bkmeans", "best")))
    _warm_up()
    for name, X, k, seeds, too_slow in jobs:
        title = f"{name}, k = {k}"
        panels[title] = {method: measure(method, X, k, seeds) for method in METHODS if method not in too_slow}
        for method, (value, spent) in panels[title].items():
            yield title, f'ours, `"{method}"`' if method in EFFORTS else method, seconds(spent), f"{value:.6g}"
    draw(panels)


TABLES = {"references": references, "defaults": defaults, "frontier": frontier}
