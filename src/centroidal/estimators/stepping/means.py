"""k-means, from its seeding to its swaps, in any space; and its relatives with flat walls."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from centroidal.estimators.functions import with_labels
from centroidal.estimators.stepping.frames import Frame, Phase, Plan, assigned
from centroidal.estimators.stepping.rules import Nearest
from centroidal.methods.cvt import UniformRows
from centroidal.methods.kmeans import Contest, challengers
from centroidal.methods.lloyd import Assignment, Rules, Update, lloyd
from centroidal.rows.cloud import Cloud
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Centers, Doubles, Rows

Scene = Callable[[Doubles], Frame]  # a frame with the rule of some centers
_SEEDED = {
    "k-means++": "a point drawn with odds that grow as its squared distance to the centers so far",
    "random": "a point drawn at random",
    "farthest": "the point that is farthest from the centers so far",
}


def flat_scene(k: int) -> Scene:
    return lambda centers: Frame(k, centers=centers, rule=Nearest(centers))


def measured(rows: Rows, scene: Scene, centers: Centers, phase: Phase, text: str) -> Frame:
    """With every row at its nearest center."""
    labels = rows.nearest(centers)
    cost = float(rows.squared_distances(centers, labels).sum())
    return replace(scene(np.asarray(centers, np.float64)), phase=phase, text=text, labels=labels, cost=cost)


def seed_frames(plan: Plan, scene: Scene, centers: Doubles) -> Iterator[Frame]:
    for j in range(len(centers) * (plan.start is None)):
        text = f"Center {j} starts on {_SEEDED[plan.seeding if j else 'random']}."
        yield replace(scene(np.asarray(centers[: j + 1], np.float64)), phase="seed", text=text, rule=None)


def lloyd_frames(rows: Rows, scene: Scene, run: Iterable[Assignment | Update], where: str = "") -> Iterator[Frame]:
    before = None
    for step in with_labels(rows, run):
        frame = replace(scene(step.centers.astype(np.float64)), phase=step.phase, labels=step.labels, cost=step.cost)
        moved = f"Every center moves to the mean of its points{where}."
        yield replace(
            frame, text=moved if step.phase == "update" else assigned(before, step.labels, f"nearest center{where}")
        )
        before = step.labels


def _swap_frames(contest: Contest, plan: Plan, scene: Scene) -> Iterator[Frame]:
    rows, trails = contest.rows, defaultdict[Cloud, list[tuple[int | None, Doubles]]](list)
    found = challengers(contest, "auto", plan.rng, lambda cloud, j: trails[cloud].append((j, cloud.centers)))
    for cloud, centers, patient in found:
        fresh = cloud is not next(iter(trails))
        for j, reached in trails[cloud]:
            if j is not None:
                text = f"A swap: center {j} jumps from where it was least useful, and the others make room."
            elif fresh:
                text = "The search tries fresh seeds, which end lower than any swap did."
            else:
                text = "Lloyd's method is stuck. The search first moves single points wherever that lowers the cost."
            yield measured(rows, scene, reached, "search" if j is None else "swap", text)
        yield from lloyd_frames(rows, scene, contest.steps(centers, patient))


def kmeans_frames(rows: Rows, plan: Plan, scene: Scene, where: str = "") -> Iterator[Frame]:
    """The run that `KMeans` makes."""
    contest, start = Contest(rows, Rules()), plan.first_centers(rows)
    yield from seed_frames(plan, scene, start)
    yield from lloyd_frames(rows, scene, contest.steps(start), where)
    stuck, text = contest.best, "Lloyd's method has come to rest: another round would save next to nothing."
    if plan.search:
        yield from _swap_frames(contest, plan, scene)
        text += " No swap of centers helps either."
        if contest.best is not stuck:
            text = f"Done. The search ended {1 - contest.best.cost / stuck.cost:.2%} below Lloyd's method alone."
    yield measured(rows, scene, contest.best.centers, "result", text)


def kmeans(plan: Plan) -> Iterator[Frame]:
    return kmeans_frames(open_rows(plan.X), plan, flat_scene(plan.k))


def cells(plan: Plan) -> Iterator[Frame]:
    """Sites that stay put."""
    rows, text = open_rows(plan.X), "A cell holds the points nearest to its site. A tie goes to the lowest number."
    yield measured(rows, flat_scene(plan.k), plan.first_centers(rows), "assign", text)


def cvt(plan: Plan) -> Iterator[Frame]:
    """In the rows' bounding box. The sites start on rows, which play no other part."""
    low, high = plan.X.min(axis=0), plan.X.max(axis=0)
    if not (low < high).all():
        raise ValueError("The relaxation fills the box around the points, and these lie on one line.")
    left, bottom, right, top = np.r_[low, high].tolist()
    region, scene = cast(Rows, UniformRows((left, bottom, right, top), None)), flat_scene(plan.k)
    for step in lloyd(region, plan.first_centers(open_rows(plan.X)), Rules(tol=1e-4 * plan.k)):
        frame = replace(
            scene(np.asarray(step.centers, np.float64)), measure="energy", region=(left, bottom, right, top)
        )
        if isinstance(step, Update):
            yield replace(frame, phase="update", text="Every site moves to the centroid of its cell.")
        elif step.converged:
            text = "Each site lies at the centroid of its own cell: a centroidal Voronoi tessellation."
            yield replace(frame, phase="result", text=text, cost=step.cost)
        else:
            text = "Every place in the box goes to its nearest site, and each cell's centroid is integrated."
            yield replace(frame, phase="assign", text=text, cost=step.cost)
