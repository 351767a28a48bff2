"""python benchmarks/gpu.py: check the GPU's labels on a real card, and time it beside the peers that are installed.

CENTROIDAL_EMBEDDINGS may name .npy files of real embeddings, joined as in PATH.
--tiny shrinks every input, to try this script under Triton's interpreter; its times then mean nothing.
"""

import contextlib
import importlib
import os
import statistics
import sys
import time

import numpy as np
import torch

import centroidal
from centroidal.methods.lloyd import Rules
from centroidal.rows.homes import open_rows
from centroidal.runtime import device
from centroidal.runtime.device import OnDevice

TINY, START = "--tiny" in sys.argv, time.perf_counter()
PLACE = device.named("cuda")
DEADLINE = 240  # seconds, after which no case is begun


def make(n, d, dtype, spread=1.0):
    generator, n = torch.Generator(PLACE).manual_seed(0), 300 if TINY else n
    middles = spread * torch.randn(1000, d, generator=generator, device=PLACE)
    members = torch.randint(1000, (n,), generator=generator, device=PLACE)
    return (middles[members] + torch.randn(n, d, generator=generator, device=PLACE)).to(dtype)


def naive(X, centers):
    """Each row's nearest center and its squared distance, by direct differences in float64."""
    step, centers = max(1, 2**27 // centers.numel()), centers.double()
    found = [((part.double()[:, None] - centers) ** 2).sum(dim=2).min(dim=1) for part in X.split(step)]
    return torch.cat([pair[1] for pair in found]), torch.cat([pair[0] for pair in found])


def wrong_labels(X, centers, labels):
    """Among 20,000 evenly spaced rows."""
    some = slice(None, None, max(1, len(X) // 20_000))
    return int((naive(X[some], centers)[0] != labels[some]).sum())


def cost(X, centers):
    return float(centroidal.nearest(X, centers.double())[1].square().sum())


def plain_torch(X, start, iterations):
    centers = start
    for _ in range(iterations):
        halves = centers.float().square().sum(dim=1).to(X.dtype) / 2
        labels = torch.cat([torch.addmm(halves, part, centers.T, alpha=-1).argmin(dim=1) for part in X.split(2**16)])
        sums = torch.zeros(centers.shape, device=PLACE).index_add_(0, labels, X.float())
        sizes = torch.bincount(labels, minlength=len(centers))[:, None]
        centers = torch.where(sizes > 0, sums / sizes.clamp(min=1), centers).to(X.dtype)
    return centers


def peers():
    found = {"PyTorch": plain_torch}
    for module, name in [("flashlib", "flash_kmeans"), ("flash_kmeans", "batch_kmeans_Euclid")]:
        with contextlib.suppress(ImportError):
            run = getattr(importlib.import_module(module), name)
            found[module] = lambda X, start, count, run=run: run(
                X[None], len(start), max_iters=count, tol=0.0, init_centroids=start[None].clone()
            )[1][0]
    return found


def timed(call, runs=5):
    """The median of some runs after a first, which compiles, and the result."""
    times = []
    for _ in range(2 if TINY else 1 + runs):
        start, result = time.perf_counter(), call()
        if PLACE.type == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), result


def check():
    """Returns the count of wrong labels, and of fits that differ between two runs."""
    faults = 0
    for dtype in (torch.float16, torch.bfloat16, torch.float32):
        for d, k, spread, offset in [(2, 500, 30, 0), (128, 1024, 1, 0), (96, 2000, 50, 100), (771, 70, 0.1, 0)]:
            X = make(20_000, d, dtype, spread) + offset
            fits = [centroidal.KMeans(k := 9 if TINY else k, init=X[:k], max_iter=3).fit(X) for _ in range(2)]
            centers = fits[0].cluster_centers_
            walls = ((centers[1:] + centers[:-1]) / 2 + 1e-6 * torch.randn_like(centers[1:])).to(dtype)
            wrong = wrong_labels(X, centers, fits[0].labels_) + wrong_labels(walls, centers, fits[0].predict(walls))
            same = torch.equal(centers, fits[1].cluster_centers_)
            print(f"{dtype}, d = {d}, k = {k}: {wrong} wrong labels; two runs {'agree' if same else 'DIFFER'}")
            faults += wrong + (not same)
    if device.free_bytes(PLACE) > 2e10 and not TINY:  # more than 2^31 values
        X = make(1_000_000, 128, torch.float16).repeat(18, 1)
        faults += (wrong := wrong_labels(X, X[:64], centroidal.nearest(X, X[:64])[0]))
        print(f"18,000,000 x 128: {wrong} wrong labels")
    return faults


def line(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def race(name, ours, X, start, iterations, divisor=1):
    """A line of the table: our time, each peer's, and the ratio to the fastest."""
    times, costs = {}, {}
    for peer, run in peers().items():
        with contextlib.suppress(Exception):  # some shapes are not supported
            taken, centers = timed(lambda run=run: run(X, start, iterations), 1 if peer == "PyTorch" else 5)
            times[peer], costs[peer] = taken / divisor, cost(X, centers)
    cells = [f"{1e3 * times[peer]:.3g}" if peer in times else "fails" for peer in peers()]
    fastest = min(times, key=times.get)
    return name, f"{1e3 * ours:.3g}", *cells, f"{times[fastest] / ours:.2f}x", costs[fastest]


def one_iteration():
    """An unpruned pass, with its sums and the host's wait for them. A peer's is a tenth of ten."""
    X = make(1_000_000, 128, torch.float16)
    rows, start = open_rows(OnDevice(X, X)), X[: 70 if TINY else 4096].clone()
    centers = start.double().cpu().numpy()
    centers = rows.assign(centers).move(centers, Rules())[0]
    name = f"one unpruned iteration, {len(X):,} x 128, k = {len(start):,}"
    line(*race(name, timed(lambda: rows.tally(centers))[0], X, start, 10, 10)[:-1], "")


def to_convergence(name, X, k):
    """The peers get as many iterations as ours took. Returns the count of our wrong labels."""
    start = X[torch.randperm(len(X), generator=torch.Generator().manual_seed(0))[:k]]
    ours, model = timed(lambda: centroidal.KMeans(k, init=start).fit(X))
    name = f"{name}, {len(X):,} x {X.shape[1]}, k = {k:,}, {model.n_iter_} iterations"
    *cells, theirs = race(name, ours, X, start, model.n_iter_)
    line(*cells, f"{theirs / model.inertia_ - 1:+.3%}")
    return wrong_labels(X, model.cluster_centers_, model.labels_)


def other_calls(name, X, k):
    calls = [
        lambda: centroidal.nearest(X, X[:k]),
        lambda: centroidal.farthest_first(X, k),
        lambda: centroidal.kmeans_plusplus(X, k, random_state=0),
        lambda: centroidal.KMeans(k, random_state=0).fit(X),
    ]
    line(name, *(f"{1e3 * timed(call, 1)[0]:,.1f}" for call in calls))


def main():
    print(
        torch.cuda.get_device_name(PLACE) if PLACE.type == "cuda" else "Triton's interpreter",
        "with PyTorch",
        torch.__version__,
    )
    faults = check()
    cases = [
        ("small d", make(1_000_000, 16, torch.float16, 3), 256),
        ("small k", make(1_000_000, 128, torch.float16), 16),
        ("large k", make(1_000_000, 128, torch.float16), 4096),
    ]
    for at, path in enumerate(filter(None, os.environ.get("CENTROIDAL_EMBEDDINGS", "").split(os.pathsep))):
        cases.insert(
            at, ("embeddings", torch.from_numpy(np.load(path)[: 300 if TINY else None]).to(PLACE).half(), 1024)
        )
    cases = [(name, X, 9 if TINY else k) for name, X, k in cases]
    line("job, in float16", "ours, ms", *peers(), "ratio", "its cost over ours")
    one_iteration()
    for case in cases:
        faults += to_convergence(*case) if time.perf_counter() < START + DEADLINE else 0
    line("ms", "`nearest`", "`farthest_first`", "`kmeans_plusplus`", "default `KMeans`")
    for case in cases:
        if time.perf_counter() < START + DEADLINE:
            other_calls(*case)
    print(f"{faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
