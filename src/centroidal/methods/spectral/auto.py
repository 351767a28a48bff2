"""Spectral clustering with nothing to tune."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.methods.landmarks import Sites, distinct_rows, landmarks
from centroidal.methods.spectral.cuts import Cut, clearest_cut
from centroidal.methods.spectral.graphs import local_graphs
from centroidal.rows.protocol import Doubles

_MOST_ROWS = 5000
CURVED_COLUMNS = 3  # up to which more landmarks can follow a thin curve


def choose_sites(
    X: NDArray[Any], weights: Doubles | None, k: int, rng: np.random.Generator, detail: int = 1, rough: bool = False
) -> Sites:
    """The rows themselves or, if they are many, landmarks."""
    count = detail * max(int(np.clip(5 * len(X) ** 0.5, 1000, 4000)), 20 * k)
    return (
        distinct_rows(X, weights)
        if len(X) <= (1.5 * count if rough else max(_MOST_ROWS, 3 * count))
        else landmarks(X, weights, count, rng)
    )


def cut_sites(X: NDArray[Any], weights: Doubles | None, sites: Sites, k: int, rng: np.random.Generator) -> Cut:
    return clearest_cut(local_graphs(X, weights, sites, k), sites, k, rng)


def cluster(
    X: NDArray[Any], weights: Doubles | None, k: int, rng: np.random.Generator, rough: bool = False
) -> tuple[Sites, Cut]:
    """With no clear cut, and eigenvalues as low as a chain's, the landmarks are too few for the curves: take more.

    A `rough` answer, for a start, takes landmarks sooner.
    """
    for detail in (1, 4) if X.shape[1] <= CURVED_COLUMNS else (1,):
        sites = choose_sites(X, weights, k, rng, detail, rough)
        found = cut_sites(X, weights, sites, k, rng)
        if not sites.are_landmarks or found.is_clear or found.values[k] * len(sites.points) > 0.7 * k:
            break
    return sites, found
