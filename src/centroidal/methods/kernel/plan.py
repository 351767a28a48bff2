"""What is chosen before a fit: the kernel's gamma and origin, and the starts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.methods.kernel.fit import Starts
from centroidal.methods.kernel.width import choose_gamma
from centroidal.methods.landmarks import Sites
from centroidal.methods.spectral import auto
from centroidal.rows import residuals
from centroidal.rows.products import Kernel
from centroidal.rows.protocol import Doubles, Labels
from centroidal.rows.spread.blocks import look_up

_MOST_GUESSED = 2000  # rows for which an exact fit with a given gamma also tries the start from a graph


def far_origin(data: NDArray[Any]) -> Doubles:
    """The rows' middle, if they lie so far out that dot products would cancel. No distance depends on it."""
    some = data[:: 1 + len(data) // 1000].astype(np.float64)
    middle = np.median(some, axis=0)
    spread = np.median(np.abs(some - middle).max(axis=1))
    return middle if np.abs(middle).max() > 100 * spread else np.empty(0)


def _is_wide(X: NDArray[Any], weights: Doubles | None, kernel: Kernel, k: int) -> bool:
    """Whether a row's kernel reaches as many rows as a cluster holds. Then a start from a graph gains little."""
    some = np.array(X[residuals.draw_evenly(len(X), weights, np.full(200, 0.5))], np.float64)
    return bool(np.triu(kernel.against(some)(some)[:, :200], 1).mean() * 2 * k > 1)


def plan(
    X: NDArray[Any], weights: Doubles | None, k: int, name: str, gamma: float | None, first: Labels | None,
    landmarks: Sites | None, rng: np.random.Generator,
) -> tuple[float, Starts]:  # fmt: skip
    """For the kernel of that `name`. `gamma` and the `first` labels are the user's. An exact fit has no landmarks."""
    n, given = len(X), [] if first is None else [first]
    if name not in ("rbf", "laplacian"):
        if gamma is None and name == "polynomial":
            mass = n if weights is None else weights.sum()
            gamma = 1 / (residuals.total(Kernel("linear").diagonal(X), weights) / mass or 1)
        return gamma or 1.0, Starts(given, not given)
    if gamma and (
        given or k == 1 or (_is_wide(X, weights, Kernel(name, gamma), k) if landmarks else n > _MOST_GUESSED)
    ):
        return gamma, Starts(given, not given)
    if gamma and landmarks and X.shape[1] > auto.CURVED_COLUMNS:
        return gamma, Starts([look_up(auto.cut_sites(X, weights, landmarks, k, rng).labels, landmarks.owners)], True)
    sites, cut = auto.cluster(X, weights, k, rng, rough=landmarks is not None)
    labels = look_up(cut.labels, sites.owners)
    if gamma:
        return gamma, Starts([labels], True)
    some = np.arange(n) if n <= 1000 and weights is None else residuals.draw_evenly(n, weights, rng.random(1000))
    return choose_gamma(X[some].astype(np.float64), labels[some], name == "laplacian"), Starts(given or [labels], False)
