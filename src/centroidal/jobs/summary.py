"""What a fit has found, as figures, sentences and a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import catalog
from centroidal.estimators.table_model import TableModel
from centroidal.jobs.inputs import Source

_MOST_COLUMNS = 40  # in a profile


@dataclass(frozen=True)
class Summary:
    facts: dict[str, Any]  # fit for JSON
    findings: list[str]
    profiles: list[list[str]]  # a header, and a line for each cluster
    notes: list[str]  # what was read, and what was left out


def number(value: float, span: float = np.inf) -> str:
    """With four digits, or as many more as a column of this `span` needs."""
    digits = 4 + int(np.clip(np.log10(abs(value) / span), 0, 11)) if value and 0 < span < np.inf else 4
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    places = max(digits - 1 - int(np.floor(np.log10(abs(value)))), 0)
    return f"{value:,.{places}f}".rstrip("0").rstrip(".") if places else f"{value:,.0f}"


def _coverage(model: TableModel, source: Source, facts: dict[str, Any]) -> list[str]:
    found, table = model.estimator, source.table
    unit = " km" if source.metric == "great_circle" else " standard deviations" * (source.scale == "standard")
    worst, rows = int(table.file_rows(found.witness_)), found.center_indices_
    picked = np.where(rows < 0, -1, table.file_rows(rows))
    facts |= {"cost": found.radius_, "radius": found.radius_, "lower_bound": found.lower_bound_}
    facts |= {"optimal": found.optimal_, "worst_row": worst, "center_rows": picked.tolist()}
    sheet = table.sheet and table.sheet(False)
    cells = sheet.db.execute(f"FROM cells LIMIT 1 OFFSET {worst}").fetchall()[0] if sheet and sheet.width else ()
    shown = ", ".join(
        repr(text) if not text.isprintable() else text for cell in cells[:6] if (text := str(cell or "")[:40])
    )
    proof = (
        "the best possible"
        if found.lower_bound_ == found.radius_
        else f"lower bound {number(found.lower_bound_)}{unit}"
    )
    lines = [
        f"Radius {number(found.radius_)}{unit} ({proof}).",
        f"Worst served: data row {worst + 1:,}{f' ({shown})' * bool(shown)}.",
    ]
    if found.radius is not None:
        facts["k_lower_bound"] = least = found.n_clusters_lower_bound_
        lines.append(f"Covering within {found.radius:g}{unit} takes at least {least:,} center{'s' * (least > 1)}.")
    if left := len(found.labels_) - sum(model.sizes):
        facts["rows_uncovered"] = left
        lines.append(f"Left uncovered: {left:,} row{'s' * (left > 1)}, with the cluster -1.")
    return lines


def _cost(model: TableModel, X: NDArray[Any], weights: Any) -> tuple[float, str]:
    found = model.estimator
    if catalog.method_of(found) == "mixture":
        return -found.score(X, sample_weight=weights), "minus the mean log-likelihood"
    if hasattr(found, "inertia_"):
        return found.inertia_, "the sum of 1 - cos" if model.metric == "cosine" else "the sum of squared distances"
    return float(found.eigenvalues_[: found.n_clusters].sum()), "the sum of the graph's lowest eigenvalues"


def summarize(model: TableModel, source: Source, X: NDArray[Any], fixed: int, notes: list[str]) -> Summary:
    found, table, k, method = model.estimator, source.table, len(model.sizes), catalog.method_of(model.estimator)
    facts: dict[str, Any] = {"method": method, "k": k, "sizes": model.sizes, "loads": model.loads}
    facts |= {"centers": model.cluster_centers_.tolist(), "columns": model.columns, "scale": source.scale}
    facts |= {"metric": source.metric, "rows_used": len(X), "rows_skipped": len(table.used) - len(X)}
    findings = [
        f"{k:,} cluster{'s' * (k > 1)} by {method}"
        + f", of which the first {fixed:,} {'are' if fixed > 1 else 'is'} fixed" * (fixed > 0)
        + "."
    ]
    if method == "kcenter":
        findings += _coverage(model, source, facts)
    else:
        facts["cost"], meaning = _cost(model, X, table.weights)
        findings.append(f"Cost {facts['cost']:,.6g}: {meaning}.")
    if hasattr(found, "n_iter_"):
        facts |= {"iterations": found.n_iter_, "converged": found.converged_}
        notes = notes + [f"Stopped after {found.n_iter_} iterations, with the cost still falling."] * (
            not found.converged_
        )
    names = model.columns if len(model.columns) <= _MOST_COLUMNS and model.fields == model.columns else []
    weighted, spans = table.weights is not None, model.ranges[2] - model.ranges[0]
    profiles = [["cluster", "rows", *["load"] * weighted, *names]] + [
        [str(j), f"{size:,}", *[number(load)] * weighted, *map(number, center[: len(names)], spans)]
        for j, (size, load, center) in enumerate(zip(model.sizes, model.loads, model.cluster_centers_, strict=True))
    ]
    return Summary(facts, findings, profiles, notes)
