"""`centroidal fit`: from a file to its clusters, in the file's own units."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from centroidal.estimators import catalog, checks, saving
from centroidal.estimators.catalog import Method
from centroidal.estimators.resuming import resumable
from centroidal.estimators.streaming import PER_ROW
from centroidal.estimators.table_model import TableModel
from centroidal.files import export
from centroidal.files.output import check_destinations
from centroidal.jobs import inputs, outputs, streamed
from centroidal.jobs.choosing import sample_rows
from centroidal.jobs.inputs import FileName, Source, as_path
from centroidal.jobs.modelling import fit_source
from centroidal.jobs.reading import Reading
from centroidal.jobs.summary import Summary
from centroidal.rows.protocol import Labels
from centroidal.rows.spread.blocks import Blocks

_PICTURED_ROWS = 20_000  # of streamed rows


@dataclass(frozen=True)
class Fit:
    """Clusters are numbered from the largest to the smallest, after any fixed centers."""

    model: TableModel
    labels: Labels | None  # for each row of the file, unless it was streamed; -1 if skipped, or left uncovered
    summary: Summary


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
        X = sample_rows(X, None, min(_PICTURED_ROWS, 2**22 // X.shape[1]), 0)[0]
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
    destinations = [(out, export.ENDINGS), (save, ()), (report, outputs.REPORT_ENDINGS), (as_path(checkpoint), ())]
    check_destinations(destinations, [path, fixed])
    with contextlib.ExitStack() as stack:
        home = reading.home(always=checkpoint is not None)
        source = stack.enter_context(inputs.open_source(path, reading, method in ("kmeans", "kcenter"), home))
        table, settings = source.table, {"effort": effort, "radius": radius, "outliers": outliers, "device": device}
        check_destinations(destinations, [Path(shard.name) for shard in table.shards])
        streamed.check_output(out, table, path)
        _check_space(source, method, radius)
        given = None if fixed is None else inputs.rows_like(fixed, source, reading)
        if checkpoint is not None:
            asked = {"k": k, "method": method, "seed": seed, "fixed": given, "space": source.metric + source.scale}
            stack.enter_context(resumable(table.values, checkpoint, settings | asked, seed))
        model, X, labels, summary, choice = fit_source(source, method, k, settings, given, seed, bare)
        if out and table.shards:
            streamed.write_rows(table, out, model.estimator, X)
        elif out:
            found = {"cluster": labels} if out.suffix.lower() == ".npy" else catalog.explain(model.estimator, X)
            outputs.write_rows(table, out, found)
        for name in PER_ROW if table.shards else ():
            vars(model.estimator).pop(name, None)
        if save:
            saving.save(model, save)
        if report:
            _write_report(report, path.name, model, X, summary, choice)
    return Fit(model, None if table.shards else outputs.spread(table, {"cluster": labels})["cluster"].clip(-1), summary)
