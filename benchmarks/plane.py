"""Delaunay triangulation, Voronoi cells and centroidal tessellations."""

import multiprocessing
import os
import time
import tracemalloc
from pathlib import Path

import numpy as np
import scipy.spatial
import shapely
import shull
import triangle

import centroidal
from benchmarks.timing import OURS, Race, race, silence

HEXAGONS = 5 / (18 * 3**0.5)
SQUARE = shapely.box(0, 0, 1, 1)
TRIANGULATORS = {OURS: centroidal.delaunay, "shull": shull.Delaunay, "triangle": triangle.delaunay}


def _inputs(n=1_000_000):
    rng, side, angles = np.random.default_rng(0), round(n**0.5), np.linspace(0, 2 * np.pi, n, endpoint=False)
    spots = rng.integers(200, size=n)
    yield "uniform", rng.random((n, 2))
    widths = 10 ** rng.uniform(-5, -2, (200, 1))
    yield "clustered", rng.random((200, 2))[spots] + rng.standard_normal((n, 2)) * widths[spots]
    yield "a grid", np.ascontiguousarray(np.indices((side, side)).reshape(2, -1).T / 10)
    yield "a circle", np.c_[np.cos(angles), np.sin(angles)]


def _time(name, points):
    with silence():
        TRIANGULATORS[name](points[:: len(points) // 997].copy())
        times = []
        while len(times) < 3 and sum(times) < 3:
            start = time.perf_counter()
            TRIANGULATORS[name](points)
            times.append(time.perf_counter() - start)
    return np.median(times)


def _triangulations():
    centroidal.delaunay(np.random.default_rng(0).random((99_999, 2)))
    for kind, points in _inputs():
        times = {}
        for name in TRIANGULATORS:
            with multiprocessing.get_context("fork").Pool(1) as child:
                result = child.apply_async(_time, (name, points))
                result.wait(20)
                if result.ready() and result.successful():
                    times[name] = result.get()
        failed = "".join(f" ({name} gave no result)" for name in TRIANGULATORS if name not in times)
        yield f"Delaunay, 1,000,000 points, {kind}{failed}", *Race(times, {}).cells()


def shapely_cells(sites, region):
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(sites), extend_to=region, ordered=True))
    return shapely.clip_by_rect(cells, *region.bounds) if region is SQUARE else shapely.intersection(cells, region)


def _measured(sites):
    def ours():
        diagram = centroidal.voronoi(sites, clip=SQUARE.bounds)
        return diagram.areas, diagram.centroids

    def theirs():
        cells = shapely_cells(sites, SQUARE)
        return shapely.area(cells), shapely.get_coordinates(shapely.centroid(cells))

    return {OURS: ours, "Shapely": theirs}


def _lloyd_on_shapely(k, goal):
    sites = np.random.default_rng(0).random((k, 2))
    spent = 0.0
    while True:
        diagram = centroidal.voronoi(sites, clip=SQUARE.bounds)  # for the energy alone, and not timed
        if diagram.areas @ (diagram.spreads + ((diagram.centroids - sites) ** 2).sum(axis=1)) <= goal:
            return spent
        start = time.perf_counter()
        sites = shapely.get_coordinates(shapely.centroid(shapely_cells(sites, SQUARE)))
        spent += time.perf_counter() - start


def geometry():
    yield "job", "ours", "fastest peer", "ratio"
    yield from _triangulations()
    rng = np.random.default_rng(0)
    calls = _measured(rng.random((1_000_000, 2)))
    cells = race(calls).cells()
    tracemalloc.start()
    calls[OURS]()
    yield f"1,000,000 cells in a box, in {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB", *cells
    tracemalloc.stop()
    if "CENTROIDAL_DATA" in os.environ:
        text = Path(os.environ["CENTROIDAL_DATA"], "geo", "norway.geojson").read_text()
        norway = shapely.union_all(shapely.from_geojson(text))
        low, high = np.reshape(norway.bounds, (2, 2))
        sites = rng.uniform(low, high, (1_500_000, 2))
        sites = sites[shapely.contains_xy(norway, *sites.T)][:100_000]
        calls = {
            OURS: lambda: centroidal.voronoi(sites, clip=norway).to_shapely(),
            "Shapely": lambda: shapely_cells(sites, norway),
        }
        yield f"{len(sites):,} polygons clipped to Norway", *race(calls).cells()
    few = rng.random((100, 2))
    calls = {OURS: lambda: centroidal.voronoi(few), "SciPy": lambda: scipy.spatial.Voronoi(few)}
    yield "the diagram of 100 sites", *race(calls, 5, 200).cells()
    k, goal = 10_000, 1.03 * HEXAGONS / 10_000
    centroidal.cvt(SQUARE, 100)
    lloyd = _lloyd_on_shapely(k, goal)
    enough = next(n for n in range(1, 99) if centroidal.cvt(SQUARE, k, max_iter=n, random_state=0).energy <= goal)
    for label, options in ((f"`max_iter={enough}`", {"max_iter": enough}), ("defaults", {})):
        start, result = time.perf_counter(), centroidal.cvt(SQUARE, k, random_state=0, **options)
        times = {OURS: time.perf_counter() - start, "Lloyd on Shapely": lloyd}
        yield (
            f"`cvt`, 10,000 sites, {label}: {result.energy * k / HEXAGONS - 1:.1%} above the bound",
            *Race(times, {}).cells(),
        )


TABLES = {"geometry": geometry}
