"""MiniBatchKMeans."""

import pickle

import numpy as np
import pytest
import reference
import sklearn.cluster

from centroidal import KMeans, MiniBatchKMeans

X = reference.blobs(20_000, 4, 15, spread=6)


def test_it_takes_the_parameters_of_scikit_learn():
    assert MiniBatchKMeans().get_params().items() >= sklearn.cluster.MiniBatchKMeans().get_params().items()


@pytest.mark.parametrize("weights", [None, np.arange(len(X)) % 3])
def test_it_is_exact_and_near_the_full_fit(weights):
    model = MiniBatchKMeans(15, random_state=0).fit(X, sample_weight=weights)
    reference.assert_exact(model, X, weights)
    assert model.converged_
    assert model.inertia_ < 1.01 * KMeans(15, random_state=0).fit(X, sample_weight=weights).inertia_


def test_partial_fit_keeps_running_means():
    model, centers, mass = MiniBatchKMeans(5, init=X[:5], reassignment_ratio=0), X[:5].copy(), np.zeros(5)
    for batch in np.array_split(X[:3000], [700, 701, 1500]):
        for row, label in zip(batch, reference.labels(batch, centers), strict=True):
            mass[label] += 1
            centers[label] += (row - centers[label]) / mass[label]
        model = pickle.loads(pickle.dumps(model.partial_fit(batch)))
        np.testing.assert_allclose(model.cluster_centers_, centers)
        reference.assert_exact(model, batch)
    assert model.n_steps_ == 4


def test_a_starved_center_moves_but_a_small_far_cluster_keeps_its_own():
    rows = np.vstack([np.tile(reference.THREE_BLOBS, (3, 1)), [[900, 900]]])
    model = MiniBatchKMeans(4, init=[[0, 0], [10, 0], [900, 900], [-500, 0]], random_state=0)
    for _ in range(6):
        model.partial_fit(rows)
    assert reference.same_partition(model.labels_, [*np.tile(reference.PLANTED, 3), 3])


def test_cosine_centers_have_unit_length():
    model = MiniBatchKMeans(6, metric="cosine", random_state=0).fit(X)
    np.testing.assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)
    np.testing.assert_array_equal(model.labels_, (X @ model.cluster_centers_.T).argmax(axis=1))


@pytest.mark.parametrize("compute_labels", [True, False])
def test_a_bad_row_is_named_by_its_place_in_the_whole(compute_labels):
    with pytest.raises(ValueError, match="NaN at row 20000"):
        MiniBatchKMeans(3, compute_labels=compute_labels).fit(np.vstack([X, np.full(4, np.nan)]))
