"""`centroidal fit`: from a file to its clusters, in the file's own units."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import catalog, checks, saving
from centroidal.estimators.catalog import Method
from centroidal.estimators.metrics import metric_named
from centroidal.estimators.resuming import resumable
from centroidal.estimators.sources import NO_LIMIT
from centroidal.estimators.streaming import PER_ROW
from centroidal.estimators.sweeps import choose_k
from centroidal.estimators.table_model import TableModel, measure_ranges
from centroidal.files import export
from centroidal.files.output import check_destinations
from centroidal.jobs import inputs, streamed
from centroidal.jobs.inputs import FileName, Reading, Source, as_path
from centroidal.jobs.summary import Summary, summarize
from centroidal.rows.homes import open_moments
from centroidal.rows.protocol import Doubles, Labels
from centroidal.rows.spread.blocks import Blocks, count_labels, gathered

_MOST_CURVED = 12  # clusters that -k auto considers for kernel and spectral clustering
_PICTURED_ROWS = 20_000  # of streamed rows
_SWEPT_VALUES = 300_000  # in the sample on which it tries each k for the others


@dataclass(frozen=True)
class Fit:
    """Clusters are numbered from the largest to the smallest, after any fixed centers."""

    model: TableModel
    labels: Labels | None  # for each row of the file, unless it was streamed; -1 if skipped, or left uncovered
    summary: Summary


def _sample(X: Any, weights: Any, count: int, seed: int) -> tuple[NDArray[Any], Doubles | None]:
    rows = np.sort(np.random.default_rng(seed).choice(len(X), min(count, len(X)), replace=False))
    if weights is None:
        return X[rows], None
    some, their = X.gather(rows, weighted=True) if isinstance(X, Blocks) else (X[rows], weights[rows])
    return some, their


def _choose_k(X: NDArray[Any], source: Source, method: Method, seed: int) -> tuple[int, str, Any]:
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
    some, weights = _sample(points, weights, count, seed)
    choice = choose_k(some, sample_weight=weights, random_state=seed)
    return choice.k, f"{choice.note} It was chosen on {count:,} rows, drawn at random.", choice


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


def _fit(
    source: Source, method: Method, k: Any, settings: dict[str, Any], given: NDArray[Any] | None, seed: int, bare: bool
) -> tuple[TableModel, Any, Labels, Summary, Any]:
    """The model, the rows as it measures them, their labels, the summary, and any evidence for k."""
    table, weights, notes, choice = source.table, source.table.weights, list(source.notes), None
    ranges, (X, origin, unit) = measure_ranges(table.values), inputs.standardize(source)
    held = 0 if given is None else len(given)
    if k == "auto":
        k, note, choice = _choose_k(X, source, method, seed)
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


def _check_space(source: Source, method: Method, radius: float | None) -> None:
    if radius is not None and source.scale == "standard":
        raise ValueError(
            "--radius has no meaning on standardized columns. Name coordinates with --lat and --lon, or with "
            "--xy, or pass --scale none if the columns share one unit."
        )
    if source.metric != "euclidean" and method not in ("kmeans", "kcenter"):
        raise ValueError(f"--method {method} takes no --metric, --lat or --lon: those are for kmeans and kcenter.")


def _write_report(path: Path, name: str, model: TableModel, X: Any, summary: Summary, choice: Any) -> None:
    from centroidal.jobs import reports

    if isinstance(X, Blocks):
        X = _sample(X, None, min(_PICTURED_ROWS, 2**22 // X.shape[1]), 0)[0]
        summary = replace(summary, notes=[*summary.notes, f"The pictures show {len(X):,} rows, drawn at random."])
    reports.write_fit(path, name, model, X, summary, choice)


def fit_file(
    path: FileName,
    k: int | Literal["auto"] | None = None,
    *,
    method: Method | None = None,
    effort: str | None = None,
    radius: float | None = None,
    outliers: float | None = None,
    fixed: FileName | None = None,
    seed: int = 0,
    out: FileName | None = None,
    save: FileName | None = None,
    report: FileName | None = None,
    checkpoint: FileName | None = None,
    device: str | None = None,
    bare: bool = False,
    **options: Any,
) -> Fit:
    """What ``centroidal fit`` does. The other `options` are those of the command that say how to read the file.

    With `bare`, a k-means estimator comes without scikit-learn's methods, which saves the second that its import takes.

    Returns
    -------
    Fit
        With the ``model``, a `TableModel`; the ``labels`` of the file's rows; and a ``summary``, whose ``facts`` are
        what ``--json`` prints.
    """
    path, reading, (fixed, out, save, report) = Path(path), Reading(**options), map(as_path, (fixed, out, save, report))
    method = method or ("kmeans" if radius is None and outliers is None else "kcenter")
    checks.as_choice(method, "method", catalog.CLASSES)
    if (k is None) == (radius is None):
        raise ValueError("Give either the number of clusters, as -k N or -k auto, or for k-center a --radius.")
    outputs = [(out, export.ENDINGS), (save, ()), (report, inputs.REPORT_ENDINGS), (as_path(checkpoint), ())]
    check_destinations(outputs, [path, fixed])
    with contextlib.ExitStack() as stack:
        home = reading.home(always=checkpoint is not None)
        source = stack.enter_context(inputs.open_source(path, reading, method in ("kmeans", "kcenter"), home))
        table, settings = source.table, {"effort": effort, "radius": radius, "outliers": outliers, "device": device}
        check_destinations(outputs, [Path(shard.name) for shard in table.shards])
        streamed.check_output(out, table, path)
        _check_space(source, method, radius)
        given = None if fixed is None else inputs.rows_like(fixed, source, reading)
        if checkpoint is not None:
            asked = {"k": k, "method": method, "seed": seed, "fixed": given, "space": source.metric + source.scale}
            stack.enter_context(resumable(table.values, checkpoint, settings | asked, seed))
        model, X, labels, summary, choice = _fit(source, method, k, settings, given, seed, bare)
        if out and table.shards:
            streamed.write_rows(table, out, model.estimator, X)
        elif out:
            found = {"cluster": labels} if out.suffix.lower() == ".npy" else catalog.explain(model.estimator, X)
            inputs.write_rows(table, out, found)
        for name in PER_ROW if table.shards else ():
            vars(model.estimator).pop(name, None)
        if save:
            saving.save(model, save)
        if report:
            _write_report(report, path.name, model, X, summary, choice)
    return Fit(model, None if table.shards else inputs.spread(table, {"cluster": labels})["cluster"].clip(-1), summary)
