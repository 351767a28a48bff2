"""The leading eigenvectors of a symmetric operator, by block Lanczos, which finds repeated eigenvalues too."""

from collections.abc import Callable, Iterator

import numpy as np

from centroidal.rows.protocol import Doubles


def _orthonormal(block: Doubles, basis: Doubles) -> Doubles:
    for _ in range(2):  # once is not enough when little but rounding is left
        block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
    return block


def subspaces(apply: Callable[[Doubles], Doubles], start: Doubles, steps: int) -> Iterator[tuple[Doubles, Doubles]]:
    """Growing orthonormal bases, whose first vector lies along that of `start`, and the operator times each."""
    n, width = start.shape
    most = min(steps * width, n)
    basis, images, block = np.empty((n, most), order="F"), np.empty((n, most), order="F"), start
    for at in range(0, most, width):
        end = min(at + width, most)
        basis[:, at:end] = _orthonormal(block[:, : end - at], basis[:, :at])
        images[:, at:end] = block = apply(basis[:, at:end])
        yield basis[:, :end], images[:, :end]


def leading(basis: Doubles, images: Doubles, count: int) -> tuple[Doubles, Doubles, Doubles]:
    """The subspace's best guesses at the largest eigenvalues, their vectors, and the operator times those."""
    values, mixes = np.linalg.eigh(basis.T @ images)
    values, mixes = values[::-1][:count], mixes[:, ::-1][:, :count].copy()
    return values, basis @ mixes, images @ mixes
