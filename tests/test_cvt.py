"""Centroidal Voronoi tessellations."""

import numpy as np
import pytest
import shapely

import centroidal as cd

HEXAGONS = 5 / (18 * 3**0.5)  # the least energy for k sites on an area A is this times A^2 / k


def test_one_site_goes_to_the_middle():
    result = cd.cvt((0, 0, 4, 2), 1)
    assert (result.sites.tolist(), result.energy) == ([pytest.approx([2, 1])], pytest.approx(8 * (16 + 4) / 12))


def test_a_square_nears_the_hexagonal_bound():
    result = cd.cvt((0, 0, 1, 1), 2000, random_state=0)
    assert result.converged
    assert 1 < result.energy * 2000 / HEXAGONS < 1.03
    assert np.abs(result.diagram.centroids - result.sites).max() < 0.05 / 2000**0.5


def test_the_energy_of_a_ring_is_its_integral():
    ring = shapely.Point(5e5, 5e6).buffer(2).difference(shapely.Point(5e5, 5e6).buffer(1))
    result = cd.cvt(ring, 60, random_state=0)
    grid = np.indices((800, 800)).reshape(2, -1).T / 200 + [5e5 - 1.9975, 5e6 - 1.9975]
    inside = grid[shapely.contains_xy(ring, *grid.T)]
    assert result.energy == pytest.approx((cd.nearest(inside, result.sites)[1] ** 2).sum() / 200**2, rel=2e-3)
    assert result.diagram.areas.min() > 0.5 * ring.area / 60


@pytest.mark.parametrize("density", [lambda x, y: np.where(y > 0.5, 9, 1), [[9], [1]]])
def test_sites_follow_the_root_of_the_density(density):
    sites = cd.cvt((0, 0, 1, 1), 400, density=density, random_state=0).sites
    assert np.count_nonzero(sites[:, 1] > 0.5) == pytest.approx(300, abs=15)


@pytest.mark.parametrize(
    ("density", "message"), [(lambda x, y: x - 0.5, "not negative"), (np.zeros((2, 2)), "no room")]
)
def test_a_bad_density_is_named(density, message):
    with pytest.raises(ValueError, match=message):
        cd.cvt((0, 0, 1, 1), 5, density=density)
