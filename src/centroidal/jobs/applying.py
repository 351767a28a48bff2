"""`centroidal predict`, `select` and `compare`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import catalog, saving
from centroidal.estimators.comparison import Comparison, compare
from centroidal.estimators.opening import opened
from centroidal.estimators.sources import NO_LIMIT, MemoryLimit
from centroidal.estimators.table_model import TableModel
from centroidal.estimators.traversal import traverse
from centroidal.files import export
from centroidal.files.header import column_names
from centroidal.files.numbers import Decimal
from centroidal.files.output import check_destinations
from centroidal.files.table import Request, vector_length
from centroidal.jobs import inputs, outputs, streamed
from centroidal.jobs.inputs import FileName, as_path
from centroidal.jobs.reading import Reading
from centroidal.rows.protocol import Doubles, Indices


@dataclass(frozen=True)
class Prediction:
    columns: dict[str, NDArray[Any]]  # as from `explain`, with -1 or NaN in a skipped row; none if rows were streamed
    notes: list[str]


@dataclass(frozen=True)
class Selection:
    rows: Indices  # of the file's data, from 0, in the order of picking
    radii: Doubles  # after each pick
    notes: list[str]


def load_model(path: Path) -> tuple[Any, list[str], int | None]:
    """A saved model, the columns that it takes from a file, and that file's width if they go by place."""
    model = saving.read_model(path, bare=True)
    if isinstance(model, TableModel):
        return model, model.fields, model.width
    if "precomputed" in [value for value in vars(model).values() if isinstance(value, str)]:
        raise ValueError(f"{path} was fitted on a precomputed matrix, so it takes no rows from a file.")
    names, d = vars(model).pop("feature_names_in_", None), model.n_features_in_
    return (model, column_names(None, d), d) if names is None else (model, names.tolist(), None)


def predict_file(
    model: FileName, path: FileName, *, out: FileName | None = None, force: bool = False,
    decimal: Decimal | None = None, sheet: str | None = None, memory_limit: MemoryLimit = None,
    scheduler: str | None = None,
) -> Prediction:  # fmt: skip
    """What ``centroidal predict`` does. `out` may be "-", for standard output."""
    check_destinations([(out := as_path(out), export.ENDINGS)], [Path(model), Path(path)])
    saved, fields, width = load_model(Path(model))
    vector = vector_length(saved.columns, fields) if isinstance(saved, TableModel) else None
    request, home = Request(fields, None, decimal, sheet), streamed.Home(memory_limit, scheduler, once=True)
    with inputs.open_rows_of(Path(path), request, home, width, vector) as table:
        streamed.check_output(out, table, Path(path))
        notes = [f"Labelled {len(table.values):,} row{'s' * (len(table.values) > 1)}.", *table.notes]
        estimator, X = (
            (saved.estimator, saved.scaled(table.values, force))
            if isinstance(saved, TableModel)
            else (saved, table.values)
        )
        if table.shards:
            if not out:
                raise ValueError(f"{path} is streamed, so its labels need a file: name one as `out`.")
            streamed.write_rows(table, out, estimator, X)
            return Prediction({}, notes)
        found = catalog.explain(estimator, X)
        if out:
            outputs.write_rows(table, out, found)
    return Prediction({name: values.clip(-1) for name, values in outputs.spread(table, found).items()}, notes)


def select_file(
    path: FileName,
    k: int,
    *,
    given: FileName | None = None,
    out: FileName | None = None,
    device: str | None = None,
    **options: Any,
) -> Selection:
    """What ``centroidal select`` does: pick k rows, each the farthest from those before it and from the `given`."""
    reading, given, out = Reading(**options), as_path(given), as_path(out)
    check_destinations([(out, export.ENDINGS)], [Path(path), given])
    with inputs.open_source(Path(path), reading, home=reading.home()) as source:
        streamed.check_output(out, source.table, Path(path))
        earlier, table = None if given is None else inputs.rows_like(given, source, reading), source.table
        X, origin, unit = inputs.standardize(source)
        earlier = earlier if earlier is None or source.scale == "none" else (earlier - origin) / unit
        metric: Any = source.metric
        with opened(X, None, NO_LIMIT, on=device) as (placed, _):
            walk = traverse(placed, k, 0, earlier, metric, 2)
        rows = table.file_rows(walk.indices)
        if out and table.shards:
            streamed.write_picks(out, rows, walk.radii)
        elif out:
            radii = np.full(len(table.used), np.nan)
            radii[rows] = walk.radii
            export.export(table.sheet(False), out, {"index": np.arange(len(radii)), "radius": radii}, rows)
    useless = int(np.count_nonzero(walk.radii[:-1] == 0))
    notes = [f"The last {useless:,} picks repeat rows that were covered already."] * (useless > 0)
    return Selection(rows, walk.radii, source.notes + notes)


def compare_file(
    path: FileName, k: int, *, seed: int = 0, report: FileName | None = None, **options: Any
) -> tuple[Comparison, list[str]]:
    """What ``centroidal compare`` does. Also returns notes on what was read."""
    check_destinations([(report := as_path(report), outputs.REPORT_ENDINGS)], [Path(path)])
    with inputs.open_source(Path(path), Reading(**options), may_be_globe=False) as source:
        X = inputs.standardize(source)[0]
        result = compare(X, k, sample_weight=source.table.weights, random_state=seed)
        notes = source.notes + [f"{method} could not run: {why}" for method, why in result.refusals.items()]
        if report:
            from centroidal.jobs import reports

            names = [name + " (standardized)" * (source.scale == "standard") for name in source.table.columns]
            reports.write_comparison(report, Path(path).name, result, X, names, notes)
    return result, notes
