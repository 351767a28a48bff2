"""The values that float64 can square, and the refusal of those that it cannot."""

import functools
from collections.abc import Iterator
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.matrix import Matrix
from centroidal.rows.spread.blocks import Blocks
from centroidal.rows.spread.store import Block, Summary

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
    if isinstance(X, Blocks):
        extremes(X)
        return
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


def _block_extremes(block: Block) -> Summary:
    return extremes(block.X)


def _widest(first: Summary, second: Summary) -> Summary:
    return np.minimum(first[0], second[0]), np.maximum(first[1], second[1])


def extremes(X: Matrix, name: str = "X") -> Summary:
    """Each column's lowest value and its highest. Refuses what is out of range."""
    if isinstance(X, Blocks):
        X.extremes = X.extremes or X.fold(_block_extremes, _widest)
        return X.extremes
    low, high = (
        ends.astype(np.float64) for ends in functools.reduce(_widest, (_ends(block) for _, block in _blocks(X)))
    )
    if not np.maximum(-low, high).max() <= LARGEST:
        check_values(X, name)
    return low, high


def _ends(block: Matrix) -> Summary:
    """NumPy reduces short rows slowly, so many are laid side by side first."""
    (n, d), group = block.shape, 1 + 256 // block.shape[1]
    if n < 8 * group or not block.flags.c_contiguous:
        return block.min(axis=0), block.max(axis=0)
    wide, rest = block[: n - n % group].reshape(-1, group * d), block[-group:]
    return tuple(pick(np.vstack([pick(wide, axis=0).reshape(group, d), rest]), axis=0) for pick in (np.min, np.max))


def checked_spread(X: Matrix, centers: Matrix) -> float:
    """Read everything, refuse what is out of range, and return the widest column's range."""
    low, high = _widest(extremes(X), extremes(centers, "centers"))
    return check_spread(float((high - low).max()))


def check_weights(weights: NDArray[np.float64]) -> float:
    """Refuse one that is negative or not finite. Returns the largest."""
    heaviest = float(weights.max())
    if not (weights.min() >= 0 and heaviest < np.inf):
        row = np.flatnonzero(~((weights >= 0) & (weights < np.inf)))[0]
        fault = "NaN" if np.isnan(weights[row]) else "negative" if weights[row] < 0 else "infinity"
        raise ValueError(f"sample_weight is {fault} at row {row}: weights must be finite and not negative.")
    return heaviest


def check_heaviest(heaviest: float) -> None:
    if heaviest == 0:
        raise ValueError("Every sample_weight is zero: at least one weight must be a non-zero number.")
    if not 1e-100 <= heaviest <= 1e100:
        raise ValueError(f"The largest sample_weight is {heaviest:.3g}: rescale them to between 1e-100 and 1e100.")


def refuse_overflow(X: Matrix | None = None) -> NoReturn:
    """Explain a cost that is not finite."""
    if X is not None:
        check_values(X)
    raise ValueError("The cost overflows float64 at this magnitude of values and weights: rescale one or the other.")
