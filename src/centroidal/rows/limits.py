"""The values that float64 can square, and the refusal of those that it cannot."""

from collections.abc import Iterator
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.matrix import Matrix

LARGEST = 1e140
SMALLEST_SPREAD = 1e-130
MAX_COLUMNS = 1_000_000  # the float32 error bound grows with the width, and past this it says nothing


def _blocks(X: Matrix) -> Iterator[tuple[int, Matrix]]:
    step = max(1, 2**20 // X.shape[1])
    return ((start, X[start : start + step]) for start in range(0, len(X), step))


def refuse_value(value: float, row: int, column: int, name: str = "X") -> NoReturn:
    place = f"at row {row}, column {column}"
    if np.isnan(value):
        raise ValueError(f"{name} contains NaN {place}. Drop or fill in the missing values.")
    if np.isinf(value):
        raise ValueError(f"{name} contains infinity {place}.")
    raise ValueError(
        f"{name} contains {value:.3g} {place}. Squared distances overflow float64 when magnitudes pass {LARGEST:g}: "
        "rescale the data."
    )


def check_values(X: Matrix, name: str = "X") -> None:
    """Raise ValueError at the first NaN, infinity or overlarge value."""
    for start, block in _blocks(X) if X.dtype.kind == "f" else ():
        good = np.abs(block) <= LARGEST if X.dtype == np.float64 else np.isfinite(block)
        if not good.all():
            row, column = np.argwhere(~good)[0]
            refuse_value(float(block[row, column]), start + row, column, name)


def check_spread(spread: float) -> float:
    if 0 < spread < SMALLEST_SPREAD:
        raise ValueError(
            f"The values in X differ by at most {spread:.3g}. Squared distances underflow float64 at magnitudes below "
            f"{SMALLEST_SPREAD:g}: rescale the data."
        )
    return spread


def inverse_lengths(squares: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    """The factors that give rows of these squared norms a length of 1."""
    if squares.min() < SMALLEST_SPREAD**2:
        raise ValueError(
            f"{name} has a zero vector (of length below {SMALLEST_SPREAD:g}) at row "
            f"{np.argmax(squares < SMALLEST_SPREAD**2)}. It has no direction, so no cosine: drop that row."
        )
    return 1 / np.sqrt(squares)


def checked_spread(X: Matrix, centers: Matrix) -> float:
    """Read everything, refuse what is out of range, and return the widest column's range."""
    check_values(X)
    check_values(centers, "centers")
    high, low = centers.max(axis=0).astype(np.float64), centers.min(axis=0).astype(np.float64)
    for _, block in _blocks(X):
        high, low = np.maximum(high, block.max(axis=0)), np.minimum(low, block.min(axis=0))
    return check_spread(float((high - low).max()))


def refuse_overflow(X: Matrix | None = None) -> NoReturn:
    """Explain a cost that is not finite."""
    if X is not None:
        check_values(X)
    raise ValueError("The cost overflows float64 at this magnitude of values and weights: rescale one or the other.")
