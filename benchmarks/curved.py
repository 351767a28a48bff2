"""Mixtures, kernel k-means and spectral clustering: their times beside their peers', and how often they are right."""

import os
import time
import tracemalloc
import warnings
from pathlib import Path

import genieclust
import numpy as np
import scipy.sparse.linalg
import sklearn.cluster
import sklearn.mixture
from sklearn.metrics import adjusted_rand_score

import centroidal
from benchmarks import data
from benchmarks.timing import OURS, race, seconds


def _mixture_row(n, d, k, kind):
    X = data.generate("mixture", n, d, np.float64)
    precisions = {"full": np.tile(np.eye(d), (k, 1, 1)), "tied": np.eye(d), "diag": np.ones((k, d))}[kind]
    options = {"covariance_type": kind, "max_iter": 10, "tol": 0, "reg_covar": 1e-9, "init_params": "random_from_data"}
    options |= {"weights_init": np.full(k, 1 / k), "means_init": X[:k], "precisions_init": precisions}
    models = {OURS: centroidal.GaussianMixture, "scikit-learn": sklearn.mixture.GaussianMixture}
    result = race({name: lambda model=model: model(k, **options).fit(X) for name, model in models.items()})
    ours, theirs = (model.score(X) for model in result.results.values())
    return [f"{n:,} x {d} x {k}", kind, *result.cells(), f"{abs(ours - theirs):.0e}"]


def mixtures():
    warnings.simplefilter("ignore")
    yield ["n x d x k", "covariance", "ours", "peer", "ratio", "difference in mean log-likelihood"]
    for shape in [(200_000, 16, 16), (1_000_000, 3, 8), (50_000, 40, 30), (30_000, 100, 10), (1000, 5, 3)]:
        yield from (_mixture_row(*shape, kind) for kind in ("full", "diag"))
    yield _mixture_row(200_000, 16, 16, "tied")


def _numpy_kernel_kmeans(X, k, gamma, relaxed):
    """One Gram matrix, built in place; sums that are updated from the moved rows alone. Returns the cost."""
    n, norms, rng = len(X), gamma * (X**2).sum(axis=1), np.random.default_rng(0)
    gram = np.c_[2 * gamma * X, -norms, -np.ones(n)] @ np.c_[X, np.ones(n), norms].T
    np.exp(gram, out=gram)
    if relaxed:
        values, vectors = scipy.sparse.linalg.eigsh(gram, k, tol=1e-3, v0=rng.random(n))
        labels = sklearn.cluster.KMeans(k, random_state=0).fit_predict(vectors * np.sqrt(values))
    else:
        labels = gram[rng.choice(n, k, replace=False)].argmax(axis=0)
    sums, eye = np.eye(k)[labels].T @ gram, np.eye(k)
    for _ in range(300):
        sizes = np.maximum(np.bincount(labels, minlength=k), 1)
        squares = (np.bincount(labels, sums[labels, np.arange(n)], k) / sizes**2)[:, None] - 2 * sums / sizes[:, None]
        moved = np.flatnonzero((new := squares.argmin(axis=0)) != labels)
        if not len(moved):
            break
        sums += (eye[new[moved]] - eye[labels[moved]]).T @ gram[moved]
        labels = new
    return n + squares.min(axis=0).sum()


def kernel():
    yield ["n x d x k", "NumPy starts from", "ours", "peer", "ratio", "cost, ours / theirs"]
    for n, d, k, gamma in [(10_000, 2, 10, 1.0), (10_000, 16, 10, 0.01), (3000, 64, 5, 0.002)]:
        X = data.generate("mixture", n, d, np.float64)
        model = centroidal.KernelKMeans(k, gamma=gamma, landmarks=None, random_state=0)
        for start, relaxed in (("the relaxation, as we do", True), ("random rows, with no bound", False)):
            calls = {OURS: lambda: model.fit(X).inertia_, "NumPy": lambda: _numpy_kernel_kmeans(X, k, gamma, relaxed)}  # noqa: B023
            result = race(calls)
            yield [
                f"{n:,} x {d} x {k}",
                start,
                *result.cells(),
                " / ".join(f"{c:.0f}" for c in result.results.values()),
            ]


def spectral():
    warnings.simplefilter("ignore")
    yield ["rows of two moons", "ours", "fastest peer", "ratio", "ARI, ours / theirs"]
    for n in (500, 5000, 50_000):
        X, truth = data.shape("moons", n)
        calls = {OURS: lambda X=X: centroidal.SpectralClustering(2, random_state=0).fit_predict(X)}
        for solver in ("arpack", "lobpcg"):
            options = {"affinity": "nearest_neighbors", "assign_labels": "cluster_qr", "n_jobs": -1, "random_state": 0}
            peer = sklearn.cluster.SpectralClustering(2, eigen_solver=solver, **options)
            calls[f"scikit-learn ({solver})"] = lambda peer=peer, X=X: peer.fit_predict(X)
        result = race(calls)
        scores = (adjusted_rand_score(truth, result.results[name]) for name in (OURS, result.peer))
        yield [f"{n:,}", *result.cells(), " / ".join(f"{score:.3f}" for score in scores)]


def million():
    yield ["1,000,000 rows", "method", "time", "peak memory", "ARI", "on new rows"]
    for name in data.SHAPES:
        (X, truth), (new, new_truth) = data.shape(name, 1_000_000), data.shape(name, 100_000, seed=1)
        for method in (centroidal.SpectralClustering, centroidal.KernelKMeans):
            tracemalloc.start()
            model = method(2, random_state=0).fit(X)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            start = time.perf_counter()
            model.fit(X)
            elapsed = seconds(time.perf_counter() - start)
            scores = adjusted_rand_score(truth, model.labels_), adjusted_rand_score(new_truth, model.predict(new))
            yield [name, method.__name__, elapsed, f"{peak / 1e6:.0f} MB", *(f"{score:.3f}" for score in scores)]


def shapes():
    warnings.simplefilter("ignore")
    methods = {
        "SpectralClustering": lambda k: centroidal.SpectralClustering(k, random_state=0),
        "KernelKMeans": lambda k: centroidal.KernelKMeans(k, random_state=0),
        "scikit-learn's neighbor graph": lambda k: sklearn.cluster.SpectralClustering(
            k, affinity="nearest_neighbors", random_state=0
        ),
        "genieclust": lambda k: genieclust.Genie(n_clusters=k),
    }
    yield ["set", *methods]
    table = []
    for path in sorted(Path(os.environ["CENTROIDAL_DATA"], "shapes").glob("*.txt")):
        X, truth = np.loadtxt(path), np.loadtxt(path.with_suffix(".labels"))
        table.append([adjusted_rand_score(truth, make(len(set(truth))).fit_predict(X)) for make in methods.values()])
        yield [path.stem, *(f"{score:.2f}" for score in table[-1])]
    yield ["mean", *(f"**{score:.2f}**" for score in np.mean(table, axis=0))]


TABLES = {"mixtures": mixtures, "kernel": kernel, "spectral": spectral, "million": million, "shapes": shapes}
