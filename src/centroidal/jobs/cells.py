"""`centroidal cells`: the area that each center serves, in the order of the centers and in the file's units."""

import functools
import json
import operator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from centroidal.estimators import catalog
from centroidal.estimators.plane import voronoi
from centroidal.estimators.table_model import TableModel
from centroidal.files import archive
from centroidal.files.header import column_names
from centroidal.files.output import check_destinations, replacing
from centroidal.geometry import regions
from centroidal.jobs import inputs
from centroidal.jobs.applying import load_model
from centroidal.jobs.inputs import FileName, as_path
from centroidal.jobs.reading import Reading
from centroidal.rows.protocol import Doubles

_ENDINGS = (".geojson", ".json", ".svg", ".png")


@dataclass(frozen=True)
class _Sites:
    places: Doubles
    names: list[str]
    globe: bool
    stretch: Doubles  # (2, 2): into the space in which distances are straight
    extent: Doubles  # points that unclipped cells have to reach
    properties: list[dict[str, Any]]


@dataclass(frozen=True)
class Cells:
    text: str
    notes: list[str]

    @functools.cached_property
    def geojson(self) -> dict[str, Any]:
        return json.loads(self.text)


def _from_model(path: Path) -> _Sites:
    saved, names, _ = load_model(path)
    table = saved if isinstance(saved, TableModel) else None
    model, method = saved.estimator if table else saved, catalog.method_of(saved.estimator if table else saved)
    metric = getattr(model, "metric", "euclidean")
    if method not in ("kmeans", "kcenter", "mahalanobis") or metric not in ("euclidean", "great_circle"):
        raise ValueError(f"{path} is a {method} model with {metric} distances: its cells have no straight walls.")
    places = np.asarray(saved.cluster_centers_, np.float64)
    if places.shape[1] != 2:
        raise ValueError(f"{path} was fitted on {places.shape[1]} columns, but cells are drawn for two.")
    stretch = np.diag(1 / table.unit if table else np.ones(2)) @ getattr(model, "precision_cholesky_", np.eye(2))
    properties: list[dict[str, Any]] = [{"cluster": j} for j in range(len(places))]
    for j, known in enumerate(properties):
        known |= {"rows": table.sizes[j], "load": table.loads[j]} if table else {}
    extent = np.vstack([places, table.ranges[::2]]) if table else places
    return _Sites(places, table.columns if table else names, metric == "great_circle", stretch, extent, properties)


def _from_table(path: Path, reading: Reading) -> _Sites:
    with inputs.open_source(path, reading) as source:
        table, sheet = source.table, source.table.sheet(False)
        if len(table.columns) != 2:
            raise ValueError(
                f"{path} has {len(table.columns)} columns of numbers: name two, with --xy or with --lat and --lon."
            )
        if not table.used.all():
            raise ValueError(f"{path} lacks a coordinate in data row {table.used.argmin() + 1}.")
        places, names = np.array(table.values, np.float64), column_names(sheet.header, sheet.width)
        rows = sheet.rows(len(places)) if sheet.width else [()] * len(places)
        texts = ([None if cell is None else str(cell) for cell in row] for row in rows)
        properties: list[dict[str, Any]] = [dict(zip(names, row, strict=True)) for row in texts]
    return _Sites(places, table.columns, source.metric == "great_circle", np.eye(2), places, properties)


def _region(path: Path) -> Any:
    try:
        return regions.as_region(json.loads(path.read_bytes()))
    except (json.JSONDecodeError, UnicodeError, TypeError) as error:
        raise ValueError(f"{path} is not GeoJSON: {error}") from error


def _shapes(sites: _Sites, region: Any) -> tuple[Any, Doubles]:
    """The cells, and their areas."""
    if sites.globe:
        diagram = voronoi(sites.places, clip=region, metric="great_circle")
        return diagram.to_shapely(), diagram.areas
    if region is None:
        low, high = sites.extent.min(axis=0), sites.extent.max(axis=0)
        pad = 0.1 * np.where(high > low, high - low, (high - low).max() or 1.0)
        region = shapely.box(*(low - pad), *(high + pad))
    diagram = voronoi(
        sites.places @ sites.stretch, clip=shapely.transform(region, lambda points: points @ sites.stretch)
    )
    if np.array_equal(sites.stretch, np.eye(2)):
        return diagram.to_shapely(), diagram.areas
    back = np.linalg.inv(sites.stretch)
    shapes = shapely.transform(diagram.to_shapely(), lambda points: points @ back)
    broken = ~shapely.is_valid(shapes)  # by the rounding of that step
    shapes[broken] = regions.areas_of(shapely.make_valid(shapes[broken]))
    return shapes, diagram.areas * abs(np.linalg.det(back))


def _picture(sites: _Sites, shapes: Any, clipped: bool, kind: str) -> bytes:
    from centroidal.plot.canvas import around
    from centroidal.plot.diagrams import polygons
    from centroidal.report.page import Picture

    places = sites.places[:, ::-1] if sites.globe else sites.places
    if sites.globe and not clipped:
        shapes = regions.areas_of(shapely.intersection(shapes, shapely.box(*around(sites.extent[:, ::-1], 0.1))))
    equal = sites.stretch[0, 0] == sites.stretch[1, 1]
    return Picture("", functools.partial(polygons, shapes, places, sites.names, sites.globe, equal), (8, 8)).render(
        kind
    )


def cells_file(path: FileName, *, clip: FileName | None = None, out: FileName | None = None, **options: Any) -> Cells:
    """What ``centroidal cells`` does, for a saved model or a table of sites."""
    path, clip, out = Path(path), as_path(clip), as_path(out)
    check_destinations([(out, _ENDINGS)], [path, clip])
    sites = _from_model(path) if archive.is_archive(path) else _from_table(path, Reading(**options))
    shapes, areas = _shapes(sites, clip and _region(clip))
    places = (dict(zip(sites.names, place, strict=True)) for place in sites.places.tolist())
    text = regions.collection(shapes, areas, map(operator.or_, sites.properties, places))
    if out and out.suffix.lower() in (".svg", ".png"):
        content = _picture(sites, shapes, clip is not None, out.suffix.lower()[1:])
    else:
        content = text.encode()
    if out:
        with replacing(out) as draft:
            draft.write_bytes(content)
    empty, unit = int(np.count_nonzero(areas == 0)), " km²" * sites.globe
    notes = [f"{len(areas):,} cells, with an area of {areas.sum():,.7g}{unit} in all."]
    return Cells(
        text, notes + [f"{empty:,} of them are empty: outside the region, or of a repeated site."] * (empty > 0)
    )
