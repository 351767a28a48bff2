"""From a file to its clusters, in the file's own units."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators.functions import nearest
from centroidal.estimators.kmeans import KMeans
from centroidal.files.arrays import is_array_file, open_array
from centroidal.files.numbers import Decimal
from centroidal.files.output import check_destination, write_labels
from centroidal.files.table import Table, open_text_table
from centroidal.rows import limits
from centroidal.rows.protocol import Doubles, Labels
from centroidal.runtime import progress

Scale = Literal["standard", "none"]


@dataclass(frozen=True)
class TableClustering:
    """Clusters are numbered from the largest to the smallest."""

    columns: list[str]
    centers: Doubles  # in the file's units
    sizes: list[int]
    cost: float  # in the units of `scale`
    scale: Scale
    labels: Labels  # for each row of the file; -1 if it was skipped
    iterations: int
    converged: bool
    notes: list[str]


def _standardize(values: NDArray[Any]) -> tuple[Doubles, Doubles, Doubles]:
    """The values in standard deviations from each column's mean, those means and those deviations."""
    limits.check_values(values, "The data")
    origin = values[0].astype(np.float64)  # a constant column becomes exactly 0
    scaled = values - origin
    unit = np.maximum(scaled.max(axis=0), -scaled.min(axis=0))
    unit[unit == 0] = 1
    scaled /= unit  # so that squares stay in range
    mean = scaled.mean(axis=0)
    scaled -= mean
    deviation = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(scaled))
    deviation[deviation == 0] = 1
    scaled /= deviation
    return scaled, origin + mean * unit, deviation * unit


def cluster_table(table: Table, k: int, scale: Scale | None, seed: int) -> TableClustering:
    if k > len(table.values):
        raise ValueError(f"There are more clusters ({k:,}) than rows to cluster ({len(table.values):,}).")
    scale = scale or ("standard" if table.mixed_units else "none")
    X, mean, deviation = _standardize(table.values) if scale == "standard" else (table.values, 0.0, 1.0)
    model = KMeans(k, random_state=seed).fit(X)
    centers = model.cluster_centers_[np.argsort(-np.bincount(model.labels_, minlength=k), kind="stable")]
    labels = np.full(len(table.used), -1, np.int32)
    labels[table.used] = nearest(X, centers)[0]  # not a renumbering: a tie goes to the smallest new number
    sizes = np.bincount(labels[table.used], minlength=k).tolist()
    in_units = centers.astype(np.float64) * deviation + mean
    return TableClustering(
        table.columns, in_units, sizes, model.inertia_, scale, labels, model.n_iter_, model.converged_, table.notes
    )


def cluster_file(
    path: Path,
    k: int,
    *,
    columns: Sequence[str] | None = None,
    scale: Scale | None = None,
    decimal: Decimal | None = None,
    seed: int = 0,
    out: Path | None = None,
) -> TableClustering:
    """Cluster a CSV or .npy file. `out` gets its rows with their clusters or, as .npy, the clusters alone."""
    if out:
        check_destination(out, path)
    progress.report("reading", 0, 0)
    with (
        contextlib.nullcontext(open_array(path, columns))
        if is_array_file(path)
        else open_text_table(path, columns, decimal)
    ) as table:
        result = cluster_table(table, k, scale, seed)
        if out:
            progress.report("writing", 0, 0)
            (write_labels if out.suffix.lower() == ".npy" else table.write)(out, result.labels)
    return result
