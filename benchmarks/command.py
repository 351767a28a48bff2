"""The command as a whole process, beside a script that does the same with pandas and scikit-learn; and the plots."""

import io
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import centroidal
from benchmarks import data
from benchmarks.timing import OURS, race, seconds

SCRIPT = """
import sys
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
frame = pd.read_csv(sys.argv[1])
frame["cluster"] = KMeans(int(sys.argv[2]), random_state=0).fit_predict(StandardScaler().fit_transform(frame))
frame.to_csv(sys.argv[3], index=False)
"""
# A child's peak counts its parent's memory at the fork, so a small process stands between.
LAUNCHER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_maxrss * 1024)
sys.exit(status != 0)
"""
COMMAND = [sys.executable, "-m", "centroidal"]


def _peak(*command):
    environment = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    return int(subprocess.run(launch, check=True, capture_output=True, env=environment).stdout)


def _fit_row(n, d, k, digits, folder):
    source, out = folder / "in.csv", folder / "out.csv"
    pd.DataFrame(data.generate("mixture", n, d, float).round(digits)).add_prefix("x").to_csv(source, index=False)
    calls = {
        OURS: lambda: _peak(*COMMAND, "fit", source, "-k", k, "--out", out),
        "the script": lambda: _peak(sys.executable, "-c", SCRIPT, source, k, out),
    }
    result, size = race(calls, rounds=3 if n > 10_000 else 7), source.stat().st_size / 1e6
    peaks = " / ".join(f"{peak / 1e6:.0f} MB" for peak in result.results.values())
    return [f"`fit`, {n:,} x {d} ({size:.3g} MB), k = {k}, with `--out`", *result.cells(), peaks]


def command():
    yield ["job", "ours", "peer", "ratio", "peak memory, ours / theirs"]
    yield ["`--help`", seconds(race({OURS: lambda: _peak(*COMMAND, "--help")}, rounds=7).times[OURS]), "", "", ""]
    with tempfile.TemporaryDirectory() as folder:
        for case in [(300, 5, 3, 2), (20_000, 12, 8, 3), (1_000_000, 20, 50, 4), (1_000_000, 20, 50, 15)]:
            yield _fit_row(*case, Path(folder))
    X = data.generate("mixture", 1_000_000, 2)
    model, start = centroidal.KMeans(20, random_state=0).fit(X), time.perf_counter()
    centroidal.plot.clusters(X, model, ax=Figure().add_subplot()).figure.savefig(io.BytesIO())
    yield ["`plot.clusters` of 1,000,000 rows, to PNG", seconds(time.perf_counter() - start), "", "", ""]


TABLES = {"command": command}
