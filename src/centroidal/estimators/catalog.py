"""The methods by name, and what can be said of each row under any of them."""

from importlib import import_module
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators.bare.kmeans import BareKMeans
from centroidal.estimators.metrics import MetricName, metric_named
from centroidal.kernels.cpu import matrix
from centroidal.rows.homes import open_rows
from centroidal.rows.memory import MemoryRows
from centroidal.rows.products import by_blocks
from centroidal.rows.protocol import Doubles, Indices, Labels

Method = Literal["kmeans", "kcenter", "mahalanobis", "mixture", "kernel", "spectral"]
CLASSES: dict[Method, str] = {
    "kmeans": "KMeans",
    "kcenter": "KCenter",
    "mahalanobis": "MahalanobisKMeans",
    "mixture": "GaussianMixture",
    "kernel": "KernelKMeans",
    "spectral": "SpectralClustering",
}


def estimator_class(method: Method, bare: bool = False) -> Any:
    if bare and method == "kmeans":
        return BareKMeans
    return getattr(import_module(f"centroidal.estimators.{method}"), CLASSES[method])


def method_of(model: Any) -> Method:
    return next((method for method, name in CLASSES.items() if name == type(model).__name__), "kmeans")


def cluster_count(model: Any) -> int:
    return (
        len(model.cluster_centers_)
        if hasattr(model, "cluster_centers_")
        else int(vars(model).get("n_components") or model.n_clusters)
    )


def renumber(model: Any, order: Indices) -> None:
    """Make the cluster `order[j]` cluster j. `labels_` is left to the caller."""
    names = ["cluster_centers_", "center_indices_", "weights_", "means_", "_norms"]
    names += ["covariances_", "precisions_", "precisions_cholesky_"] * (
        vars(model).get("covariance_type", "tied") != "tied"
    )
    vars(model).update({name: getattr(model, name)[order] for name in names if name in vars(model)})
    if hasattr(model, "dual_coef_"):
        model.dual_coef_ = model.dual_coef_[:, order]
    if hasattr(model, "site_labels_"):
        model.site_labels_ = order.argsort().astype(np.int32)[model.site_labels_]


def to_clusters(model: Any, X: NDArray[Any]) -> Doubles:
    """From each row to each cluster's nearest site."""
    rows, table = open_rows(X), np.full((len(X), model.n_clusters), np.inf)
    for j in np.unique(model.site_labels_):
        sites = model.sites_[model.site_labels_ == j]
        table[:, j] = np.sqrt(rows.squared_distances(sites, rows.nearest(sites)))
    return table


def _deviations(model: Any, X: NDArray[Any], labels: Labels) -> Doubles:
    """Each row's Mahalanobis distance within its component."""
    out = np.empty(len(X))
    for j in np.unique(labels):
        factor = model.precisions_cholesky_ if model.covariance_type == "tied" else model.precisions_cholesky_[j]
        gaps = X[labels == j] - model.means_[j]
        out[labels == j] = np.linalg.norm(
            np.einsum("ij,jk->ik", gaps, factor) if np.ndim(factor) == 2 else gaps * factor, axis=1
        )
    return out


def _explain(model: Any, X: NDArray[Any]) -> Doubles:
    method = method_of(model)
    if method in ("kmeans", "kcenter") and model.metric in get_args(MetricName):
        metric = metric_named(model.metric)
        points, sites = MemoryRows(matrix.doubles(metric.points(X))), metric.embed(model.cluster_centers_)
        found = points.rivals(sites, with_runners_up=True)
        lengths, margins = np.sqrt(points.squared_distances(sites, found.labels)), found.margins
        labels = model.predict(X) if vars(model).get("outliers") else found.labels
        if method == "kcenter" and model.metric == "cosine":  # which is in chords
            margins = 2 * np.sin(np.arcsin(margins.clip(max=1)) / 2)
        else:
            lengths, margins = metric.distances(lengths), metric.from_walls(margins)
        return np.c_[labels, lengths, found.runners_up, margins]
    labels, rows = model.predict(X), np.arange(len(X))
    if method == "mixture":
        table = -2 * model.predict_proba(X)
    else:
        table = to_clusters(model, X) if method == "spectral" else np.array(model.transform(X), np.float64)
    own = np.where(labels < 0, table.argmin(axis=1), labels)
    nearest, table[rows, own] = table[rows, own], np.inf
    others = table.argmin(axis=1)
    lengths = _deviations(model, X, labels) if method == "mixture" else nearest
    return np.c_[labels, lengths, others, (table[rows, others] - nearest) / 2]


def measure_rows(model: Any, X: NDArray[Any]) -> Doubles:
    k, d = cluster_count(model), X.shape[1]
    step = 1 + 2**20 // (d + k // 8)
    if method_of(model) == "kmeans":  # enough rows to outweigh the work on pairs of centers
        step = max(step, min(32 * k, 2**24 // d))
    return by_blocks(X, step, lambda block: _explain(model, np.ascontiguousarray(block)))


def explain(model: Any, X: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Each row's cluster, its distance, the runner-up and the margin. With one cluster, those two are -1 and NaN."""
    return as_columns(model, measure_rows(model, X))


def as_columns(model: Any, measures: Doubles) -> dict[str, NDArray[Any]]:
    labels, lengths, others, margins = measures.T
    if cluster_count(model) == 1:
        others, margins = np.full_like(others, -1), np.full_like(margins, np.nan)
    return {
        "cluster": labels.astype(np.int32),
        "distance": lengths.copy(),
        "runner_up": others.astype(np.int32),
        "margin": margins.copy(),
    }
