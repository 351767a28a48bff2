"""From a table to its `TableModel`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import catalog, checks
from centroidal.estimators.catalog import Method
from centroidal.estimators.sources import NO_LIMIT
from centroidal.estimators.table_model import TableModel, measure_ranges
from centroidal.jobs import inputs
from centroidal.jobs.choosing import choose_count
from centroidal.jobs.inputs import Source
from centroidal.jobs.summary import Summary, summarize
from centroidal.rows.homes import open_moments
from centroidal.rows.protocol import Doubles, Labels
from centroidal.rows.spread.blocks import count_labels


def _estimator(method: Method, k: int, seed: int, bare: bool, options: dict[str, Any]) -> Any:
    model = catalog.estimator_class(method, bare)(k, random_state=seed)
    for name, value in options.items():
        if value is not None and name not in vars(model):
            raise ValueError(f"--{name.removesuffix('_centers')} does not go with --method {method}.")
    vars(model).update({name: value for name, value in options.items() if value is not None})
    return model


def _number_by_size(model: Any, X: NDArray[Any], weights: Doubles | None, fixed: int) -> Labels:
    model.fit(X, sample_weight=weights)
    labels = model.labels_ if hasattr(model, "labels_") else model.predict(X)
    sizes = count_labels(labels, catalog.cluster_count(model))
    catalog.renumber(model, np.r_[np.arange(fixed), fixed + np.argsort(-sizes[fixed:], kind="stable")])
    labels = model.predict(X)  # not a renumbering: a tie goes to the smallest new number
    if hasattr(model, "labels_"):
        model.labels_ = labels
    return labels


def _centers(model: Any, X: NDArray[Any], labels: Labels, weights: Doubles | None) -> Doubles:
    if (centers := getattr(model, "cluster_centers_", getattr(model, "means_", None))) is not None:
        return np.asarray(centers, np.float64)
    anchors = np.tile(np.asarray(X[0], np.float64), (catalog.cluster_count(model), 1))
    return open_moments(X, weights).moments(labels, anchors, full=False).means


def fit_source(
    source: Source, method: Method, k: Any, settings: dict[str, Any], given: NDArray[Any] | None, seed: int, bare: bool
) -> tuple[TableModel, Any, Labels, Summary, Any]:
    """The model, the rows as it measures them, their labels, the summary, and any evidence for k."""
    table, weights, notes, choice = source.table, source.table.weights, list(source.notes), None
    ranges, (X, origin, unit) = measure_ranges(table.values), inputs.standardize(source)
    held = 0 if given is None else len(given)
    if k == "auto":
        k, note, choice = choose_count(X, source, method, seed)
        k, notes = max(k, held), [*notes, note]
    if k is not None and checks.as_count(k, "k") > len(X) + held:
        raise ValueError(f"There are more clusters ({k:,}) than rows to cluster ({len(X):,}).")
    metric, fixed = (
        None if source.metric == "euclidean" else source.metric,
        None if given is None else (given - origin) / unit,
    )
    estimator = _estimator(method, k or 1, seed, bare, settings | {"metric": metric, "fixed_centers": fixed})
    estimator.memory_limit = NO_LIMIT
    labels = _number_by_size(estimator, X, weights, held)
    estimator.memory_limit = None
    if "device" in vars(estimator):  # what follows runs on the CPU, and the saved model anywhere
        estimator.device = None
    centers, count = _centers(estimator, X, labels, weights) * unit + origin, catalog.cluster_count(estimator)
    centers[:held] = 0 if given is None else given
    sizes = count_labels(labels, count).tolist()
    loads = sizes.copy() if weights is None else count_labels(labels, count, weights).tolist()
    model = TableModel(estimator, table.columns, table.fields, table.width, origin, unit, ranges, centers, sizes, loads)
    return model, X, labels, summarize(model, source, X, held, notes), choice
