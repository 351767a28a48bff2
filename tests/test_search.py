"""The efforts: what they find, and that each returns exact labels and the true cost."""

import csv
import itertools

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris

from centroidal import KMeans
from centroidal.methods import swaps

EFFORTS = ["draft", "plain", "auto", "best"]


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("init", ["k-means++", "random", "farthest"])
@pytest.mark.parametrize(("n", "d", "k"), [(90, 3, 7), (90, 2, 90), (6000, 12, 80)])
def test_every_effort_is_exact(effort, init, n, d, k):
    X, weights = reference.blobs(n, d, 9).astype(np.float32), 0.1 + reference.uniform(n, 1)[:, 0]
    model = KMeans(k, effort=effort, init=init, n_init=1, random_state=0).fit(X, sample_weight=weights)
    reference.assert_exact(model, X, weights)
    assert len(set(model.labels_)) == k


@given(st.integers(20, 3000), st.integers(1, 9), st.integers(2, 15), st.booleans())
def test_the_search_never_loses_to_the_plain_fit(n, d, k, weighted):
    X, weights = reference.blobs(n, d, 12, seed=n), np.arange(n) % 5 if weighted else None
    plain, auto = (KMeans(k, effort=e, random_state=n).fit(X, sample_weight=weights) for e in ("plain", "auto"))
    assert auto.inertia_ <= plain.inertia_ * (1 + 1e-12)
    reference.assert_exact(auto, X, weights)


def test_given_centers_get_no_search_by_default():
    X = reference.blobs(2000, 2, 12)
    costs = [KMeans(12, init=X[:12], effort=e, random_state=0).fit(X).inertia_ for e in ("plain", "auto", "best")]
    assert costs[0] == costs[1] > 1.01 * costs[2]


@pytest.mark.parametrize("seed", range(20))
def test_a_grid_of_blobs_is_found_from_every_seed(seed):
    truth = np.repeat(np.arange(25), 40)
    X = 10.0 * np.c_[truth // 5, truth % 5] + np.random.default_rng(0).standard_normal((1000, 2))
    assert reference.same_partition(KMeans(25, random_state=seed).fit_predict(X), truth)


@pytest.mark.parametrize("init", ["k-means++", "random", "farthest"])
@pytest.mark.parametrize("seed", range(5))
def test_five_far_rows_get_their_own_cluster(init, seed):
    X = np.random.default_rng(0).standard_normal((20_005, 2))
    X[-5:] += 1000
    assert reference.same_partition(
        KMeans(2, init=init, n_init=1, random_state=seed).fit_predict(X), np.arange(20_005) >= 20_000
    )


@given(st.integers(12, 200), st.integers(1, 20), st.integers(2, 9), st.integers(0, 2))
def test_no_single_transfer_improves_a_settled_cloud(m, d, k, fixed):
    rng = np.random.default_rng(m)
    points, weights = rng.standard_normal((m, d)), 10.0 ** rng.uniform(-2, 2, m)
    cloud = swaps.settle(swaps.Summary(points, weights), points[:k], fixed, 1e9)
    swaps.search(cloud, fixed, rng, 1e9, 10)

    def cost(labels):
        centers = [
            points[j] if j < fixed else np.average(points[labels == j], 0, weights[labels == j]) for j in range(k)
        ]
        return weights @ ((points - np.array(centers)[labels]) ** 2).sum(axis=1)

    labels, settled = cloud.labels, cost(cloud.labels)
    assert reference.cost(points, cloud.centers, weights) == pytest.approx(settled, rel=1e-8)
    for point, target in zip(rng.integers(m, size=30), rng.integers(k, size=30), strict=True):
        if np.count_nonzero(labels == labels[point]) > 1:
            assert cost(np.where(np.arange(m) == point, target, labels)) >= settled * (1 - 1e-8)


def _optimum_on_a_line(values, weights, k):
    """The quadratic dynamic program, with each run's cost by direct differences."""
    order = values.argsort()
    x, w, n = values[order], weights[order], len(values)
    runs = np.full((n + 1, n + 1), np.inf)
    for i, j in itertools.combinations(range(n + 1), 2):
        runs[i, j] = w[i:j] @ (x[i:j] - x[i] - np.average(x[i:j] - x[i], weights=w[i:j])) ** 2
    best = runs[0]
    for _ in range(k - 1):
        best = (best[:, None] + runs).min(axis=0)
    return best[n]


@given(st.integers(8, 50), st.integers(2, 8), st.sampled_from([0, 1e3, 1e9]), st.booleans(), st.integers(0, 999))
def test_values_on_a_line_get_the_optimum(n, k, gap, weighted, seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.exponential(size=n) + gap * rng.integers(3, size=n), rng.integers(1, 50, n) ** (2 * weighted)
    values = np.r_[values, values[:3]]
    weights = np.r_[weights, 1, 1, 1] / 1
    model = KMeans(k).fit(values[:, None], sample_weight=weights if weighted else None)
    assert model.inertia_ == pytest.approx(_optimum_on_a_line(values, weights, k), rel=1e-9, abs=1e-12)


def test_a_long_line_is_solved_in_blocks():
    n, k = 7 * 30_000, 7
    model = KMeans(k).fit(np.random.default_rng(0).permutation(n)[:, None])
    assert model.cluster_centers_[:, 0].tolist() == [14_999.5 + 30_000 * j for j in range(k)]


def test_farthest_first_seeds():
    from centroidal.methods.seeding import farthest_first
    from centroidal.rows.homes import open_rows

    for X in (reference.uniform(100), reference.uniform(5000)):
        picks = farthest_first(open_rows(X), 12, X[:1], np.random.default_rng(0)).tolist()
        assert picks == [reference.squares(X, X[[0, *picks[:j]]]).min(axis=1).argmax() for j in range(11)]


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize(("n", "d"), [(200, 2), (5000, 2), (5000, 1)])
def test_fixed_centers_come_first_and_stay_put(effort, n, d):
    X, fixed = reference.blobs(n, d, 6), np.array([[0.1, 0.7], [500, 500], [0.1, 0.7]])[:, :d]
    model = KMeans(8, fixed_centers=fixed, effort=effort, tol=0, random_state=0).fit(X)
    np.testing.assert_array_equal(model.cluster_centers_[:3], fixed)
    reference.assert_exact(model, X)
    for j in range(3, 8) if effort != "draft" else ():
        np.testing.assert_allclose(model.cluster_centers_[j], X[model.labels_ == j].mean(axis=0))


def test_new_centers_go_where_the_fixed_ones_are_not():
    X, fixed = reference.THREE_BLOBS, [[0, 0], [10, 0]]
    for init in ("k-means++", "random", [[1, 1]], [[9, 9], [9, 9], [1, 1]]):
        assert KMeans(3, fixed_centers=fixed, init=init, n_init=1).fit_predict(X).tolist() == reference.PLANTED.tolist()
    assert KMeans(2, fixed_centers=fixed).fit(X).cluster_centers_.tolist() == fixed
    with pytest.raises(ValueError, match="count toward it"):
        KMeans(1, fixed_centers=fixed).fit(X)


@pytest.mark.parametrize(("k", "optimum"), [(4, 57.2284732142857), (7, 34.2982296650718), (10, 25.83405481997251)])
def test_the_best_effort_reaches_the_optima_of_iris(k, optimum):
    assert KMeans(k, effort="best", random_state=0).fit(load_iris().data).inertia_ == pytest.approx(optimum, rel=1e-9)


def test_published_optima(data):
    with (data / "reference.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if (row["problem"], row["status"]) == ("kmeans", "published optimum")
        ]
    assert rows
    for row in rows:
        model = KMeans(int(row["k"]), effort="best", random_state=1).fit(np.loadtxt(data / row["file"]))
        assert model.inertia_ == pytest.approx(float(row["value"]), rel=1e-8), row


@pytest.mark.parametrize("name", ["a1", "a3", "birch1", "r15", "s1", "s3", "unbalance"])
def test_every_true_cluster_is_found(data, name):
    X, truth = np.loadtxt(data / "blobs" / f"{name}.txt"), np.loadtxt(data / "blobs" / f"{name}.labels", int) - 1
    means = reference.means(X, truth, truth.max() + 1)
    for seed in range(20):
        centers = KMeans(len(means), random_state=seed).fit(X).cluster_centers_
        assert len(set(reference.labels(centers, means))) == len(set(reference.labels(means, centers))) == len(means)
