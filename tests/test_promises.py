"""Every estimator keeps the promises: exact labels, the same bits, no origin or unit, good defaults, small memory."""

import pickle
import tracemalloc

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

import centroidal as cd

KINDS = [
    cd.KMeans,
    cd.MiniBatchKMeans,
    cd.KCenter,
    cd.MahalanobisKMeans,
    cd.GaussianMixture,
    cd.KernelKMeans,
    cd.SpectralClustering,
]
pytestmark = [
    pytest.mark.parametrize("kind", KINDS),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]


@st.composite
def problems(draw):
    """Rows, k and weights."""
    rng, n, d = (
        np.random.default_rng(draw(st.integers(0, 10**6))),
        draw(st.sampled_from([7, 90, 700])),
        draw(st.integers(1, 9)),
    )
    X = reference.blobs(n, d, 4, seed=rng) * draw(st.sampled_from([1, 1e-6, 1e6]))
    form = draw(st.sampled_from(["plain", "copies", "float32", "Fortran", "constant column", "outlier"]))
    X = {
        "copies": X[rng.integers(n // 2, size=n)],
        "float32": X.astype(np.float32),
        "Fortran": np.asfortranarray(X),
    }.get(form, X)
    X[0] *= 1e4 if form == "outlier" else 1
    X[:, -1] *= form != "constant column" or d == 1
    return X, draw(st.integers(1, 5)), draw(st.none() | st.just(np.r_[1, rng.integers(0, 3, n - 1)] * 1.0))


def naive_scores(model, X):
    """For each row and cluster, lower being better, from the public attributes alone."""
    if isinstance(model, cd.GaussianMixture):
        parts = zip(model.weights_, model.means_, model.precisions_cholesky_, strict=True)
        unit = multivariate_normal(np.zeros(X.shape[1]))
        return -np.array(
            [np.log(w + 1e-300) + np.log(np.diag(U)).sum() + unit.logpdf((X - m) @ U) for w, m, U in parts]
        ).T
    if isinstance(model, cd.SpectralClustering):
        squares = reference.squares(X, model.sites_)
        return np.array(
            [squares[:, model.site_labels_ == j].min(axis=1, initial=np.inf) for j in range(model.n_clusters)]
        ).T
    if isinstance(model, cd.KernelKMeans):
        own, across = (np.exp(-model.gamma_ * reference.squares(rows, model.sites_)) for rows in (model.sites_, X))
        return 1 - 2 * across @ model.dual_coef_ + np.diag(model.dual_coef_.T @ own @ model.dual_coef_)
    factor = getattr(model, "precision_cholesky_", np.eye(X.shape[1]))
    return (((X[:, None] - model.cluster_centers_.astype(float)) @ factor) ** 2).sum(axis=2)


@settings(max_examples=30)
@given(problems())
def test_labels_and_costs_are_those_of_the_returned_model(kind, problem):
    X, k, weights = problem
    before = X.copy(), None if weights is None else weights.copy()
    labels = (model := kind(k, random_state=0)).fit_predict(X, sample_weight=weights)
    assert np.array_equal(X, before[0])
    assert np.array_equal(weights, before[1])
    assert labels.dtype == np.int32
    assert (labels == model.predict(X)).all()
    assert (labels[::-1] == pickle.loads(pickle.dumps(model)).predict(X[::-1])).all()
    scores = naive_scores(model, X.astype(float))
    np.testing.assert_allclose(
        scores[np.arange(len(X)), labels], scores.min(axis=1), rtol=1e-9, atol=1e-12 * (kind is cd.KernelKMeans)
    )
    if hasattr(model, "inertia_"):
        assert model.inertia_ == pytest.approx(
            (scores.min(axis=1) * (1 if weights is None else weights)).sum(), rel=1e-7, abs=1e-9
        )
    if hasattr(model, "radius_"):
        assert model.radius_ == pytest.approx(
            scores.min(axis=1)[slice(None) if weights is None else weights > 0].max() ** 0.5
        )


@settings(max_examples=3)
@given(st.integers(0, 10**6), st.integers(2, 20))
def test_threads_change_no_bit(kind, seed, d):
    X, models = reference.blobs(7001, d, 6, seed), []
    for count in (1, 3):
        with cd.threads(count):
            models.append(kind(4, random_state=seed).fit(X))
    for name in (name for name in vars(models[0]) if name.endswith("_")):
        assert np.array_equal(*(getattr(model, name) for model in models)), name


@settings(max_examples=12)
@given(
    st.integers(0, 10**6),
    st.integers(1, 6),
    st.integers(2, 5),
    st.sampled_from([1e-30, 1e-3, 1, 7e20]),
    st.sampled_from([0, 1e8]),
)
def test_defaults_find_the_clusters_at_any_origin_and_unit(kind, seed, d, k, unit, origin):
    rng = np.random.default_rng(seed)
    planted = np.arange(150 * k) % k
    middles = 30 * np.array([rng.permutation(k) for _ in range(d)]).T
    X = (middles[planted] + rng.standard_normal((len(planted), d)) + origin) * unit
    assert reference.same_partition(kind(k, random_state=seed).fit_predict(X), planted)


def test_no_array_has_a_value_for_each_row_and_cluster(kind):
    X, k = reference.uniform(200_000), 24 if kind in (cd.KernelKMeans, cd.SpectralClustering) else 200
    options = (
        {"max_iter": 2} if "max_iter" in kind().get_params() else {"effort": "plain"} if kind is cd.KCenter else {}
    )
    model = kind(k, random_state=0, **options).fit(X[:20_000])
    tracemalloc.start()
    try:
        (model if k == 24 else model.fit(X)).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(X) * k * (8 if k == 24 else 2)
