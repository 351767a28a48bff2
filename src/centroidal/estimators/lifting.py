"""The lift onto a paraboloid."""

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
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
    checks.check_finite(data)
    return np.c_[data, np.einsum("ij,ij->i", data, data, dtype=np.float64)].astype(np.float64, copy=False)
