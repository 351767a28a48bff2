"""Voronoi cells on the globe."""

import numpy as np
import pytest
import scipy.spatial
import shapely
from reference import uniform

import centroidal as cd

RADIUS = 6371.0088
EARTH = 4 * np.pi * RADIUS**2


def scattered(n, seed=0):
    u, v = np.random.default_rng(seed).random((2, n))
    return np.c_[np.degrees(np.arcsin(2 * u - 1)), 360 * v - 180]


CASES = {
    "one": [(10, 20)],
    "two": [(10, 20), (11, 22)],
    "the poles": [(90, 0), (-90, 0)],
    "across the date line": [(0, 170), (0, -170)],
    "three": [(-17.7, 178.1), (-21.2, -175.2), (-13.8, -172.1)],
    "the equator": [(0, longitude) for longitude in range(-180, 180, 30)],
    "a meridian": [(latitude, 0) for latitude in range(-80, 90, 20)],
    "a parallel and its pole": [(90, 0), *((80, longitude) for longitude in range(-165, 180, 30))],
    "a graticule": [(latitude, longitude) for latitude in range(-90, 91, 30) for longitude in range(-180, 181, 45)],
    "a city": 0.01 * uniform(60) + [48.85, 2.35],
    "copies": np.tile(scattered(9), (3, 1)),
    "scattered": scattered(300),
}


@pytest.mark.parametrize("name", CASES)
def test_a_place_lies_in_the_polygon_of_its_nearest_site(name):
    sites = np.array(CASES[name], float)
    diagram, corners = (
        cd.voronoi(sites, metric="great_circle"),
        [(a, b) for a in (-89.9, 89.9) for b in (-179.9, 3, 179.9)],
    )
    probes = np.vstack([scattered(20_000, 1), corners, np.clip(sites + 1e-4, -89.99, 89.99)])
    cells, labels = diagram.to_shapely(), cd.nearest(probes, sites, metric="great_circle")[0]
    assert shapely.is_valid(cells).all()
    assert shapely.area(cells).sum() == pytest.approx(360 * 180)
    assert shapely.dwithin(
        cells[labels], shapely.points(probes[:, ::-1]), 0.02 / np.cos(np.radians(probes[:, 0]))
    ).all()
    assert diagram.areas.sum() == pytest.approx(EARTH, rel=1e-9)
    expected = 20_000 * diagram.areas / EARTH
    assert (
        np.abs(np.bincount(labels[:20_000], minlength=len(sites)) - expected) <= 5 * np.sqrt(expected.clip(0) + 1)
    ).all()


def test_areas_and_adjacency_in_general_position():
    sites = scattered(200)
    latitude, longitude = np.radians(sites).T
    points = np.c_[np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    diagram = cd.voronoi(sites, metric="great_circle")
    np.testing.assert_allclose(diagram.areas, scipy.spatial.SphericalVoronoi(points).calculate_areas() * RADIUS**2)
    faces = np.sort(scipy.spatial.ConvexHull(points).simplices).tolist()
    assert set(map(tuple, diagram.adjacency.tolist())) == {
        (t[i], t[j]) for t in faces for i, j in ((0, 1), (0, 2), (1, 2))
    }


def test_lunes_meet_only_at_the_poles():
    diagram = cd.voronoi([(0, 0), (0, 90), (0, 180), (0, -90)], metric="great_circle")
    assert sorted(diagram.adjacency.tolist()) == [[0, 1], [0, 3], [1, 2], [2, 3]]
    np.testing.assert_allclose(sorted(diagram.vertices[:, 0]), [-90, 90])
    np.testing.assert_allclose(diagram.centroids[1], [0, 90], atol=1e-9)


def test_clipped_cells_share_out_the_region():
    diagram = cd.voronoi([(10, 0), (10, 40), (-80, -150)], metric="great_circle", clip=(0, 0, 30, 30))
    degree = RADIUS**2 * np.radians(1) * np.sin(np.radians(30))
    np.testing.assert_allclose(diagram.areas, [20 * degree, 10 * degree, 0])
    np.testing.assert_allclose(diagram.centroids[:, 1], [10, 25, np.nan])
    assert diagram.to_geojson()["features"][2]["geometry"] is None
    with pytest.raises(ValueError, match="longitude and latitude"):
        cd.voronoi([(0, 0)], metric="great_circle", clip=(0, 0, 30, 120))
