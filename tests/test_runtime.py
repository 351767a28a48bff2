"""Threads, forks, interrupts, the kernel cache and other processors."""

import os
import platform
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import reference

import centroidal as cd
from centroidal.runtime import pool

ONE_KERNEL = """
    import centroidal, centroidal.runtime.progress as progress
    progress.announce_compilation = lambda: print("compiling")
    assert centroidal.nearest([[3.0]], [[0.0], [4.0]])[0] == 1
"""


def _bits(X, k, threads):
    with cd.threads(threads):
        model = cd.KMeans(k, random_state=0, max_iter=12).fit(X, sample_weight=np.abs(X[:, 0]))
    return model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.inertia_


@pytest.mark.parametrize(("n", "d", "k"), [(150_001, 3, 17), (30_000, 40, 5), (9000, 96, 300)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_same_bits_at_any_thread_count(n, d, k, dtype):
    X = reference.blobs(n, d, 30, spread=1).astype(dtype)
    assert len({_bits(X, k, threads) for threads in (1, 2, 3, 8)}) == 1


def test_concurrent_callers():
    X = reference.blobs(60_000, 8, 30)
    with ThreadPoolExecutor(6) as callers:
        assert set(callers.map(lambda _: _bits(X, 20, 3), range(12))) == {_bits(X, 20, 1)}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_fit_fork_fit(python):
    script = """
        import multiprocessing, threading, centroidal, reference
        X = reference.blobs(100_000, 4, 9)
        def cost(_):
            return centroidal.KMeans(9, random_state=0).fit(X).inertia_
        first = cost(0)
        threading.Thread(target=cost, args=[0]).start()
        with multiprocessing.get_context("fork").Pool(2) as children:
            print(set(children.map(cost, range(4))) == {first})
    """
    assert python(script) == "True\n"


def test_thread_limits(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with cd.threads(5):
        assert pool.size() == 5
    assert pool.size() == 1
    with pytest.raises(ValueError, match="at least 1"), cd.threads(0):
        pass


def test_an_interrupt_ends_a_pass_early_and_leaves_the_library_usable(python):
    script = """
        import signal, numpy as np, centroidal
        from centroidal.kernels.cpu.assign import assign
        X, advance = np.random.default_rng(0).random((400_000, 12)), assign.advance
        def interrupted(job, *arguments):
            advance(job, *arguments)
            if job.state[:, 0].sum() > 1000:
                print(job.state[:, 0].sum() < len(X) / 2)
                assign.advance = advance
                signal.raise_signal(signal.SIGINT)
        assign.advance = interrupted
        try:
            centroidal.nearest(X, X[:20_000])
        except KeyboardInterrupt:
            print(centroidal.nearest(X, X[:3])[0][:3])
    """
    assert python(script) == "True\n[0 1 2]\n"


def test_concurrent_first_runs_leave_a_sound_cache(python, tmp_path):
    with ThreadPoolExecutor(8) as runs:
        outputs = list(runs.map(lambda _: python(ONE_KERNEL, CENTROIDAL_CACHE_DIR=str(tmp_path)), range(8)))
    assert "compiling" in "".join(outputs)
    assert python(ONE_KERNEL, CENTROIDAL_CACHE_DIR=str(tmp_path)) == ""
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert "compiling" in python(ONE_KERNEL, CENTROIDAL_CACHE_DIR=str(tmp_path))


def test_a_cache_that_cannot_be_written_is_done_without(python, tmp_path):
    (tmp_path / "file").touch()
    assert "compiling" in python(ONE_KERNEL, CENTROIDAL_CACHE_DIR=str(tmp_path / "file" / "cache"))


def _has_avx2():
    return Path("/proc/cpuinfo").exists() and " avx2 " in Path("/proc/cpuinfo").read_text()


@pytest.mark.parametrize(("name", "target"), [("haswell", "avx2"), ("generic", "generic")])
def test_kernels_built_for_other_processors(python, name, target):
    if platform.machine() != "x86_64" or (name == "haswell" and not _has_avx2()):
        pytest.skip("this processor cannot run them")
    files = [
        str(Path(__file__).with_name(f"test_{topic}.py"))
        for topic in ("engine", "mixture", "kernel", "farthest", "kcenter")
    ]
    chosen = "reference or float16 or wide or exact_form or landmarks_take or greedy_one or 20000-2-1500"
    script = f"""
        import sys, pytest
        from centroidal.runtime.cpu import TARGET
        assert TARGET.name == {target!r}
        sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *{files!r}, "-k", {chosen!r}]))
    """
    features = "+avx,+avx2,+fma,+f16c,+bmi,+bmi2,+popcnt" if name == "haswell" else ""
    assert " passed" in python(script, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features, NUMBA_BOUNDSCHECK="1")


def test_torch_is_imported_only_for_a_gpu_and_its_absence_is_explained(python):
    printed = python(
        """
        import sys, numpy as np, centroidal as cd
        X = np.random.default_rng(0).random((500, 2))
        cd.KMeans(2).fit(X).predict(X), cd.nearest(X, X[:2]), cd.farthest_first(X, 2)
        assert "torch" not in sys.modules and "triton" not in sys.modules
        sys.modules["torch"] = None
        try:
            cd.nearest(X, X[:2], device="cuda")
        except ValueError as error:
            print(error)
        """
    )
    assert "[gpu] extra" in printed
