"""The points on the stage: a preset, a lesson's or a file's, and then the strokes of the brush."""

import contextlib
import functools
import hashlib
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from centroidal.estimators.functions import nearest
from centroidal.geometry.extent import padded
from centroidal.playground import presets
from centroidal.playground.lessons import LESSONS
from centroidal.playground.setup import MOST_POINTS, Source, Stroke
from centroidal.rows import limits
from centroidal.rows.protocol import Doubles, Indices

if TYPE_CHECKING:
    from centroidal.jobs import inputs

_POINTS_PER_DAB, _MOST_FILES = 4, 8


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Doubles
    box: Doubles  # (2, d): the lowest corner and the highest. Strokes leave it alone.
    axes: tuple[str, ...] = ("", "")
    scaled: bool = False
    notes: list[str] = field(default_factory=list)
    rows: Indices | None = None  # each point's place among those of its file, or -1 for a painted one

    @functools.cached_property
    def key(self) -> str:
        return hashlib.blake2b(np.ascontiguousarray(self.points).tobytes(), digest_size=12).hexdigest()


def framed(points: Doubles) -> Doubles:
    if not len(points):
        return np.array([[-6.0, -4.0], [6.0, 4.0]])
    return padded(points, 0.05, 0.02)


def _brush(cloud: Cloud, stroke: Stroke, seed: int) -> Cloud:
    path, points, rows = np.array(stroke.path), cloud.points, cloud.rows
    if points.shape[1] != 2:
        raise ValueError("The brush works in the plane.")
    if stroke.erases:
        kept = nearest(points, path)[1] > stroke.radius if len(points) else np.empty(0, bool)
        return replace(cloud, points=points[kept], rows=None if rows is None else rows[kept])
    dabs = np.repeat(path, _POINTS_PER_DAB, axis=0)
    dabs += stroke.radius / 2 * np.random.default_rng(seed).standard_normal(dabs.shape)
    rows = None if rows is None else np.r_[rows, np.full(len(dabs), -1)]
    return replace(cloud, points=np.concatenate([points, dabs]), rows=rows)


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    columns: list[str]  # that hold measurements
    by_name: bool  # or else they are the places in one column of vectors


class Clouds:
    """A file is known by a secret key, so that no other account on this machine can ask for its rows."""

    def __init__(self) -> None:
        self.files: dict[str, File] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="centroidal-", ignore_cleanup_errors=True)
        self._plain = functools.lru_cache(4)(self._read)
        self._latest: tuple[Source, Cloud] | None = None

    def close(self) -> None:
        self._folder.cleanup()

    @contextlib.contextmanager
    def _opened(self, path: Path, name: str, columns: list[str] | None) -> Iterator["inputs.Source"]:
        from centroidal.jobs import inputs
        from centroidal.jobs.reading import Reading

        try:
            with inputs.open_source(path, Reading(columns), may_be_globe=False) as source:
                yield source
        except ValueError as error:
            raise ValueError(str(error).replace(str(path), name)) from error

    def table(self, source: Source) -> contextlib.AbstractContextManager["inputs.Source"]:
        """The file with the two columns alone, so that no row is skipped for a gap in another."""
        file = self.files[source.name]
        if max(source.columns) >= len(file.columns):
            raise ValueError(f"{file.name} has only {len(file.columns)} columns of measurements.")
        names = [file.columns[at] for at in sorted(set(source.columns))]
        return self._opened(file.path, file.name, names if file.by_name else None)

    def add(self, name: str, content: Path | bytes) -> str:
        """Returns the file's key. A path is the user's own; bytes get a name of our choosing."""
        key, path = secrets.token_hex(12), content
        if isinstance(path, bytes) or not path.is_file():
            from centroidal.files import streams

            folder = Path(tempfile.mkdtemp(dir=self._folder.name))
            if isinstance(content, bytes):
                (path := folder / "upload").write_bytes(content)
            else:
                path = streams.unpacked(content, folder)  # a pipe can be read only once
        try:
            with self._opened(path, name, None) as source:
                table, (n, d) = source.table, source.table.values.shape
            if d < 2:
                raise ValueError(f"{name} has one column of measurements, and the playground draws two.")
            if len(table.used) > MOST_POINTS:
                raise ValueError(f"{name} has {len(table.used):,} rows, and the playground's limit is {MOST_POINTS:,}.")
            self.files[key] = File(path, name, table.columns, table.columns == table.fields)
            self.get(Source(key, n, (0, 1), None, ()))
        except ValueError:
            self.files.pop(key, None)
            self._discard(path)
            raise
        if len(self.files) > _MOST_FILES:  # the first, which may be the command's, stays
            self._discard(self.files.pop(list(self.files)[1]).path)
        return key

    def _discard(self, path: Path) -> None:
        if path.parent.parent == Path(self._folder.name):
            shutil.rmtree(path.parent)

    def _read_file(self, source: Source) -> Cloud:
        from centroidal.estimators.table_model import standard_units

        names = [self.files[source.name].columns[at] for at in source.columns]
        with self.table(source) as opened:
            table, scaled = opened.table, opened.scale == "standard" if source.scale is None else source.scale
            points = np.ascontiguousarray(table.values[:, [table.columns.index(name) for name in names]], np.float64)
        limits.checked_spread(points, points[:1])
        if scaled:
            origin, unit = standard_units(points, None)
            points = (points - origin) / unit
        axes = tuple(name + " (standardized)" * scaled for name in names)
        return Cloud(points, framed(points), axes, scaled, table.notes, np.arange(len(points)))

    def _read(self, source: Source) -> Cloud:
        if source.name in self.files:
            return self._read_file(source)
        if source.name in presets.PRESETS:
            return Cloud(points := presets.make(source.name, source.count), framed(points))
        if not (lesson := LESSONS.get(source.name)) or lesson.points is None:
            raise ValueError("These points came from a file that is no longer open. Open it again.")
        points = np.array(lesson.points, np.float64)
        return Cloud(points, np.reshape(lesson.box, (2, -1)).astype(np.float64) if lesson.box else framed(points))

    def get(self, source: Source) -> Cloud:
        """While a user paints, only the last stroke changes, so the cloud before it is kept."""
        plain: Any = replace(source, strokes=(), count=source.count * (source.name in presets.PRESETS))
        if not source.strokes:
            return self._plain(plain)
        earlier, latest = replace(source, strokes=source.strokes[:-1]), self._latest
        if latest is None or latest[0] != earlier:
            cloud = self._plain(plain)
            for seed, stroke in enumerate(earlier.strokes):
                cloud = _brush(cloud, stroke, seed)
            self._latest = latest = earlier, cloud
        return _brush(latest[1], source.strokes[-1], len(earlier.strokes))
