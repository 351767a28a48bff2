"""Farthest-first, with its balls, its witness and its bound."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from centroidal.estimators.stepping.frames import Frame, Plan
from centroidal.estimators.stepping.means import flat_scene
from centroidal.methods.seeding import random_rows, traverse_farthest
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Doubles, Rows


def _covered(rows: Rows, k: int, centers: Doubles) -> tuple[Frame, float]:
    labels = rows.nearest(centers)
    squares = rows.squared_distances(centers, labels)
    witness, frame = int(squares.argmax()), replace(flat_scene(k)(centers), measure="radius", labels=labels)
    radius = float(np.sqrt(squares[witness]))
    return replace(frame, cost=radius, radius=radius, witness=witness), radius


def kcenter(plan: Plan) -> Iterator[Frame]:
    """It starts on the row that is nearest to the first of any given centers."""
    rows = open_rows(plan.X)
    first = (
        random_rows(rows, 1, plan.X[:0], plan.rng) if plan.start is None else open_rows(plan.start[:1]).nearest(plan.X)
    )
    picks = traverse_farthest(rows, plan.k, None, int(first[0])).picks
    for j in range(len(picks)):
        frame, radius = _covered(rows, plan.k, plan.X[picks[: j + 1]])
        text = f"The witness becomes center {j}." if j else "Any point can be the first center."
        text += f" The farthest point, the witness, is now {radius:.4g} away"
        text += f", so no {j + 1} centers can reach below {radius / 2:.4g}." if j else "."
        yield replace(frame, phase="pick", text=text, bound=radius / 2)
    if plan.search and len(picks) == plan.k:
        from centroidal.estimators.kcenter import KCenter

        model = KCenter(plan.k, random_state=plan.rng).fit(plan.X)
        proof = (
            "which is proven optimal" if model.optimal_ else f"and proves that none is below {model.lower_bound_:.4g}"
        )
        if model.radius_ <= radius:
            frame, radius = _covered(rows, plan.k, np.asarray(model.cluster_centers_, np.float64))
        text = f"KCenter's search ends at a radius of {radius:.4g}, {proof}."
        yield replace(frame, phase="result", text=text, bound=model.lower_bound_)
