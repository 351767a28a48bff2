"""Voronoi cells inside a box."""

import math
from fractions import Fraction

import numpy as np

from centroidal.geometry.delaunay import exponent_for
from centroidal.geometry.edges import neighbors
from centroidal.kernels.cpu import cells, predicates
from centroidal.kernels.cpu.cells import Diagram, Output, Window
from centroidal.rows.protocol import Doubles, Indices
from centroidal.runtime import pool

Box = tuple[float, float, float, float]  # xmin, ymin, xmax, ymax


def _owner(diagram: Diagram, x: float, y: float) -> int:
    """The exactly nearest site. Steps to a nearer neighbor always reach it, from the nearest in floats."""

    def square(site: int) -> Fraction:
        a, b = diagram.sites[site].tolist()
        return (Fraction(a) - Fraction(x)) ** 2 + (Fraction(b) - Fraction(y)) ** 2

    gaps = diagram.sites - (x, y)
    squares = np.einsum("ij,ij->i", gaps, gaps)
    site = int(squares.argmin())
    bar = squares[site] * (1 + 2**-48) + 1e-300
    while True:
        around = neighbors(diagram, site)
        close = around[squares[around] <= bar].tolist()  # the others are farther, whatever the rounding
        if not close or (best := min([site, *close], key=square)) == site:
            return site
        site = best


def measure(diagram: Diagram, box: Box, rings: bool = False) -> Output:
    n, (left, bottom, right, top) = len(diagram.sites), box
    owners = [_owner(diagram, x, y) for y in (bottom, top) for x in (left, right)]
    scale = math.ldexp(1, min(exponent_for(np.array(box)), 1000))
    window = Window((left, bottom), (right, top), (owners[0], owners[1], owners[2], owners[3]), scale)
    room = 2 * len(diagram.listed) + 4 * n if rings else 0
    out = Output(np.empty((n, cells.MOMENTS)), np.empty(n, np.int32), np.empty((room, 2)))
    job, most = pool.job(n, 500.0 * n), 4 * int(np.diff(diagram.starts).max()) + 16
    buffers, work = np.zeros((job.seats, 2, most, 2)), np.empty((job.seats, *predicates.WORK_SHAPE))
    cells.measure_cells(job, diagram, window, out, buffers, work)
    return out


def corners(diagram: Diagram, out: Output) -> tuple[Doubles, Indices]:
    """All rings, one after another and each closed, and where those that are not empty start."""
    sites = np.flatnonzero(out.sizes)
    sizes, firsts = out.sizes[sites] + 1, 2 * diagram.starts[sites].astype(np.int64) + 4 * sites
    starts = np.r_[0, sizes.cumsum()]
    places = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], sizes)
    places[starts[1:] - 1] = firsts
    return out.rings.take(places, axis=0), starts
