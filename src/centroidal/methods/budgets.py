"""How much a local search may spend. Budgets count modelled work, never seconds, so results are reproducible."""

from dataclasses import dataclass

from centroidal.rows.cloud import scan_time
from centroidal.rows.protocol import Rows

_MOST_VALUES = 2**22  # in a summary


@dataclass(frozen=True)
class Budget:
    points: int  # in the summary
    work: float  # for each round, in the units of `scan_time`
    patience: int  # failed trials in a row
    rounds: int


def search_budget(rows: Rows, k: int, iterations: int, thorough: bool) -> Budget | None:
    """About what the plain fit has cost or, if `thorough`, a hundred times that. None if no search fits into it."""
    (n, d), width = rows.shape, rows.density
    work = n * (20 + k * (2 + width / 24) + iterations * k * (width + 20) / 600)
    if n < 10_000:
        work = 6 * work + 1e5 * k
    points = max(256, 16 * k)
    if thorough:
        work, points = 25 * work + 1e8, 16 * points
    if n <= points or 600 * k * scan_time(n, d) < 10 * work:
        points = n
    while points >= 2 * k and (points * d > _MOST_VALUES or 8 * k * scan_time(points, d) > work):
        points //= 2
    if points < min(2 * k, n):
        return None
    return Budget(points, work, (1000 if thorough else 10) * k, 4 if thorough else 1)
