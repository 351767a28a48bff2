"""KernelKMeans against the three-term distance, computed naively on scikit-learn's kernels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import PLANTED, THREE_BLOBS, blobs, means, rings, same_partition
from sklearn.datasets import make_moons
from sklearn.decomposition import KernelPCA
from sklearn.metrics import adjusted_rand_score, pairwise_kernels

import centroidal as cd

KERNELS = ["linear", "polynomial", "rbf", "laplacian"]


def gram(kernel, X, Y=None):
    return pairwise_kernels(X, Y, kernel, filter_params=True, gamma=0.1, degree=3, coef0=1)


def squares(kernel, X, model):
    shares, sites = model.dual_coef_, model.sites_
    norms = (shares * (gram(kernel, sites) @ shares)).sum(axis=0)
    return gram(kernel, X).diagonal()[:, None] - 2 * gram(kernel, X, sites) @ shares + norms


@given(st.sampled_from(KERNELS), st.integers(10, 500), st.integers(2, 20), st.integers(1, 6), st.booleans())
@settings(max_examples=60)
def test_the_exact_form(kernel, n, d, k, weighted):
    X, new = np.split(blobs(n + 7, d, 4, seed=n, spread=1), [n])
    weights = np.random.default_rng(n).integers(1, 4, n) if weighted else np.ones(n, int)
    model = cd.KernelKMeans(k, kernel=kernel, gamma=0.1, tol=0, random_state=0).fit(X, sample_weight=weights)
    members = np.eye(k)[model.labels_] * weights[:, None]
    np.testing.assert_allclose(model.dual_coef_, members / members.sum(axis=0))
    table = squares(kernel, X, model)
    np.testing.assert_array_equal([model.labels_, model.predict(X)], [table.argmin(axis=1)] * 2)
    assert model.inertia_ == pytest.approx(weights @ table.min(axis=1))
    np.testing.assert_allclose(model.transform(new) ** 2, squares(kernel, new, model), rtol=1e-8)
    values = np.linalg.eigvalsh(gram(kernel, X.repeat(weights, axis=0)))
    assert model.lower_bound_ == pytest.approx(values[:-k].sum(), rel=1e-6, abs=1e-9 * values.sum())
    assert model.n_landmarks_ is None


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("n", "landmarks"), [(700, 60), (2500, None)])
def test_large_forms_report_true_costs_and_bounds(kernel, n, landmarks):
    X = blobs(n, 3, 4)
    model = cd.KernelKMeans(2, kernel=kernel, gamma=0.1, landmarks=landmarks, random_state=0).fit(X)
    table, bound = squares(kernel, X, model), np.linalg.eigvalsh(gram(kernel, X))[:-2].sum()
    np.testing.assert_array_equal([model.labels_, model.predict(X)], [table.argmin(axis=1)] * 2)
    assert model.inertia_ == pytest.approx(table.min(axis=1).sum(), rel=1e-6)
    assert bound * (0.6 if landmarks else 0.998) <= model.lower_bound_ <= bound * (1 + 1e-9)
    assert model.n_landmarks_ == landmarks
    np.testing.assert_allclose(model.embed(X), model.embedding_, atol=1e-5 * np.abs(model.embedding_).max())


def test_the_embedding_is_kernel_pca():
    X, new = blobs(400, 3, 4), blobs(9, 3, 4)
    model, peer = cd.KernelKMeans(3, gamma=0.1, random_state=0).fit(X), KernelPCA(3, kernel="rbf", gamma=0.1).fit(X)
    np.testing.assert_allclose(np.abs(model.embedding_), np.abs(peer.transform(X)), atol=1e-4)
    np.testing.assert_allclose(np.abs(model.embed(new)), np.abs(peer.transform(new)), atol=1e-4)


@pytest.mark.parametrize("steps", [1, 2, 5])
def test_the_linear_kernel_is_k_means_step_for_step(steps):
    X = blobs(300, 2, 8)
    labels = cd.nearest(X, X[:5])[0]
    model = cd.KernelKMeans(5, kernel="linear", init=labels, max_iter=steps, tol=0).fit(X)
    plain = cd.KMeans(5, init=means(X, labels, 5), max_iter=steps, tol=0).fit(X)
    np.testing.assert_array_equal(model.labels_, plain.labels_)
    assert model.inertia_ == pytest.approx(plain.inertia_)


@pytest.mark.parametrize("seed", range(20))
def test_rings_and_moons_by_default(seed):
    for X, truth in (rings(300, seed), make_moons(400, noise=0.06, random_state=seed)):
        assert (
            adjusted_rand_score(cd.KernelKMeans(2, random_state=seed).fit_predict(X * 10.0 ** (seed - 10)), truth)
            >= 0.99
        )


def test_landmarks_take_over_and_label_new_rows():
    (X, truth), (new, new_truth) = rings(20_000), rings(500, seed=1)
    model = cd.KernelKMeans(2, random_state=0).fit(X)
    assert model.n_landmarks_ == len(model.sites_) <= 400
    assert same_partition(np.r_[model.labels_, model.predict(new)], np.r_[truth, new_truth])


def test_the_lift_and_its_kernel_separate_rings():
    X, truth = rings(300)
    lifted = cd.lift(X)
    assert same_partition(cd.KMeans(2, random_state=0).fit_predict(lifted), truth)
    for kernel, rows in [
        (lambda x, y: x @ y + (x @ x) * (y @ y), X),
        (lambda A, B: cd.lift(A) @ cd.lift(B).T, X),
        ("precomputed", lifted @ lifted.T),
    ]:
        model = cd.KernelKMeans(2, kernel=kernel, random_state=0).fit(rows)
        assert same_partition(model.labels_, truth)
        np.testing.assert_array_equal(model.predict(rows[:9]), model.labels_[:9])
        assert model.inertia_ == pytest.approx(((lifted - means(lifted, truth, 2)[truth]) ** 2).sum())


@pytest.mark.parametrize("kernel", ["linear", "rbf", "laplacian"])
@pytest.mark.parametrize("landmarks", [None, 50])
def test_hard_columns(kernel, landmarks):
    B = THREE_BLOBS
    for X in (B + 1.7e9, np.float32(B + 1e5), np.float32(B * 1e19), B * 1e-25, np.c_[B, np.ones(300), B[:, 0]]):
        model = cd.KernelKMeans(3, kernel=kernel, landmarks=landmarks, random_state=0)
        assert same_partition(model.fit_predict(X), PLANTED)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.broadcast_to(0.0, (3_000_000, 1)), {"landmarks": None}, r"72,000\.0 GB.*landmarks="),
        ([[1, 0], [0.5, 1]], {"kernel": "precomputed"}, "asymmetric"),
        ([[0], [np.nan]], {}, "NaN at row 1"),
        ([[0], [1]], {"gamma": 0}, "gamma"),
        ([[0], [1]], {"init": [0, 2]}, "init"),
        ([[0], [1e100]], {"kernel": "polynomial", "gamma": 1}, "overflows"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(ValueError, match=message):
        cd.KernelKMeans(2, **options).fit(X)
