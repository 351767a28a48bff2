"""The demo's files: the UCI wine data, which scikit-learn ships, and a page that tours the methods."""

import csv
import io
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import load_wine, make_circles

from centroidal import plot
from centroidal.estimators.comparison import compare
from centroidal.estimators.kcenter import KCenter
from centroidal.estimators.kmeans import KMeans
from centroidal.files.output import replacing
from centroidal.jobs import reports
from centroidal.jobs.fitting import Fit
from centroidal.report import page
from centroidal.report.page import Picture, Section

_PAIR = ("alcohol", "flavanoids")


def write_wines(path: Path) -> list[str]:
    """Returns each wine's grape."""
    wine, text = load_wine(), io.StringIO()
    grapes = ["ABC"[grape] for grape in wine.target]
    rows = ([grape, *row] for grape, row in zip(grapes, wine.data.tolist(), strict=True))
    csv.writer(text).writerows([["grape", *wine.feature_names], *rows])
    if path.exists() and path.read_bytes() != text.getvalue().encode():
        raise ValueError(f"{path} holds other data: choose another folder.")
    with replacing(path) as draft:
        draft.write_bytes(text.getvalue().encode())
    return grapes


def write_tour(path: Path, fit: Fit) -> None:
    wine = load_wine()
    pair = wine.data[:, [wine.feature_names.index(name) for name in _PAIR]]
    means, cover = KMeans(5, random_state=0).fit(pair), KCenter(5, random_state=0).fit(pair)
    rings = make_circles(600, noise=0.05, factor=0.4, random_state=0)[0]
    first, profiles = reports.fit_sections(fit.model, fit.model.scaled(np.array(wine.data)), fit.summary)[:2]
    cells = [
        Picture("Five centers on two of the columns.", partial(plot.clusters, pair, means, names=_PAIR)),
        Picture(
            "The same cells, with their Delaunay dual and its empty circles.",
            partial(plot.voronoi, means.cluster_centers_),
        ),
    ]
    radius = f"Five wines cover all within {cover.radius_:.3g}. No five reach below {cover.lower_bound_:.3g}."
    balls = Picture("The witness is the wine that sets the radius.", partial(plot.balls, pair, cover, names=_PAIR))
    sections = [
        Section(
            "k-means",
            ["178 Italian wines with 13 measurements each (UCI; Forina et al.).", *first.lines],
            profiles.table,
            first.pictures,
        ),
        Section("Its cells", ["Every point belongs to its nearest center, so the walls are straight."], pictures=cells),
        Section("k-center", [radius], pictures=[balls]),
        Section(
            "Rings",
            ["No straight wall parts two rings. Kernel k-means and spectral clustering do, with no tuning."],
            pictures=reports.comparison_pictures(compare(rings, 2), rings, ("x", "y")),
        ),
    ]
    page.write(path, "A tour of Centroidal", sections)
