"""Latitude and longitude, and points on the unit sphere."""

import numpy as np

from centroidal.rows.protocol import Centers, Doubles

EARTH_RADIUS = 6371.0088  # km: the IUGG mean


def from_degrees(latitude: Doubles, longitude: Doubles) -> Doubles:
    """One place gets one point, however its longitude is written."""
    turn = np.radians(longitude - 360 * (longitude >= 180) + 360 * (longitude < -180))
    ring = np.sin(np.radians(90 - np.abs(latitude)))
    return np.stack([ring * np.cos(turn), ring * np.sin(turn), np.sin(np.radians(latitude))], axis=1)


def to_degrees(points: Centers) -> Doubles:
    """Latitude and longitude, of points at any distance from the origin."""
    x, y, z = points.T
    return np.degrees(np.stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)], axis=1))
