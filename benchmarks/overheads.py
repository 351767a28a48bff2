"""What a call costs besides its arithmetic: tiny inputs, start-up, compilation, Ctrl-C and memory."""

import contextlib
import functools
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc

import numpy as np
import sklearn.cluster
from sklearn.datasets import load_iris

import centroidal
from benchmarks import data
from benchmarks.timing import OURS, race, seconds

_SCRIPT = "from {} import KMeans; from sklearn.datasets import load_iris; KMeans(3).fit(load_iris().data)"
_MODULES = {OURS: "centroidal", "scikit-learn": "sklearn.cluster"}


def _process(module, script=_SCRIPT, **variables):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", script.format(module)], check=True, env={**os.environ, **variables})
    return time.perf_counter() - start


def _interrupt(call, after):
    """Seconds from SIGINT to KeyboardInterrupt."""
    timer = threading.Timer(after, signal.raise_signal, [signal.SIGINT])
    start = time.perf_counter()
    timer.start()
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            call()
    return time.perf_counter() - start - after


def small():
    X = load_iris().data
    models = {OURS: centroidal.KMeans(3, random_state=0), "scikit-learn": sklearn.cluster.KMeans(3, random_state=0)}
    yield "what", "ours", "peer", "ratio"
    yield "iris, warm `fit`", *race({name: functools.partial(m.fit, X) for name, m in models.items()}, 7, 100).cells()
    calls = {name: functools.partial(model.predict, X[:1]) for name, model in models.items()}
    yield "`predict` of one row", *race(calls, 7, 1000).cells()
    calls = {name: functools.partial(_process, module) for name, module in _MODULES.items()}
    yield "a new process: import, fit iris", *race(calls, 5).cells()
    with tempfile.TemporaryDirectory() as empty:
        yield "the same with an empty cache", seconds(_process("centroidal", CENTROIDAL_CACHE_DIR=empty)), "", ""
    script = _SCRIPT.replace("load_iris().data", "load_iris().data.repeat(200, 0)")
    with tempfile.TemporaryDirectory() as empty:
        spent = _process("centroidal", script, CENTROIDAL_CACHE_DIR=empty)
        yield "with an empty cache and 30,000 rows, which need the screens", seconds(spent), "", ""
    wide = data.generate("uniform", 100_000, 384)
    fits = [centroidal.KMeans(4096, init=init).fit for init in ("k-means++", wide[:4096])]
    centroidal.KMeans(300, max_iter=2).fit(wide)
    delays = [_interrupt(functools.partial(fit, wide), after) for fit in fits for after in np.linspace(0.01, 2, 10)]
    yield "Ctrl-C at 100,000 x 384 x 4096, worst of 20", seconds(max(delays)), "", ""


def memory():
    yield "n x d x k", "type", "input", "peak beyond the input", "the input plus 24 bytes a row"
    shapes = [(15_000_000, 2, 100, "float32"), (40_000_000, 3, 16, "uint8"), (2_000_000, 16, 1024, "float32")]
    for n, d, k, dtype in [*shapes, (1_000_000, 128, 256, "uint8"), (50_000, 768, 1024, "float32")]:
        X = (data.generate("uniform", n, d) * 255).astype(dtype)
        model = centroidal.KMeans(k, tol=0.05 * k, random_state=0)
        model.fit(X[: 2**21 // d + k])
        tracemalloc.start()  # kernels allocate nothing, and NumPy reports to it
        model.fit(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield f"{n:,} x {d} x {k}", dtype, *(f"{size / 1e6:.0f} MB" for size in (X.nbytes, peak, X.nbytes + 24 * n))


TABLES = {"small": small, "memory": memory}
