"""Fits from disk and on Dask under faults: lost caches, killed workers and drivers, and bad shards. And the command."""

import json
import os
import signal
import subprocess
import sys

import dask.array as da
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import reference
from command import fit, refusal, succeed
from homes import SMALL, cluster, housed, vectors

import centroidal as cd
from centroidal.rows.spread.shelf import Shelf
from centroidal.runtime import progress

X = reference.blobs(6000, 3, 5)


class Stop(Exception):
    pass


def stopping(after):
    """Interrupt a fit when it begins that pass."""

    def listener(stage, *_):
        if stage == f"pass {after}":
            raise Stop

    return progress.listening(listener)


def test_bounds_and_threads_change_no_bit(tmp_path, monkeypatch):
    np.save(tmp_path / "X.npy", reference.blobs(150_000, 24, 50).astype(np.float32))
    model = cd.KMeans(70, effort="plain", max_iter=6, random_state=0, memory_limit="40MB")
    kept = model.fit(tmp_path / "X.npy").cluster_centers_, model.inertia_
    monkeypatch.setattr(Shelf, "reserve", lambda *_: False)
    with cd.threads(1):
        assert (model.fit(tmp_path / "X.npy").cluster_centers_ == kept[0]).all()
    assert model.inertia_ == kept[1]
    reference.assert_exact(model, np.load(tmp_path / "X.npy"))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_with_no_tolerance_the_loop_ends_when_it_does_in_memory(metric, tmp_path):
    rows = reference.blobs(3000, 40, 5)
    model = cd.KMeans(5, init=rows[:5], tol=0, metric=metric)
    assert model.fit(housed("npy shards", rows, tmp_path)).n_iter_ == model.fit(rows).n_iter_ < 300


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("source", ["path", "np.load(path, mmap_mode='r')"])
def test_memory_stays_within_the_limit(tmp_path, python, source):
    np.save(tmp_path / "X.npy", np.tile(reference.blobs(10_000, 64, 5).astype(np.float32), (100, 1)))
    grown = python(f"""
        import re, numpy as np, centroidal as cd
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
        path, model = {str(tmp_path / "X.npy")!r}, cd.KMeans(5, max_iter=3, random_state=0, memory_limit="80MB")
        np.save(path + ".few.npy", np.load(path, mmap_mode="r")[:20_000])
        cd.KMeans(5, max_iter=3, memory_limit="1MB").fit(path + ".few.npy")
        before = peak()
        model.fit({source})
        print(peak() - before)
    """)
    assert int(grown) < 80e6  # of 256 MB


def test_a_map_so_wide_that_the_smallest_block_passes_the_limit(tmp_path):
    np.save(tmp_path / "X.npy", rows := reference.blobs(300, 900, 3))
    model = cd.KMeans(3, random_state=0, memory_limit=SMALL).fit(mapped := np.load(tmp_path / "X.npy", mmap_mode="r"))
    assert (model.predict(mapped) == reference.labels(rows, model.cluster_centers_)).all()


def test_a_copy_on_write_map_keeps_its_changes(tmp_path):
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="c")
    mapped += 100
    reference.assert_exact(cd.KMeans(3, random_state=0, memory_limit=SMALL).fit(mapped), X + 100)
    assert (mapped == X + 100).all()


@pytest.mark.parametrize(
    "kind", [cd.KMeans, cd.KCenter, cd.GaussianMixture, cd.MahalanobisKMeans, cd.SpectralClustering, cd.KernelKMeans]
)
def test_a_stopped_fit_resumes_with_the_same_bits(kind, tmp_path):
    data, path, stages = housed("npy shards", X, tmp_path / "shards"), tmp_path / "fit.checkpoint", set()
    with progress.listening(lambda stage, *_: stages.add(stage)):
        expected = kind(4, random_state=1, checkpoint=path).fit(data)
    passes = sum(stage.startswith("pass") for stage in stages)
    with stopping(passes - 1), pytest.raises(Stop):
        kind(4, random_state=1, checkpoint=path).fit(data)
    stages.clear()
    with progress.listening(lambda stage, *_: stages.add(stage)):
        model = kind(4, random_state=1, checkpoint=path).fit(data)
    assert sum(stage.startswith("pass") for stage in stages) <= 3 < passes
    for name, value in vars(expected).items():
        assert np.array_equal(getattr(model, name), value), name
    assert not path.exists()


def test_a_checkpoint_keeps_its_seed_and_refuses_other_fits(tmp_path):
    path, other = tmp_path / "fit.checkpoint", tmp_path / "notes.txt"
    with stopping(6), pytest.raises(Stop):
        cd.KMeans(30, random_state=np.random.default_rng(5), checkpoint=path).fit(X)
    other.write_text("Not a checkpoint, and not to be lost.")
    for k, rows, file, cause in [
        (29, X, path, "other data"),
        (30, X[::-1], path, "other data"),
        (30, X, other, "cannot be used"),
    ]:
        with pytest.raises(ValueError, match=cause):
            cd.KMeans(k, checkpoint=file).fit(rows)
    resumed, whole = (
        cd.KMeans(30, random_state=seed, checkpoint=path).fit(X) for seed in (None, np.random.default_rng(5))
    )
    assert (resumed.cluster_centers_ == whole.cluster_centers_).all()
    assert other.read_text().startswith("Not a")


def test_a_killed_driver_resumes(tmp_path):
    data, path = housed("parquet vectors", X, tmp_path / "shards"), tmp_path / "fit.checkpoint"
    script = f"""if True:
        import os, centroidal as cd
        from centroidal.runtime import progress
        with progress.listening(lambda stage, done, _: (stage, done) == ("pass 12", 2) and os.kill(os.getpid(), 9)):
            cd.KMeans(20, random_state=0, checkpoint={str(path)!r}).fit({str(data)!r})
    """
    assert subprocess.run([sys.executable, "-c", script], timeout=200).returncode == -signal.SIGKILL
    assert path.exists()
    resumed = cd.KMeans(20, random_state=0, checkpoint=path).fit(data)
    assert (resumed.cluster_centers_ == cd.KMeans(20, random_state=0).fit(data).cluster_centers_).all()


def test_a_killed_worker_changes_nothing_and_the_command_takes_a_scheduler(tmp_path, save):
    lazy, killed = da.random.default_rng(0).random((40_000, 5), chunks=(1000, 5)), []
    with cluster() as client:

        def kill(stage, *_):
            if stage == "pass 9" and not killed:
                killed.append(min(client.run(os.getpid).values()))
                os.kill(killed[0], signal.SIGKILL)

        expected = cd.KMeans(12, max_iter=12, random_state=0).fit(lazy)
        assert not any(client.run(lambda: "sklearn" in sys.modules).values())
        with progress.listening(kill):
            model = cd.KMeans(12, max_iter=12, random_state=0).fit(lazy)
        assert killed
        assert (model.cluster_centers_.tolist(), model.inertia_) == (
            expected.cluster_centers_.tolist(),
            expected.inertia_,
        )
        assert (model.labels_ == expected.labels_).all().compute()
        folder, there = housed("npy shards", X, tmp_path / "shards"), ["--scheduler", client.scheduler.address]
        found = fit(folder, *there, "--out", "labels.npy", "--save", "m.npz")
        succeed("predict", "m.npz", folder, *there, "--out", "again.parquet")
    assert found["cost"] == pytest.approx(reference.cost(X, found["centers"]))
    assert (np.load("labels.npy") == reference.labels(X, found["centers"])).all()
    assert (pd.read_parquet("again.parquet")["cluster"] == np.load("labels.npy")).all()


def truncate(path):
    path.write_bytes(path.read_bytes()[:-200])


def with_nan():
    return np.where(np.arange(50)[:, None] == 17, np.nan, X[:50])


def write_vectors(path, rows):
    pq.write_table(pa.table({"name": ["b"] * len(rows), "vector": rows}), path)


@pytest.mark.parametrize(
    ("kind", "damage", "cause"),
    [
        ("npy", truncate, "part-11.npy is not a whole"),
        ("npy", lambda path: np.save(path, X[:, :2]), "part-11.npy has 2 columns, but"),
        ("npy", lambda path: np.save(path, with_nan()), "NaN at row 17 of shards/part-11.npy"),
        ("parquet", truncate, "part-11.parquet is not a whole"),
        (
            "parquet",
            lambda path: write_vectors(path, vectors(X[:9, :2].copy())),
            "part-11.parquet has a vector of 2 values at row 0",
        ),
        (
            "parquet",
            lambda path: write_vectors(path, [[1.0, 2, 3], None]),
            "part-11.parquet has a vector of 0 values at row 1",
        ),
        ("parquet", lambda path: write_vectors(path, vectors(with_nan())), "NaN at row 17 of shards/part-11.parquet"),
        ("parquet", lambda path: pq.write_table(pa.table({"other": [1.5]}), path), "part-11.parquet: "),
    ],
)
def test_a_bad_shard_is_named_and_leaves_no_output(kind, damage, cause, tmp_path, save):
    housed("npy shards" if kind == "npy" else "parquet vectors", X, tmp_path / "shards")
    fit("shards", "--save", "m.npz")
    damage(tmp_path / "shards" / f"part-11.{kind}")
    assert cause in refusal("fit", "shards", "-k", 3, "--out", "out.npy")
    assert cause in refusal("predict", "m.npz", "shards", "--out", "out.parquet")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.npz", "shards"]


@pytest.mark.parametrize("method", ["kmeans", "kcenter", "mixture", "mahalanobis", "kernel", "spectral"])
def test_a_streamed_table_gives_what_a_whole_one_does(method, tmp_path, save):
    rows = reference.THREE_BLOBS[np.arange(6000) % 300] * [1, 500] + reference.uniform(6000) / 9
    frame = pd.DataFrame(
        {"id": np.arange(6000), "name": "x", "a": rows[:, 0], "b": rows[:, 1], "w": 1 + np.arange(6000) % 300 // 100}
    )
    frame = frame[(frame.id % 300 > 150) | (frame.id % 7 > 0) & (frame.id % 300 > 30)].reset_index(drop=True)
    frame.to_parquet("table.parquet", row_group_size=1000)
    options = ["--method", method, "--weight", "w", "--columns", "a,b"]
    whole = fit("table.parquet", *options, "--out", "whole.parquet")
    found = fit(
        "table.parquet",
        *options,
        "--memory-limit",
        SMALL,
        "--out",
        "streamed.parquet",
        "--report",
        "r.html",
        "--checkpoint",
        "c",
    )
    assert (found["sizes"], found["loads"], found["scale"]) == (whole["sizes"], whole["loads"], "standard")
    np.testing.assert_allclose(found["centers"], whole["centers"], rtol=1e-6, atol=1e-6 if method != "kcenter" else 500)
    expected, written = pd.read_parquet("whole.parquet"), pd.read_parquet("streamed.parquet")
    pd.testing.assert_frame_equal(*(table.iloc[:, : 9 if method == "kmeans" else 6] for table in (written, expected)))


@pytest.mark.parametrize("columns", [[2, 0, 1], [2, 0]])
def test_columns_that_go_by_place_keep_their_order(columns, tmp_path, save):
    np.save("X.npy", X)
    names = np.array(fit("X.npy")["columns"])[columns]
    centers = fit("X.npy", "--columns", ",".join(names), "--save", "m.npz")["centers"]
    succeed("predict", "m.npz", housed("npy shards", X, tmp_path / "shards"), "--out", "labels.npy")
    assert (np.load("labels.npy") == reference.labels(X[:, columns], centers)).all()
    assert "3 are expected" in refusal("predict", "m.npz", housed("npy shards", X[:, :2], tmp_path / "narrow"))


def test_the_commands_other_uses(tmp_path, save):
    housed("parquet columns", X, tmp_path / "shards")
    assert fit("shards/*.parquet", "--save", "m.npz", k="auto")["columns"] == ["x0", "x1", "x2"]
    lines = succeed("predict", "m.npz", "shards").splitlines()
    assert (lines[0].replace('"', ""), len(lines)) == ("name,x0,x1,x2,cluster,distance,runner_up,margin", 6001)
    assert (
        json.loads(succeed("select", "shards", "-k", 9, "--scale", "none", "--json"))["indices"]
        == cd.farthest_first(X, 9).indices.tolist()
    )
    assert "among the shards" in refusal("fit", "shards", "-k", 2, "--out", "shards/labels.parquet")
    assert "is the input" in refusal("fit", "shards", "-k", 2, "--save", "shards/part-8.parquet")
    assert "No file matches" in refusal("fit", "none/*.npy", "-k", 2)
    assert "memory_limit" in refusal("fit", "shards", "-k", 2, "--memory-limit", "lots")
    assert "neither .npy nor Parquet" in refusal("fit", save("a,b\n1,2\n"), "-k", 1, "--checkpoint", "c")
