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
    chains: int  # searches of one summary, from different starts
    rounds: int  # summaries


def search_budget(rows: Rows, k: int, iterations: int, thorough: bool) -> Budget | None:
    """About what the plain fit has cost or, if `thorough`, a hundred times that. None if no search fits into it."""
    (n, d), width = rows.shape, rows.density
    work = n * (20 + k * (2 + width / 24) + iterations * k * (width + 20) / 600)
    points, patience = max(16 * k, min(256, 40 * k)), 10 * k
    if n < 10_000:  # a few milliseconds more are not felt
        work, points, patience = 10 * work + 1e5 * k, max(16 * k, 512), (10 if n < 200 else 20) * k
    if thorough:
        work, points = 25 * work + 1e8, 16 * points
    if n <= points or 600 * k * scan_time(n, d) < 10 * work:
        points = n
    while points >= 2 * k and (points * d > _MOST_VALUES or 8 * k * scan_time(points, d) > work):
        points //= 2
    if points < min(2 * k, n):
        return None
    if thorough:
        return Budget(points, work, patience=60 * k, chains=12, rounds=3)
    return Budget(points, work, patience, chains=2 if 200 <= n < 10_000 else 1, rounds=1)
