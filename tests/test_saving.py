"""Saved models come back whole, today's and those of earlier releases."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import PLANTED, THREE_BLOBS, distances, same_partition
from sklearn.exceptions import NotFittedError

import centroidal as cd
from centroidal.files import archive

X = THREE_BLOBS[::10]
CLASSES = [
    "KMeans",
    "MiniBatchKMeans",
    "KCenter",
    "MahalanobisKMeans",
    "GaussianMixture",
    "KernelKMeans",
    "SpectralClustering",
]


def assert_same(first, second):
    assert (type(first), vars(first).keys()) == (type(second), vars(second).keys())
    for name, value in vars(first).items():
        if isinstance(value, (np.ndarray, pd.DataFrame, list)):
            np.testing.assert_array_equal(np.asarray(getattr(second, name)), np.asarray(value), strict=True)
        elif isinstance(value, (type(None), str, float, int)):
            assert getattr(second, name) == value


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize("seed", [int, np.random.default_rng, np.random.RandomState])
def test_a_model_comes_back_whole(tmp_path, name, seed):
    frame = pd.DataFrame(X.astype(np.float32), columns=["a", "é"])
    model = getattr(cd, name)(3, random_state=seed(0)).fit(frame)
    cd.save(model, tmp_path / "model")
    assert_same(model, loaded := cd.load(tmp_path / "model"))
    np.testing.assert_array_equal(loaded.predict(frame), model.predict(frame))
    again = "partial_fit" if hasattr(model, "partial_fit") else "fit"
    assert_same(getattr(model, again)(frame), getattr(loaded, again)(frame))


@pytest.mark.parametrize(
    "model",
    [
        cd.KCenter(3, metric="precomputed", fixed_centers=[1]),
        cd.KernelKMeans(3, kernel="precomputed"),
        cd.SpectralClustering(3, affinity="precomputed"),
        cd.KCenter(3, metric="minkowski", p=np.inf, outliers=0.1),
        cd.KMeans(3, init=pd.DataFrame(np.eye(3, 30))),
    ],
)
def test_unusual_parameters(tmp_path, model):
    table = distances(X, X) if isinstance(model, cd.KCenter) else np.exp(-distances(X, X))
    cd.save(model.fit(table), tmp_path / "m.npz")
    assert_same(model, loaded := cd.load(tmp_path / "m.npz"))
    np.testing.assert_array_equal(loaded.predict(table), model.labels_)


@pytest.mark.parametrize("name", [*CLASSES, "TableModel"])
def test_files_of_format_1_still_open(name):
    model = cd.load(Path(__file__).parent / "models" / f"{name}.1.npz")
    assert type(model) is getattr(cd, name)
    assert same_partition(model.predict(THREE_BLOBS), PLANTED)


def test_what_cannot_be_saved_leaves_no_file(tmp_path):
    with pytest.raises(TypeError, match="metric="):
        cd.save(cd.KCenter(2, metric=lambda a, b: abs(a - b).sum()).fit(X), tmp_path / "m.npz")
    with pytest.raises(NotFittedError):
        cd.save(cd.KMeans(), tmp_path / "m.npz")
    assert not list(tmp_path.iterdir())


def test_damage_is_noticed_or_harmless(tmp_path):
    cd.save(model := cd.KMeans(3, random_state=0).fit(X), path := tmp_path / "m.npz")
    good, refused = path.read_bytes(), 0
    flips = [good[:at] + bytes([good[at] ^ 4]) + good[at + 1 :] for at in range(0, len(good), 7)]
    for content in [b"", pickle.dumps(model), good[:-40], *flips]:
        path.write_bytes(content)
        try:
            assert_same(model, cd.load(path))
        except ValueError as error:
            refused += "damaged" in str(error)
    assert refused > 0.8 * len(flips)


def test_newer_and_inconsistent_files_are_refused(tmp_path):
    cd.save(cd.SpectralClustering(3, random_state=0).fit(X), path := tmp_path / "m.npz")
    model, arrays = archive.read(path)
    archive.write(path, model, {name: array[:, :1] if "sites" in name else array for name, array in arrays.items()})
    with pytest.raises(ValueError, match="sites_ has the shape"):
        cd.load(path)
    np.savez(path, header=json.dumps({"format": "centroidal", "version": 99}))
    with pytest.raises(ValueError, match="version 99, newer"):
        cd.load(path)
