"""KMeans gives the results of the textbook method, whatever form the input has."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import reference
import sklearn.cluster
from hypothesis import given, reject
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from centroidal import KMeans

IRIS = load_iris().data


@given(st.integers(200, 3000), st.integers(1, 40), st.integers(1, 12), st.integers(1, 8), st.booleans())
def test_iterations_match_the_reference(n, d, k, iterations, weighted):
    X = reference.blobs(n, d, 5, seed=n)
    weights = np.random.default_rng(n).random(n) if weighted else None
    model = KMeans(k, init=X[:k], max_iter=iterations, tol=0).fit(X, sample_weight=weights)
    reference.assert_exact(model, X, weights)
    try:
        expected = reference.lloyd(X, X[:k], iterations, weights)
        reference.lloyd(X, expected, 1)
    except ZeroDivisionError:
        reject()  # a cluster fell empty, which the reference does not repair
    np.testing.assert_allclose(model.cluster_centers_, expected, atol=1e-10)


@pytest.mark.parametrize("max_iter", [1, 3, 300])
def test_agrees_with_scikit_learn(max_iter):
    options = {"n_clusters": 5, "init": IRIS[::30] + 0.0123, "n_init": 1, "tol": 0, "max_iter": max_iter}
    ours, theirs = KMeans(**options).fit(IRIS), sklearn.cluster.KMeans(**options).fit(IRIS)
    assert KMeans().get_params().items() >= sklearn.cluster.KMeans().get_params().items()
    assert (ours.n_iter_, ours.converged_) == (theirs.n_iter_, max_iter == 300)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    np.testing.assert_allclose(ours.transform(IRIS), theirs.transform(IRIS))
    assert ours.score(IRIS, sample_weight=IRIS[:, 0]) == pytest.approx(theirs.score(IRIS, sample_weight=IRIS[:, 0]))


@pytest.mark.parametrize("init", ["k-means++", "random", lambda X, k, random_state: random_state.permutation(X)[:k]])
def test_restarts_reach_the_optimum_of_iris(init):
    model = KMeans(3, init=init, n_init=20, random_state=0).fit(IRIS)
    assert model.inertia_ == pytest.approx(78.8514, abs=1e-4)
    reference.assert_exact(model, IRIS)


def _read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


FORMS = {
    **{name: lambda X, name=name: X.astype(name) for name in ("float16", "int8", "uint16", "int64", ">f8", "object")},
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "read-only": _read_only,
    "list": np.ndarray.tolist,
    "pandas": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "polars": pl.DataFrame,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_input_gives_the_same_bits(form):
    X = np.round(IRIS * 10)
    expected, model = KMeans(4, random_state=0).fit(X), KMeans(4, random_state=0).fit(FORMS[form](X))
    np.testing.assert_array_equal(model.cluster_centers_, expected.cluster_centers_, strict=True)
    np.testing.assert_array_equal(model.predict(FORMS[form](X)), expected.labels_)


def test_arguments_are_left_alone():
    X, init, weights = IRIS.copy(), IRIS[:3].copy(), IRIS[:, 0].copy()
    KMeans(3, init=init, copy_x=False).fit(X, sample_weight=weights)
    for given_, original in ((X, IRIS), (init, IRIS[:3]), (weights, IRIS[:, 0])):
        np.testing.assert_array_equal(given_, original)


@pytest.mark.parametrize(("shift", "scale"), [(1e6, 1), (0, 2.0**-300), (0, 1e100), (-3e-7, 1e-9)])
def test_origin_and_unit_do_not_matter(shift, scale):
    X = reference.blobs(3000, 5, 12)
    plain, moved = KMeans(20, random_state=1).fit(X), KMeans(20, random_state=1).fit(X * scale + shift)
    np.testing.assert_array_equal(moved.labels_, plain.labels_)
    assert moved.inertia_ == pytest.approx(plain.inertia_ * scale**2, rel=1e-8, abs=0)


@pytest.mark.parametrize("source", [int, np.random.default_rng, np.random.RandomState])
def test_a_seed_fixes_the_result(source):
    first, again, other = (KMeans(20, random_state=source(seed)).fit(IRIS).cluster_centers_ for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_pipelines_and_set_output(library):
    frame = load_iris(as_frame=True).data
    pipeline = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).set_output(transform=library)
    assert list(pipeline.fit_transform(frame).columns) == ["kmeans0", "kmeans1", "kmeans2"]
    assert list(pipeline[-1].feature_names_in_) == list(frame.columns)
    for copy in (pickle.loads(pickle.dumps(pipeline)), clone(pipeline).fit(frame)):
        np.testing.assert_array_equal(copy.predict(frame), pipeline[-1].labels_)


def test_grid_search():
    assert GridSearchCV(KMeans(random_state=0), {"n_clusters": [1, 6]}).fit(IRIS).best_params_ == {"n_clusters": 6}


def test_columns_in_another_order_are_refused():
    frame = load_iris(as_frame=True).data
    with pytest.raises(ValueError, match="same order"):
        KMeans(3).fit(frame).predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("options", "X", "weights", "message"),
    [
        ({}, np.empty((0, 2)), None, "0 sample"),
        ({}, np.arange(9.0), None, "2D array"),
        ({}, IRIS[:2], None, "more clusters than rows"),
        ({}, pd.DataFrame({"a": [1, 2, 3], "b": ["x", "y", "z"]}), None, "Column 'b' of X is not numeric"),
        ({}, np.ma.masked_greater(IRIS, 7.8), None, "NaN at row 131, column 0"),
        ({}, IRIS, np.r_[np.ones(149), -1], "negative at row 149"),
        ({}, IRIS, np.r_[np.nan, np.ones(149)], "NaN at row 0"),
        ({}, IRIS, np.zeros(150), "Every sample_weight is zero"),
        ({}, IRIS, np.ones(3), r"shape \(3,\), but X has 150 rows"),
        ({"init": np.ones((3, 2))}, IRIS, None, "number of features"),
        ({"init": np.ones((2, 4))}, IRIS, None, "number of clusters"),
        ({"init": np.full((3, 4), np.nan)}, IRIS, None, "initial centers contains NaN"),
        ({"init": "best"}, IRIS, None, "init must be"),
        ({"n_clusters": 0}, IRIS, None, "n_clusters must be at least 1"),
        ({"n_clusters": 2.5}, IRIS, None, "n_clusters must be an integer"),
        ({"tol": -1}, IRIS, None, "tol must be"),
        ({"random_state": "1"}, IRIS, None, "random_state must be"),
    ],
)
def test_bad_input_is_named(options, X, weights, message):
    with pytest.raises((ValueError, TypeError), match=message):
        KMeans(**{"n_clusters": 3, **options}).fit(X, sample_weight=weights)


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (np.inf, "infinity"), (-np.inf, "infinity")])
@pytest.mark.parametrize(("n", "d", "k"), [(3, 2, 2), (200, 2, 5), (5000, 1, 1), (5000, 3, 9), (5000, 70, 300)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_bad_value_is_found_by_every_call(value, name, n, d, k, dtype):
    X = reference.uniform(n, d).astype(dtype)
    model = KMeans(k, init=X[:k].copy(), max_iter=1).fit(X)
    X[n - 1, d // 2] = value
    weightless = np.r_[np.ones(n - 1), 0]
    calls = [model.predict, model.transform, model.score, model.fit, KMeans(k).fit, KMeans(k, init="random").fit]
    for call in [*calls, lambda X: model.fit(X, sample_weight=weightless)]:
        with pytest.raises(ValueError, match=f"X contains {name} at row {n - 1}, column {d // 2}"):
            call(X)


def test_a_bad_row_drawn_as_a_center_is_named():
    X = reference.uniform(400, 70)
    X[7, 3] = np.inf
    with pytest.raises(ValueError, match="infinity at row 7, column 3"):
        KMeans(400, init="random").fit(X)


def test_predict_needs_a_fit_of_the_same_width():
    with pytest.raises(NotFittedError):
        KMeans().predict(IRIS)
    with pytest.raises(ValueError, match="X has 3 features, but KMeans is expecting 4"):
        KMeans().fit(IRIS).predict(IRIS[:, :3])
