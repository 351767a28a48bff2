"""The command where things go wrong around it: no room to write, Ctrl-C, and damaged files."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import reference
from command import CLEAN

import centroidal as cd

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's limits and signals")
COMMAND = [sys.executable, "-m", "centroidal"]


@pytest.mark.parametrize(
    "output", ["--out o.csv", "--out o.parquet", "--out o.xlsx", "--out o.npy", "--save o.npz", "--checkpoint o"]
)
def test_a_full_disk_gives_one_message_and_keeps_the_old_file(save, tmp_path, output):
    import resource

    np.save("X.npy", reference.blobs(30_000, 3, 3))
    kept = save(b"" if "checkpoint" in output else b"earlier", output.split()[1])
    done = subprocess.run(
        [*COMMAND, "fit", "X.npy", "-k", "3", *output.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n"), done.stderr[:6]) == (2, 1, "Error:"), done.stderr
    assert "checkpoint" in output or kept.read_bytes() == b"earlier"
    assert sorted(tmp_path.iterdir()) == [tmp_path / "X.npy", kept]


def test_a_home_that_cannot_be_written(save):
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name and "XDG" not in name}
    command = [*COMMAND, "fit", save(CLEAN), "-k", "3", "--effort", "plain", "--out", "o.csv"]
    done = subprocess.run(command, env=environment | {"HOME": "/proc/none"}, capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (0, "Wrote o.csv.")


@pytest.fixture(scope="module")
def _compiled():
    """So that the signal meets the work, and not the compiler."""
    cd.compare(X := reference.blobs(6000, 24, 3), 3)
    cd.KMeans(3).fit(X).margin(X)
    cd.voronoi(X[:, :2]).to_shapely()


@pytest.mark.usefixtures("_compiled")
@pytest.mark.parametrize(
    "arguments",
    [
        "fit X.npy -k 3000 --effort best --out o.csv",
        "fit X.npy -k 3000 --memory-limit 20MB --out o.npy",
        "predict m.npz X.npy --out o.csv",
        "select X.npy -k 300000 --out o.csv",
        "compare X.npy -k 60 --report o.html",
        "cells sites.npy --out o.geojson",
    ],
)
def test_ctrl_c_ends_a_command_soon_and_leaves_nothing(save, tmp_path, arguments):
    np.save("X.npy", X := reference.uniform(400_000, 24))
    np.save("sites.npy", reference.uniform(1_000_000))
    cd.save(cd.KMeans(6000, init=X[:6000], max_iter=1).fit(X[:6000]), "m.npz")
    (tmp_path / "scratch").mkdir()
    before, environment = sorted(tmp_path.rglob("*")), os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}  # a shell's background job ignores it
    with subprocess.Popen(
        [*COMMAND, *arguments.split()], env=environment, stderr=subprocess.PIPE, text=True, **heed
    ) as process:
        time.sleep(2.5)
        process.send_signal(signal.SIGINT)
        try:
            message = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in message, sorted(tmp_path.rglob("*"))) == (130, False, before)


def test_damaged_files_give_a_result_or_a_refusal(save):
    done = subprocess.run([sys.executable, Path(__file__).with_name("fuzz.py"), "12"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
