"""Kernels, from what users pass."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import checks
from centroidal.rows.products import Kernel
from centroidal.rows.protocol import Doubles


def as_gamma(gamma: Any) -> float | None:
    """None if it is to be chosen."""
    if gamma is None or (isinstance(gamma, str) and gamma == "auto"):
        return None
    if not checks.as_tolerance(gamma, "gamma"):
        raise ValueError("gamma must be positive, or 'auto'.")
    return float(gamma)


def function_kernel(function: Callable[[Any, Any], Any], data: NDArray[Any]) -> Kernel:
    """It may take two matrices, as for scikit-learn's SVC, or two rows, as for its `pairwise_kernels`."""
    d = data.shape[1]
    counts = (2, 3) if d > 3 else (4, 5)  # neither is d, so no function of rows gives this shape by accident
    try:
        takes_matrices = (
            np.shape(function(*(np.resize(data[:5], (count, d)).astype(float) for count in counts))) == counts
        )
    except (ValueError, TypeError, IndexError):
        takes_matrices = False

    def values(rows: Doubles, sites: Doubles) -> Doubles:
        found = function(rows, sites) if takes_matrices else [[function(a, b) for b in sites] for a in rows]
        return checks.as_shaped(found, "The kernel's result", (len(rows), len(sites)))

    return Kernel("callable", function=values)


def check_gram_size(n: int, copies: int = 1) -> None:
    advice = "Use landmarks='auto', or a count such as landmarks=1000."
    checks.check_memory(8 * n * n * copies, f"The exact Gram matrix of {n:,} x {n:,} values", advice)


def as_landmarks(landmarks: Any, k: int) -> int | str | None:
    if landmarks is None or isinstance(landmarks, str):
        return (
            landmarks if landmarks is None else checks.as_choice(landmarks, "landmarks", ["auto"], ", None or a count")
        )
    if checks.as_count(landmarks, "landmarks") < k:
        raise ValueError(f"landmarks={landmarks} is less than n_clusters={k}.")
    return int(landmarks)
