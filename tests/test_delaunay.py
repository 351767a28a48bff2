"""The Delaunay triangulation, checked in exact arithmetic."""

import csv

import numpy as np
import pytest
import scipy.spatial
from exact_geometry import HARD, awkward_points, check_delaunay
from hypothesis import given
from reference import uniform

from centroidal import delaunay


def centers(result):
    return {tuple(sorted(t)): c for t, c in zip(result.triangles.tolist(), result.circumcenters.tolist(), strict=True)}


def test_worked_cases():
    assert centers(delaunay([(0, 0), (4, 0), (0, 4)])) == {(0, 1, 2): [2, 2]}
    found = centers(delaunay([(0, 0), (4, 0), (0, 4), (1, 1)]))
    assert (found[0, 1, 3], len(found), (0, 1, 2) in found) == ([2, -1], 3, False)
    square = delaunay([(0, 0), (2, 0), (2, 2), (0, 2)])
    assert (square.circumcenters.tolist(), square.hull.tolist()) == ([[1, 1], [1, 1]], [0, 1, 2, 3])


@pytest.mark.parametrize("name", HARD)
def test_hard_inputs(name):
    check_delaunay(HARD[name], delaunay(HARD[name]))


@given(awkward_points())
def test_grids_circles_and_near_duplicates(points):
    check_delaunay(points, delaunay(points))


def test_it_matches_scipy_in_general_position_across_slices():
    points = uniform(40_000)
    ours, theirs = delaunay(points).triangles, scipy.spatial.Delaunay(points).simplices
    np.testing.assert_array_equal(*(np.unique(np.sort(found, axis=1), axis=0) for found in (ours, theirs)))


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([(0, 0), (1, np.nan)], "NaN at row 1, column 1"),
        ([(np.inf, 0)], "infinity at row 0"),
        (np.ones((4, 3)), r"shape \(n, 2\)"),
        (np.empty((0, 2)), "0 sample"),
        ([(1, 0), (0, 1e-200)], "1e-200 at row 1, column 1"),
    ],
)
def test_bad_points_are_named(points, message):
    with pytest.raises(ValueError, match=message):
        delaunay(points)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_public_inputs_that_broke_other_libraries(data, scale):
    with (data / "delaunay" / "expected.csv").open() as file:
        cases = list(csv.DictReader(file))
    assert cases
    for case in cases:
        points = np.loadtxt(data / "delaunay" / case["file"].split("/")[-1]) * scale
        result = delaunay(points)
        check_delaunay(points, result)
        assert scale != 1 or len(result.triangles) == int(case["triangles"])
