"""A validator in exact integer arithmetic, which shares nothing with the library, and inputs that strain it."""

from fractions import Fraction

import numpy as np
from hypothesis import strategies as st
from reference import uniform


def as_integers(points):
    """The points times one power of two, and that power."""
    ratios = [(Fraction(x), Fraction(y)) for x, y in np.asarray(points, float).tolist()]
    unit = max(value.denominator for pair in ratios for value in pair)
    return [(int(x * unit), int(y * unit)) for x, y in ratios], unit


def turn(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def circumcenter(a, b, c):
    lifts, area = [x * x + y * y for x, y in (a, b, c)], 2 * turn(a, b, c)
    x = turn(*((lift, p[1]) for lift, p in zip(lifts, (a, b, c), strict=True)))
    y = turn(*((p[0], lift) for lift, p in zip(lifts, (a, b, c), strict=True)))
    return Fraction(x, area), Fraction(y, area)


def square(a, b):
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2


def check_delaunay(points, result):
    """Triangles that turn left, pair up their sides and fill a convex hull tile it; then local circles suffice."""
    exact, unit = as_integers(points)
    firsts = {}
    assert result.owners.tolist() == [firsts.setdefault(point, at) for at, point in enumerate(exact)]
    hull, triangles = result.hull.tolist(), result.triangles.tolist()
    if not triangles:
        assert [exact[at] for at in hull] == sorted(firsts)
        assert not any(turn(exact[hull[0]], exact[hull[-1]], point) for point in firsts)
        return
    assert {corner for triangle in triangles for corner in triangle} == set(firsts.values())
    assert len(triangles) == 2 * len(firsts) - 2 - len(hull)
    sides = {(t[i - 2], t[i - 1]): (at, t[i]) for at, t in enumerate(triangles) for i in range(3)}
    assert len(sides) == 3 * len(triangles)
    assert {side for side in sides if side[::-1] not in sides} == {(hull[i - 1], hull[i]) for i in range(len(hull))}
    assert all(turn(exact[hull[i - 2]], exact[hull[i - 1]], exact[hull[i]]) >= 0 for i in range(len(hull)))
    assert hull[0] == min(hull)
    for t, neighbors, found in zip(triangles, result.neighbors.tolist(), result.circumcenters.tolist(), strict=True):
        corners = [exact[corner] for corner in t]
        assert turn(*corners) > 0
        center = circumcenter(*corners)
        radius = square(center, corners[0])
        for i in range(3):
            behind, far = sides.get((t[i - 1], t[i - 2]), (-1, None))
            assert neighbors[i] == behind
            assert far is None or square(center, exact[far]) >= radius
        error = square(center, [Fraction(value) * unit for value in found])
        assert error <= radius / 2**76 + square(center, (0, 0)) / 2**100


def grid(side):
    return np.indices((side, side)).reshape(2, -1).T / 1


def circle(n):
    angles = 2 * np.pi * np.arange(n) / n
    return np.c_[np.cos(angles), np.sin(angles)]


def turned(points, degrees):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ np.array([[c, s], [-s, c]])


HARD = {
    "map coordinates": uniform(100) + np.array([5e5, 5e6]),
    "tiny": uniform(100) * 1e-15,
    "subnormal": uniform(100) * 1e-300,
    "huge": uniform(100) * 1e130,
    "an outlier": np.vstack([uniform(2000), [1e7, 1e7]]),
    "many scales": uniform(400) * 10.0 ** np.linspace(-55, 55, 400)[:, None],
    "a turned grid": turned(grid(10), 30),
    "a decimal grid": grid(30) / 10,
    "one site": [(1, 2)],
    "two sites": [(6, 0), (0, 0)],
    "copies of one site": [(0.0, 2), (-0.0, 2)] * 200,
    "a line": np.outer([3, 1, 4, 1, 5, 9, 2, 6], [2, -1]),
    "nearly a line": np.outer(np.arange(300) / 10, [1, 1 / 3]),
    "a line and a point": np.vstack([np.outer(np.arange(300), [0, 1]), [5, 5]]),
    "copies": np.tile(uniform(7), (300, 1)),
    **{f"{n}-gon": circle(n) for n in [*range(4, 21), 1000]},
}


@st.composite
def awkward_points(draw):
    """Rich in grids, circles, lines and near-duplicates."""
    kinds = draw(st.lists(st.sampled_from(["grid", "lattice", "circle", "line", "noise"]), min_size=1, max_size=3))
    degrees, offset = draw(st.sampled_from([0, 30, 45, 90])), draw(st.sampled_from([0, 1, 5e6]))
    nudges, rng = draw(st.integers(0, 3)), np.random.default_rng(draw(st.integers(0, 2**32)))
    n = int(rng.integers(1, 40))
    shapes = {
        "grid": grid(n % 7 + 1) / 10,
        "lattice": rng.integers(-5, 6, (n, 2)),
        "circle": circle(n),
        "line": np.outer(rng.random(n), [1, 2]),
        "noise": rng.random((n, 2)),
    }
    points = turned(np.vstack([shapes[kind] for kind in kinds]), degrees) + offset
    for _ in range(nudges):
        twins = points[rng.integers(len(points), size=5)]
        points = np.vstack([points, twins * (1 + rng.integers(-1, 2, (5, 2)) * 2.0**-52)])
    return rng.permutation(points)
