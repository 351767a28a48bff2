"""The sweep's table. Each mode runs in a process of its own: `python -m benchmarks.sweep.run MODE SEED [JOB ...]`."""

import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

from benchmarks.sweep import inputs
from benchmarks.timing import OURS, race, seconds, silence

MODES = {
    "two threads": {},
    "one thread": {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    "AVX2": {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c,+bmi,+bmi2",
        "OPENBLAS_CORETYPE": "Haswell",
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
        "FAISS_OPT_LEVEL": "avx2",
    },
}


def _peak(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(mode, seed, wanted):
    """Prints a line of JSON for each job and input. The other modes take the three sizes, and no command."""
    from benchmarks.sweep.jobs import JOBS, PeerFailure

    warnings.simplefilter("ignore")
    for at, (name, job) in enumerate(JOBS.items()):
        forms = [*inputs.SIZES, *(form for form in inputs.FORMS if job.skips is not None and form not in job.skips)]
        forms = forms if mode == "two threads" else inputs.SIZES * (job.skips is not None)
        for form in forms if not wanted or any(word in name for word in wanted) else ():
            case = inputs.draw(form, job.rows, job.columns, seed + at)
            try:
                calls = job.calls(case)
            except PeerFailure as error:
                print(f"The peer of {name} failed on {form}: {error}", file=sys.stderr)
                continue
            with silence():
                calls[OURS]()
                start = time.perf_counter()
                calls[OURS]()
            taken = time.perf_counter() - start
            try:
                result = race(calls, 2 if taken < 0.5 else 1, 1 + int(0.004 / taken), pause=0.03, warm=False)
            except Exception as error:  # ours has just run twice
                print(f"The peer of {name} failed on {form}: {error!r:.100}", file=sys.stderr)
                continue
            peak = (
                _peak(calls[OURS])
                if form in inputs.SIZES[1:] and mode == "two threads" and job.skips is not None
                else 0
            )
            shape = f"{len(case.X):,} x {case.X.shape[1]}, k = {case.k}"
            print(
                json.dumps([name, form, mode, shape, result.times[OURS], result.peer, result.ratio, peak]), flush=True
            )


def first_call(name):
    from benchmarks.sweep.jobs import JOBS

    calls, start = JOBS[name].calls(inputs.draw("usual", JOBS[name].rows, JOBS[name].columns, 0)), time.perf_counter()
    calls[OURS]()
    print(json.dumps(time.perf_counter() - start))


def _child(variables, *arguments):
    command, root = [sys.executable, "-m", "benchmarks.sweep.run", *map(str, arguments)], Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, env=os.environ | variables, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout:
            print(line, end="", file=sys.stderr)
            yield json.loads(line)
    if child.returncode:
        raise RuntimeError(f"{' '.join(command)} failed.")


def sweep():
    from benchmarks.sweep.jobs import JOBS

    seed = int(os.environ.get("CENTROIDAL_BENCH_SEED") or secrets.randbelow(10**6))
    found = [row for mode, variables in MODES.items() for row in _child(variables, mode, seed)]
    yield [
        "call",
        *inputs.SIZES,
        "other forms",
        "the lowest",
        "one thread",
        "AVX2",
        "time, memory at ten times",
        "first call",
    ]
    for name, job in JOBS.items():
        rows = {form: rest for job, form, mode, *rest in found if (job, mode) == (name, "two threads")}
        modes = ([row[6] for row in found if (row[0], row[2]) == (name, mode)] for mode in list(MODES)[1:])
        others = {form: rows[form][3] for form in inputs.FORMS if form in rows}
        low, (usual, large) = min(others, key=others.get, default=""), (rows[size] for size in inputs.SIZES[1:])
        with tempfile.TemporaryDirectory() as folder:
            cold = (
                [seconds(value) for value in _child({"CENTROIDAL_CACHE_DIR": folder}, "cold", name)]
                if job.cold
                else [""]
            )
        ratios = [f"{rows[size][3]:.1f}" for size in inputs.SIZES]
        ratios += [f"{statistics.geometric_mean(values):.1f}" if values else "" for values in modes]
        middle = (
            [f"{statistics.geometric_mean(others.values()):.1f}", f"{others[low]:.2f}, {low}"] if others else ["", ""]
        )
        growth = f"{large[1] / usual[1]:.1f}" + (f", {large[4] / usual[4]:.1f}" if usual[4] else "")
        yield [name, *ratios[:3], *middle, *ratios[3:], growth, *cold]
    slower = sum(row[6] < 1 for row in found)
    yield ""
    yield f"With the seed {seed}, {slower} of {len(found)} cases are slower than their peer. The ten lowest:"
    yield ""
    for name, form, mode, shape, ours, other, ratio, _ in sorted(found, key=lambda row: row[6])[:10]:
        yield f"- {name}, {form} ({shape}), {mode}: {seconds(ours)}, **{ratio:.2f}x** {other}"


TABLES = {"sweep": sweep}

if __name__ == "__main__":
    first_call(sys.argv[2]) if sys.argv[1] == "cold" else measure(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
