"""nearest, kmeans_plusplus and lloyd_steps."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import reference

import centroidal as cd


@pytest.mark.parametrize(
    ("sites", "point", "label", "square"),
    [
        ([(0, 0), (6, 0)], (3, 5), 0, 34),
        ([(6, 0), (0, 0)], (3, 5), 0, 34),
        ([(0, 0), (4, 0), (0, 4)], (3, 1), 1, 2),
        ([(0, 0), (4, 0), (0, 4)], (2, 1), 0, 5),
        ([(0, 3), (2, 0)], (0, 0), 1, 4),
        ([(0, 3), (4, 0)], (0, 0), 0, 9),
        ([(9, 9), (1, 1), (1, 1)], (1, 1), 1, 0),
    ],
)
@pytest.mark.parametrize("copies", [1, 50_000])
def test_nearest_on_worked_cases(sites, point, label, square, copies):
    labels, distances = cd.nearest(np.tile(point, (copies, 1)), sites)
    assert set(labels) == {label}
    assert set(distances) == {np.sqrt(square)}


def test_nearest_keeps_the_precision_of_its_centers():
    assert cd.nearest(np.zeros((50_000, 1), np.float32), [[1 + 1e-12], [-1]])[0].all()


def test_nearest_refuses_a_wrong_width():
    with pytest.raises(ValueError, match="number of features"):
        cd.nearest([[1, 2]], [[1, 2, 3]])


def test_seeds_are_distinct_rows():
    X = np.repeat(reference.uniform(5), 4, axis=0)
    centers, indices = cd.kmeans_plusplus(X, 8, random_state=0)
    np.testing.assert_array_equal(centers, X[indices])
    assert (len(set(indices)), reference.cost(X, centers)) == (8, 0)


def test_seeds_follow_the_greedy_distribution():
    """Two trials are drawn by weight times squared distance, and the better is kept."""
    X, weights, runs = np.array([[0.0], [1], [3], [7], [50]]), np.array([4.0, 3, 2, 1, 0]), 3000
    expected = Counter()
    for first in range(5):
        odds = weights * reference.squares(X, X[[first]])[:, 0]
        for a, b in np.ndindex(5, 5):
            kept = min((a, b), key=lambda row: reference.cost(X, X[[first, row]], weights))
            expected[first, kept] += weights[first] / weights.sum() * odds[a] * odds[b] / odds.sum() ** 2
    seen = Counter(tuple(cd.kmeans_plusplus(X, 2, sample_weight=weights, random_state=s)[1]) for s in range(runs))
    for pair, share in expected.items():
        assert abs(seen[pair] - runs * share) <= 4 * np.sqrt(runs * share)


def test_seeds_from_shared_passes_cost_what_the_textbook_ones_do():
    X, k, runs = reference.blobs(500, 2, 40, spread=9), 60, 150
    squares, textbook = reference.squares(X, X), []
    for rng in map(np.random.default_rng, range(runs)):
        nearest = squares[rng.integers(len(X))]
        for _ in range(k - 1):
            options = np.minimum(nearest, squares[rng.choice(len(X), 2 + int(np.log(k)), p=nearest / nearest.sum())])
            nearest = options[options.sum(axis=1).argmin()]
        textbook.append(nearest.sum())
    ours = [reference.cost(X, cd.kmeans_plusplus(X, k, random_state=seed)[0]) for seed in range(runs)]
    assert abs(np.mean(ours) - np.mean(textbook)) < 3 * np.std(textbook) * np.sqrt(2 / runs)


def test_steps_alternate_and_end_where_fit_does():
    X = reference.blobs(2000, 3, 6)
    steps = list(cd.lloyd_steps(X, X[:9]))
    assert [step.phase for step in steps] == ["assign", "update"] * (len(steps) // 2) + ["assign"]
    for before, step in pairwise(steps):
        assert step.cost <= before.cost * (1 + 1e-12)
        assert step.cost == pytest.approx(((X - step.centers[step.labels]) ** 2).sum(), rel=1e-11)
        if step.phase == "assign":
            np.testing.assert_array_equal(step.labels, reference.labels(X, step.centers))
        else:
            np.testing.assert_allclose(step.centers, reference.means(X, before.labels, 9), atol=1e-12)
    np.testing.assert_array_equal(steps[-1].centers, cd.KMeans(9, init=X[:9]).fit(X).cluster_centers_)


def test_importing_the_package_loads_nothing_heavy(python):
    script = "import sys, centroidal, centroidal.cli.main; print({'numpy', 'numba', 'sklearn'} & set(sys.modules))"
    assert python(script) == "set()\n"


def test_one_local_trial_is_plain_kmeans_plusplus():
    """From row 0, the others are drawn with odds of 1 to 4, where the greedy rule would nearly always take the last."""
    X, weights = [[0.0], [1], [-2]], [1e9, 1, 1]
    picks = [
        cd.kmeans_plusplus(X, 2, sample_weight=weights, n_local_trials=1, random_state=seed)[1][1]
        for seed in range(400)
    ]
    assert picks.count(1) == pytest.approx(80, abs=25)
