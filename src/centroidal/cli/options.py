"""The arguments and options that several commands share."""

import csv
import glob
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option


def split(text: str | None) -> list[str] | None:
    """Names with commas between them. One that holds a comma is put in double quotes."""
    return [name.strip() for name in next(csv.reader([text]))] if text else None


def count_or_auto(text: str | None) -> Any:
    if text is None or text == "auto":
        return text
    if not (text.isdecimal() and int(text) > 0):
        raise BadParameter(f"{text!r} is neither a count of at least 1 nor 'auto'.", param_hint="-k")
    return int(text)


def _existing(path: Path) -> Path:
    if not (path.exists() or str(path) == "-" or glob.has_magic(str(path))):
        raise BadParameter(f"File '{path}' does not exist.")
    return path


def input_file(name: str, text: str) -> Any:
    return Argument(metavar=name, help=text, exists=True, dir_okay=False, allow_dash=True)


def other_file(text: str) -> Any:
    return Option(metavar="FILE", help=text, exists=True, dir_okay=False)


Data = Annotated[Path, input_file("DATA", "CSV, TSV, xlsx, Parquet, JSON Lines or .npy; - for standard input.")]
Shards = Annotated[
    Path,
    Argument(
        metavar="DATA",
        help="CSV, TSV, xlsx, Parquet, JSON Lines or .npy; a folder or a quoted pattern of .npy or Parquet shards; "
        "- for standard input.",
        callback=_existing,
    ),
]
MemoryLimit = Annotated[
    str | None, Option(metavar="SIZE", help="Such as 4GB. A .npy or Parquet file that would pass it is streamed.")
]
Device = Annotated[str | None, Option(metavar="cuda", help="Run k-means or the selection on a GPU.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask cluster, whose workers read the files.")]
Count = Annotated[int, Option("-k", "--clusters", metavar="N", min=1, help="How many.")]
Columns = Annotated[str | None, Option(metavar="A,B", help="The columns to use. Default: all that hold measurements.")]
Latitude = Annotated[str | None, Option(metavar="COL", help="Latitudes in degrees. Distances are then in km.")]
Longitude = Annotated[str | None, Option(metavar="COL", help="Longitudes in degrees.")]
Coordinates = Annotated[str | None, Option(metavar="X,Y", help="Coordinates on a flat map.")]
Weight = Annotated[str | None, Option(metavar="COL", help="How much each row counts.")]
Scale = Annotated[
    Literal["standard", "none"] | None, Option(help="Default: standard for a table; none for coordinates and vectors.")
]
Metric = Annotated[
    Literal["euclidean", "cosine", "great_circle", "manhattan", "chebyshev", "hamming"] | None,
    Option(
        metavar="M",
        help="euclidean, cosine or great_circle; for kcenter and select also manhattan, chebyshev, hamming.",
    ),
]
Decimal = Annotated[Literal["point", "comma"] | None, Option(help="The decimal mark, where a file leaves it in doubt.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet. Default: the largest.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same clusters.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a page with pictures.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
