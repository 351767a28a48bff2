"""The values that float64 can square, and the refusal of those that it cannot."""

from typing import NoReturn

import numpy as np

from centroidal.kernels.cpu.matrix import Matrix

LARGEST = 1e140
SMALLEST_SPREAD = 1e-130
MAX_COLUMNS = 1_000_000  # the float32 error bound grows with the width, and past this it says nothing


def check_values(X: Matrix, name: str = "X") -> None:
    """Raise ValueError at the first NaN, infinity or overlarge value."""
    step = max(1, 2**20 // X.shape[1])
    for start in range(0, len(X) if X.dtype.kind == "f" else 0, step):
        block = X[start : start + step]
        good = np.abs(block) <= LARGEST if X.dtype == np.float64 else np.isfinite(block)
        if not good.all():
            row, column = np.argwhere(~good)[0]
            value, place = float(block[row, column]), f"at row {start + row}, column {column}"
            if np.isnan(value):
                raise ValueError(f"{name} contains NaN {place}. Drop or fill in the missing values.")
            if np.isinf(value):
                raise ValueError(f"{name} contains infinity {place}.")
            raise ValueError(
                f"{name} contains {value:.3g} {place}. Squared distances overflow float64 when magnitudes pass "
                f"{LARGEST:g}: rescale the data."
            )


def checked_spread(X: Matrix, centers: Matrix) -> float:
    """Read everything, refuse what is out of range, and return the widest column's range."""
    check_values(X)
    check_values(centers, "centers")
    high = np.maximum(X.max(axis=0), centers.max(axis=0), dtype=np.float64)
    low = np.minimum(X.min(axis=0), centers.min(axis=0), dtype=np.float64)
    spread = float((high - low).max())
    if 0 < spread < SMALLEST_SPREAD:
        raise ValueError(
            f"The values in X differ by at most {spread:.3g}. Squared distances underflow float64 at magnitudes below "
            f"{SMALLEST_SPREAD:g}: rescale the data."
        )
    return spread


def refuse_overflow(X: Matrix) -> NoReturn:
    """Explain a cost that is not finite."""
    check_values(X)
    raise ValueError("The cost overflows float64 at this magnitude of values and weights: rescale one or the other.")
