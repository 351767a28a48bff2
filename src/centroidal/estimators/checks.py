"""Turn what users pass into what the methods trust, or say what is wrong with it.

The values in X are not read here: the first pass finds NaN and infinity at no extra cost (`rows/limits.py`).
"""

import itertools
import numbers
import os
from collections.abc import Collection
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from centroidal.methods.covariance import whiteners
from centroidal.rows import limits, sparse
from centroidal.rows.protocol import Centers, Doubles
from centroidal.rows.spread.blocks import Blocks
from centroidal.rows.spread.weights import Weights
from centroidal.runtime import memory
from centroidal.runtime.device import OnDevice, to_host

RandomSource = int | np.random.Generator | np.random.RandomState | None


def _is_ready(X: Any) -> bool:
    return type(X) is np.ndarray and X.dtype.kind in "fiub" and X.itemsize <= 8 and X.dtype.isnative and X.flags.aligned


def as_matrix(X: Any, name: str = "X", any_width: bool = False) -> NDArray[Any]:
    """A 2-D array of real numbers with a row and a column, copied only if it has to be."""
    if isinstance(X, (Blocks, OnDevice)):
        return cast(NDArray[Any], X)
    if not (_is_ready(X) and X.ndim == 2 and X.size):
        if isinstance(X, (str, os.PathLike)):
            raise TypeError(f"{name} has to be an array here, not a name such as {str(X)[:80]!r}: load the file first.")
        X = _convert(X, name)
    if X.shape[1] > limits.MAX_COLUMNS and not any_width:
        raise ValueError(f"{name} has {X.shape[1]:,} columns, and the limit is {limits.MAX_COLUMNS:,}.")
    return X


def as_data(X: Any) -> Any:
    """A matrix as `as_matrix` gives it, or a tidy sparse one."""
    if not hasattr(X, "tocsr"):
        return as_matrix(X)
    if X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "fiub" or X.shape[1] >= 2**31:
        raise ValueError(f"X must have rows and under 2^31 columns of real numbers, got {X.dtype} of shape {X.shape}.")
    return sparse.tidy(X)


def check_finite(data: Any) -> None:
    """Read every value now, for a method that may not."""
    if isinstance(data, (np.ndarray, Blocks)):  # a sparse matrix has been read
        limits.check_values(data)


def check_not_negative(matrix: Any, word: str) -> None:
    """Also refuses what is not finite. `word` says what an entry is."""
    if not 0 <= float(matrix.min()) <= float(matrix.max()) <= limits.LARGEST:
        check_finite(matrix)
        row, column = np.unravel_index(matrix.argmin(), matrix.shape)
        raise ValueError(
            f"Negative values in data: X has the negative {word} {matrix[row, column]:g} at row {row}, column {column}."
        )


def check_symmetric(matrix: Any, word: str) -> None:
    """Of a matrix, dense or sparse, but for the rounding of float32."""
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"A precomputed X must be a square matrix, but its shape is {matrix.shape}.")
    check_finite(matrix)
    n, slack = matrix.shape[0], 1e-6 * max(float(matrix.max()), -float(matrix.min()))
    step = 256 if isinstance(matrix, np.ndarray) else n
    for top, left in itertools.combinations_with_replacement(range(0, n, step), 2):
        rows, columns = slice(top, top + step), slice(left, left + step)
        gaps = abs(matrix[rows, columns].astype(np.float64) - matrix[columns, rows].T)
        if gaps.max() > slack:
            i, j = np.add(np.unravel_index(gaps.argmax(), gaps.shape), (top, left))
            raise ValueError(
                f"X is asymmetric: the {word} X[{i}, {j}] is {matrix[i, j]:g}, but X[{j}, {i}] is {matrix[j, i]:g}. "
                "It must be symmetric."
            )


def _convert(X: Any, name: str) -> NDArray[Any]:
    from sklearn.utils import check_array

    X = to_host(X)
    if np.ma.is_masked(X):
        X = X.astype(np.float64).filled(np.nan)
    kinds = ["float64", "float32", "float16", "bool", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))]
    try:
        X = np.asarray(check_array(X, dtype=kinds, ensure_all_finite=False, input_name=name))
    except ValueError as error:
        for column in getattr(X, "columns", ()):
            try:
                np.asarray(X[column], np.float64)
            except (TypeError, ValueError):
                raise ValueError(f"Column {column!r} of {name} is not numeric: {error}") from error
        raise
    return X if _is_ready(X) else X.astype(np.float64)


def as_centers(centers: Any, name: str, d: int, dtype: np.dtype[Any]) -> Centers:
    """A finite copy with d columns."""
    given = as_matrix(centers.toarray() if hasattr(centers, "toarray") else centers, name, any_width=True)
    if given.shape[1] != d:
        raise ValueError(
            f"The shape of the {name} {given.shape} does not match the number of features of the data {d}."
        )
    limits.check_values(given, name)
    with np.errstate(over="ignore"):
        result = np.array(given, dtype, order="C")
    if result.itemsize < given.itemsize:
        limits.check_values(result, f"{name}, as {dtype} like X,")
    return result


def as_shaped(values: ArrayLike, name: str, shape: tuple[int, ...]) -> Doubles:
    """A finite copy."""
    array = np.array(values, np.float64, order="C")
    if array.shape != shape:
        raise ValueError(f"{name} should have the shape {shape}, but has {array.shape}.")
    limits.check_values(array.reshape(len(array), -1), name)
    return array


def as_whiteners(matrices: Doubles, name: str) -> Doubles:
    """Of one covariance matrix or several, in the same shape."""
    stacked = matrices.reshape(-1, *matrices.shape[-2:])
    deviations = np.sqrt(np.abs(np.diagonal(stacked, axis1=1, axis2=2)))[:, None]
    if (np.abs(stacked - stacked.mT) > 1e-6 * deviations * deviations.mT).any():
        raise ValueError(f"{name} must be symmetric and positive definite, but is not symmetric.")
    try:
        return whiteners(stacked).reshape(matrices.shape)
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} must be symmetric and positive definite, but is not positive definite.") from None


def check_memory(size: int, what: str, advice: str) -> None:
    """Refuse to allocate more bytes than three quarters of this machine's memory."""
    if size > 2**28 and size > 0.75 * (total := memory.total()):
        raise ValueError(
            f"{what} would take {size / 1e9:,.1f} GB, and there are {total / 1e9:,.1f} GB of memory. {advice}"
        )


def as_box(box: Any, d: int) -> tuple[Doubles, Doubles]:
    """Its lowest corner and its highest."""
    values = np.asarray(box, np.float64)
    if values.shape not in ((2 * d,), (2, d)):
        raise ValueError(
            f"A box has {d} lowest and then {d} highest coordinates, but this has the shape {values.shape}."
        )
    low, high = values.reshape(2, d)
    limits.check_values(values.reshape(2, d), "The box")
    if not (low < high).all():
        raise ValueError(f"The box is empty: {low.tolist()} is not below {high.tolist()} in every coordinate.")
    return low, high


def as_weights(sample_weight: ArrayLike | None, n: int) -> Doubles | None:
    """One finite, non-negative weight for each row, not all zero."""
    if sample_weight is None or isinstance(sample_weight, Weights):
        return cast(Any, sample_weight)
    weights = np.asarray(to_host(sample_weight), np.float64)
    weights = np.require(weights, requirements=["C", "A", "W"]) if weights.ndim else np.full(n, weights)
    if weights.shape != (n,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n} rows: expected ({n},).")
    limits.check_heaviest(limits.check_weights(weights))
    return weights


def as_count(value: Any, name: str) -> int:
    """An integer of at least 1."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, got {value!r}.")
    if value < 1:
        raise ValueError(f"{name} must be at least 1, got {value}.")
    return int(value)


def as_choice(value: Any, name: str, choices: Collection[str], others: str = "") -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}{others}, got {value!r}.")
    return value


def as_cluster_count(n_clusters: Any, n: int, fixed: int = 0, name: str = "n_clusters") -> int:
    k = as_count(n_clusters, name)
    if k < fixed:
        raise ValueError(f"n_clusters={k} is less than the {fixed} fixed_centers, which count toward it.")
    if k > n + fixed:
        raise ValueError(f"There are more clusters than rows: n_samples={n} should be >= {name}={k}.")
    return k


def as_tolerance(tol: Any, name: str = "tol") -> float:
    if isinstance(tol, bool) or not isinstance(tol, numbers.Real):
        raise TypeError(f"{name} must be a number, got {tol!r}.")
    if not 0 <= float(tol) < np.inf:
        raise ValueError(f"{name} must be finite and not negative, got {tol}.")
    return float(tol)


def as_generator(random_state: RandomSource) -> np.random.Generator:
    """None draws its seed from NumPy's global state, as scikit-learn does, so `np.random.seed` governs it."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return np.random.default_rng((random_state or np.random).randint(2**32, size=4, dtype=np.uint32))
    if isinstance(random_state, np.random.Generator):
        return random_state
    if not isinstance(random_state, numbers.Integral):
        raise TypeError(f"random_state must be an int, a Generator, a RandomState or None, got {random_state!r}.")
    if random_state < 0:
        raise ValueError(f"random_state must not be negative, got {random_state}.")
    return np.random.default_rng(random_state)
