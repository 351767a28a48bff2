"""Made-up points. Each preset gives the same ones for the same count."""

from collections.abc import Callable

import numpy as np

from centroidal.rows.protocol import Doubles

Maker = Callable[[int, np.random.Generator], Doubles]


def _blobs(n: int, rng: np.random.Generator) -> Doubles:
    middles = np.array([[-5.2, 2.2], [-0.6, 3.0], [4.6, 2.0], [-3.0, -2.4], [2.6, -2.2]])
    return middles[np.arange(n) % 5] + 0.8 * rng.standard_normal((n, 2))


def _unequal(n: int, rng: np.random.Generator, every: int = 6) -> Doubles:
    tight = (np.arange(n) % every == every - 1)[:, None]
    return np.where(tight, 0.2, 1.4) * rng.standard_normal((n, 2)) + tight * [5.0, 0]


def _stretched(n: int, rng: np.random.Generator) -> Doubles:
    bars = rng.standard_normal((n, 2)) * [2.4, 0.22] + (np.arange(n) % 3 - 1)[:, None] * [0.6, 1.7]
    return bars @ np.array([[0.87, 0.5], [-0.5, 0.87]])


def _rings(n: int, rng: np.random.Generator) -> Doubles:
    turns, radii = rng.uniform(0, 2 * np.pi, n), 1 + 2 * (np.arange(n) % 2)
    return radii[:, None] * np.c_[np.cos(turns), np.sin(turns)] + 0.1 * rng.standard_normal((n, 2))


def _moons(n: int, rng: np.random.Generator) -> Doubles:
    turns, sides = np.linspace(0, np.pi, n), 2 * (np.arange(n) % 2) - 1
    return 3 * sides[:, None] * np.c_[np.cos(turns) - 0.5, np.sin(turns) - 0.25] + 0.17 * rng.standard_normal((n, 2))


# A maker, and the k that suits it.
PRESETS: dict[str, tuple[Maker, int]] = {
    "blobs": (_blobs, 5),
    "unequal": (_unequal, 2),
    "stretched": (_stretched, 3),
    "rings": (_rings, 2),
    "moons": (_moons, 2),
    "uniform": (lambda n, rng: rng.uniform([-6, -4], [6, 4], (n, 2)), 12),
    "blank": (lambda n, rng: np.empty((0, 2)), 3),
}


def make(name: str, n: int) -> Doubles:
    return PRESETS[name][0](n, np.random.default_rng(0))


def ten_beside_a_thousand() -> Doubles:
    return _unequal(1010, np.random.default_rng(0), 101) + np.outer(np.arange(1010) % 101 == 100, [2.0, 0])
