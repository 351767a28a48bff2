"""The Partition class."""

import operator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
from centroidal.geometry.partition import Cell, Walls
from centroidal.rows import limits
from centroidal.rows.homes import open_rows
from centroidal.rows.memory import MemoryRows
from centroidal.rows.protocol import Doubles, Indices, Labels
from centroidal.rows.small import SmallRows


def _queries(X: ArrayLike, d: int) -> Doubles:
    """Rows of d columns. One point may come as a vector."""
    data = checks.as_data(np.reshape(X, (1, -1)) if np.ndim(X) < 2 else X)
    if data.shape[1] != d:
        raise ValueError(f"X has {data.shape[1]} columns, but the sites have {d}.")
    return data


def _dense(X: ArrayLike, d: int) -> Doubles:
    data = _queries(X, d)
    if not isinstance(data, np.ndarray):
        raise TypeError("This call takes dense rows, not a sparse matrix.")
    return data


@dataclass(frozen=True, eq=False)
class Bisector:
    """The plane normal . x = offset, midway between two sites. The normal points from the first to the second."""

    normal: Doubles
    midpoint: Doubles

    @property
    def offset(self) -> float:
        return float(self.normal @ self.midpoint)

    @property
    def _direction(self) -> Doubles:
        return self.normal / np.hypot.reduce(self.normal, initial=0)

    @property
    def distance_from_origin(self) -> float:
        return abs(float(self._direction @ self.midpoint))

    def signed_distance(self, X: ArrayLike) -> Doubles:
        """Of each row, negative on the first site's side."""
        data = _dense(X, len(self.normal))
        limits.check_values(data)
        return (data - self.midpoint) @ self._direction

    def reflect(self, X: ArrayLike) -> Doubles:
        """Each row's mirror image."""
        return _dense(X, len(self.normal)) - 2 * self.signed_distance(X)[:, None] * self._direction


class Partition:
    """The cells that sites make in any dimension: each holds the points that are nearest to its site.

    Closed cells share their walls, and a label gives a tied point to the smallest index. Of equal sites, the first owns
    the cell and the others have none.

    Parameters
    ----------
    sites : array-like of shape (k, d)
    """

    def __init__(self, sites: ArrayLike) -> None:
        given = checks.as_matrix(sites, "sites", any_width=True)
        self.sites: Doubles = np.asarray(checks.as_centers(given, "sites", given.shape[1], np.dtype(float)), np.float64)
        self._walls, self._d = Walls(self.sites), given.shape[1]

    def _index(self, i: int) -> int:
        if not 0 <= operator.index(i) < len(self.sites):
            raise ValueError(f"There is no site {i}: the sites are 0 to {len(self.sites) - 1}.")
        return operator.index(i)

    def assign(self, X: ArrayLike) -> Labels:
        """Each row's nearest site."""
        return open_rows(_queries(X, self._d)).nearest(self.sites)

    def ties(self, x: ArrayLike) -> Indices:
        """All the sites that are nearest to one point, in float64. The first is its label."""
        point = _dense(x, self._d)
        if len(point) != 1:
            raise ValueError(f"ties takes one point, got {len(point)}.")
        squares = SmallRows(point).all_squares(self.sites)[0]
        return np.flatnonzero(squares == squares.min())

    def scores(self, X: ArrayLike) -> Doubles:
        """m . x - |m|^2 / 2 for each row x and site m, of shape (n, k). The label is the argmax, up to rounding."""
        data = _queries(X, self._d)
        checks.check_finite(data)
        scores = np.asarray(data @ self.sites.T)
        scores -= np.einsum("ij,ij->i", self.sites, self.sites) / 2
        return scores

    def margin(self, X: ArrayLike) -> Doubles:
        """Each row's distance to the nearest wall of its own cell. It is infinite if there is only one cell."""
        return MemoryRows(_dense(X, self._d)).rivals(self.sites).margins

    def bisector(self, i: int, j: int) -> Bisector:
        first, second = self.sites[self._index(i)], self.sites[self._index(j)]
        if (first == second).all():
            raise ValueError(f"Sites {i} and {j} are the same point, so they have no bisector.")
        return Bisector(second - first, (first + second) / 2)

    def halfspaces(self, i: int) -> tuple[Doubles, Doubles]:
        """(A, c), with a row for each other site in order: the closed cell is ``A @ x <= c``."""
        site, others = self.sites[self._index(i)], np.delete(self.sites, i, axis=0)
        normals = others - site
        offsets = np.einsum("ij,ij->i", normals, (others + site) / 2)
        offsets[:i][~normals[:i].any(axis=1)] = -1  # an earlier copy leaves this site nothing
        return normals, offsets

    def neighbors(self, i: int) -> Indices:
        """The sites whose cells share a wall with this one's, in rising order. A corner or an edge is not enough."""
        return self._walls.neighbors(self._index(i))

    def is_bounded(self, i: int) -> bool:
        """Whether the cell is bounded, as an empty one is."""
        return self._walls.is_bounded(self._index(i))

    def cell(self, i: int, box: ArrayLike) -> Cell:
        """The cell's ``vertices`` and ``volume`` inside a box: its d lowest coordinates and then its d highest."""
        return self._walls.cell(self._index(i), *checks.as_box(box, self._d))
