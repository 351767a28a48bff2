"""What goes on the page for a fit, and for a comparison."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from centroidal import plot
from centroidal.estimators.comparison import Comparison
from centroidal.estimators.table_model import TableModel
from centroidal.jobs.summary import Summary
from centroidal.report import page
from centroidal.report.page import Picture, Section
from centroidal.runtime import progress

_MOST_LINES = 200


def fit_sections(model: TableModel, X: NDArray[Any], summary: Summary, choice: Any = None) -> list[Section]:
    """X is scaled."""
    names = [name + " (standardized)" * model.is_scaled for name in model.columns]
    caption = "Each row in its cluster's color." + " Crosses mark the centers." * (
        summary.facts["method"] not in ("kernel", "spectral")
    )
    caption += " This is a projection: clusters that overlap here may lie apart." * (X.shape[1] > 2)
    pictures = [Picture(caption, partial(plot.clusters, X, model.estimator, names=names))]
    if summary.facts["method"] == "kcenter":
        covers = "What each center covers within the radius. The witness is the worst-served row."
        pictures.append(Picture(covers, partial(plot.balls, X, model.estimator, names=names)))
    profiles, lines = summary.profiles[: _MOST_LINES + 1], ["Centers are in the file's own units."]
    lines += [f"Only the first {_MOST_LINES} clusters are listed."] * (len(profiles) < len(summary.profiles))
    table: Sequence[Sequence[str]] = list(zip(*profiles, strict=True)) if len(profiles) <= 11 else profiles
    sections = [Section("Result", summary.findings, pictures=pictures), Section("Clusters", lines, table)]
    if choice is not None:
        curves = Picture(
            "Three criteria for the number of clusters. A dot marks each one's vote.",
            partial(plot.choose_k, choice),
            (7.5, 4),
        )
        sections.append(
            Section(
                "Why this many", [note for note in summary.notes if note.startswith(choice.note)], pictures=[curves]
            )
        )
    return [
        *sections,
        Section("What was read", [note for note in summary.notes if not (choice and note.startswith(choice.note))]),
    ]


def write_fit(path: Path, name: str, model: TableModel, X: NDArray[Any], summary: Summary, choice: Any) -> None:
    progress.report("drawing", 0, 0)
    page.write(path, f"Clusters of {name}", fit_sections(model, X, summary, choice))


def comparison_pictures(result: Comparison, X: NDArray[Any], names: Sequence[str] | None) -> list[Picture]:
    return [
        Picture(method, partial(plot.clusters, X, model, names=names), (4.4, 4.4))
        for method, model in result.models.items()
    ]


def write_comparison(
    path: Path, name: str, result: Comparison, X: NDArray[Any], names: list[str], notes: list[str]
) -> None:
    progress.report("drawing", 0, 0)
    lines = [
        "Agreement is the adjusted Rand index: 1 if two methods group the rows alike, and near 0 if only by chance.",
        "No method is ranked: scores such as the silhouette favor round clusters, and so are wrong on rings.",
    ]
    sections = [
        Section("Side by side", pictures=comparison_pictures(result, X, names)),
        Section("Times and agreement", lines, result.table()),
    ]
    page.write(path, f"Methods compared on {name}", [*sections, Section("What was read", notes)])
