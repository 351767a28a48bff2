"""Farthest-first beside its peers, and KCenter beside published radii and its own bounds."""

import csv
import os
import time
from pathlib import Path

import fpsample
import numpy as np
import scipy.sparse.csgraph
from scipy.spatial.distance import cdist

import centroidal
from benchmarks import data
from benchmarks.timing import OURS, race, seconds


def _folder():
    return Path(os.environ["CENTROIDAL_DATA"])


def _numpy_loop(X, k):
    norms, nearest, picks = np.einsum("ij,ij->i", X, X), np.full(len(X), np.inf, X.dtype), [0]
    for _ in range(k - 1):
        np.minimum(nearest, norms - 2 * (X @ X[picks[-1]]) + norms[picks[-1]], out=nearest)
        picks.append(nearest.argmax())
    return picks


def _farthest_row(name, X, k):
    calls = {OURS: lambda: centroidal.farthest_first(X, k).indices}
    if X.shape[1] > 8:
        calls["NumPy loop"] = lambda: _numpy_loop(X, k)
    for h in (3, 5, 7, 9, 11) * (X.shape[1] <= 8):
        if 2**h < len(X) / 8 and len(X) * k / 2**h < 1e9:
            calls[f"fpsample (h = {h})"] = lambda h=h: fpsample.bucket_fps_kdline_sampling(X, k, h, start_idx=0)
    result = race(calls, rounds=5)
    radii = (centroidal.nearest(X, X[result.results[who]])[1].max() for who in (OURS, result.peer))
    return [f"{name}, {len(X):,} x {X.shape[1]}", f"{k:,}", *result.cells(), " / ".join(f"{r:.4g}" for r in radii)]


def farthest():
    yield ["input", "picks", "ours", "fastest peer", "ratio", "radius, ours / theirs"]
    bunny = np.loadtxt(_folder() / "geo" / "stanford_bunny.txt", np.float32)
    yield _farthest_row("bunny", bunny, 1024)
    yield _farthest_row("bunny", bunny, 10_000)
    for kind, n, d, k in [
        ("uniform", 1_000_000, 3, 10_000),
        ("mixture", 1_000_000, 3, 10_000),
        ("mixture", 4096, 3, 512),
        ("mixture", 300_000, 2, 100),
        ("mixture", 200_000, 32, 500),
    ]:
        yield _farthest_row(kind, data.generate(kind, n, d), k)
    if (X := data.embeddings()) is not None:
        yield _farthest_row("embeddings", X, 1000)


def _instance(name):
    """What KCenter is given, its metric, and all distances."""
    values = np.loadtxt(_folder() / name)
    if not name.endswith(".edges"):
        return values, "euclidean", cdist(values, values)
    ends, n = values[:, :2].astype(int).T, int(values[:, :2].max()) + 1
    table = scipy.sparse.csgraph.shortest_path(scipy.sparse.csr_matrix((values[:, 2], ends), (n, n)), directed=False)
    return table, "precomputed", table


def _timed(X, k, **options):
    start = time.perf_counter()
    return centroidal.KCenter(k, random_state=0, **options).fit(X), time.perf_counter() - start


def _published(effort, cases):
    figures = []
    for case in cases:
        X, metric, table = _instance(case["file"])
        model, elapsed = _timed(X, int(case["k"]), metric=metric, effort=effort)
        radius, known = table[model.center_indices_].min(axis=0).max(), float(case["value"])
        assert model.lower_bound_ <= known + 0.005, case
        figures.append((radius / known - 1, radius / model.lower_bound_, model.optimal_, elapsed))
    excess, gaps, proven, times = np.array(figures).T
    yield from (f"{excess.mean():.2%}", f"{excess.max():.2%}", f"{gaps.mean():.3f}", f"{proven.sum():.0f}")
    yield from (seconds(times.mean()), seconds(times.max()))


def published(efforts=("plain", "auto", "best")):
    with open(_folder() / "reference.csv", encoding="utf-8") as file:
        cases = [row for row in csv.DictReader(file) if row["problem"] == "kcenter"]
    _timed(data.generate("uniform", 500, 2, np.float64), 10)
    yield ["instances", "effort", "mean excess", "worst", "radius / bound", "proven", "mean time", "longest"]
    for name, suffix in (("pmed", ".edges"), ("TSPLIB", ".txt")):
        some = [case for case in cases if case["file"].endswith(suffix)]
        for effort in efforts:
            yield [f"{len(some)} {name}", effort, *_published(effort, some)]


def large():
    airports = np.loadtxt(_folder() / "geo" / "airports.csv", delimiter=",", skiprows=1, usecols=(2, 3))
    plane, globe = data.generate("uniform", 1_000_000, 2), {"metric": "great_circle"}
    cases = [
        ("1,000,000 uniform in the plane", plane, 100, {}),
        ("1,000,000 in a planar mixture", data.generate("mixture", 1_000_000, 2), 100, {}),
        ("200,000 x 32, mixture", data.generate("mixture", 200_000, 32), 50, {}),
        ("28,298 airports", airports, 50, globe),
        ("airports", airports, 3000, globe),
        ("airports, 1% outliers", airports, 50, {**globe, "outliers": 0.01}),
        ("airports, centers anywhere", airports, 50, {**globe, "centers": "anywhere"}),
    ]
    if (X := data.embeddings()) is not None:
        cases.append(("embeddings, cosine", X, 100, {"metric": "cosine"}))
    yield ["input", "k", "time", "radius below farthest-first's", "radius / bound"]
    for name, X, k, options in cases:
        _timed(X[:8000], 5, **options)
        model, elapsed = _timed(X, k, **options)
        gain = 1 - model.radius_ / _timed(X, k, effort="plain", **options)[0].radius_
        yield [name, k, seconds(elapsed), f"{gain:.1%}", f"{model.radius_ / model.lower_bound_:.2f}"]


TABLES = {"farthest": farthest, "kcenter_published": published, "kcenter_large": large}
