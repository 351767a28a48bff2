"""k-means in another space, whose flat walls are curved ones among the rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from centroidal.estimators import catalog
from centroidal.estimators.lifting import lift
from centroidal.estimators.spectral import SpectralClustering
from centroidal.estimators.stepping.frames import Frame, Plan
from centroidal.estimators.stepping.means import flat_scene, kmeans_frames, lloyd_frames, measured, seed_frames
from centroidal.estimators.stepping.rules import Lowest
from centroidal.methods.kernel import fit
from centroidal.methods.kernel.width import choose_gamma
from centroidal.methods.landmarks import distinct_rows, landmarks
from centroidal.methods.lloyd import Rules, lloyd
from centroidal.methods.seeding import SEEDINGS
from centroidal.methods.spectral import auto
from centroidal.rows.homes import open_rows
from centroidal.rows.moments import MomentRows
from centroidal.rows.neighbors import neighbors
from centroidal.rows.products import Expansion, Kernel
from centroidal.rows.protocol import Doubles, Labels

_MOST_EXACT, _LANDMARKS = 600, 300
_LIFTED_RADIUS = 5**0.5  # of the rows before the lift, whatever their unit: that of rings of radius 1 and 3
_LINKS, _MOST_LINKED = 5, 3000


def _lifting(X: Doubles) -> tuple[Doubles, float]:
    """The origin and the unit."""
    return X.mean(axis=0), float(np.sqrt(X.var(axis=0).sum()) / _LIFTED_RADIUS) or 1.0


def lifted(plan: Plan) -> Iterator[Frame]:
    origin, unit = _lifting(plan.X)
    raised = lift((plan.X - origin) / unit)

    def scene(centers: Doubles) -> Frame:
        rule = Lowest(
            "distance when lifted", lambda X: open_rows(lift((X - origin) / unit)).all_squares(centers), np.sqrt
        )
        return Frame(plan.k, centers=centers, rule=rule, lifted=raised)

    yield Frame(plan.k, text="The points lie in a plane, where no straight wall can enclose a cluster.")
    yield Frame(plan.k, text="The lift raises each point by its squared distance from the middle.", lifted=raised)
    for frame in kmeans_frames(open_rows(raised), replace(plan, start=None), scene):
        yield frame
    yield replace(frame, text="Back in the plane, each flat wall has become a circle.", lifted=None, centers=None)


def _graph_labels(plan: Plan) -> Labels:
    sites, cut = auto.cluster(plan.X, None, plan.k, plan.rng)
    return cut.labels[sites.owners]


def kernel(plan: Plan) -> Iterator[Frame]:
    """Features are exact up to `_MOST_EXACT` rows, and above that lie in the span of landmarks."""
    (origin, unit), n, guess = _lifting(plan.X), len(plan.X), None
    gamma, some = plan.gamma, slice(None, None, -(-n // 1000))
    if plan.kernel == "rbf" and gamma is None:
        gamma = choose_gamma(plan.X[some], (guess := _graph_labels(plan))[some], False)

    def placed(X: Doubles) -> Doubles:
        return lift((X - origin) / unit) if plan.kernel == "lift" else X - origin

    X, function = placed(plan.X), Kernel("rbf", gamma or 1.0) if plan.kernel == "rbf" else Kernel("linear")
    sites = distinct_rows(X, None) if n <= _MOST_EXACT else landmarks(X, None, _LANDMARKS, plan.rng)
    basis, features = fit.nystrom(X, function, sites, max(2**23 // n, 2 * plan.k, 32))
    rows, sums = open_rows(features), MomentRows(features)
    whole = sums.whole(full=True)
    # What the features leave out of each row adds to every cost alike.
    rest = max(float(function.diagonal(X).sum()) - float(np.einsum("ij,ij->", features, features, dtype=float)), 0)
    bound = max(fit.relaxed_cost(whole, plan.k), 0)

    def scene(centers: Doubles) -> Frame:
        def squares(points: Doubles) -> Doubles:
            products = Expansion(function, sites.points, basis @ centers.T).products(new := placed(points))
            return function.diagonal(new)[:, None] - 2 * products + (centers**2).sum(axis=1)

        return Frame(plan.k, rule=Lowest("distance in feature space", squares, lambda s: s.clip(0) ** 0.5), bound=bound)

    def means(labels: Labels) -> Any:
        return sums.moments(labels, np.tile(whole.means, (plan.k, 1)), full=False).means.astype(rows.dtype)

    def frames() -> Iterator[Frame]:
        where, curved, plane = " in feature space", plan.kernel == "rbf", open_rows(plan.X)
        picks = SEEDINGS[plan.seeding](plane, plan.k, plan.X[:0], plan.rng)
        yield from seed_frames(plan, flat_scene(plan.k), plan.X[picks])
        # Under a narrow kernel most points are equally far from all seeds, so the run starts from the seeds' cells.
        start = means(plane.nearest(plan.X[picks])) if curved else rows.take(picks)
        yield from kmeans_frames(rows, replace(plan, start=start, search=plan.search and not curved), scene, where)
        if curved and plan.search:
            start = means(labels := _graph_labels(plan) if guess is None else guess)
            text = "From seeds, a narrow kernel often gets stuck. So KernelKMeans starts from the spectral clusters."
            yield replace(measured(rows, scene, start, "search", text), labels=labels)
            for frame in lloyd_frames(rows, scene, lloyd(rows, start, Rules(tol=1e-6)), where):
                yield frame
            yield replace(frame, phase="result", text="The walls are flat in feature space, and curved here.")

    return (frame if frame.cost is None else replace(frame, cost=frame.cost + rest) for frame in frames())


def spectral(plan: Plan) -> Iterator[Frame]:
    """k-means runs on the graph's nodes, and each row shows its nearest node's label."""
    count = "auto" if plan.gamma is None else 1000
    model = SpectralClustering(plan.k, gamma=plan.gamma, landmarks=count, random_state=plan.rng).fit(plan.X)  # type: ignore[arg-type]
    sites, owners = model.sites_, model._owners
    links = None
    if 1 < len(sites) <= _MOST_LINKED:
        near = sites[neighbors(sites, min(_LINKS, len(sites) - 1))[0]]
        links = np.stack(np.broadcast_arrays(sites[:, None], near), axis=2).reshape(-1, 2, sites.shape[1])
    nodes = "points" if model.n_landmarks_ is None else f"{len(sites):,} landmarks"
    text = f"A graph ties the {nodes} to their neighbors. Its smoothest eigenvectors give them new coordinates."
    yield Frame(plan.k, text=text, links=links)
    if len(sites) > plan.k:
        rows, plain = open_rows(model.site_embedding_), replace(plan, start=None, search=False)
        for frame in kmeans_frames(rows, plain, lambda _: Frame(plan.k, links=links), " among the eigenvectors"):
            if frame.labels is not None and frame.phase != "result":
                yield replace(frame, labels=frame.labels[owners])
    values = ", ".join(f"{value:.2g}" for value in model.eigenvalues_[max(0, plan.k - 3) : plan.k + 1])
    text = f"SpectralClustering's result. A jump at the end of these eigenvalues shows clear clusters: {values}."
    rule = Lowest("distance to the cluster", lambda X: catalog.to_clusters(model, X))
    yield Frame(plan.k, "result", text, labels=model.labels_, rule=rule)
