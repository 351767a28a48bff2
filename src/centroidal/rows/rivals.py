"""How near each row of a matrix is to changing cluster."""

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu import matrix, rivals
from centroidal.kernels.cpu.matrix import Matrix
from centroidal.kernels.cpu.rivals import Rivals as Rivals
from centroidal.kernels.cpu.vector import BLOCK, TILE
from centroidal.rows import norms
from centroidal.rows.plan import Plan, round_up
from centroidal.rows.protocol import Doubles, Labels
from centroidal.rows.screening import SETUP_TIME, Screening
from centroidal.runtime import pool


def _inverses(sites: Doubles, scale: float) -> NDArray[np.float32]:
    """Its lines are an odd number of cache lines long, because a tile reads many of them side by side."""
    k = len(sites)
    table, step = np.empty((k, round_up(k, 16) | 16), np.float32), 1 + 2**20 // k
    for at in range(0, k, step):
        gaps = (np.sqrt(norms.all_squares(sites[at : at + step], sites, 2.0)) + 1e-150) * scale  # in case of underflow
        table[at : at + step, :k] = np.where(gaps < 2.0**100, 0.5 / np.maximum(gaps, 2.0**-40), 0)
    return table


def find_rivals(X: Matrix, plan: Plan, sites: Doubles, labels: Labels, with_runners_up: bool) -> Rivals:
    """`labels` are the rows' nearest sites."""
    n, k = len(X), len(sites)
    count = n * with_runners_up
    found = Rivals(sites, labels, np.full(n, np.inf), np.zeros(count, np.int32), np.full(count, np.inf))
    if k == 1:
        return found
    if n <= 4 or n * k * plan.distance_time < 2 * SETUP_TIME:
        rivals.meet_directly(matrix.view(X), found)
        return found
    screening = Screening(X, plan, sites, k, 1, least_bits=16)
    panel = screening.panel(np.arange(k), BLOCK)
    screening.fill(panel, sites, np.ones(k))
    tabled = plan.d > 4 and 8 * k < n and k * k < min(max(n * plan.d, 2**22), 2**26)
    inverses = _inverses(sites, screening.frame.scale) if tabled else np.empty((0, 0), np.float32)
    time = plan.screen_time(screening.bits, 1, k) + (1 + with_runners_up) * (k / 2 + 2 * plan.recheck_time)
    job = pool.job(n, n * time, TILE)
    rivals.meet(
        job, screening.source(), panel, found, inverses, screening.scratch(job.seats, k, 1, min(job.step, job.length))
    )
    return found
