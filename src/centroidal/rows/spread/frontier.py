"""Farthest-first over blocks, in batches, with the picks that it makes in memory."""

import secrets
from typing import Any

import numpy as np

from centroidal.rows.protocol import Centers, Doubles, Indices


class SpreadFrontier:
    """Implements `Frontier`. A pass finds the farthest rows, and picks go on among those while that is safe."""

    def __init__(self, rows: Any, given: Centers) -> None:
        self._rows, self._centers, self._owner = rows, np.array(given, np.float64), secrets.token_hex(8)
        self._size = int(np.clip(rows.X.store.block_bytes / (8 * rows.shape[1] + 48), 256, 2**18))

    def advance(self, most: int, floor: float) -> tuple[Indices, Doubles]:
        size = min(self._size, 2048 * most)
        rows, squares = self._rows.extremes(self._centers, size + 1, owner=self._owner)
        bar = max(floor, squares[size]) if len(rows) > size else floor
        if squares[0] <= floor:
            return rows[:0], squares[:0]
        inside = np.sort(rows[squares > bar]) if squares[0] > bar else rows[:1]  # of equals, the first is next
        points = self._rows.subset(inside)
        frontier, batches = points.frontier(self._centers, None), []
        while most and len((batch := frontier.advance(most, bar if squares[0] > bar else floor))[0]):
            batches.append(batch)
            most -= len(batch[0])
        picks, radii = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        self._centers = np.concatenate([self._centers, points.take(picks)])
        return inside[picks], radii

    def witness(self) -> tuple[int, float]:
        rows, squares = self._rows.extremes(self._centers, 1, owner=self._owner)
        return int(rows[0]), float(squares[0])

    def state(self) -> tuple[Any, Any]:
        labels = self._rows.nearest(self._centers)
        return labels, self._rows.squared_distances(self._centers, labels)
