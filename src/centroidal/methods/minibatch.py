"""Mini-batch k-means: each center is the running mean of the rows that batches have given it (Sculley, 2010)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from centroidal.methods.lloyd import Rules
from centroidal.rows.protocol import Centers, Doubles, Rows
from centroidal.runtime import progress


@dataclass(frozen=True)
class Stream:
    """The state between batches."""

    centers: Doubles
    mass: Doubles  # that each center has been given
    steps: int = 0
    unchecked: int = 0  # rows since the last look for starved centers
    cost: float = np.inf  # of the latest batch for each unit of weight, before the update
    movement: float = np.inf  # the latest update's squared shifts, averaged over the batch


def absorb(stream: Stream, batch: Rows, spherical: bool, starvation: float, rng: np.random.Generator) -> Stream:
    """Update the centers from one batch. A center with at most `starvation` times the mean mass may move onto a row."""
    tally, k = batch.tally(stream.centers), len(stream.centers)
    mass, weight = stream.mass + tally.mass, float(tally.mass.sum())
    shifts = np.subtract(tally.means, stream.centers, out=tally.means)
    shifts *= np.divide(tally.mass, mass, out=np.zeros(k), where=mass > 0)[:, None]
    movement = float((np.einsum("ij,ij->i", shifts, shifts) * tally.mass).sum()) / weight
    centers = np.add(stream.centers, shifts, out=shifts)
    if spherical:
        centers = Rules(spherical=True).place(centers, stream.centers)
    unchecked = stream.unchecked + batch.shape[0]
    if unchecked >= 40 * k and starvation > 0:
        centers, unchecked = _feed(centers, mass, batch, starvation, rng), 0
    return Stream(centers, mass, stream.steps + 1, unchecked, tally.cost / weight, movement)


def _feed(centers: Doubles, mass: Doubles, batch: Rows, starvation: float, rng: np.random.Generator) -> Doubles:
    """Move the lightest center to a row drawn by cost, if that saves more than its own rows would lose.

    The loss is what merging it with its nearest neighbor would cost, so a small far cluster keeps its center.
    """
    lightest = int(mass.argmin())
    if mass[lightest] > starvation * mass.mean() or len(centers) == 1:
        return centers
    others = np.delete(centers, lightest, axis=0)
    loss = mass[lightest] / mass.sum() * np.square(others - centers[lightest]).sum(axis=1).min()
    cover = batch.cover(len(centers), others)
    nominees = cover.draw(rng.random(4))
    cover.offer(nominees)
    gains = cover.gains(np.arange(4)) / (batch.shape[0] if batch.weights is None else batch.weights.sum())
    if gains.max() > loss:
        centers[lightest], mass[lightest] = batch.take(nominees[[gains.argmax()]])[0], 0
    return centers


def batches(rows: Rows, size: int, rng: np.random.Generator) -> Iterator[Rows]:
    """Rows that have weight, drawn evenly and with replacement, without end."""
    pool = rows.shape[0] if rows.weights is None else np.flatnonzero(rows.weights)
    while True:
        yield rows.subset(np.sort(rng.choice(pool, size)))


@dataclass(frozen=True)
class Pace:
    batch_size: int
    most_steps: int
    patience: int | None  # steps without a new low in the smoothed cost
    tol: float
    starvation: float


def minibatch(rows: Rows, stream: Stream, pace: Pace, spherical: bool, rng: np.random.Generator) -> tuple[Stream, bool]:
    """Absorb batches until the cost stops falling or the centers stop moving. Returns whether one of those happened."""
    smoothed, lowest, waited = None, np.inf, 0
    memory = min(1.0, 2 * pace.batch_size / (rows.shape[0] + 1))
    for step, batch in zip(range(pace.most_steps), batches(rows, pace.batch_size, rng), strict=False):
        progress.report("refining", step, pace.most_steps)
        stream = absorb(stream, batch, spherical, pace.starvation, rng)
        if step == 0:  # that cost is the start's
            continue
        smoothed = stream.cost if smoothed is None else smoothed + memory * (stream.cost - smoothed)
        lowest, waited = (smoothed, 0) if smoothed < lowest else (lowest, waited + 1)
        if (pace.patience is not None and waited >= max(pace.patience, 1)) or stream.movement < pace.tol * stream.cost:
            return stream, True
    return stream, False


def begin(centers: Centers) -> Stream:
    return Stream(centers.astype(np.float64), np.zeros(len(centers)))
