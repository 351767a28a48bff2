"""How rows of any width are laid on the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import checks
from centroidal.rows.products import whiten
from centroidal.rows.protocol import Doubles


@dataclass(frozen=True)
class View:
    origin: Doubles
    axes: Doubles  # (d, 2)
    names: tuple[str, str]
    aspect: float = 1.0

    @property
    def is_whole(self) -> bool:
        """Whether the page is the rows' own space, so that walls and balls can be drawn truly."""
        return len(self.origin) == 2

    def place(self, rows: NDArray[Any]) -> Doubles:
        return whiten(rows, self.origin, self.axes)

    def rows_at(self, points: Doubles) -> Doubles:
        return points @ self.axes.T


def view_of(X: Any, names: Sequence[str] | None, globe: bool = False) -> tuple[NDArray[Any], View]:
    """The rows, and themselves, a map or, above two columns, their first two principal components."""
    rows = checks.as_matrix(X)
    checks.check_finite(rows)
    d, names = rows.shape[1], [str(name) for name in (getattr(X, "columns", ()) if names is None else names)]
    names = names if len(names) == d else [f"column {at + 1}" for at in range(min(d, 2))]
    if globe:
        middle = np.radians(np.clip((rows[:, 0].min() + rows[:, 0].max()) / 2, -70, 70))
        wide = np.ptp(rows[:, 0]) > 90
        return rows, View(np.zeros(2), np.eye(2)[::-1], ("longitude", "latitude"), 1.0 if wide else 1 / np.cos(middle))
    if d <= 2:
        return rows, View(np.zeros(d), np.eye(d, 2), (names[0], names[1] if d == 2 else ""))
    from sklearn.utils.extmath import randomized_svd

    some = np.asarray(rows[:: 1 + rows.size // 2**21], np.float64)
    origin = some.mean(axis=0)
    some = (some - origin) / (np.abs(some - origin).max() or 1)
    _, lengths, directions = randomized_svd(np.vstack([some, np.zeros(d)]), 2, random_state=0)
    shares = lengths**2 / (np.square(some).sum() or 1)
    first, second = (
        f"principal component {at + 1} of {d} ({share:.0%} of the variance)" for at, share in enumerate(shares)
    )
    return rows, View(origin, directions.T, (first, second))
