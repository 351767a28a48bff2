"""The lift onto a paraboloid."""

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
from centroidal.rows import limits
from centroidal.rows.protocol import Doubles


def lift(X: ArrayLike) -> Doubles:
    """Append each row's squared norm. A flat wall among the lifted rows is a sphere among the rows.

    Examples
    --------
    >>> from centroidal import lift
    >>> lift([[3, 4]]).tolist()
    [[3.0, 4.0, 25.0]]
    """
    data = checks.as_matrix(X)
    (n, d), step = data.shape, 1 + 2**16 // data.shape[1]
    lifted = np.empty((n, d + 1), order="F" if np.isfortran(data) else "C")
    for at in range(0, n, step):  # each block's norms are taken while it is in the cache
        block = lifted[at : at + step]
        block[:, :d] = data[at : at + step]
        np.einsum("ij,ij->i", block[:, :d], block[:, :d], out=block[:, d])
        if not block[:, d].max() <= limits.LARGEST**2:
            checks.check_finite(data)
    return lifted
