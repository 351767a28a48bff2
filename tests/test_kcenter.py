"""KCenter against brute force: its radius, and that no bound of its own is above the true optimum."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import METRICS, THREE_BLOBS, UTM, blobs, distances, uniform
from sklearn.exceptions import ConvergenceWarning

import centroidal as cd
from centroidal.methods.kcenter import fewest, solve

EFFORTS = ["plain", "auto", "best"]


def radius(nearest, weights, outliers):
    order = np.argsort(-nearest)
    return nearest[order][weights[order].cumsum() > outliers * weights.sum() * (1 + 1e-12)][0]


def optimum(table, k, known, weights, outliers):
    """`table` has a column for each candidate, and `known` is each row's distance to the fixed centers."""
    choices = itertools.combinations(range(table.shape[1]), k)
    return min(radius(np.c_[table[:, list(some)], known].min(axis=1), weights, outliers) for some in choices)


def instance(seed, metric="euclidean", most=12):
    rng = np.random.default_rng(seed)
    n, count = rng.integers(4, most + 1), rng.integers(3) * rng.integers(2)
    X = rng.uniform(-80, 80, (n + count, 6 if metric == "hamming" else 2))
    X = np.round(X / 60) if metric == "hamming" else X
    weights, outliers = rng.integers(1, 5, n).astype(float), rng.choice([0, 0, 0.1, 0.3])
    known = distances(X[:n], X[n:], metric).min(axis=1, initial=np.inf)
    return X[:n], X[n:], known, weights, outliers, int(rng.integers(1, 4))


def assert_consistent(model, X, weights, metric="euclidean"):
    table = distances(X, model.cluster_centers_, metric)
    nearest = table.min(axis=1)
    assert model.radius_ == pytest.approx(radius(nearest, weights, model.outliers), rel=1e-7, abs=1e-9)
    assert nearest[model.witness_] == pytest.approx(model.radius_, rel=1e-7, abs=1e-9)
    np.testing.assert_array_equal(model.labels_, model.predict(X))
    covered = model.labels_ >= 0
    np.testing.assert_allclose(table[covered, model.labels_[covered]], nearest[covered], rtol=1e-7, atol=1e-9)
    assert weights[~covered].sum() <= model.outliers * weights.sum() * (1 + 1e-9)
    rows = model.center_indices_ >= 0
    np.testing.assert_array_equal(model.cluster_centers_[rows], X[model.center_indices_[rows]])
    assert len(set(model.center_indices_[rows])) == rows.sum()


@pytest.fixture(params=[False, True], ids=["whole", "sketched"])
def sketched(request, monkeypatch):
    """What large inputs go through, on inputs that are small enough for brute force."""
    for module in (solve, fewest) * request.param:
        monkeypatch.setattr(module, "affordable_rows", lambda problem, k, long: 2 * k + 4)
    return request.param


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(st.sampled_from(METRICS), st.sampled_from(EFFORTS), st.integers(0, 10**6))
@settings(max_examples=100)
def test_the_optimum_lies_between_bound_and_radius(sketched, metric, effort, seed):
    X, fixed, known, weights, outliers, k = instance(seed, metric)
    options = {"metric": metric, "p": 3, "effort": effort, "fixed_centers": fixed, "outliers": outliers}
    model = cd.KCenter(k + len(fixed), random_state=seed, **options).fit(X, sample_weight=weights)
    best = optimum(distances(X, X, metric), k, known, weights, outliers)
    assert_consistent(model, X, weights, metric)
    np.testing.assert_array_equal(model.cluster_centers_[: len(fixed)], fixed)
    assert model.lower_bound_ <= best * (1 + 1e-7)
    assert outliers or model.lower_bound_ >= model.radius_ / 2 * (1 - 1e-12)
    assert model.optimal_ or sketched or effort != "best"
    assert not model.optimal_ or model.radius_ == pytest.approx(best, rel=1e-7)


@given(st.sampled_from(METRICS), st.sampled_from(EFFORTS), st.integers(0, 10**6))
@settings(max_examples=80)
def test_the_fewest_centers(sketched, metric, effort, seed):
    X, fixed, known, weights, outliers, k = instance(seed, metric, most=10)
    table = distances(X, X, metric)
    reach = optimum(table, k, known, weights, outliers) * 1.000001
    least = len(fixed) + next(j for j in range(4) if optimum(table, j, known, weights, outliers) <= reach)
    options = {"metric": metric, "p": 3, "effort": effort, "fixed_centers": fixed, "outliers": outliers}
    model = cd.KCenter(radius=reach, random_state=seed, **options).fit(X, sample_weight=weights)
    assert_consistent(model, X, weights, metric)
    assert model.radius_ <= reach
    assert model.n_clusters_lower_bound_ <= least <= model.n_clusters_ == len(model.cluster_centers_)
    assert model.lower_bound_ <= optimum(table, model.n_clusters_ - len(fixed), known, weights, outliers) * (1 + 1e-7)
    assert model.optimal_ or sketched or effort != "best"
    assert model.optimal_ == (model.n_clusters_lower_bound_ == model.n_clusters_)


def ball_centers(X):
    """The smallest circle around any points is centered on one, between two, or at the circumcenter of three."""
    triples = [
        a + np.linalg.solve(2 * np.array([b - a, c - a]), [(b - a) @ (b - a), (c - a) @ (c - a)])
        for a, b, c in itertools.combinations(X, 3)
    ]
    return np.array([*X, *((a + b) / 2 for a, b in itertools.combinations(X, 2)), *triples])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(st.sampled_from(EFFORTS[:2]), st.integers(0, 10**6))
@settings(max_examples=40)
def test_centers_anywhere(sketched, effort, seed):
    X, fixed, known, weights, outliers, k = instance(seed, most=9 if sketched else 7)
    k = min(k, 2)
    options = {"effort": effort, "fixed_centers": fixed, "outliers": outliers, "centers": "anywhere"}
    model = cd.KCenter(k + len(fixed), random_state=seed, **options).fit(X, sample_weight=weights)
    best = optimum(distances(X, ball_centers(X)), k, known, weights, outliers)
    assert_consistent(model, X, weights)
    assert model.lower_bound_ <= best * (1 + 1e-7)
    assert sketched or effort == "plain" or model.radius_ <= best * 1.02
    fewer = cd.KCenter(radius=best * 1.000001, random_state=seed, **options).fit(X, sample_weight=weights)
    assert fewer.n_clusters_lower_bound_ <= k + len(fixed)


@pytest.mark.parametrize("d", [2, 5, 30])
def test_one_ball_is_the_smallest(d):
    corners = np.eye(d + 1)
    X = np.r_[np.random.default_rng(0).dirichlet(np.ones(d + 1), 500), corners]
    model = cd.KCenter(1, centers="anywhere", random_state=0).fit(X)
    assert model.radius_ == pytest.approx((d / (d + 1)) ** 0.5, rel=1e-9)
    assert model.optimal_


def test_a_center_anywhere_crosses_the_date_line():
    X = np.array([[0, 170], [0, -170], [1, 179]])
    model = cd.KCenter(1, metric="great_circle", centers="anywhere", random_state=0).fit(X)
    np.testing.assert_allclose(np.abs(model.cluster_centers_), [[0, 180]], atol=1e-6)
    assert_consistent(model, X, np.ones(3), "great_circle")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(st.sampled_from(EFFORTS), st.integers(0, 10**6))
@settings(max_examples=60)
def test_bounds_hold_with_no_triangle_inequality(sketched, effort, seed):
    X, _, _, weights, outliers, k = instance(seed)
    table = distances(X, X) ** 6
    model = cd.KCenter(k + 1, metric="precomputed", effort=effort, fixed_centers=[2], outliers=outliers, random_state=0)
    model.fit(table, sample_weight=weights)
    assert model.lower_bound_ <= optimum(table, k, table[2], weights, outliers) * (1 + 1e-9)
    assert model.radius_ == radius(table[:, model.center_indices_].min(axis=1), weights, outliers)
    assert model.center_indices_[0] == 2
    np.testing.assert_array_equal(model.predict(table[:3]), model.labels_[:3])


def test_junk_rows_take_no_center():
    X = np.r_[np.random.default_rng(0).uniform(-1e4, 1e4, (3, 2)), THREE_BLOBS]
    for effort in EFFORTS:
        model = cd.KCenter(3, outliers=0.01, effort=effort, random_state=0).fit(X)
        assert np.flatnonzero(model.labels_ < 0).tolist() == [0, 1, 2]
        assert model.radius_ < 4
    ignored = cd.KCenter(3, random_state=0).fit(X, sample_weight=np.arange(303) >= 3)
    assert ignored.radius_ == cd.KCenter(3, random_state=0).fit(THREE_BLOBS).radius_


def test_plain_is_farthest_first():
    X = blobs(3000, 4, 5)
    model, walk = cd.KCenter(20, effort="plain").fit(X), cd.farthest_first(X, 20)
    np.testing.assert_array_equal(model.center_indices_, walk.indices)
    assert (model.radius_, model.witness_) == (walk.radii[-1], walk.witness)


@pytest.mark.parametrize(
    ("n", "d", "k", "gain"),
    [(40_000, 2, 30, 0.8), (8000, 20, 10, 0.92), (20_000, 60, 40, 0.95), (20_000, 2, 1500, 0.88)],
)
def test_the_search_gains_at_any_size_and_thread_count(n, d, k, gain):
    X = uniform(n, d)
    model = cd.KCenter(k, random_state=0).fit(X)
    assert model.radius_ < gain * cd.farthest_first(X, k).radii[-1]
    assert model.radius_ == cd.nearest(X, model.cluster_centers_)[1].max() == -model.score(X)
    with cd.threads(1):
        alone = cd.KCenter(k, random_state=0).fit(X)
    assert (alone.center_indices_.tolist(), alone.lower_bound_) == (model.center_indices_.tolist(), model.lower_bound_)


def test_origin_unit_and_storage_change_nothing():
    X = uniform(80)
    expected = cd.KCenter(6, effort="best", random_state=0).fit(X).radius_
    for other, unit in [(X + UTM, 1), (X * 1e-30, 1e-30), (X * 1e30, 1e30), (scipy.sparse.csr_array(X), 1)]:
        model = cd.KCenter(6, effort="best", random_state=0).fit(other)
        assert model.optimal_
        assert model.radius_ / unit == pytest.approx(expected, rel=1e-7)


def test_a_radius_that_is_met_exactly_covers():
    model = cd.KCenter(radius=0.3, random_state=0).fit([[0, 0], [0.3, 0], [0, 0.3]])
    assert (model.center_indices_.tolist(), model.radius_, model.optimal_) == ([0], 0.3, True)
    assert cd.KCenter(radius=0).fit([[1], [2], [1]]).n_clusters_ == 2


def test_more_centers_than_distinct_rows():
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(4\)"):
        model = cd.KCenter(6, random_state=0).fit(np.repeat(uniform(4), 25, axis=0))
    assert (model.radius_, model.optimal_, len(set(model.center_indices_))) == (0, True, 6)


def test_published_optima(data):
    model = cd.KCenter(10, effort="best", random_state=0).fit(np.loadtxt(data / "kcenter" / "kroA200.txt"))
    assert (round(model.radius_, 2), model.optimal_) == (598.82, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 11}, "more clusters than rows"),
        ({"outliers": 1}, "share of the weight"),
        ({"radius": -1}, "radius must be"),
        ({"centers": "anywhere", "metric": "manhattan"}, "anywhere"),
        ({"n_clusters": 1, "fixed_centers": [[0, 0], [1, 1]]}, "count toward"),
        ({"effort": "draft"}, "effort must be"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        cd.KCenter(**options).fit(uniform(10))
