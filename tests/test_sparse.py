"""Sparse rows give what their dense copies do, and are never made dense."""

import tracemalloc

import numpy as np
import pytest
import reference
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import centroidal as cd


def sparse(n, d, density, seed=0):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, d)) * (rng.random((n, d)) < density)


@given(
    st.integers(30, 400),
    st.integers(1, 70),
    st.integers(1, 25),
    st.sampled_from([0, 1e4, 1e9]),
    st.sampled_from([1e-100, 1, 1e100]),
)
def test_distances_survive_an_offset_column_and_any_unit(n, d, k, offset, unit):
    X = sparse(n, d, 0.3, n)
    X[:, 0] += offset
    X, centers = X * unit, (X[:k] + sparse(k, d, 1)) * unit
    labels, distances = cd.nearest(sp.csr_array(X), centers)
    np.testing.assert_array_equal(labels, reference.labels(X, centers))
    np.testing.assert_allclose(distances**2, reference.squares(X, centers).min(axis=1), rtol=1e-9)


def test_ties_go_to_the_smallest_index():
    X = np.round(sparse(500, 30, 0.1))
    np.testing.assert_array_equal(cd.nearest(sp.csr_array(X), X[:20])[0], reference.labels(X, X[:20]))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [sp.csr_matrix, sp.csc_array, sp.coo_array, sp.lil_array])
@pytest.mark.parametrize("init", ["k-means++", "farthest"])
def test_fits_match_the_dense_ones(metric, form, init):
    X, weights = sparse(600, 45, 0.4), np.arange(600) % 4
    options = {"metric": metric, "init": init, "effort": "plain", "random_state": 0, "fixed_centers": X[:1]}
    dense, model = (cd.KMeans(9, **options).fit(rows, sample_weight=weights) for rows in (X, form(X)))
    np.testing.assert_array_equal(model.labels_, dense.labels_)
    np.testing.assert_allclose(model.cluster_centers_, dense.cluster_centers_, atol=1e-12)
    np.testing.assert_allclose(model.transform(form(X)), dense.transform(X), atol=1e-9)
    assert model.inertia_ == pytest.approx(dense.inertia_)


def test_repeated_entries_are_summed_in_a_copy():
    X = sp.csr_array(([1.0, 2, 3, 9], [1, 0, 1, 1], [0, 3, 4]), (2, 2))
    assert sorted(cd.KMeans(2).fit(X).cluster_centers_.tolist()) == [[0, 9], [2, 4]]
    assert X.indices.tolist() == [1, 0, 1, 1]


def test_empty_clusters_and_copies():
    X = sp.csr_array(np.repeat([[0, 0.1], [0.3, 0], [0, 0]], 7, axis=0))
    assert cd.KMeans(3, init=np.full((3, 2), 5)).fit(X).inertia_ == 0


def test_a_bad_value_is_named():
    X = sparse(50, 9, 0.3)
    X[17, 4] = np.nan
    with pytest.raises(ValueError, match="NaN at row 17, column 4"):
        cd.KMeans(2).fit(sp.csr_array(X))


@pytest.mark.parametrize("model", [cd.KMeans(3), cd.KMeans(3, effort="draft"), cd.MiniBatchKMeans(3, max_iter=3)])
def test_a_matrix_too_wide_to_make_dense(model):
    n, d, rng = 30_000, 2**20, np.random.default_rng(0)
    truth = np.arange(n) % 3
    columns = np.c_[truth, rng.integers(3, d, n)].ravel()
    X = sp.csr_array((np.tile([5.0, 1], n), columns, 2 * np.arange(n + 1)), (n, d))
    tracemalloc.start()
    labels, peak = model.set_params(random_state=0).fit_predict(X), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert reference.same_partition(labels, truth)
    assert peak < 1e9  # dense, it would take 250 GB
