"""Partitions in any dimension."""

import itertools

import numpy as np
import pytest
import reference
import scipy.spatial
from hypothesis import given
from hypothesis import strategies as st

import centroidal as cd


def test_worked_cases():
    wall = cd.Partition([(0, 0), (4, 2)]).bisector(0, 1)
    assert (wall.normal.tolist(), wall.offset, wall.distance_from_origin) == ([4, 2], 10, pytest.approx(5**0.5))
    np.testing.assert_allclose(wall.signed_distance([(0, 0), (2, 1)]), [-(5**0.5), 0], atol=1e-15)
    np.testing.assert_allclose(wall.reflect([(0, 0), (4, 2)]), [(4, 2), (0, 0)], atol=1e-14)
    assert cd.Partition([(0, 0), (4, 0), (0, 4)]).ties((2, 1)).tolist() == [0, 1]
    square = cd.Partition([(0, 0), (2, 0), (2, 2), (0, 2)])
    assert (square.neighbors(0).tolist(), square.ties((1, 1)).tolist()) == ([1, 3], [0, 1, 2, 3])
    assert cd.Partition(reference.uniform(4, 3)).neighbors(1).tolist() == [0, 2, 3]
    line = cd.Partition([[5], [1], [9], [5]])
    assert [(line.neighbors(i).tolist(), line.is_bounded(i)) for i in (0, 1, 3)] == [
        ([1, 2], True),
        ([0], False),
        ([], True),
    ]
    assert line.halfspaces(3)[1][0] < 0


@given(st.integers(1, 40), st.integers(1, 20), st.sampled_from([0, 1e6]))
def test_bulk_calls_match_the_formulas(k, d, offset):
    X, sites = reference.blobs(200, d, 3) + offset, reference.blobs(k, d, 3) + offset
    partition, labels = cd.Partition(sites), reference.labels(X, sites)
    np.testing.assert_array_equal(partition.assign(X), labels)
    np.testing.assert_allclose(
        partition.scores(X), ((X**2).sum(axis=1)[:, None] - reference.squares(X, sites)) / 2, 1e-9, 1e-9
    )
    for x, label, margin in zip(X[:20], labels, partition.margin(X), strict=False):
        distances = [-partition.bisector(label, j).signed_distance(x)[0] for j in range(k) if j != label]
        assert margin == pytest.approx(min(distances, default=np.inf), abs=1e-8)
        assert offset or [i for i in range(k) if (lambda A, c, x=x: (A @ x <= c).all())(*partition.halfspaces(i))] == [
            label
        ]


@pytest.mark.parametrize(("k", "d"), [(60, 2), (60, 3), (30, 5)])
def test_neighbors_and_boundedness_in_general_position(k, d):
    sites = reference.uniform(k, d)
    partition, mesh = cd.Partition(sites), scipy.spatial.Delaunay(sites)
    starts, listed = mesh.vertex_neighbor_vertices
    for i in range(k):
        assert partition.neighbors(i).tolist() == sorted(listed[starts[i] : starts[i + 1]])
        assert partition.is_bounded(i) == (i not in mesh.convex_hull)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (0.1, 5e6), (1e-20, 0)])
@pytest.mark.parametrize("flat", [False, True])
def test_cells_of_a_grid_that_share_only_corners_are_not_neighbors(scale, offset, flat):
    lattice = np.array(list(itertools.product(range(3), range(3), range(1 if flat else 3))))
    partition = cd.Partition(lattice * scale + offset)
    for i, site in enumerate(lattice):
        assert partition.neighbors(i).tolist() == np.flatnonzero(np.abs(lattice - site).sum(axis=1) == 1).tolist()
        assert partition.is_bounded(i) == (site == 1).all()


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_cells_fill_a_box(d):
    sites = np.vstack([reference.uniform(12, d), reference.uniform(1, d), np.full(d, 9)]) + 1000
    partition, box = cd.Partition(sites), [1000] * d + [1001] * d
    cells = [partition.cell(i, box) for i in range(len(sites))]
    assert sum(cell.volume for cell in cells) == pytest.approx(1)
    assert (cells[-2].volume, cells[-1].volume) == (0, 0)
    assert [partition.assign(cell.vertices.mean(axis=0))[0] for cell in cells[:12]] == list(range(12))


def test_a_fitted_model_has_its_partition():
    X = reference.THREE_BLOBS
    model = cd.KMeans(3, random_state=0).fit(X)
    np.testing.assert_array_equal(model.decision_function(X).argmax(axis=1), model.labels_)
    np.testing.assert_array_equal(model.margin(X), model.partition_.margin(X))
    globe = cd.KMeans(2, metric="great_circle", fixed_centers=[(0, 170), (0, -170)]).fit([(0, 0), (1, 1)])
    assert globe.margin([(0, 179)]) == pytest.approx(6371.0088 * np.pi / 180)


def test_bad_arguments_are_named():
    partition = cd.Partition([(0, 0), (0, 0)])
    for call, message in (
        (lambda: partition.neighbors(2), "no site 2"),
        (lambda: partition.bisector(0, 1), "same point"),
        (lambda: partition.margin([(1, 2, 3)]), "3 columns"),
        (lambda: partition.margin([(1, np.nan)]), "NaN"),
        (lambda: cd.Partition([(np.inf, 0)]), "infinity"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
