"""The conformance suite: wherever rows live, each method gives what it gives in memory."""

import dask
import dask.array as da
import numpy as np
import pytest
import reference
from homes import KINDS, SMALL, cluster, housed
from sklearn.metrics import adjusted_rand_score

import centroidal as cd
from centroidal.runtime import progress

X = reference.blobs(1500, 4, 6) + 1e3
WEIGHTS = np.random.default_rng(1).integers(0, 4, len(X)) * (np.arange(len(X)) > 300) * 1.0


@pytest.fixture(scope="module")
def client():
    with cluster() as client:
        yield client


@pytest.fixture(params=KINDS)
def home(request, tmp_path):
    if "dask" in request.param:
        request.getfixturevalue("client")
    count = iter(range(99))
    return lambda rows: housed(request.param, rows, tmp_path / str(next(count)))


@pytest.fixture(params=["npy shards", "dask array"])
def either(request, tmp_path):
    if "dask" in request.param:
        request.getfixturevalue("client")
    count = iter(range(99))
    return lambda rows: housed(request.param, rows, tmp_path / str(next(count)))


def equal(first, second):
    return np.array_equal(np.asarray(first), np.asarray(second))


def both(kind, home, rows, weights=None, **options):
    model = kind(**options, memory_limit=SMALL).fit(home(rows), sample_weight=weights)
    return model, kind(**options).fit(rows, sample_weight=weights)


@pytest.mark.parametrize(("metric", "weights"), [("euclidean", None), ("cosine", WEIGHTS), ("great_circle", WEIGHTS)])
def test_kmeans_from_the_same_start(home, metric, weights):
    rows = X if metric == "euclidean" else (X - 1e3)[:, : 2 if metric == "great_circle" else 4]
    start = np.vstack([rows[:5], rows[0]])  # which leaves a cluster empty
    model, expected = both(cd.KMeans, home, rows, weights, n_clusters=6, init=start, metric=metric, max_iter=6)
    assert equal(model.labels_, expected.labels_)
    np.testing.assert_allclose(model.cluster_centers_, expected.cluster_centers_, rtol=1e-11)
    assert (model.inertia_, model.n_iter_) == (pytest.approx(expected.inertia_, rel=1e-10), expected.n_iter_)


def test_a_fitted_model_takes_any_home(home):
    model, rows = cd.KMeans(6, random_state=0, memory_limit=SMALL).fit(X), home(X)
    labels = model.predict(rows)
    assert dask.is_dask_collection(labels) == dask.is_dask_collection(rows)
    assert equal(labels, model.labels_)
    np.testing.assert_allclose(np.asarray(model.transform(rows)), model.transform(X))
    assert model.score(rows, sample_weight=WEIGHTS) == pytest.approx(model.score(X, sample_weight=WEIGHTS))
    for found, expected in zip(cd.nearest(rows, X[:9], memory_limit=SMALL), cd.nearest(X, X[:9]), strict=True):
        np.testing.assert_allclose(np.asarray(found), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.uint8])
def test_types(home, dtype):
    rows = (np.abs(X - 1e3) * 9).astype(dtype)
    model, expected = both(cd.KMeans, home, rows, n_clusters=4, init=rows[:4], max_iter=3)
    assert (model.cluster_centers_.dtype, list(np.asarray(model.labels_))) == (
        expected.cluster_centers_.dtype,
        list(expected.labels_),
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_farthest_first_stays_exact(either, metric):
    for rows in (reference.uniform(4000, 3), np.round(reference.uniform(3000) * 5) + 1):
        found, expected = (
            cd.farthest_first(data, 40, start=7, metric=metric, memory_limit=SMALL) for data in (either(rows), rows)
        )
        for name in ("indices", "radii", "witness", "labels", "distances"):
            assert equal(getattr(found, name), getattr(expected, name)), name


@pytest.mark.parametrize(
    "options",
    [{}, {"init": "random", "n_init": 2}, {"init": "farthest"}, {"effort": "draft"}, {"fixed_centers": [[3, 3]]}],
)
def test_default_fits_find_small_far_groups(either, options):
    rows = np.vstack([reference.blobs(30_000, 2, 5), reference.uniform(5) + 1e3, [[1e9, 0]]])
    weights = np.random.default_rng(0).random(len(rows)) + 0.5
    options |= {"n_clusters": 8, "random_state": 0, "memory_limit": "2MB"}
    model, expected = (cd.KMeans(**options).fit(data, sample_weight=weights) for data in (either(rows), rows))
    assert equal(model.labels_, labels := model.predict(rows))
    assert model.inertia_ == pytest.approx((weights * ((rows - model.cluster_centers_[labels]) ** 2).sum(axis=1)).sum())
    assert model.inertia_ < 1.01 * expected.inertia_ or "effort" in options


def test_seeding_takes_few_passes(either):
    stages = []
    with progress.listening(lambda stage, *_: stages.append(stage)):
        cd.KMeans(200, max_iter=1, effort="plain", random_state=0).fit(either(reference.uniform(50_000)))
    assert len({stage for stage in stages[: stages.index("refining")] if stage.startswith("pass")}) <= 8


def test_degenerate_rows(either):
    rows = np.tile(reference.uniform(3), (9000, 1))
    with pytest.warns(UserWarning, match="distinct"):
        model = cd.KMeans(5, random_state=0).fit(either(rows))
    assert (model.inertia_, len(set(np.asarray(model.labels_)))) == (0, 3)
    line = reference.uniform(2000, 1)
    assert cd.KMeans(4).fit(either(line)).inertia_ == pytest.approx(cd.KMeans(4).fit(line).inertia_)


@pytest.mark.parametrize(
    "options",
    [
        {"effort": "plain"},
        {},
        {"centers": "anywhere"},
        {"outliers": 0.01},
        {"radius": 0.2},
        {"fixed_centers": [[0, 0]], "metric": "chebyshev"},
    ],
)
def test_kcenter(either, options, monkeypatch):
    monkeypatch.setattr("centroidal.methods.kcenter.streamed._WORKING_VALUES", 6000)
    rows = reference.uniform(9000)
    weights = np.random.default_rng(0).integers(0, 3, len(rows)) * (np.arange(len(rows)) > 2)
    model, expected = (
        cd.KCenter(7, random_state=0, **options).fit(data, sample_weight=weights) for data in (either(rows), rows)
    )
    assert equal(model.labels_, model.predict(rows))
    assert (
        model.radius_ == -model.score(rows, sample_weight=weights) == -model.score(either(rows), sample_weight=weights)
    )
    assert model.radius_ == pytest.approx(model.transform(rows)[model.witness_].min())
    assert model.radius_ <= options.get("radius", expected.radius_ * (1 if "effort" in options else 1.06))
    assert model.lower_bound_ <= min(expected.radius_, model.radius_) or "radius" in options
    assert getattr(model, "n_clusters_lower_bound_", 0) <= expected.n_clusters_ >= 0.8 * model.n_clusters_


@pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])
def test_mixtures_from_the_same_start(either, kind):
    model, expected = both(
        cd.GaussianMixture, either, X, WEIGHTS, n_components=3, covariance_type=kind, means_init=X[:3]
    )
    for name in ("weights_", "means_", "covariances_", "lower_bound_", "n_iter_"):
        np.testing.assert_allclose(getattr(model, name), getattr(expected, name), rtol=1e-7, atol=1e-12)
    np.testing.assert_allclose(np.asarray(model.predict_proba(either(X))), expected.predict_proba(X), atol=1e-6)
    assert model.bic(either(X), sample_weight=WEIGHTS) == pytest.approx(expected.bic(X, sample_weight=WEIGHTS))


def test_mahalanobis_from_the_same_start(either):
    model, expected = both(cd.MahalanobisKMeans, either, X, WEIGHTS, n_clusters=3, init=X[:3])
    assert equal(model.labels_, expected.labels_)
    np.testing.assert_allclose(model.covariance_, expected.covariance_, rtol=1e-8)
    assert model.inertia_ == pytest.approx(expected.inertia_)


@pytest.mark.parametrize("kind", [cd.MahalanobisKMeans, cd.GaussianMixture])
def test_default_fits_of_stretched_clusters(either, kind):
    sides = np.arange(9000) % 3
    rows = np.random.default_rng(0).standard_normal((9000, 2)) * [8, 0.1] + sides[:, None] * [0, 2]
    assert adjusted_rand_score(sides, np.asarray(kind(3, random_state=0).fit_predict(either(rows)))) == 1


@pytest.mark.parametrize("kind", [cd.KernelKMeans, cd.SpectralClustering])
@pytest.mark.parametrize("n", [400, 6000])
def test_curved_clusters(either, kind, n, tmp_path):
    (rows, sides), weights = reference.rings(n), 1.0 + np.arange(n) % 2
    model = kind(2, random_state=0).fit(either(rows), sample_weight=weights)
    assert adjusted_rand_score(sides, np.asarray(model.labels_)) == 1
    assert (model.n_landmarks_ is None) == (n == 400)
    cd.save(model, tmp_path / "m.npz")
    assert equal(cd.load(tmp_path / "m.npz").predict(rows), model.labels_)
    if kind is cd.KernelKMeans:
        assert model.lower_bound_ <= model.inertia_ == pytest.approx(-model.score(rows, sample_weight=weights))
    else:
        assert np.asarray(model.embedding_).shape == (n, 2)


def test_errors_name_the_row(home):
    rows = X.copy()
    rows[1000, 2] = np.nan
    data, model = home(rows), cd.KMeans(3, random_state=0, memory_limit=SMALL)
    place = (
        r"row 1000 of .*X.npy"
        if "X.npy" in str(data)
        else r"row 35 of .*part-12\."
        if isinstance(data, str) or hasattr(data, "suffix")
        else "row 1000"
    )
    for call in (
        model.fit,
        cd.KMeans(3, memory_limit=SMALL).fit(X).predict,
        cd.KCenter(memory_limit=SMALL).fit,
        cd.GaussianMixture(memory_limit=SMALL).fit,
    ):
        with pytest.raises(ValueError, match=f"NaN at {place}.*, column 2"):
            np.asarray(call(data))
    with pytest.raises(ValueError, match=r"negative at row (1000|35)\b"):
        model.fit(home(X), sample_weight=np.where(np.arange(len(X)) == 1000, -1, 1))


def test_dask_weights_unknown_sizes_and_no_cluster(client):
    lazy, weights = da.from_array(X, chunks=(70, 4)), da.from_array(WEIGHTS, chunks=500)
    kept = X[:, 0] > 1e3
    fits = [cd.KMeans(3, init=X[:3], max_iter=3).fit(X[kept], sample_weight=WEIGHTS[kept])]
    for scheduler in (client, "threads"):
        with dask.config.set(scheduler=scheduler):
            rows, some = lazy[lazy[:, 0] > 1e3], weights[da.from_array(kept, chunks=500)]
            fits.append(cd.KMeans(3, init=X[:3], max_iter=3).fit(rows, sample_weight=some))
            assert equal(fits[-1].labels_.compute(), fits[0].labels_)
    assert equal(fits[1].cluster_centers_, fits[2].cluster_centers_)
    assert np.isnan(rows.shape[0])
