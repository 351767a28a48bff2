"""Lloyd iterations from given centers, and `predict`."""

import functools
import itertools
import os

import numpy as np

from benchmarks import data, peers
from benchmarks.machine import share_of_limit
from benchmarks.timing import OURS, race, summary

SHAPES = data.FIXED_SHAPES + data.random_shapes(int(os.environ.get("CENTROIDAL_BENCH_SEED", "2027")))


def cost(X, centers, labels):
    """In float64, on all rows."""
    blocks = [slice(at, at + 8192) for at in range(0, len(X), 8192)]
    return sum(np.square(X[block] - centers[labels[block]].astype(np.float64)).sum() for block in blocks)


def fit_race(X, k, iterations, without=()):
    init = data.start(X, k)
    without = {*without, "scikit-learn (elkan)"} if len(X) * k > 2e8 else without  # it keeps n x k bounds
    calls = {name: functools.partial(fit, X, init, iterations) for name, fit in peers.FITS.items()}
    repeat = 5 if len(X) * (k + 20) * (X.shape[1] + 20) * iterations < 1e9 else 1
    result = race({name: call for name, call in calls.items() if name not in without}, repeat=repeat)
    return result, [f"{cost(X, *result.results[name][:2]):.6g}" for name in (OURS, result.peer)]


def _generated():
    for (n, d, k), kind in itertools.product(SHAPES, ("mixture", "uniform")):
        X = data.generate(kind, n, d, np.float64)
        for dtype in ("float32", "float64"):
            yield [f"{n:,} x {d} x {k}", f"{kind}, {dtype}"], X.astype(dtype), k


def _real():
    for name, (load, k) in data.REAL.items():
        if (X := load()) is not None:
            yield [f"{len(X):,} x {X.shape[1]} x {k}", name], X, k


def ten_iterations():
    yield "n x d x k", "data", "ours", "fastest peer", "ratio", "our cost", "its cost", "machine's limit"
    ratios = []
    for label, X, k in _generated():
        result, costs = fit_race(X, k, 10, without=["scikit-learn (elkan)"] * (k > 100))
        ratios.append(result.ratio)
        yield *label, *result.cells(), *costs, share_of_limit(X, k, 11, result.times[OURS])
    fixed = ratios[: 4 * len(data.FIXED_SHAPES)]
    yield f"\nOver the {len(ratios)} rows: {summary(ratios)}. Over the fixed shapes alone: {summary(fixed)}."


def convergence():
    yield "n x d x k", "data", "iterations", "ours", "fastest peer", "ratio", "our cost", "its cost"
    ratios = []
    for label, X, k in _real():
        iterations = peers.FITS[OURS](X, data.start(X, k), 600)[2]  # no peer runs longer than we do
        result, costs = fit_race(X, k, iterations, without=["superkmeans"])
        ratios.append(result.ratio)
        yield *label, iterations, *result.cells(), *costs
    yield f"\nOver the {len(ratios)} rows: {summary(ratios)}."


def embeddings():
    yield "n x d x k", "ours", "peer", "ratio", "our cost", "its cost"
    if (X := data.embeddings()) is not None:
        result, costs = fit_race(X, 1024, 25, without=set(peers.FITS) - {OURS, "superkmeans"})
        yield f"{len(X):,} x {X.shape[1]} x 1024", *result.cells(), *costs


def predict():
    yield "n x d x k", "data", "ours", "fastest peer", "ratio", "machine's limit"
    ratios = []
    for label, X, k in itertools.chain(_generated(), _real()):
        centers = peers.FITS[OURS](X, data.start(X, k), 3)[0]
        calls = {name: predictor(X, centers) for name, predictor in peers.PREDICTORS.items()}
        result = race(calls, repeat=max(1, min(10, int(3e9 / (len(X) * k * (X.shape[1] + 20))))))
        ratios.append(result.ratio)
        yield *label, *result.cells(), share_of_limit(X, k, 1, result.times[OURS])
    yield f"\nOver the {len(ratios)} rows: {summary(ratios)}."


TABLES = {"lloyd": ten_iterations, "convergence": convergence, "embeddings": embeddings, "predict": predict}
