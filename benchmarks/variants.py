"""Seeding, drafts, values on a line, sparse text, mini-batches and codebooks, each beside its own peers."""

import ckmeans
import faiss
import fastkmeanspp
import numpy as np
import sklearn.cluster
from superkmeans import SuperKMeans

import centroidal
from benchmarks import data
from benchmarks.lloyd import cost
from benchmarks.timing import OURS, race

HEADER = "job", "ours", "fastest peer", "ratio", "our cost", "its cost"


def _line(job, calls, measure, rounds=3):
    result = race(calls, rounds)
    return job, *result.cells(), *(f"{measure(result.results[name]):.6g}" for name in (OURS, result.peer))


def _of_centers(X):
    return lambda centers: cost(X, centers, centroidal.nearest(X, centers)[0])


def _of_models(X, k, kind, **options):
    libraries = {OURS: centroidal, "scikit-learn": sklearn.cluster}
    return {name: lambda m=module: getattr(m, kind)(k, **options).fit(X) for name, module in libraries.items()}


def _inertia(model):
    return model.inertia_


def seeding():
    yield HEADER
    for n, d, k in (100_000, 128, 1024), (1_000_000, 2, 100):
        X = data.generate("mixture", n, d)
        calls = {
            OURS: lambda X=X, k=k: centroidal.kmeans_plusplus(X, k, random_state=0)[0],
            "scikit-learn": lambda X=X, k=k: sklearn.cluster.kmeans_plusplus(X, k, random_state=0)[0],
            "fastkmeanspp": lambda X=X, k=k: fastkmeanspp.KMeans(k, random_state=0)._init_centroids(X),
        }
        yield _line(f"{n:,} x {d} x {k}", calls, _of_centers(X))


def _draft():
    if (X := data.embeddings()) is None:
        return

    def ours():
        model = centroidal.KMeans(1024, effort="draft", random_state=0).fit(X)
        return model.cluster_centers_, model.labels_

    def theirs():
        model = SuperKMeans(1024, X.shape[1])
        centers = model.train(X)
        return centers, model.assign_training_points(X, centers)

    job = '`effort="draft"` on the embeddings, k = 1024, against defaults, with labels'
    yield _line(job, {OURS: ours, "superkmeans": theirs}, lambda result: cost(X, *result))


def _line_of_values():
    for kind in ("mixture", "uniform"):
        X = data.generate(kind, 1_000_000, 1, np.float64)
        calls = {OURS: lambda X=X: centroidal.KMeans(20).fit(X), "ckmeans": lambda X=X: ckmeans.ckmeans(X[:, 0], 20)}
        yield _line(
            f"optimal 1-D, 1,000,000 {kind} values, k = 20",
            calls,
            lambda result: sum(len(run) * run.var() for run in result) if isinstance(result, list) else result.inertia_,
        )


def _sparse():
    X = data.text()
    job = f"sparse text, {X.shape[0]:,} x {X.shape[1]:,}, k = 100"
    yield _line(f"{job}, defaults", _of_models(X, 100, "KMeans", random_state=0), _inertia, 1)
    calls = _of_models(X, 100, "KMeans", init=X[:100].toarray(), max_iter=10, tol=0)
    yield _line(f"{job}, 10 iterations", calls, _inertia)


def _minibatch():
    inputs = [("mixture", data.generate("mixture", 1_000_000, 32), 100), ("pixels", data.pixels(), 64)]
    for name, X, k in [*inputs, ("patches", data.patches(), 256), ("sparse text", data.text(), 100)]:
        job = f"mini-batch, {name}, {X.shape[0]:,} x {X.shape[1]:,} x {k}"
        yield _line(job, _of_models(X, k, "MiniBatchKMeans", random_state=0), _inertia)


def _codebooks():
    for name, X in (
        ("embeddings", data.embeddings()),
        ("normal noise", np.random.default_rng(0).normal(size=(20_000, 512))),
    ):
        if X is None:
            continue
        stack = np.float32([X[:20_000, 5 * at : 5 * at + 8] for at in range(64)])

        def loop(stack=stack):
            models = [faiss.Kmeans(8, 256, seed=1) for _ in stack]
            for model, rows in zip(models, stack, strict=True):
                model.train(rows)
            return [model.centroids for model in models]

        calls = {OURS: lambda stack=stack: centroidal.kmeans_batch(stack, 256, random_state=0).centers, "faiss": loop}
        yield _line(
            f"64 codebooks of 20,000 x 8, k = 256, {name}",
            calls,
            lambda books, stack=stack: sum(_of_centers(rows)(book) for rows, book in zip(stack, books, strict=True)),
        )


JOBS = _draft, _line_of_values, _sparse, _minibatch, _codebooks


def others():
    yield HEADER
    for job in JOBS:
        yield from job()


TABLES = {"seeding": seeding, "variants": others}
