"""Empty clusters: each is moved onto a row that is far from its center."""

import numpy as np

from centroidal.rows.protocol import Centers, Rows, Tally


def assign_and_repair(rows: Rows, centers: Centers, fixed: int) -> tuple[Centers, Tally]:
    """Assign, until no cluster past the first `fixed` is empty, or every row lies on a center.

    A cluster gives up only its farthest row in one round, so no two centers land on copies of one row. A moved center
    then keeps that row, and the cost falls: there are at most k rounds, and seldom more than two.
    """
    tally = rows.assign(centers)
    while tally.cost > 0 and np.count_nonzero(tally.mass[fixed:]) < len(centers) - fixed:
        empty = fixed + np.flatnonzero(tally.mass[fixed:] == 0)
        farthest, squares = rows.farthest()
        donors = np.argsort(-squares, kind="stable")[: min(len(empty), np.count_nonzero(squares))]
        if not len(donors):  # the cost was only rounding
            break
        centers = np.array(centers)
        centers[empty[: len(donors)]] = rows.take(farthest[donors])
        tally = rows.assign(centers)
    return centers, tally
