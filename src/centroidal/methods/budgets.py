"""How much a local search may spend. Budgets count modelled work, never seconds, so results are reproducible."""

from dataclasses import dataclass

from centroidal.rows.cloud import scan_time
from centroidal.rows.protocol import Rows

_SCANS_PER_TRIAL = 30


@dataclass(frozen=True)
class Budget:
    points: int  # in the summary
    work: float  # for each round, in the units of `scan_time`
    patience: int  # failed trials in a row
    chains: int  # searches of one summary, from different starts
    rounds: int  # summaries
    frugal: bool  # try on all rows only what clearly gains on the summary


def search_budget(rows: Rows, k: int, iterations: int, thorough: bool) -> Budget | None:
    """About what the plain fit has cost or, if `thorough`, up to a hundred times that. None if no search fits."""
    (n, d), width = rows.shape, rows.density
    work = n * (20 + k * (2 + width / 24) + iterations * k * (width / 3 + 24) / 600)
    points, patience, chains = max(16 * k, min(256, 40 * k)), 10 * k, 1
    if n < 10_000:  # a few milliseconds more are not felt
        work, points = 10 * work + 1e5 * k, max(16 * k, 512)
        patience, chains = (10 * k, 1) if n < 200 else (20 * k, 2)
    if thorough:
        work, points, patience, chains = min(25 * work, 4 * work + 2e9) + 1e8, 8 * points, 60 * k, 12
    most_values = min(max(n * d / 24, 2**20), 2**22)  # in the summary, of which a search holds several copies
    if n <= points or patience * chains * _SCANS_PER_TRIAL * scan_time(n, d) < work:
        points = n
    while points >= 2 * k and (points * d > most_values or 8 * k * scan_time(points, d) > work):
        points //= 2
    if points < min(2 * k, n):
        return None
    return Budget(points, work, patience, chains, rounds=3 if thorough else 1, frugal=n >= 10_000 and not thorough)
