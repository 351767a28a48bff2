"""MahalanobisKMeans against SciPy's Mahalanobis distance."""

import numpy as np
import pytest
from reference import PLANTED, THREE_BLOBS, blobs, means, same_partition
from scipy.spatial.distance import cdist

import centroidal as cd


def cigars(n, k, d, seed):
    rng, labels = np.random.default_rng(seed), np.arange(n) % k
    X = rng.standard_normal((n, d)) * np.r_[0.08, np.full(d - 1, 5)]
    X[:, 0] += labels
    return X @ np.linalg.qr(rng.standard_normal((d, d)))[0], labels


@pytest.mark.parametrize(("n", "k", "d"), [(400, 2, 2), (600, 3, 2), (1000, 5, 2), (600, 2, 4), (30_000, 3, 3)])
@pytest.mark.parametrize("seed", range(4))
def test_parallel_cigars_are_found(n, k, d, seed):
    X, truth = cigars(n, k, d, seed)
    model = cd.MahalanobisKMeans(k, random_state=seed).fit(X)
    assert same_partition(model.labels_, truth)
    np.testing.assert_allclose(model.cluster_centers_, means(X, model.labels_, k), atol=1e-9)
    np.testing.assert_allclose(
        model.covariance_, np.cov((X - model.cluster_centers_[model.labels_]).T, bias=True), atol=1e-4
    )


@pytest.mark.parametrize("covariance", [None, [[4, 1, 0], [1, 2, 0.5], [0, 0.5, 1]]])
def test_distances_and_walls(covariance):
    X, weights = blobs(1000, 3, 4), np.random.default_rng(0).random(1000)
    model = cd.MahalanobisKMeans(4, covariance=covariance, random_state=0).fit(X, sample_weight=weights)
    table = cdist(X, model.cluster_centers_, "mahalanobis", VI=np.linalg.inv(covariance or model.covariance_))
    np.testing.assert_allclose(model.transform(X), table)
    np.testing.assert_array_equal([model.labels_, model.predict(X)], [table.argmin(axis=1)] * 2)
    assert model.inertia_ == pytest.approx(weights @ table.min(axis=1) ** 2) == -model.score(X, sample_weight=weights)
    for j in range(4):
        A, c = model.halfspaces(j)
        np.testing.assert_array_equal((c >= X @ A.T).all(axis=1), model.labels_ == j)


def test_the_identity_gives_k_means():
    X = blobs(500, 2, 5)
    model = cd.MahalanobisKMeans(5, covariance=np.eye(2), init=X[:5], tol=0).fit(X)
    np.testing.assert_allclose(model.cluster_centers_, cd.KMeans(5, init=X[:5], tol=0).fit(X).cluster_centers_)


def test_hard_columns():
    B = THREE_BLOBS
    idle = np.c_[B, np.full(300, 0.1), B[:, 0] + B[:, 1]]
    for X in (B * [1e6, 1e-6], B + 1.7e9, np.float32(B + 1e5), np.float32(B * 1e-25), idle):
        assert same_partition(cd.MahalanobisKMeans(3, random_state=0).fit_predict(X), PLANTED)
    assert same_partition(cd.MahalanobisKMeans(3, covariance=np.cov(idle.T), random_state=0).fit_predict(idle), PLANTED)
    assert same_partition(
        cd.MahalanobisKMeans(4, random_state=0).fit_predict(np.r_[B, [[1e8, 1e8]]]), np.r_[PLANTED, 3]
    )


@pytest.mark.parametrize(
    "covariance", [[[1, 2], [2, 1]], [[1, 1], [1, 1]], [[1, 0.5], [0, 1]], np.eye(3), np.zeros((2, 2))]
)
def test_a_bad_covariance_is_refused(covariance):
    with pytest.raises(ValueError, match="covariance"):
        cd.MahalanobisKMeans(2, covariance=covariance).fit(THREE_BLOBS)
