"""A box around some points."""

import numpy as np

from centroidal.rows.protocol import Doubles


def padded(points: Doubles, margin: float, least: float) -> Doubles:
    """Its two corners. Each side grows at both ends by `margin` of itself, or by `least` of the longest."""
    low, high = (np.array([pick(column) for column in points.T]) for pick in (np.min, np.max))
    pad = np.maximum(margin * (high - low), least * ((high - low).max() or np.abs(low).max() or 1.0))
    return np.nextafter([low - pad, high + pad], [[-np.inf], [np.inf]])


def box_around(points: Doubles, margin: float, least: float) -> tuple[float, float, float, float]:
    """The same in the plane: left, bottom, right and top."""
    left, bottom, right, top = padded(points, margin, least).ravel().tolist()
    return left, bottom, right, top
