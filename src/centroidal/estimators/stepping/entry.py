"""The `steps` function."""

from collections.abc import Iterator
from importlib import import_module
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks, kernels
from centroidal.estimators.stepping.frames import Frame, Plan
from centroidal.methods.seeding import SEEDINGS
from centroidal.rows import limits
from centroidal.runtime import blas

# Each method's module and function. Some of the modules import scikit-learn, which takes a second.
METHODS = {
    "kmeans": ("means", "kmeans"),
    "kcenter": ("covering", "kcenter"),
    "mahalanobis": ("gaussians", "mahalanobis"),
    "mixture": ("gaussians", "mixture"),
    "kernel": ("curved", "kernel"),
    "spectral": ("curved", "spectral"),
    "lift": ("curved", "lifted"),
    "cvt": ("means", "cvt"),
    "cells": ("means", "cells"),
}
KERNELS = ("rbf", "linear", "lift")


def steps(
    X: ArrayLike,
    n_clusters: int,
    method: str = "kmeans",
    *,
    init: str | ArrayLike = "k-means++",
    search: bool = True,
    kernel: Literal["rbf", "linear", "lift"] = "rbf",
    gamma: float | None = None,
    random_state: checks.RandomSource = None,
) -> Iterator[Frame]:
    """Walk through any method, as the playground does. Each step is computed when it is asked for.

    Parameters
    ----------
    X : array-like of shape (n, d)
    n_clusters : int
    method : str, default="kmeans"
        "kmeans", "kcenter", "mahalanobis", "mixture", "kernel", "spectral", "lift", "cvt" (in the bounding box, for
        two columns) or "cells" (centers that stay put).
    init : "k-means++", "random", "farthest" or array-like of shape (n_clusters, d)
        "kcenter" starts on the row nearest to the first center. "kernel", "spectral" and "lift" take no array.
    search : bool, default=True
        After the textbook method, show what the estimator's default adds to it.
    kernel : "rbf", "linear" or "lift", default="rbf"
    gamma : float, optional
        Of the RBF kernel, for "kernel" and "spectral". By default it is chosen.
    random_state : int, Generator, RandomState or None

    Yields
    ------
    Frame
        With a ``phase``, a ``text`` that says what has happened and, where the step has them, ``labels``, ``centers``,
        ``cost``, ``bound``, ``radius``, ``witness`` and ``ellipses``. `centroidal.plot.step` draws one.

    Examples
    --------
    >>> from centroidal import steps
    >>> run = steps([[0], [1], [2], [8], [9], [10]], 2, init=[[0], [1]], search=False)
    >>> [frame.phase for frame in run]
    ['assign', 'update', 'assign', 'update', 'assign', 'result']
    """
    data = np.ascontiguousarray(checks.as_matrix(X), np.float64)
    limits.checked_spread(data, data[:1])
    (n, d), (module, name) = data.shape, METHODS[checks.as_choice(method, "method", METHODS)]
    k, seeding, start = checks.as_count(n_clusters, "n_clusters"), "k-means++", None
    if isinstance(init, str):
        seeding = checks.as_choice(init, "init", SEEDINGS, " or an array")
    elif module == "curved":
        raise ValueError(f"The centers of {method!r} lie in another space than the rows, so init cannot be an array.")
    else:
        start = checks.as_shaped(init, "init", (k, d))
    if start is None or method not in ("cells", "cvt"):
        checks.as_cluster_count(k, n)
    if method == "cvt" and d != 2:
        raise ValueError(f"'cvt' takes two columns, but X has {d}.")
    kind, rng = checks.as_choice(kernel, "kernel", KERNELS), checks.as_generator(random_state)
    plan = Plan(data, k, seeding, start, bool(search), kind, kernels.as_gamma(gamma), rng)

    def frames() -> Iterator[Frame]:
        yield from getattr(import_module(f"{__package__}.{module}"), name)(plan)

    run = frames()
    return iter(blas.serial()(lambda: next(run, None)), None)
