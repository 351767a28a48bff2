"""`steps` shows the runs that the estimators make."""

import itertools

import numpy as np
import pytest
import reference
import shapely
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score

import centroidal as cd
from centroidal.estimators.stepping.entry import METHODS
from centroidal.playground import presets

BLOBS, RINGS = presets.make("blobs", 400), presets.make("rings", 300)


@pytest.mark.parametrize("init", ["k-means++", "random", "farthest"])
@pytest.mark.parametrize("search", [True, False])
def test_kmeans_ends_as_the_estimator_does(init, search):
    for seed in range(4):
        last = list(cd.steps(BLOBS, 7, init=init, search=search, random_state=seed))[-1]
        model = cd.KMeans(7, init=init, n_init=1, effort="auto" if search else "plain", random_state=seed).fit(BLOBS)
        assert (last.centers == model.cluster_centers_).all()
        assert (last.labels == model.labels_).all()


def test_each_step_does_what_it_says():
    frames = list(cd.steps(presets.make("blobs", 600), 5, init="random", random_state=2))
    X = presets.make("blobs", 600)
    assert [frame.phase for frame in frames[:7]] == ["seed"] * 5 + ["assign", "update"]
    assert "swap" in [frame.phase for frame in frames]
    for before, frame in itertools.pairwise(frames[4:]):
        if frame.phase == "update":
            assert np.allclose(frame.centers, [X[before.labels == j].mean(axis=0) for j in range(5)])
        else:
            assert (frame.labels == ((X[:, None] - frame.centers) ** 2).sum(axis=2).argmin(axis=1)).all()
        assert frame.cost == pytest.approx(((X - frame.centers[frame.labels]) ** 2).sum())


def test_farthest_first_and_its_search():
    frames = list(cd.steps([[0], [1], [2], [8], [9], [10]], 2, "kcenter", init=[[0], [0]]))
    assert [(frame.radius, frame.witness, frame.bound) for frame in frames[:2]] == [(10, 5, 5), (2, 2, 1)]
    assert (sorted(frames[2].centers.ravel()), frames[2].radius, frames[2].bound) == ([1, 9], 1, 1)


def test_the_mixture_follows_em():
    X, start = presets.make("unequal", 300), [[-1, 0], [2, 1]]
    updates = [frame for frame in cd.steps(X, 2, "mixture", init=start) if frame.phase == "update"]
    with pytest.warns(UserWarning, match="converge"):
        model = cd.GaussianMixture(2, means_init=start, max_iter=3, tol=0).fit(X)
    assert np.allclose(updates[2].centers, model.means_)
    assert np.allclose(updates[2].ellipses @ updates[2].ellipses.mT / 4, model.covariances_)
    assert updates[2].cost == pytest.approx(-model.score(X))


def test_a_linear_kernel_is_kmeans_step_for_step():
    plain, kernel = (
        cd.steps(BLOBS, 6, how, kernel="linear", search=False, random_state=1) for how in ("kmeans", "kernel")
    )
    for first, second in zip(plain, kernel, strict=True):
        assert np.array_equal(first.labels, second.labels)
        assert first.cost == pytest.approx(second.cost)


@pytest.mark.parametrize(
    ("method", "kernel"), [("kernel", "rbf"), ("kernel", "lift"), ("spectral", "rbf"), ("lift", "rbf")]
)
@pytest.mark.parametrize(("n", "unit", "origin"), [(300, 1, 0), (6000, 1e-4, 50)])
def test_curved_methods_part_the_rings(method, kernel, n, unit, origin):
    last = list(cd.steps(presets.make("rings", n) * unit + origin, 2, method, kernel=kernel, random_state=0))[-1]
    assert adjusted_rand_score(np.arange(n) % 2, last.labels) == 1
    assert last.bound is None or 0 < last.bound <= last.cost


def test_the_kernel_cost_has_all_three_terms():
    last = list(cd.steps(RINGS, 2, "kernel", gamma=0.7, random_state=0))[-1]
    gram = np.exp(-0.7 * ((RINGS[:, None] - RINGS) ** 2).sum(axis=2))
    groups = [gram[np.ix_(last.labels == j, last.labels == j)] for j in range(2)]
    assert last.cost == pytest.approx(300 - sum(group.sum() / len(group) for group in groups), rel=1e-5)
    assert last.bound == pytest.approx(np.linalg.eigvalsh(gram)[:-2].sum(), rel=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_cells_hold_their_points_and_can_be_drawn(method):
    X = presets.make("stretched", 300)
    last = list(cd.steps(X, 3, method, random_state=0))[-1]
    labels = cd.nearest(X, last.centers)[0] if method == "cvt" else last.labels
    for j, rings in enumerate(last.rule.cells((-9, -9, 9, 9))):
        inside = sum(shapely.contains_xy(shapely.Polygon(ring), *X.T).astype(int) for ring in rings) % 2
        assert np.mean(inside == (labels == j)) > 0.98
    assert [last.rule.read(point).ties[0] for point in X[:20]] == labels[:20].tolist()
    assert cd.plot.step(X, last, ax=Figure().add_subplot()).get_title().split() == last.text.split()


@pytest.mark.parametrize("method", ["kmeans", "mahalanobis", "mixture", "cvt"])
def test_no_step_raises_the_cost(method):
    costs = [frame.cost for frame in cd.steps(reference.uniform(300), 4, method, search=False, random_state=0)]
    costs = [cost for cost in costs if cost is not None][method == "mahalanobis" :]
    assert len(costs) > 5
    assert (np.diff(costs) < 1e-6).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"method": "dbscan"}, "method must be"),
        ({"method": "kernel", "init": [[0, 0], [1, 1]]}, "another space"),
        ({"init": [[0, 0]]}, "shape"),
        ({"gamma": -1}, "gamma"),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        cd.steps(BLOBS, 2, **arguments)
