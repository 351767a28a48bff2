"""The GPU's rows, against naive float64 and against the CPU's."""

import numpy as np
import pytest
import reference
import torch
from command import fit, succeed
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import PLANTED, THREE_BLOBS, UTM, uniform

import centroidal as cd
from centroidal.rows.homes import open_rows
from centroidal.runtime import device
from centroidal.runtime.device import OnDevice, to_host

TYPES = [torch.float16, torch.bfloat16, torch.float32]


def fitted(put, X, k, weights=None, **options):
    """With its promises checked."""
    model = cd.KMeans(k, **{"random_state": 0, **options}).fit(tensor := put(X), sample_weight=weights)
    assert model.labels_.device == model.cluster_centers_.device == tensor.device
    assert torch.equal(model.predict(tensor), model.labels_)
    model.cluster_centers_, model.labels_ = to_host(model.cluster_centers_), to_host(model.labels_)
    reference.assert_exact(model, np.asarray(X), weights)
    return model


@pytest.mark.parametrize("dtype", [*TYPES, torch.float64, torch.uint8])
@pytest.mark.parametrize(("d", "metric"), [(3, "euclidean"), (40, "cosine"), (150, "euclidean")])
def test_the_same_start_gives_the_cpus_result(put, dtype, d, metric):
    tensor = put(np.abs(reference.blobs(400, d, 5)) * 9 + 1, dtype)
    X, weights = to_host(tensor.float() if dtype == torch.float32 else tensor.double()), np.arange(400.0) % 3
    options = {"n_clusters": 7, "init": X[[0, 1, 2, 3, 4, 5, 0]], "metric": metric, "max_iter": 4}
    model = cd.KMeans(**options).fit(tensor, sample_weight=put(weights))
    expected = cd.KMeans(**options).fit(X, sample_weight=weights)
    assert (to_host(model.labels_) == expected.labels_).all()
    np.testing.assert_allclose(to_host(model.cluster_centers_), expected.cluster_centers_, rtol=2e-7)
    assert (model.inertia_, model.n_iter_) == (pytest.approx(expected.inertia_), expected.n_iter_)
    for name in ("transform", "margin", "decision_function"):
        np.testing.assert_allclose(
            to_host(getattr(model, name)(tensor)), getattr(expected, name)(X), rtol=1e-5, atol=1e-5
        )
    assert model.score(tensor) == pytest.approx(expected.score(X))


@settings(max_examples=60)
@given(
    st.integers(0, 10**6), st.sampled_from([1, 2, 21, 22, 70, 200]), st.sampled_from([1, 2, 9, 65, 200]),
    st.sampled_from([0, 1e3]), st.sampled_from([1, 1e-25, 1e19]), st.sampled_from(["normal", "walls", "grid", "wide"]),
)  # fmt: skip
def test_labels_are_exact(put, seed, d, k, offset, unit, kind):
    rng = np.random.default_rng(seed)
    centers, X = rng.standard_normal((k, d)), rng.standard_normal((60, d))
    if kind == "walls":
        X = centers[rng.integers(k, size=(2, 60))].mean(axis=0) + X * 10.0 ** rng.integers(-8, -1, (60, 1))
    elif kind == "grid":
        centers, X, unit = centers.round(), X.round(), 2.0 ** np.log2(unit).round()
    elif kind == "wide":
        centers, X = (part * 10.0 ** rng.integers(-15, 15, (len(part), 1)) for part in (centers, X))
    X, centers = ((X + offset) * unit).astype(np.float32), (centers + offset) * unit
    labels, distances = map(to_host, cd.nearest(put(X.T).T, centers))
    squares = reference.squares(X, centers)
    if kind == "wide":  # where rounding in float64 decides, the order of the sum does
        np.testing.assert_allclose(squares[np.arange(60), labels], squares.min(axis=1), rtol=1e-14)
    else:
        assert (labels == squares.argmin(axis=1)).all()
    np.testing.assert_allclose(distances**2, squares.min(axis=1), rtol=1e-12)


def test_the_screen_and_the_bounds_spare_work_and_change_nothing(put):
    X = reference.blobs(1500, 48, 12).astype(np.float32)
    rows, centers = open_rows(OnDevice(put(X))), X[:14].astype(np.float64)
    for _ in range(10):
        tally = rows.assign(centers)
        assert (rows.labels() == reference.labels(X, centers)).all()
        before, centers = centers, tally.means.copy()
    assert (rows.work < np.array([0.6, 0.05, 0.15]) * 15_000).all()
    np.testing.assert_allclose(centers, reference.lloyd(X, before, 1), rtol=1e-12)


def test_values_are_split_once_float16_proves_too_coarse(put):
    X = (reference.blobs(400, 30, 2, spread=30)).astype(np.float32)
    rows, crowded = open_rows(OnDevice(put(X))), []
    for shift in range(2):
        rows.tally(centers := X[shift : shift + 40].astype(np.float64))
        crowded.append(rows.work[2])
    assert crowded[0] > 5 * (crowded[1] - crowded[0])
    assert (rows.nearest(centers) == reference.labels(X, centers)).all()


@pytest.mark.parametrize(
    "X",
    [
        (THREE_BLOBS + 1e5).astype(np.float32),
        THREE_BLOBS + 1.7e9,
        (THREE_BLOBS * 1e19).astype(np.float32),
        (THREE_BLOBS * 1e-25).astype(np.float32),
        np.vstack([THREE_BLOBS, [1e8, 1e8]]).astype(np.float32),
        np.vstack([THREE_BLOBS, [1e30, 0]]).astype(np.float32),
    ],
)
def test_cancellation_and_range(put, X):
    assert reference.same_partition(fitted(put, X, len(X) - 297).labels_, np.r_[PLANTED, 3][: len(X)])


def test_sums_empty_clusters_and_weights(put):
    assert fitted(put, (uniform(8000, 1) + 100).astype(np.float32), 1).cluster_centers_[0, 0] == pytest.approx(
        100.5, abs=1e-2
    )
    assert fitted(put, [[9.0], [2], [4], [5], [5]], 4, init=[[10], [2], [7], [7]]).inertia_ == 0
    assert fitted(put, [[0.0, 0]] * 98 + [[1, 1], [-1, -1]], 3).inertia_ == 0
    with pytest.warns(UserWarning, match="distinct"):
        assert fitted(put, np.tile(uniform(4), (25, 1)), 6).inertia_ == 0
    X = np.vstack([uniform(2000), [9999, 9999]])
    assert fitted(put, X, 10, np.r_[np.ones(2000), 0], init=X[:10]).inertia_ == pytest.approx(33.29, abs=0.005)
    assert fitted(put, X, 11, init=X[np.r_[:10, 2000]]).inertia_ < 33.29 * 1.005
    counts = np.arange(300) % 4
    repeated = fitted(put, np.repeat(THREE_BLOBS, counts, axis=0), 4, init=THREE_BLOBS[:4])
    assert fitted(put, THREE_BLOBS, 4, counts, init=THREE_BLOBS[:4]).inertia_ == pytest.approx(repeated.inertia_)


@pytest.mark.parametrize(
    "options", [{}, {"init": "farthest"}, {"init": lambda X, k, random_state: X[-k:]}, {"fixed_centers": [[0, 0]]}]
)
def test_weak_starts(put, options):
    X = np.vstack([np.random.default_rng(0).standard_normal((3000, 2)), uniform(5) + 1000])
    assert sorted(np.bincount(fitted(put, X, 2, **options | {"n_init": 1}).labels_)) == [5, 3000]


def test_a_grid_of_blobs_and_a_draft(put):
    groups = np.arange(1000) % 25
    X = 10 * np.c_[groups % 5, groups // 5] + np.random.default_rng(0).standard_normal((1000, 2))
    assert reference.same_partition(fitted(put, X, 25).labels_, groups)
    assert len(set(fitted(put, X, 25, effort="draft").labels_)) == 25


def test_seeding_and_farthest_first(put):
    X = uniform(1000) + UTM
    walk, expected = cd.farthest_first(put(X), 200), cd.farthest_first(X, 200)
    for name in ("indices", "radii", "witness", "labels", "distances"):
        np.testing.assert_allclose(to_host(getattr(walk, name)), getattr(expected, name), rtol=1e-14)
    assert float(walk.radii[-1]) == pytest.approx(0.0497, abs=5e-5)
    X = np.round(uniform(200, 3) * 2) + 1
    for options in ({"metric": "cosine", "k": 5, "given": X[:2]}, {"k": 40}):
        np.testing.assert_allclose(
            to_host(cd.farthest_first(put(X), **options).radii), cd.farthest_first(X, **options).radii
        )
    weights = np.arange(300.0) % 2
    centers, indices = map(to_host, cd.kmeans_plusplus(put(THREE_BLOBS), 9, sample_weight=weights, random_state=0))
    assert (indices == cd.kmeans_plusplus(THREE_BLOBS, 9, sample_weight=weights, random_state=0)[1]).all()
    assert (centers == THREE_BLOBS[indices]).all()


@pytest.mark.parametrize("free", [np.inf, 1e6])
def test_host_rows_go_through_the_gpu_and_come_back(free, monkeypatch):
    from centroidal.rows.gpu.matrix import DeviceMatrix

    X, sent, real = reference.blobs(3000, 4, 3).astype(np.float32), [], DeviceMatrix.__init__
    monkeypatch.setattr(device, "free_bytes", lambda _: free)
    monkeypatch.setattr(DeviceMatrix, "__init__", lambda self, X, unit: sent.append(len(X)) or real(self, X, unit))
    options = {"device": "cuda", "memory_limit": "1MB"}
    model = cd.KMeans(3, init=X[:3], max_iter=3, **options).fit(X)
    assert (max(sent) == 3000) == (free == np.inf)
    reference.assert_exact(model, X)
    assert (model.labels_ == cd.KMeans(3, init=X[:3], max_iter=3).fit(X).labels_).all()
    assert cd.KMeans(3, random_state=0, **options).fit(X).inertia_ == pytest.approx(
        cd.KMeans(3).fit(X).inertia_, rel=1e-3
    )
    assert (cd.farthest_first(X, 6, **options).indices == cd.farthest_first(X, 6).indices).all()
    assert (cd.nearest(X, X[:5], **options)[0] == reference.labels(X, X[:5])).all()


def test_saving_and_the_command(put, save):
    cd.save(model := cd.KMeans(3, random_state=0).fit(put(THREE_BLOBS).requires_grad_()), "m.npz")
    assert (cd.load("m.npz").predict(THREE_BLOBS) == cd.load("m.npz").labels_).all()
    assert (model.predict(THREE_BLOBS) == to_host(model.labels_)).all()
    np.save("X.npy", THREE_BLOBS)
    for more in ([], ["--checkpoint", "c"]):
        assert fit("X.npy", "--device", "cuda", "--save", "m.npz", *more)["cost"] == pytest.approx(model.inertia_)
    assert cd.load("m.npz").estimator.device is None
    assert succeed("select", "X.npy", "-k", 4, "--device", "cuda") == succeed("select", "X.npy", "-k", 4)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # the interpreter's, of arithmetic that a GPU does in silence
def test_refusals(put, monkeypatch):
    for value, metric, cause in [
        (np.nan, "euclidean", "NaN at row 7"),
        (1e160, "euclidean", "1e\\+160"),
        (0, "cosine", "row 7"),
    ]:
        X = np.where(np.arange(300)[:, None] == 7, value, THREE_BLOBS)
        for call in (cd.KMeans(3, metric=metric).fit, lambda X, metric=metric: cd.farthest_first(X, 3, metric=metric)):
            with pytest.raises(ValueError, match=cause):
                call(put(X))
    for X, options, cause in [
        (put([1.0, 2]), {}, "dense matrix"),
        (put(uniform(9)), {"metric": "great_circle"}, "device='cpu'"),
        (uniform(9), {"device": "tpu"}, "device must be"),
        (put(uniform(9) * 1e-150), {}, "underflow"),
    ]:
        with pytest.raises(ValueError, match=cause):
            cd.KMeans(2, **options).fit(X)

    def exhausted(*_, **__):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("centroidal.rows.gpu.coding.Codes", exhausted)
    with pytest.raises(MemoryError, match="streamed through"):
        cd.KMeans(2).fit(put(THREE_BLOBS))


def test_other_libraries_arrays_come_by_dlpack(put, monkeypatch):
    class Foreign:
        """As CuPy's array and module."""

        __module__ = "foreign.core"

        def __init__(self, tensor):
            self.tensor, self.__dlpack__ = tensor, tensor.__dlpack__

        def __dlpack_device__(self):
            return 2, 0

    Foreign.from_dlpack, X, seen = Foreign, put(THREE_BLOBS), []
    monkeypatch.setitem(__import__("sys").modules, "foreign", Foreign)
    monkeypatch.setattr(torch, "from_dlpack", lambda value: seen.append(value) or value.tensor)
    labels = cd.nearest(Foreign(X), THREE_BLOBS[[0, 100, 200]])[0]
    assert seen
    assert (to_host(labels.tensor) == PLANTED).all()
