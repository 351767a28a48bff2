"""Clusters with a shape: one covariance for all, or one for each."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from centroidal.estimators.stepping.frames import Frame, Plan, assigned
from centroidal.estimators.stepping.means import flat_scene, seed_frames
from centroidal.estimators.stepping.rules import Lowest, Nearest
from centroidal.methods.covariance import column_spreads, whiteners
from centroidal.methods.lloyd import Rules
from centroidal.methods.mahalanobis import Learner, Tilted, learn
from centroidal.methods.mixture import Mixture, em, maximize
from centroidal.rows.homes import open_rows
from centroidal.rows.moments import MomentRows
from centroidal.rows.products import whiten
from centroidal.rows.protocol import Doubles

_MOST_ROUNDS, _RIDGE, _TOLERANCE = 100, 1e-6, 1e-4


def _tilted(plan: Plan, state: Tilted) -> Frame:
    (k, d), factor = state.centers.shape, whiteners(state.covariance[None])[0]
    rows, sites = (whiten(points, state.centers[0], factor) for points in (plan.X, state.centers))
    return Frame(
        k,
        measure="spread",
        cost=float(np.exp(state.volume / 2 / d)),
        labels=open_rows(rows).nearest(sites),
        rule=Nearest(state.centers, factor),
        centers=state.centers,
        ellipses=np.tile(2 * np.linalg.cholesky(state.covariance), (k, 1, 1)),
    )


def mahalanobis(plan: Plan) -> Iterator[Frame]:
    """The spread is the radius of a circle with the area of one deviation's ellipse."""
    rows, ridge = open_rows(plan.X), _RIDGE * column_spreads(plan.X, None, plan.k)
    centers, (n, d) = plan.first_centers(rows), plan.X.shape
    yield from seed_frames(plan, flat_scene(plan.k), centers)
    variance = rows.squared_distances(centers, rows.nearest(centers)).sum() / n / d
    state, before = Tilted(centers, np.eye(d) * (variance + ridge.max())), None
    frame, learner = _tilted(plan, state), Learner(plan.X, None, ridge, Rules(max_iter=0))
    for _ in range(_MOST_ROUNDS):
        assert frame.labels is not None
        yield replace(
            frame, phase="assign", text=assigned(before, frame.labels, "nearest center, as the ellipse measures")
        )
        if np.array_equal(frame.labels, np.empty(0) if before is None else before):
            break
        before, state = frame.labels, learner.cluster(state.covariance, state.centers, "plain", plan.rng)
        frame, text = _tilted(plan, state), "Centers move to their means, and one ellipse is fitted to all clusters."
        yield replace(frame, phase="update", text=text, labels=before)
    text = "The walls are flat, but tilted to match the ellipse."
    if plan.search:
        found = learn(plan.X, None, plan.k, ridge, Rules(), "auto", 1, plan.rng)
        if found.volume < state.volume - _TOLERANCE:
            frame, text = (
                _tilted(plan, found),
                f"MahalanobisKMeans tries several shapes, and finds a thinner one. {text}",
            )
    yield replace(frame, phase="result", text=text)


def _likeliest(rows: MomentRows, mixture: Mixture) -> Frame:
    def surprise(points: Doubles) -> Doubles:
        return -np.log(MomentRows(points).score(mixture.gaussians, with_odds=True)[2].clip(1e-300))

    labels, logs, _ = rows.score(mixture.gaussians)
    return Frame(
        len(mixture.means),
        measure="minus log-likelihood",
        cost=-float(logs.mean()),
        labels=labels,
        rule=Lowest("probability", surprise, lambda scores: np.exp(-scores)),
        centers=mixture.means,
        ellipses=2 * np.linalg.cholesky(mixture.covariances),
    )


def mixture(plan: Plan) -> Iterator[Frame]:
    """EM from the cells of the seeds."""
    rows, ridge = MomentRows(plan.X), _RIDGE * column_spreads(plan.X, None, plan.k)
    centers = plan.first_centers(points := open_rows(plan.X))
    yield from seed_frames(plan, flat_scene(plan.k), centers)
    state = replace(maximize(rows.moments(points.nearest(centers), centers, full=True), "full", ridge), means=centers)
    frame, before, fall = _likeliest(rows, state), None, np.inf
    updates = em(rows, state, ridge)
    for _ in range(_MOST_ROUNDS):
        assert frame.labels is not None
        text = assigned(before, frame.labels, "likeliest Gaussian, and in part to the others")
        yield replace(frame, phase="assign", text=text)
        if fall < _TOLERANCE:
            break
        before, previous, frame = frame.labels, frame, _likeliest(rows, next(updates)[1])
        fall, text = (
            (previous.cost or 0) - (frame.cost or 0),
            "Each Gaussian is fitted anew to its shares of the points.",
        )
        yield replace(frame, phase="update", text=text, labels=before)
    text = "Each cluster has a shape and a weight of its own, so the walls are curved."
    if plan.search:
        from centroidal.estimators.mixture import GaussianMixture

        found = _likeliest(rows, GaussianMixture(plan.k, random_state=plan.rng).fit(plan.X)._mixture())
        if (found.cost or 0) < (frame.cost or 0) - 10 * _TOLERANCE:
            frame, text = found, f"GaussianMixture starts from k-means, and finds a likelier mixture. {text}"
    yield replace(frame, phase="result", text=text)
