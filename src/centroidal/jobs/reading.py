"""The options that say what to take from a file, and the combinations that are refused."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from centroidal.estimators.sources import MemoryLimit
from centroidal.files.numbers import Decimal
from centroidal.files.table import Request
from centroidal.jobs.streamed import Home

Scale = Literal["standard", "none"]


@dataclass(frozen=True)
class Reading:
    """Each is the command's option of that name."""

    columns: Sequence[str] | None = None
    lat: str | None = None
    lon: str | None = None
    xy: Sequence[str] | None = None
    weight: str | None = None
    scale: Scale | None = None
    metric: str | None = None
    decimal: Decimal | None = None
    sheet: str | None = None
    memory_limit: MemoryLimit = None
    scheduler: str | None = None

    def home(self, always: bool = False) -> Home:
        return Home(self.memory_limit, self.scheduler, always)

    def request(self) -> Request:
        if (self.lat is None) != (self.lon is None):
            raise ValueError("--lat and --lon go together.")
        if sum(map(bool, (self.columns, self.lat, self.xy))) > 1:
            raise ValueError("Name the columns once: with --columns, with --lat and --lon, or with --xy.")
        if self.xy and len(set(self.xy)) not in (2, 3):
            raise ValueError("--xy takes two columns, or three, such as --xy east,north.")
        if self.lat and self.metric not in (None, "great_circle"):
            raise ValueError(f"--lat and --lon are measured along the globe, not by --metric {self.metric}.")
        if (self.lat or self.xy or self.metric == "great_circle") and self.scale == "standard":
            raise ValueError("Coordinates are never standardized, which would bend the map: leave out --scale.")
        if self.scale not in (None, "standard", "none"):
            raise ValueError(f"scale must be 'standard' or 'none', got {self.scale!r}.")
        if self.metric == "precomputed":
            raise ValueError("metric='precomputed' is for the estimators, not for files.")
        return Request(
            [self.lat, self.lon] if self.lat and self.lon else self.xy or self.columns,
            self.weight,
            self.decimal,
            self.sheet,
        )
