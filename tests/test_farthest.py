"""farthest_first against a loop over a matrix of SciPy's distances."""

import numpy as np
import pytest
import reference
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from reference import METRICS, UTM, distances, uniform

import centroidal as cd


def naive(table, k, start=0, known=None):
    nearest, picks, radii = np.full(len(table), np.inf) if known is None else known, [], []
    for _ in range(k):
        free = np.where(np.isin(np.arange(len(table)), picks), -1, nearest)
        picks.append(start if known is None and not picks else int(free.argmax()))
        nearest = np.minimum(nearest, table[picks[-1]])
        radii.append(nearest.max())
    return picks, radii, int(nearest.argmax())


def test_known_answers():
    walk = cd.farthest_first(np.c_[[0, 1, 2, 8, 9, 10]], 2)
    assert (walk.indices.tolist(), walk.labels.tolist(), walk.radii.tolist()) == ([0, 5], [0, 0, 0, 1, 1, 1], [10, 2])
    walk = cd.farthest_first(np.c_[[0, 2, 3, 9]], 2, start=2)
    assert (walk.indices.tolist(), walk.radii[-1], walk.witness) == ([2, 3], 3, 0)


@given(st.sampled_from(METRICS), st.integers(1, 400), st.integers(2, 20), st.integers(0, 3), st.integers(0, 999))
def test_the_order_is_the_greedy_one(metric, n, d, known, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-90, 90, (n + known, 2 if metric == "great_circle" else d))
    X = np.round(X / 60) if metric == "hamming" else X
    X, earlier, k, start = X[:n], X[n:], int(rng.integers(1, min(n, 60) + 1)), int(rng.integers(n))
    before = distances(X, earlier, metric).min(axis=1) if known else None
    picks, radii, witness = naive(distances(X, X, metric), k, start, before)
    walk = cd.farthest_first(X, k, start=start, given=earlier, metric=metric, p=3)
    assert walk.indices.tolist() == picks
    np.testing.assert_allclose(walk.radii, radii, rtol=1e-7, atol=1e-12)
    table = distances(X, np.r_[earlier, X[picks]], metric)
    np.testing.assert_array_equal(walk.labels, table.argmin(axis=1))
    np.testing.assert_allclose(walk.distances, table.min(axis=1), rtol=1e-7, atol=1e-12)
    assert walk.witness == witness


@pytest.mark.parametrize("d", [1, 2, 3, 6, 7, 40])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_ties_go_to_the_first_row_in_large_inputs(d, dtype):
    X = np.random.default_rng(d).integers(0, max(2, round(3000 ** (1 / d))), (9000, d)).astype(dtype)
    nearest, labels, picks = np.full(len(X), np.inf), np.zeros(len(X), int), []
    for label in range(150):
        picks.append(int(nearest.argmax()))
        squares = reference.squares(X, X[picks[-1:]])[:, 0]
        labels[squares < nearest], nearest = label, np.minimum(nearest, squares)
    walk = cd.farthest_first(X, 150)
    assert walk.indices.tolist() == picks
    np.testing.assert_array_equal(walk.labels, labels)


def test_other_forms_of_the_same_distances():
    X = uniform(200, 5) * (uniform(200, 5) > 0.4)
    expected = cd.farthest_first(X, 20, given=X[[3, 7]]).indices
    for walk in (
        cd.farthest_first(distances(X, X), 20, given=[3, 7], metric="precomputed"),
        cd.farthest_first(X, 20, given=X[[3, 7]], metric=lambda a, b: np.linalg.norm(a - b)),
        cd.farthest_first(scipy.sparse.csr_array(X), 20, given=X[[3, 7]]),
        cd.farthest_first(np.asfortranarray(X), 20, given=X[[3, 7]], metric="minkowski"),
    ):
        np.testing.assert_array_equal(walk.indices, expected)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_no_row_repeats_among_copies(metric, dtype):
    walk = cd.farthest_first(np.tile(uniform(3).astype(dtype), (4, 1)), 12, metric=metric, p=3)
    assert sorted(walk.indices) == list(range(12))
    assert not walk.radii[2:].any()
    assert set(walk.labels) == {0, 1, 2}


def test_a_far_origin_changes_nothing():
    walk = cd.farthest_first(uniform(1000) + UTM, 200)
    assert len(set(walk.indices)) == 200
    assert walk.radii[-1] == pytest.approx(0.0497, abs=5e-5)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("n", [20, 20_000])
def test_a_nan_row_is_named(metric, n):
    X = uniform(n)
    X[17, 1] = np.nan
    with pytest.raises(ValueError, match="NaN at row 17"):
        cd.farthest_first(X, 5, metric=metric, p=3)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, 1], [0, 0]], {"metric": "cosine"}, "zero vector .* at row 1"),
        ([[0], [1]], {"metric": "sqeuclidean"}, "triangle inequality"),
        ([[0], [1]], {"metric": "minkowski", "p": 0.5}, "triangle inequality"),
        ([[0], [1]], {"start": 2}, "start must be"),
        ([[0]], {}, "more picks than rows"),
        ([[0], [1e-200]], {}, "underflow"),
        ([[0], [1e-200]], {"metric": "manhattan"}, "underflow"),
        ([[0], [1]], {"metric": lambda a, b: np.nan}, "metric gave nan"),
        ([[0, 1], [2, 0]], {"metric": "precomputed"}, r"asymmetric.*X\[0, 1\]"),
        ([[0, -1], [-1, 0]], {"metric": "precomputed"}, "negative distance -1 at row 0, column 1"),
        ([[1, 0.5], [0.5, 1]], {"metric": "precomputed"}, "similarities"),
        ([[0, 1, 2], [1, 0, 2]], {"metric": "precomputed"}, "square"),
        ([[0, 1], [1, 0]], {"metric": "precomputed", "given": [[0.0, 1.0]]}, "row indices"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(ValueError, match=message):
        cd.farthest_first(X, 2, **options)
