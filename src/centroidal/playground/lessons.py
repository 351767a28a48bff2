"""Cases with known answers, each a state of the page and a caption."""

from dataclasses import dataclass
from typing import Any

from centroidal.playground import presets

_END = 9999  # a step past the last


@dataclass(frozen=True)
class Lesson:
    title: str
    caption: str
    state: dict[str, Any]
    points: Any = None  # its own, if the state names no preset
    box: tuple[float, ...] = ()  # the lowest corner and the highest, if the points do not set them


def _sites(
    title: str,
    caption: str,
    sites: list[list[float]],
    points: list[list[float]],
    box: tuple[float, ...],
    layers: str = "",
) -> Lesson:
    state = {"method": "cells", "k": len(sites), "start": sites, "layers": ["cells", *layers.split()]}
    return Lesson(title, caption, state, points, box)


def _pair(data: str | None, k: int, method: str, versus: str, **more: Any) -> dict[str, Any]:
    return {"k": k, "method": method, "versus": versus, "step": _END, **more} | ({"data": data} if data else {})


LESSONS = {
    "lloyd": Lesson(
        "Lloyd's two steps",
        "Points go to their nearest center, and centers move to their means. Neither step can raise the cost. From "
        "these random seeds the method gets stuck, and only a swap frees it. Press play.",
        {"data": "blobs", "k": 5, "seeding": "random", "seed": 2},
    ),
    "cvt": Lesson(
        "A centroidal tessellation",
        "On a whole region, integrals replace the sums. The cells relax toward hexagons. Press play.",
        {"data": "uniform", "method": "cvt", "k": 24, "seeding": "random"},
    ),
    "bisector": _sites(
        "A wall is a bisector",
        "Sites at (0, 0) and (4, 2) share the wall 4x + 2y = 10, through (2, 1). Each is the other's mirror image.",
        [[0, 0], [4, 2]], [[2, 1]], (-2, -2, 6, 4), "bisectors dual",
    ),
    "tie": _sites(
        "A tie",
        "The one edge is the whole line x = 3. The point (3, 5) lies at a squared distance of 34 from both sites, and "
        "gets the lower label, 0.",
        [[0, 0], [6, 0]], [[3, 5]], (-2, -2, 8, 7),
    ),
    "vertex": _sites(
        "Three sites, one vertex",
        "Three rays meet at (2, 2), the center of the circle through the sites; its squared radius is 8. The point "
        "(3, 1) has squared distances 10, 2 and 18, and (2, 1) ties sites 0 and 1.",
        [[0, 0], [4, 0], [0, 4]], [[3, 1], [2, 1]], (-2, -2, 6, 6), "dual circles",
    ),
    "empty-circle": _sites(
        "The empty circle",
        "A fourth site at (1, 1) lies inside the old circle, so that triangle is gone. Sites 0, 1 and 3 now have a "
        "circle around (2, -1), of squared radius 5. Only the inner site's cell is bounded.",
        [[0, 0], [4, 0], [0, 4], [1, 1]], [[3, 1]], (-4, -4, 8, 8), "dual circles",
    ),
    "square": _sites(
        "Four on one circle",
        "Four cells share the one vertex (1, 1). A shared corner makes no neighbors, so there are four pairs and no "
        "diagonal, although either diagonal would triangulate the square.",
        [[0, 0], [2, 0], [2, 2], [0, 2]], [[1, 1]], (-1, -1, 3, 3), "dual circles",
    ),
    "strips": _sites(
        "Sites on a line, and twins",
        "When all sites lie on one line, the edges are whole lines. Site 3 lies on site 1, which came first and so "
        "owns the cell. Drag one twin off the other.",
        [[0, 0], [2, 1], [4, 2], [2, 1]], [[1.5, 2]], (-2, -2, 6, 4),
    ),
    "margin": _sites(
        "The margin",
        "The point (0.5, 0) belongs to site 0. Its second-nearest site is 1, but the nearest wall is the one it "
        "shares with site 2, at a distance of 1.",
        [[0, 0], [-1.5, 0], [3, 0]], [[0.5, 0]], (-3, -2, 4, 2),
    ),
    "units": _sites(
        "Units are part of the model",
        "The origin is nearer to site 1, at (2, 0), than to site 0, at (0, 3). The next lesson doubles every x.",
        [[0, 3], [2, 0]], [[0, 0]], (-2, -2, 6, 5),
    ),
    "doubled": _sites(
        "The same, with x doubled",
        "Site 1 now lies at (4, 0), and the origin goes to site 0. Standardizing columns is such a change of units.",
        [[0, 3], [4, 0]], [[0, 0]], (-2, -2, 6, 5),
    ),
    "space": _sites(
        "Four sites in space",
        "In three dimensions the walls are planes, and each of four cells has three of them. Drag to turn the view.",
        [[-1, -1, -0.7], [1.2, -0.8, -0.6], [0, 1.2, -0.7], [0, 0, 1.1]], [[0.5, -0.5, 0]], (-1.6,) * 3 + (1.6,) * 3,
    ),
    "factor-two": Lesson(
        "Farthest-first can be twice off",
        "From 0 it picks 10, and the radius falls from 10 to 2. The best centers, 1 and 9, reach 1: the factor of 2 "
        "in the guarantee cannot be improved.",
        {"method": "kcenter", "k": 2, "start": [[0, 0], [10, 0]], "layers": []},
        [[x, 0] for x in (0, 1, 2, 8, 9, 10)], (-3, -3, 13, 3),
    ),
    "witness": Lesson(
        "The witness",
        "From 3 it picks 9, and the witness, 0, sets a radius of 3. These three points lie at least 3 apart, and two "
        "of them must share a center. So no two centers reach below 1.5.",
        {"method": "kcenter", "k": 2, "start": [[3, 0], [9, 0]], "layers": [], "search": False, "step": _END},
        [[x, 0] for x in (0, 2, 3, 9)], (-1, -3.5, 13, 3.5),
    ),
    "fringe": Lesson(
        "A bisector ignores size",
        "Ten tight points lie beside a thousand wide ones. The small cluster's center takes the wide one's fringe, "
        "and is dragged into it. A mixture knows of size and spread.",
        _pair(None, 2, "kmeans", "mixture", start=[[0, 0], [7, 0]], search=False), presets.ten_beside_a_thousand(),
    ),
    "tilt": Lesson(
        "One covariance tilts the walls",
        "k-means cuts across stretched clusters. Under a covariance that all share, the walls stay flat but turn.",
        _pair("stretched", 3, "kmeans", "mahalanobis"),
    ),
    "quadrics": Lesson(
        "One for each bends them",
        "With a covariance for each cluster the walls are quadrics: here, an ellipse around the tight one.",
        _pair("unequal", 2, "mahalanobis", "mixture"),
    ),
    "lift": Lesson(
        "The lift",
        "On rings of radius 1 and 3, k-means is right half of the time. Raised to x² + y², the rings lie at two "
        "heights, and a plane parts them.",
        _pair("rings", 2, "kmeans", "lift", n=300, step=6),
    ),
    "linear": Lesson(
        "A linear kernel is k-means",
        "Kernel k-means needs only dot products. With the plain one, it takes the steps of k-means.",
        _pair("blobs", 5, "kmeans", "kernel", kernel="linear", search=False),
    ),
    "lift-kernel": Lesson(
        "The lift as a kernel",
        "The kernel x·y + |x|²|y|² is the dot product of lifted points, so it parts the rings without lifting them.",
        _pair("rings", 2, "kmeans", "kernel", n=300, kernel="lift"),
    ),
    "relaxation": Lesson(
        "From kernels to eigenvectors",
        "No clustering costs less than the Gram matrix's trace, less its k largest eigenvalues: the dashed line. "
        "k-means on the leading eigenvectors is spectral clustering.",
        _pair("moons", 2, "kernel", "spectral"),
    ),
}  # fmt: skip
