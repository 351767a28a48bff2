"""What a run is asked to do, and what it shows after each step."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from centroidal.estimators.stepping.rules import Rule
from centroidal.geometry.boxed import Box
from centroidal.methods.seeding import SEEDINGS, seed
from centroidal.rows.protocol import Doubles, Labels, Rows

Phase = Literal["start", "seed", "assign", "update", "swap", "pick", "search", "result"]


@dataclass(frozen=True, eq=False)
class Frame:
    """The state after one step. After an update, the centers and the rule have moved but the labels have not."""

    k: int
    phase: Phase = "start"
    text: str = ""
    measure: str = "cost"  # what `cost` is
    cost: float | None = None
    bound: float | None = None  # no answer costs less
    labels: Labels | None = None
    rule: Rule | None = None  # for new points
    centers: Doubles | None = None
    ellipses: Doubles | None = None  # (k, d, d): each maps the unit ball onto two deviations
    radius: float | None = None
    witness: int | None = None
    links: Doubles | None = None  # (m, 2, d): edges of a graph
    lifted: Doubles | None = None  # the rows in the space of the centers, if that has one more dimension
    region: Box | None = None  # the box that is divided, in place of the rows


@dataclass(frozen=True)
class Plan:
    X: Doubles
    k: int
    seeding: str
    start: Any  # centers that take the place of the seeding
    search: bool
    kernel: str
    gamma: float | None
    rng: np.random.Generator

    def first_centers(self, rows: Rows) -> Doubles:
        return np.asarray(seed(rows, self.k, self.rng, SEEDINGS[self.seeding]) if self.start is None else self.start)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def assigned(before: Labels | None, after: Labels, goal: str = "nearest center") -> str:
    """The sentence for an assignment."""
    if before is None:
        return f"Every point goes to its {goal}."
    moved = int(np.count_nonzero(before != after))
    return f"Every point goes to its {goal}: {counted(moved, 'point') if moved else 'no point'} changed cluster."
