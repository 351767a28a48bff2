"""kmeans_batch and choose_k."""

import numpy as np
import pytest
import reference
from sklearn.metrics import silhouette_score

import centroidal as cd


@pytest.mark.parametrize(("m", "n", "d", "k"), [(5, 40, 2, 3), (4, 6000, 8, 256), (2, 50, 1, 50)])
def test_each_problem_of_a_batch_is_exact_at_any_thread_count(m, n, d, k):
    X = np.float32([reference.blobs(n, d, 5, seed) for seed in range(m)])
    batch = cd.kmeans_batch(X, k, random_state=0)
    assert (batch.centers.shape, batch.centers.dtype) == ((m, k, d), np.float32)
    for rows, centers, labels, cost in zip(X, batch.centers, batch.labels, batch.costs, strict=True):
        np.testing.assert_array_equal(labels, reference.labels(rows, centers))
        assert cost == pytest.approx(reference.cost(rows, centers))
        assert cost <= reference.cost(rows, reference.lloyd(rows, rows[:k], 3)) * 1.05 or k == 3
    with cd.threads(1):
        np.testing.assert_array_equal(cd.kmeans_batch(X, k, random_state=0).centers, batch.centers)


def test_a_bad_problem_is_named():
    X = np.ones((3, 900, 2)) * np.arange(900)[:, None]
    X[2, 5, 1] = np.nan
    with pytest.raises(ValueError, match=r"X\[2\] contains NaN at row 5, column 1"):
        cd.kmeans_batch(X, 40)
    with pytest.raises(ValueError, match="problems, rows, columns"):
        cd.kmeans_batch(X[0], 2)


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1e7, 1), (0, 1e-30)])
def test_the_evidence_for_three_blobs(shift, scale):
    X = reference.THREE_BLOBS * scale + shift
    choice = cd.choose_k(X, random_state=0)
    assert (choice.k, choice.agree, choice.ks[0]) == (3, True, 1)
    assert (np.diff(choice.costs) < 0).all()
    assert choice.costs[2] == pytest.approx(
        reference.cost(X, reference.means(X, reference.PLANTED, 3)), rel=1e-6, abs=0
    )
    assert choice.silhouettes[2] == pytest.approx(silhouette_score(reference.THREE_BLOBS, reference.PLANTED))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("spreads", [[1], [1, 1], [9, 2, 1], [1] * 30])
@pytest.mark.parametrize("kind", ["standard_normal", "random"])
def test_noise_has_one_cluster(kind, spreads, seed):
    X = getattr(np.random.default_rng(seed), kind)((500, len(spreads))) * spreads
    assert cd.choose_k(X, range(1 + seed % 2, 12), random_state=0).k == 1


def test_it_says_when_the_evidence_disagrees():
    X = np.vstack([reference.THREE_BLOBS, reference.THREE_BLOBS + 200])
    choice = cd.choose_k(X, random_state=0)
    assert not choice.agree
    assert set(choice.votes.values()) == {2, 6}
    assert "disagrees" in str(choice)


@pytest.mark.parametrize(("name", "k"), [("a3", 50), ("r15", 15), ("s3", 15), ("unbalance", 8)])
def test_the_true_k_of_public_sets(data, name, k):
    assert cd.choose_k(np.loadtxt(data / "blobs" / f"{name}.txt"), random_state=0).k == k
