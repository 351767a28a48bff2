"""Voronoi diagrams in the plane: their edges in exact arithmetic, and cells that tile the clip region."""

import json
from fractions import Fraction

import numpy as np
import pytest
import shapely
from exact_geometry import HARD, as_integers, awkward_points, circumcenter, square, turn
from hypothesis import given
from reference import uniform

import centroidal as cd

ISLANDS = shapely.box(0, 0, 0.6, 1).difference(shapely.Point(0.3, 0.5).buffer(0.2)).union(shapely.box(0.8, 0.1, 1, 0.3))


def exact_cell(site, others, box):
    """The box, cut by one half-plane after another, in fractions."""
    left, bottom, right, top = box
    ring = [(left, bottom), (right, bottom), (right, top), (left, top)]
    for other in others:
        sides, cut = [square(p, other) - square(p, site) for p in ring], []
        for at, p in enumerate(ring):
            before, q = sides[at - 1], ring[at - 1]
            if before * sides[at] < 0:
                share = Fraction(before) / (before - sides[at])
                cut.append((q[0] + share * (p[0] - q[0]), q[1] + share * (p[1] - q[1])))
            cut += [p] * (sides[at] >= 0)
        ring = cut
    return ring


def check_voronoi(sites, margin=0.3):
    sites = np.asarray(sites, float)
    low, high = sites.min(axis=0), sites.max(axis=0)
    size = (high - low).max() or 1
    size = max(size, 1e-9 * np.abs(sites).max())
    box = (*(low - margin * size), *(low + (1 + margin) * size))
    diagram, mesh = cd.voronoi(sites, clip=box), cd.delaunay(sites)
    exact, unit = as_integers([*sites, box[:2], box[2:]])

    circles = [circumcenter(*(exact[at] for at in t)) for t in mesh.triangles.tolist()]
    walls = {
        tuple(sorted((t[i - 1], t[i - 2])))
        for t, own, behind in zip(mesh.triangles.tolist(), circles, mesh.neighbors.tolist(), strict=True)
        for i in range(3)
        if behind[i] < 0 or circles[behind[i]] != own
    } or {tuple(sorted(pair)) for pair in zip(mesh.hull[:-1], mesh.hull[1:], strict=True)}
    assert len(diagram.vertices) == len(set(circles))
    assert sorted(map(tuple, diagram.adjacency.tolist())) == sorted(walls)

    around = {at: [] for at in set(mesh.owners.tolist())}
    for i, j in walls:
        around[i].append(exact[j]), around[j].append(exact[i])
    whole, cells = (box[2] - box[0]) * (box[3] - box[1]), diagram.to_shapely()
    noise = 1e-10 + 1e-14 * np.abs(box).max() / (box[2] - box[0])
    for at, cell in enumerate(cells):
        ring = exact_cell(exact[at], around[at], (*exact[-2], *exact[-1])) if at in around else []
        area = float(sum(turn(ring[0], ring[i - 1], ring[i]) for i in range(2, len(ring))) / Fraction(2 * unit**2))
        assert abs(diagram.areas[at] - area) <= noise * whole
        assert abs(cell.area - area) <= noise * whole
        corners = as_integers(shapely.get_coordinates(cell)[:-1])[0] if not cell.is_empty else []
        assert all(turn(corners[i - 2], corners[i - 1], corners[i]) > 0 for i in range(len(corners)))
    assert shapely.is_valid(cells).all()
    assert diagram.areas.sum() == pytest.approx(whole, rel=10 * noise, abs=0)


@pytest.mark.parametrize("margin", [0.3, -0.25, 1e6])
@pytest.mark.parametrize("name", [name for name in HARD if name not in ("subnormal", "huge")])
def test_hard_inputs(name, margin):
    check_voronoi(np.asarray(HARD[name])[-400:], margin)


@given(awkward_points())
def test_grids_circles_and_near_duplicates(points):
    check_voronoi(points, [0.3, 0, -0.25][len(points) % 3])


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_public_inputs_that_broke_other_libraries(data, scale):
    for path in sorted((data / "delaunay").glob("*.txt")):
        check_voronoi(np.loadtxt(path)[:700] * scale)


def test_worked_cases():
    two = cd.voronoi([(0, 0), (6, 0)])
    assert (two.edges.lines.tolist(), len(two.edges), two.areas.tolist()) == ([[[3, 0], [0, 1]]], 1, [np.inf] * 2)
    three = cd.voronoi([(0, 0), (4, 0), (0, 4)])
    assert three.vertices.tolist() == [[2, 2]]
    np.testing.assert_allclose(sorted(three.edges.rays[:, 1].tolist()), [(-1, 0), (0, -1), (0.5**0.5, 0.5**0.5)])
    four = cd.voronoi([(0, 0), (2, 0), (2, 2), (0, 2)])
    assert (four.vertices.tolist(), sorted(four.adjacency.tolist())) == ([[1, 1]], [[0, 1], [0, 3], [1, 2], [2, 3]])
    five = cd.voronoi([(0, 0), (2, 0), (2, 2), (0, 2), (1, 1), (1, 1)])
    assert (five.areas[3:].tolist(), five.centroids[4].tolist()) == ([np.inf, 2, 0], [1, 1])
    assert (five.edges.segments.shape, np.isnan(five.centroids[[0, 5]]).all()) == ((4, 2, 2), True)


@pytest.mark.parametrize("clip", [(0, 0, 1, 1), ISLANDS, ISLANDS.__geo_interface__, shapely.to_geojson(ISLANDS)])
def test_clipped_cells_tile_the_region_and_agree_with_nearest(clip):
    sites, probes = 1.2 * uniform(300) - 0.1, np.random.default_rng(1).random((3000, 2))
    region, diagram = shapely.box(*clip) if isinstance(clip, tuple) else ISLANDS, cd.voronoi(sites, clip=clip)
    cells, filled = diagram.to_shapely(), diagram.areas > 0
    holds = shapely.contains_xy(cells[cd.nearest(probes, sites)[0]], *probes.T)
    np.testing.assert_array_equal(holds, shapely.contains_xy(region, *probes.T))
    np.testing.assert_allclose(diagram.areas, shapely.area(cells), atol=1e-15)
    np.testing.assert_allclose(diagram.centroids[filled], shapely.get_coordinates(shapely.centroid(cells[filled])))
    assert diagram.areas.sum() == pytest.approx(region.area)

    features = json.loads(json.dumps(diagram.to_geojson(), allow_nan=False))["features"]
    assert [(f["properties"]["site"], f["geometry"] is not None) for f in features] == list(enumerate(filled))
    for feature, cell in zip(features, cells, strict=True):
        shape = shapely.geometry.shape(feature["geometry"]) if feature["geometry"] else cell
        assert shape.equals(cell)
        assert cell.is_empty or all(part.exterior.is_ccw for part in shapely.get_parts(shape))


@pytest.mark.parametrize(
    ("clip", "message"),
    [
        ((0, 0, 0, 1), "empty"),
        ((0, 0, 1), "shape"),
        ((0, 0, np.inf, 1), "infinity"),
        (shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)]), "Self-intersection"),
        (shapely.LineString([(0, 0), (1, 1)]), "empty"),
        ({"type": "Blob"}, "GeoJSON"),
    ],
)
def test_a_bad_region_is_named(clip, message):
    with pytest.raises(ValueError, match=message):
        cd.voronoi(uniform(5), clip=clip)
