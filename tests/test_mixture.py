"""GaussianMixture against SciPy's densities and scikit-learn's EM."""

import numpy as np
import pytest
import sklearn.mixture
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import PLANTED, THREE_BLOBS, blobs, same_partition
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

import centroidal as cd

KINDS = ["full", "tied", "diag", "spherical"]
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def start(X, k, kind):
    d = X.shape[1]
    precisions = {
        "full": np.tile(np.eye(d), (k, 1, 1)),
        "tied": np.eye(d),
        "diag": np.ones((k, d)),
        "spherical": np.ones(k),
    }
    given = {"weights_init": np.full(k, 1 / k), "means_init": X[:k], "precisions_init": precisions[kind] / 100}
    return {"covariance_type": kind, "max_iter": 3, "tol": 0, "reg_covar": 0, "init_params": "random", **given}


def matrices(model):
    (k, d), values = model.means_.shape, model.covariances_
    if model.covariance_type in ("full", "tied"):
        return np.broadcast_to(values, (k, d, d))
    return values.reshape(k, -1, 1) * np.eye(d)


@given(st.sampled_from(KINDS), st.integers(700, 3000), st.integers(1, 20), st.integers(1, 5))
@settings(max_examples=60)
def test_em_matches_the_references(kind, n, d, k):
    X = blobs(n, d, 3, seed=n, spread=1)
    ours, theirs = (home.GaussianMixture(k, **start(X, k, kind)).fit(X) for home in (cd, sklearn.mixture))
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_", "lower_bound_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-7, atol=1e-9)
    assert (ours.bic(X), ours.aic(X), ours.n_iter_) == pytest.approx((theirs.bic(X), theirs.aic(X), theirs.n_iter_))
    parts = zip(ours.weights_, ours.means_, matrices(ours), strict=True)
    logs = np.array([np.log(weight) + multivariate_normal(mean, matrix).logpdf(X) for weight, mean, matrix in parts]).T
    np.testing.assert_allclose(ours.score_samples(X), logsumexp(logs, axis=1), rtol=1e-11)
    np.testing.assert_allclose(ours.predict_proba(X), softmax(logs, axis=1), rtol=1e-9, atol=1e-100)
    np.testing.assert_array_equal(ours.predict(X), logs.argmax(axis=1))


@pytest.mark.parametrize("kind", KINDS)
def test_weights_count_as_copies(kind):
    X, weights = np.r_[blobs(500, 3, 3), [[1e6] * 3]], np.r_[np.random.default_rng(0).integers(0, 4, 500), 0]
    options = {**start(X, 3, kind), "reg_covar": 1e-3}
    weighted = cd.GaussianMixture(3, **options).fit(X, sample_weight=weights)
    repeated = cd.GaussianMixture(3, **options).fit(X.repeat(weights, axis=0))
    np.testing.assert_allclose(weighted.covariances_, repeated.covariances_, rtol=1e-9)
    assert weighted.bic(X, weights) == pytest.approx(repeated.bic(X.repeat(weights, axis=0)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("shift", "unit", "dtype"),
    [(1000, 1, np.float32), (1.7e9, 1, float), (0, 1e-4, float), (0, 1e19, np.float32), (0, 1e-25, np.float32)],
)
def test_origin_and_unit_change_nothing(kind, shift, unit, dtype):
    X = (THREE_BLOBS * unit + shift).astype(dtype)
    model = cd.GaussianMixture(3, covariance_type=kind, random_state=0).fit(X)
    assert same_partition(model.predict(X), PLANTED)
    np.testing.assert_allclose(matrices(model).diagonal(axis1=1, axis2=2) / unit**2, 0.25, rtol=0.3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_far_row_and_idle_columns_blur_nothing(kind):
    X = np.r_[THREE_BLOBS, [[1e8, 1e8]]]
    for columns in (X, np.c_[X, np.full(301, 0.1), X[:, 0] - 2 * X[:, 1]]):
        model = cd.GaussianMixture(4, covariance_type=kind, random_state=0).fit(columns)
        assert same_partition(model.predict(columns), np.r_[PLANTED, 3])


@pytest.mark.parametrize("seed", range(10))
def test_parallel_bars_are_found_by_default(seed):
    rng, truth = np.random.default_rng(seed), np.arange(750) % 3
    X = np.c_[rng.normal(0, 2, 750), truth * 1.6 + rng.normal(0, 0.14, 750)] @ [[0.8, 0.6], [-0.6, 0.8]]
    assert same_partition(cd.GaussianMixture(3, random_state=seed).fit_predict(X), truth)


def test_a_start_far_from_the_rows_loses_no_digits():
    X = THREE_BLOBS + 1e9
    model = cd.GaussianMixture(max_iter=1, means_init=[[0, 0]], weights_init=[1], precisions_init=[np.eye(2)]).fit(X)
    np.testing.assert_allclose(model.covariances_[0], np.cov(THREE_BLOBS.T, bias=True), rtol=1e-5)


@pytest.mark.parametrize("init", ["kmeans", "k-means++", "random", "random_from_data"])
def test_likelihood_rises_with_the_same_bits_on_any_threads(init):
    X = blobs(30_000, 4, 5).astype(np.float32)
    model = cd.GaussianMixture(5, init_params=init, random_state=0, tol=0, max_iter=8).fit(X)
    assert (np.diff(model.lower_bounds_) > -1e-9).all()
    with cd.threads(1):
        np.testing.assert_array_equal(model.covariances_, cd.GaussianMixture(**model.get_params()).fit(X).covariances_)


def test_a_warm_start_goes_on():
    X = blobs(900, 2, 3)
    model = cd.GaussianMixture(3, **{**start(X, 3, "full"), "max_iter": 1}, warm_start=True).fit(X).fit(X).fit(X)
    np.testing.assert_allclose(model.means_, cd.GaussianMixture(3, **start(X, 3, "full")).fit(X).means_)


@pytest.mark.parametrize("kind", KINDS)
def test_samples_follow_the_model(kind):
    model = cd.GaussianMixture(2, covariance_type=kind, random_state=0).fit(blobs(500, 2, 2) @ [[1, 2], [0, 1]])
    rows, components = model.sample(200_000)
    np.testing.assert_allclose(np.cov(rows[components == 1].T), matrices(model)[1], rtol=0.03, atol=0.05)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 1], [np.nan, 1], [2, 2]], {}, "NaN at row 1"),
        ([[0], [0], [5]], {"n_components": 2, "reg_covar": 0}, "collapsed"),
        ([[0], [1]], {"n_components": 3}, "n_components=3"),
        ([[0], [1]], {"weights_init": [0.5]}, "sum to 1"),
        ([[0], [1]], {"precisions_init": [[[-1]]]}, "positive definite"),
        (THREE_BLOBS * 1e160, {}, "magnitudes"),
        (np.zeros((2, 500_000)), {}, "GB"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(ValueError, match=message):
        cd.GaussianMixture(**options).fit(X)


def test_a_given_mean_with_no_rows_of_its_own_can_still_gain_some():
    X = np.r_[np.random.default_rng(0).normal(0, 1, 300), np.random.default_rng(1).normal(8, 1, 300)][:, None]
    assert np.sort(
        cd.GaussianMixture(2, means_init=[[4], [20]], tol=1e-6, max_iter=999).fit(X).means_[:, 0]
    ) == pytest.approx([0, 8], abs=0.2)
