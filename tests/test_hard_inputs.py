"""Ordinary inputs on which other k-means libraries give wrong answers."""

import numpy as np
import pytest
import reference
from reference import PLANTED, THREE_BLOBS, uniform
from sklearn.exceptions import ConvergenceWarning

from centroidal import KMeans
from centroidal.rows import small

WITH_OUTLIER = np.vstack([uniform(2000), [9999, 9999]])


@pytest.fixture(autouse=True, params=["direct", "screened"])
def _both_kinds_of_rows(request, monkeypatch):
    monkeypatch.setattr(small, "MOST_WORK", 10**5 * (request.param == "direct"))


@pytest.mark.parametrize(
    "X",
    [
        np.float32(THREE_BLOBS + 1e5),
        THREE_BLOBS + 1.7e9,
        np.float32(THREE_BLOBS * 1e19),
        np.float32(THREE_BLOBS * 1e-25),
        THREE_BLOBS * 1e130,
        THREE_BLOBS * 1e-125,
    ],
)
def test_planted_groups_at_any_offset_and_scale(X):
    model = KMeans(3, random_state=0).fit(X)
    assert reference.same_partition(model.labels_, PLANTED)
    reference.assert_exact(model, X)


def test_a_far_row_does_not_blur_the_rest():
    X = np.float32([*THREE_BLOBS, [1e8, 1e8]])
    assert reference.same_partition(KMeans(4, random_state=0).fit_predict(X), [*PLANTED, 3])


def test_a_million_float32_values_keep_their_mean():
    model = KMeans(1).fit(np.float32(uniform(1_000_000, 1) + 100))
    assert model.cluster_centers_[0, 0] == pytest.approx(100.5, abs=5e-4)


@pytest.mark.parametrize("scale", [1e160, 1e-160, 1e-200])
def test_magnitudes_past_float64_are_refused(scale):
    with pytest.raises(ValueError, match=r"magnitudes.*rescale"):
        KMeans(3, random_state=0).fit(THREE_BLOBS * scale)


def test_empty_clusters_are_repaired():
    assert KMeans(4, init=[[10], [2], [7], [7]]).fit([[9], [2], [4], [5], [5]]).inertia_ == 0


@pytest.mark.parametrize("init", ["k-means++", "random", np.zeros((3, 2))])
def test_copies_of_one_row_get_one_center(init):
    assert KMeans(3, init=init, n_init=1, random_state=0).fit([[0, 0]] * 98 + [[1, 1], [-1, -1]]).inertia_ == 0


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_fewer_distinct_rows_than_clusters(init, dtype):
    X = np.tile(uniform(4), (25, 1)).astype(dtype)
    with pytest.warns(ConvergenceWarning, match="only 4 distinct rows") as caught:
        model = KMeans(6, init=init, random_state=0).fit(X)
    assert (len(caught), model.inertia_, model.converged_) == (1, 0, True)
    assert reference.same_partition(model.labels_, np.tile(range(4), 25))
    assert np.isfinite(model.cluster_centers_).all()
    reference.assert_exact(model, X)


def test_a_row_of_no_weight_has_no_effect():
    model = KMeans(10, init=WITH_OUTLIER[:10]).fit(WITH_OUTLIER, sample_weight=np.r_[np.ones(2000), 0])
    assert model.inertia_ == pytest.approx(KMeans(10, init=WITH_OUTLIER[:10]).fit(uniform(2000)).inertia_, rel=1e-12)
    assert model.inertia_ == pytest.approx(33.29, abs=0.01)


def test_integer_weights_are_repeated_rows():
    X, weights = uniform(500), np.random.default_rng(1).integers(0, 5, 500)
    weighted = KMeans(7, init=X[:7]).fit(X, sample_weight=weights)
    repeated = KMeans(7, init=X[:7]).fit(np.repeat(X, weights, axis=0))
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_, rtol=1e-12)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_, rel=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_an_outlier_does_not_loosen_the_stopping_rule(seed):
    default, thorough = (
        KMeans(11, effort="plain", random_state=seed, **more).fit(WITH_OUTLIER) for more in ({}, {"tol": 0})
    )
    assert default.inertia_ <= 1.005 * thorough.inertia_
