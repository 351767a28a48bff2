"""Fits from disk and on Dask. The files are made in the folder that TMPDIR names, and take 9 GB."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import centroidal
from benchmarks import data
from benchmarks.timing import OURS, race, seconds
from centroidal.rows.homes import open_rows
from centroidal.runtime import progress

# In a process of its own, for its peak memory. Prints the times of the iterations, and that peak.
DRIVER = """
import contextlib, json, re, sys
import numpy as np
import centroidal
from benchmarks.scaling import iterations, cluster, lazy_mixture, evict
source, k, seeded, cold = json.loads(sys.argv[1])
with cluster(2) if isinstance(source, int) else contextlib.nullcontext():
    X = lazy_mixture(source, 32) if isinstance(source, int) else source
    start = X[:k].compute() if isinstance(source, int) else np.array(np.load(source, mmap_mode="r")[:k])
    options = {"random_state": 0, "tol": 1} if seeded else {"init": start, "max_iter": 3, "tol": 0}
    model = centroidal.KMeans(k, memory_limit="1GB", **options)
    times = iterations(lambda: model.fit(X), (lambda: evict(source)) if cold else None)
print(json.dumps([times, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024]))
"""


def iterations(fit, between=None):
    """The seconds from each assignment to the next."""
    times, last = [], []

    def listener(stage, *_):
        if stage == "refining":
            times.extend(time.perf_counter() - start for start in last)
            if between:
                between()
            last[:] = [time.perf_counter()]

    with progress.listening(listener):
        fit()
    return times


def evict(path):
    """Drop a file from the system's cache."""
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _driver(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "driver.py")).write_text('if __name__ == "__main__":' + DRIVER.replace("\n", "\n    "))
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
        done = subprocess.run(
            [sys.executable, script, json.dumps(arguments)], check=True, stdout=subprocess.PIPE, env=environment
        )
    times, peak = json.loads(done.stdout)
    return statistics.median(times), f"{peak / 1e6:.0f} MB"


def _mixture(n, d, seed):
    """Overlapping clusters, the same for every seed."""
    rng, middles = np.random.default_rng(seed), np.random.default_rng(d).standard_normal((300, d), np.float32)
    return middles[rng.integers(300, size=n)] * np.float32(4 / d**0.5) + rng.standard_normal((n, d), np.float32)


def _write(path, n, d):
    rows = np.lib.format.open_memmap(path, "w+", np.float32, (n, d))
    for at in range(0, n, 250_000):
        rows[at : at + 250_000] = _mixture(min(250_000, n - at), d, at)
    rows.flush()
    return str(path)


def _read(path, cold):
    if cold:
        evict(path)
    buffer, start = bytearray(2**22), time.perf_counter()
    with open(path, "rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - start


def disk():
    yield [
        "file, under a 1 GB limit",
        "k",
        "an iteration",
        "reading it",
        "an unpruned pass in memory",
        "ratio",
        "peak memory",
    ]
    with tempfile.TemporaryDirectory() as folder:
        for n, cases in [
            (1_600_000, [(256, False), (1024, False)]),
            (16_000_000, [(8, False), (256, False), (256, True)]),
        ]:
            path = _write(Path(folder, f"{n}.npy"), n, 128)
            for k, cold in cases:
                (ours, peak), reading = (
                    _driver(path, k, False, cold),
                    statistics.median(_read(path, cold) for _ in range(3 - 2 * cold)),
                )
                X = np.load(path)
                whole = race({OURS: lambda X=X, k=k: open_rows(X).tally(X[:k])}, warm=False).times[OURS]
                del X
                name = f"{n * 512 / 1e9:.2g} GB, {'from the disk' if cold else 'cached'}"
                yield [
                    name,
                    k,
                    seconds(ours),
                    seconds(reading),
                    seconds(whole),
                    f"**{ours / max(reading, whole):.2f}**",
                    peak,
                ]
        yield ["the same, with seeding and search", 256, "", "", "", "", _driver(path, 256, True, False)[1]]


@contextlib.contextmanager
def cluster(workers):
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 40}
    with LocalCluster(n_workers=workers, memory_limit="8GB", **options) as local, Client(local) as client:
        yield client


def lazy_mixture(n, d, chunk=250_000):
    import dask
    import dask.array as da
    from distributed import wait

    parts = [da.from_delayed(dask.delayed(_mixture)(chunk, d, at), (chunk, d), np.float32) for at in range(n // chunk)]
    wait(X := da.concatenate(parts).persist())
    return X


def _ten(kind, X, start):
    def fit():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return kind(len(start), init=start, max_iter=10, tol=0).fit(X)

    return fit


def dask():
    import dask_ml.cluster

    yield ["job", "ours", "beside", "ratio"]
    with cluster(2):
        X = lazy_mixture(2_000_000, 32)
        start = X[:256].compute()
        result = race({OURS: _ten(centroidal.KMeans, X, start), "dask-ml": _ten(dask_ml.cluster.KMeans, X, start)})
        yield ["ten iterations of 2,000,000 x 32, k = 256, on two workers", *result.cells()]
    times = []
    for workers in (2, 1):
        with cluster(workers):
            X = lazy_mixture(2_000_000, 128)
            times.append(race({OURS: _ten(centroidal.KMeans, X, X[:1024].compute())}).times[OURS])
    yield [
        "the same of 2,000,000 x 128, k = 1024",
        seconds(times[0]),
        f"one worker {seconds(times[1])}",
        f"**{times[1] / times[0]:.2f}x**",
    ]
    (few, low), (many, high) = (_driver(n, 256, False, False) for n in (2_000_000, 20_000_000))
    name = "an iteration of 20,000,000 x 32, k = 256, and the driver's peak memory"
    yield [
        name,
        f"{seconds(many)}, {high}",
        f"a tenth of the rows {seconds(few)}, {low}",
        f"**{many / few:.1f}** times as long",
    ]


def streamed_defaults():
    import dask.array as da

    yield ["data", "k", "cost over that in memory: from disk", "on Dask", "passes for seeding"]
    sets = [("mixture, 1,000,000 x 32", _mixture(1_000_000, 32, 0), 100), ("photo pixels", data.pixels(), 64)]
    sets += [("embeddings", data.embeddings(), 256), ("uniform, 500,000 x 3", data.generate("uniform", 500_000, 3), 30)]
    with tempfile.TemporaryDirectory() as folder, cluster(2):
        for name, X, k in (case for case in sets if case[1] is not None):
            np.save(path := Path(folder, "X.npy"), X)
            stages, costs = [], []
            for rows in (X, path, da.from_array(X, (len(X) // 4, -1))):
                with (
                    progress.listening(lambda stage, *_, stages=stages: stages.append(stage)),
                    warnings.catch_warnings(),
                ):
                    warnings.simplefilter("ignore")
                    stages.clear()
                    costs.append(centroidal.KMeans(k, random_state=0, memory_limit=2 * X.nbytes).fit(rows).inertia_)
            passes = len({stage for stage in stages[: stages.index("refining")] if stage.startswith("pass")}) - 1
            yield [name, k, *(f"{cost / costs[0] - 1:+.2%}" for cost in costs[1:]), passes]


TABLES = {"disk": disk, "dask": dask, "streamed_defaults": streamed_defaults}
