"""Means that are summed afresh about each new center differ in their last bits, so Lloyd's method would never rest."""

import numpy as np

from centroidal.rows.protocol import Tally


def steadied(tally: Tally, before: Tally | None) -> Tally:
    """With the earlier means, if the clusters have the same weights and their means differ by rounding alone."""
    if before is None or not np.array_equal(before.mass, tally.mass):
        return tally
    gaps, sizes = (np.einsum("ij,ij->i", part, part) for part in (tally.means - before.means, tally.means))
    usual = tally.cost / tally.mass.sum()
    same = gaps < np.minimum(2.0**-90 * usual + 2.0**-96 * sizes, usual / 100)  # copies of one row get it exactly
    return Tally(tally.mass, np.where(same[:, None], before.means, tally.means), tally.cost)
