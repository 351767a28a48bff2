"""The machine, and its limits: the least time in which any dense float32 method could assign every row."""

import functools
import importlib.metadata
import platform
import time

import numpy as np
import threadpoolctl

from centroidal.kernels.cpu.access import load, spaced, store
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import BLOCK, TILE, fma
from centroidal.runtime import cpu, pool


@Shared
def _multiply(seat, start, stop, memory):
    sums, x = spaced(memory, 0, 1, BLOCK, TILE), load(memory, 64, TILE)
    for _ in range(start, stop):
        sums = fma(x, x, sums)
    store(memory, 1024 * (seat + 1), sums)
    return 0.0


@Shared
def _read(_, start, stop, memory):
    sums = load(memory, start, 64)
    for at in range(start, stop, 64):
        sums = sums + load(memory, at, 64)
    store(memory, start, sums * 0)
    return 0.0


def _rate(kernel, count, memory):
    times = []
    for _ in range(9):
        start = time.perf_counter()
        kernel(pool.job(count, 1e7, 64), memory)
        times.append(time.perf_counter() - start)
    return count / min(times)


@functools.cache
def limits():
    """Float32 operations and bytes read, each a second, on all threads."""
    arithmetic = _rate(_multiply, 2**25, np.zeros(1024 * (pool.size() + 1), np.float32)) * 2 * TILE * BLOCK
    return arithmetic, _rate(_read, 2**27, np.ones(2**27, np.float32)) * 4


def share_of_limit(X, k, passes, seconds):
    arithmetic, bandwidth = limits()
    least, which = max((2 * X.size * k / arithmetic, "arithmetic"), (X.nbytes / bandwidth, "memory"))
    return f"{passes * least / seconds:.0%} of {which}"


def describe():
    arithmetic, bandwidth = limits()
    packages = ("numba", "scikit-learn", "faiss-cpu", "scikit-learn-intelex", "superkmeans")
    installed = {found.name.replace("_", "-"): found.version for found in importlib.metadata.distributions()}
    pools = {
        f"{pool_['internal_api']} {pool_['version'] or ''} {pool_.get('architecture', '')} x {pool_['num_threads']}"
        for pool_ in threadpoolctl.threadpool_info()
    }
    yield "what", "value"
    yield "processor", f"{cpu.IDENTITY[1]} ({cpu.TARGET.name}), {pool.size()} threads, {platform.system()}"
    yield "measured peaks", f"{arithmetic / 1e9:.0f} GFLOP/s in float32, {bandwidth / 1e9:.0f} GB/s read from memory"
    yield "versions", ", ".join(f"{name} {installed[name]}" for name in packages if name in installed)
    yield "peers' thread pools", ", ".join(sorted(" ".join(name.split()) for name in pools))


TABLES = {"machine": describe}
