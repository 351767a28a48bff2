"""Kernel values and matrix products on the pool's threads, with the same bits for a row wherever it stands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np

from centroidal.kernels.cpu import gram, matrix
from centroidal.rows.norms import columns_of
from centroidal.rows.plan import round_up
from centroidal.rows.protocol import Doubles
from centroidal.rows.spread.blocks import Blocks
from centroidal.runtime import pool

Matrix = Any  # an array, or `Blocks`
_KINDS = {"rbf": gram.RBF, "laplacian": gram.LAPLACIAN}


def _evaluate(X: Matrix, columns: Doubles, count: int, kind: int = gram.LINEAR, gamma: float = 0.0) -> Doubles:
    """With columns up to a multiple of 16."""
    rows, width = np.ascontiguousarray(X, np.float64), round_up(count, 16)
    rows = np.resize(rows, (gram.ROWS, X.shape[1])) if len(X) < gram.ROWS else rows
    out, time = np.empty((len(rows), width)), len(rows) * (len(columns) * 0.7 + width * (0.3 + (kind > 0)))
    whole = len(rows) // gram.ROWS * gram.ROWS
    gram.evaluate(pool.job(whole, time, gram.ROWS), matrix.view(rows), columns, kind, gamma, out)
    if whole < len(rows):
        gram.evaluate(
            pool.job(gram.ROWS, 1.0), matrix.view(rows[-gram.ROWS :]), columns, kind, gamma, out[-gram.ROWS :]
        )
    return out[: len(X)]


def product(A: Matrix, B: Doubles) -> Doubles:
    """A[:, : len(B)] @ B"""
    return _evaluate(A, columns_of(B.T), B.shape[1])[:, : B.shape[1]]


def by_blocks(X: Matrix, step: int, function: Callable[[Matrix], Doubles], dtype: Any = np.float64) -> Matrix:
    """Stack the function's results for so many rows at a time. For `Blocks`, that is put off."""
    if isinstance(X, Blocks):
        return X.map(partial(by_blocks, step=step, function=function, dtype=dtype))
    first = function(X[:step])
    out = np.empty((len(X), *first.shape[1:]), dtype)
    out[:step] = first
    for at in range(step, len(X), step):
        out[at : at + step] = function(X[at : at + step])
    return out


def whiten(X: Matrix, origin: Doubles, factor: Doubles) -> Doubles:
    """(X - origin) @ factor"""
    d, columns = factor.shape[1], columns_of(factor.T)
    return by_blocks(
        X, max(256, 2**18 // (len(origin) + 16)), lambda block: _evaluate(block - origin, columns, d)[:, :d]
    )


@dataclass(frozen=True)
class Kernel:
    name: str  # "linear", "polynomial", "rbf", "laplacian", "precomputed" or "callable"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0
    function: Callable[[Doubles, Doubles], Doubles] | None = None  # of two matrices

    def against(self, sites: Doubles) -> Callable[[Matrix], Doubles]:
        """The function from rows to their kernel values with the sites. Any further columns are padding."""
        if self.name == "precomputed":
            return lambda X: np.ascontiguousarray(X, np.float64)
        if function := self.function:
            return lambda X: function(np.asarray(X, np.float64), sites)
        columns, kind = columns_of(sites), _KINDS.get(self.name, gram.LINEAR)
        return lambda X: self._bend(_evaluate(X, columns, len(sites), kind, self.gamma))

    def _bend(self, values: Doubles) -> Doubles:
        for at in range(0, len(values) * (self.name == "polynomial"), step := 1 + 2**15 * len(values) // values.size):
            block = values[at : at + step]
            block[:] = base = block * self.gamma + self.coef0
            with np.errstate(over="ignore"):
                for _ in range(self.degree - 1):
                    block *= base
        return values

    def diagonal(self, X: Matrix) -> Doubles:
        """Each row's value with itself."""
        if isinstance(X, Blocks):
            return cast(Doubles, X.map(self.diagonal))
        if self.name in _KINDS:
            return np.ones(len(X))
        if self.function:
            return by_blocks(X, 8, lambda block: np.diagonal(self.against(np.asarray(block, np.float64))(block)))
        return self._bend(np.einsum("ij,ij->i", X, X, dtype=np.float64))


@dataclass(frozen=True)
class Expansion:
    """Vectors in a kernel's feature space, as sums of the sites' features."""

    kernel: Kernel
    sites: Doubles
    coefficients: Doubles  # (sites, vectors)

    def products(self, X: Matrix, dtype: Any = np.float64) -> Matrix:
        """The dot product of each row's features with each vector."""
        (count, width), values = self.coefficients.shape, self.kernel.against(self.sites)
        columns, step = columns_of(self.coefficients.T), max(64, 2**18 // count // 16 * 16)
        return by_blocks(X, step, lambda block: _evaluate(values(block), columns, width)[:, :width], dtype)
