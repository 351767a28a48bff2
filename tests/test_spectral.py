"""SpectralClustering on shapes with known answers, and against a dense eigensolver."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from reference import PLANTED, THREE_BLOBS, blobs, rings, same_partition
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.neighbors import kneighbors_graph

import centroidal as cd


def moons(n, seed=0):
    return make_moons(n, noise=0.06, random_state=seed)


def spirals(n, seed=0, turns=1.5):
    side, angles = np.arange(n) % 2, np.pi / 2 + 2 * np.pi * turns * np.sqrt(np.arange(n) / n)
    noise = 0.15 * np.random.default_rng(seed).standard_normal((n, 2))
    return ((1 - 2 * side) * angles)[:, None] * np.c_[np.cos(angles), np.sin(angles)] + noise, side


def fit(X, k=2, **options):
    return cd.SpectralClustering(k, random_state=0, **options).fit(X)


@pytest.mark.parametrize("shape", [rings, moons, spirals])
@pytest.mark.parametrize(("n", "unit"), [(300, 1e-9), (3000, 1), (40_000, 1e9)])
def test_shapes_in_any_unit_and_on_new_rows(shape, n, unit):
    (X, truth), (new, new_truth) = shape(n), shape(500, seed=1)
    model = fit(X * unit)
    assert adjusted_rand_score(np.r_[model.labels_, model.predict(new * unit)], np.r_[truth, new_truth]) >= 0.99
    np.testing.assert_array_equal(model.predict(X * unit), model.labels_)
    assert (model.embedding_.shape, model.eigengaps_[:2].argmax(), model.n_landmarks_ is None) == ((n, 2), 1, n < 5000)


def test_long_curves_get_more_landmarks():
    X, truth = spirals(30_000, turns=6)
    assert same_partition(fit(X).labels_, truth)


@pytest.mark.parametrize("shape", [rings, moons])
@pytest.mark.parametrize("n", [400, 20_000])
@pytest.mark.parametrize("strays", [[[1e8, 1e8]], [[50, 50], [50.01, 50], [50, 50.01]], [[9, 9], [-9, 9], [0, -9]]])
def test_strays_take_no_cluster(shape, n, strays):
    X, truth = shape(n)
    assert adjusted_rand_score(fit(np.r_[strays, X]).labels_[len(strays) :], truth) >= 0.99


@pytest.mark.parametrize("method", [cd.SpectralClustering, cd.KernelKMeans])
@pytest.mark.parametrize("seed", range(5))
def test_a_spare_cluster_goes_to_a_far_row_before_a_blob_is_sliced(method, seed):
    X = np.float32([*THREE_BLOBS, [1e8, 1e8]])
    assert same_partition(method(4, random_state=seed).fit_predict(X), np.r_[PLANTED, 3])


def test_a_remote_group_beside_one_blob_is_a_cluster():
    X = np.random.default_rng(0).standard_normal((20_005, 2))
    X[:5] += 1000
    assert same_partition(fit(X).labels_, np.arange(len(X)) < 5)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array, scipy.sparse.coo_matrix])
@pytest.mark.parametrize("length", [4, 300])
def test_components_come_first(form, length):
    path = np.eye(length, k=1) + np.eye(length, k=-1)
    graph, truth = form(scipy.linalg.block_diag(path, path, 0)), np.r_[np.repeat([0, 1], length), 2]
    model = fit(graph, 3, affinity="precomputed")
    assert same_partition(model.labels_, truth)
    np.testing.assert_array_equal(model.predict(graph)[:-1], model.labels_[:-1])
    assert same_partition(fit(graph, 2, affinity="precomputed").labels_[:-1], truth[:-1])


def test_surplus_components_join_their_nearest():
    X = np.repeat([[0, 0], [30, 0], [900, 0], [930, 0]], 100, axis=0) + np.random.default_rng(0).normal(size=(400, 2))
    assert same_partition(fit(X).labels_, np.arange(400) < 200)


@pytest.mark.parametrize(("n", "d"), [(60, 2), (700, 2), (2200, 30)])
def test_given_affinities_have_the_eigenvalues_of_a_dense_solver(n, d):
    X = blobs(n, d, 3, spread=0.7)
    near = kneighbors_graph(X, 12, include_self=True).toarray()
    for options, graph in [
        ({"n_neighbors": 12}, (near + near.T) / 2),
        ({"gamma": 0.2}, rbf_kernel(X, gamma=0.2)),
        ({"affinity": "laplacian", "gamma": 0.2}, laplacian_kernel(X, gamma=0.2)),
        ({"affinity": lambda A, B: rbf_kernel(A, B, 0.1)}, rbf_kernel(X, gamma=0.1)),
    ]:
        graph -= np.diag(graph.diagonal())
        values = np.linalg.eigvalsh(np.eye(n) - graph / np.sqrt(np.outer(graph.sum(axis=1), graph.sum(axis=1))))
        for model in (fit(X, 3, **options), fit(graph, 3, affinity="precomputed")):
            np.testing.assert_allclose(model.eigenvalues_[:3], values[:3], rtol=1e-3, atol=1e-9)
            np.testing.assert_allclose(model.eigenvalues_, values[:6], rtol=0.03, atol=1e-9)


@pytest.mark.parametrize("options", [{}, {"affinity": "rbf"}, {"affinity": "nearest_neighbors"}, {"landmarks": 60}])
def test_hard_columns(options):
    B = THREE_BLOBS
    for X in (B * 100, B + 1.7e9, np.float32(B + 1e5), np.float32(B * 1e-25), np.c_[B, np.ones(300), B[:, 0]]):
        assert same_partition(fit(X, 3, **options).labels_, PLANTED)


def test_weights_count_as_copies_on_any_threads():
    X, weights = moons(400)[0], np.random.default_rng(0).integers(0, 4, 400)
    weighted = cd.SpectralClustering(3, random_state=0).fit(X, sample_weight=weights)
    with cd.threads(1):
        repeated = fit(X.repeat(weights, axis=0), 3)
    np.testing.assert_array_equal(weighted.labels_, repeated.predict(X))
    np.testing.assert_array_equal(weighted.eigenvalues_, repeated.eigenvalues_)


def test_weak_links_in_many_columns_converge():
    X = np.random.default_rng(0).lognormal(0, 1.5, (2600, 12))
    assert (np.diff(fit(X, 4).eigenvalues_) >= 0).all()  # warnings are errors


def test_public_shapes(data):
    sets = [(np.loadtxt(path), np.loadtxt(path.with_suffix(".labels"))) for path in data.glob("shapes/*.txt")]
    assert np.mean([adjusted_rand_score(truth, fit(X, len(set(truth))).labels_) for X, truth in sets]) > 0.95


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.broadcast_to(0.0, (3_000_000, 1)), {"affinity": "rbf", "landmarks": None}, "GB.*landmarks="),
        ([[0, 1], [2, 0]], {"affinity": "precomputed"}, "asymmetric"),
        ([[0, -1], [-1, 0]], {"affinity": "precomputed"}, "negative affinity"),
        (np.r_[np.zeros((9000, 1)), [[np.nan]]], {}, "NaN at row 9000"),
        ([[0], [1]], {"gamma": 1, "n_neighbors": 2}, "name one"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(ValueError, match=message):
        fit(X, **options)
