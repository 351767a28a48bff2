"""`-k auto`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import catalog
from centroidal.estimators.catalog import Method
from centroidal.estimators.metrics import metric_named
from centroidal.estimators.sweeps import choose_k
from centroidal.jobs.inputs import Source
from centroidal.rows.protocol import Doubles
from centroidal.rows.spread.blocks import Blocks, gathered

_MOST_CURVED = 12  # clusters that -k auto considers for kernel and spectral clustering
_SWEPT_VALUES = 300_000  # in the sample on which it tries each k for the others


def sample_rows(X: Any, weights: Any, count: int, seed: int) -> tuple[NDArray[Any], Doubles | None]:
    rows = np.sort(np.random.default_rng(seed).choice(len(X), min(count, len(X)), replace=False))
    if weights is None:
        return X[rows], None
    some, their = X.gather(rows, weighted=True) if isinstance(X, Blocks) else (X[rows], weights[rows])
    return some, their


def choose_count(X: NDArray[Any], source: Source, method: Method, seed: int) -> tuple[int, str, Any]:
    """k, a sentence on how it was chosen, and any evidence to draw."""
    weights = source.table.weights
    if method in ("kernel", "spectral") and len(X) > 3:
        count = min(_MOST_CURVED, len(X) // 2)
        values = (
            catalog.estimator_class("spectral")(count, random_state=seed)
            .fit(X, sample_weight=weights)
            .eigenvalues_[: count + 1]
        )
        k = 2 + int(((values[2:] + 1e-5) / (values[1:-1] + 1e-5)).argmax()) if len(values) > 2 else 1
        return k, f"Chose {k} clusters, where the eigenvalues of the neighbor graph jump most.", None
    points = metric_named(source.metric).points(X) if source.metric in ("cosine", "great_circle") else X
    count = max(_SWEPT_VALUES // X.shape[1], 10_000)
    if len(X) <= 2 * count:
        points, weights = gathered(points, weights, "-k auto")
        choice = choose_k(points, sample_weight=weights, random_state=seed)
        return choice.k, choice.note, choice
    some, weights = sample_rows(points, weights, count, seed)
    choice = choose_k(some, sample_weight=weights, random_state=seed)
    return choice.k, f"{choice.note} It was chosen on {count:,} rows, drawn at random.", choice
