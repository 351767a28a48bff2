"""How many clusters: one sweep that grows k, and three kinds of evidence."""

from dataclasses import dataclass

import numpy as np

from centroidal.methods.draft import sample
from centroidal.methods.kmeans import Clustering, Contest, improve
from centroidal.methods.lloyd import Rules
from centroidal.methods.seeding import seed
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Centers, Doubles, Indices, Labels, Rows
from centroidal.runtime import progress

SILHOUETTE_ROWS = 2000
_NULL_ROWS, _NULL_VALUES = 20_000, 2**22


@dataclass(frozen=True)
class Choice:
    """A recommended number of clusters, and the evidence. The arrays run along `ks`."""

    k: int
    ks: Indices
    costs: Doubles
    silhouettes: Doubles  # higher is better; NaN at k = 1
    bics: Doubles  # lower is better
    votes: dict[str, int]  # the k that "elbow", "silhouette" and "bic" each prefer
    agree: bool
    note: str

    def __str__(self) -> str:
        return self.note


def _fit(rows: Rows, start: Centers, rng: np.random.Generator) -> Clustering:
    contest = Contest(rows, Rules(tol=1e-4 * len(start)))
    contest.run(start, hasty=True)
    improve(contest, "auto", rng)
    return contest.result()


def _silhouette(distances: Centers, members: Labels, weights: Doubles) -> float:
    """Rousseeuw, 1987. Weights weigh the rows; a row alone in its cluster scores 0."""
    from scipy.sparse import csr_array

    clusters, labels = np.unique(members, return_inverse=True)
    if len(clusters) < 2:
        return np.nan
    rows, mass = np.arange(len(labels)), np.bincount(labels, weights)
    sums = csr_array((weights.astype(distances.dtype), (labels, rows))) @ distances
    company = np.bincount(labels)[labels] > 1
    own = sums[labels, rows] / np.where(company, mass[labels] - weights, 1)
    sums /= mass[:, None]
    sums[labels, rows] = np.inf
    other = sums.min(axis=0)
    widest = np.maximum(own, other)
    return float(np.average(company * (other - own) / np.where(widest > 0, widest, 1), weights=weights))


def _bic(cost: float, shares: Doubles, n: int, d: int) -> float:
    """Of round Gaussians with one variance and hard labels, given the cost for each row (Pelleg and Moore, 2000)."""
    with np.errstate(divide="ignore"):
        fit = n * d * (np.log(2 * np.pi * cost / d) + 1) - 2 * n * (shares * np.log(shares)).sum()
    return float(fit + len(shares) * (d + 1) * np.log(n))


def _elbow(ks: Indices, costs: Doubles) -> int:
    """Where the gain for each added center, in log cost and averaged over the next two steps, drops most."""
    if len(ks) < 3 or costs[-1] == 0:
        return int(ks[costs.argmin()])
    gains = -np.diff(np.log(costs)) / np.diff(np.log(ks))
    ahead = np.maximum(gains[1:], np.r_[gains[2:], 0])
    return int(ks[1 + (gains[:-1] - ahead).argmax()])


def _is_clustered(rows: Rows, k: int, kept: float, rng: np.random.Generator) -> bool:
    """Whether k clusters keep clearly less of the variance than they do in data that has none.

    The references are a Gaussian and a uniform box with the rows' principal variances (after Tibshirani, Walther and
    Hastie, "Estimating the number of clusters in a data set via the gap statistic", 2001).
    """
    size = min(_NULL_ROWS, max(_NULL_VALUES // rows.shape[1], 2))
    part = sample(rows, size, rng)
    m, weights = part.shape[0], part.weights
    points = part.take(np.arange(m)).astype(np.float64)
    points -= np.average(points, axis=0, weights=weights)
    points *= 1 if weights is None else np.sqrt(weights / weights.mean())[:, None]
    spreads = np.linalg.svd(points, compute_uv=False)
    if kept == 0 or k >= m or not spreads[0]:
        return kept == 0
    spreads = spreads[spreads > 2**-26 * spreads[0]] / spreads[0]
    for draw in (rng.standard_normal, rng.random):
        logs = []
        for _ in range(3 if m > 2000 else 8):
            noise = draw((m, len(spreads)))
            noise -= noise.mean(axis=0)
            left, _, right = np.linalg.svd(noise, full_matrices=False)
            null = open_rows(left @ right * spreads)  # whitened, so that it has exactly these variances
            logs.append(np.log(_fit(null, seed(null, k, rng), rng).cost / (spreads @ spreads)))
        if np.log(kept) > np.mean(logs) - 4 * np.std(logs, ddof=1) - 0.015:
            return False
    return True


def choose(rows: Rows, ks: Indices, rng: np.random.Generator) -> Choice:
    """`ks` rise strictly. Each fit starts from the one before, with centers added by k-means++."""
    n, d = rows.shape
    weights = np.ones(n) if rows.weights is None else rows.weights
    counted = np.flatnonzero(weights)
    picks = np.sort(rng.choice(counted, min(len(counted), SILHOUETTE_ROWS), replace=False))
    panel = rows.subset(picks)
    distances = np.hstack(
        [
            panel.distances(panel.take(part))
            for part in np.array_split(np.arange(len(picks)), max(1, len(picks) * d // 2**22))
        ]
    )
    fit = _fit(rows, seed(rows, 1, rng), rng)
    variance, evidence = fit.cost, []
    for done, k in enumerate(ks.tolist()):
        progress.report("sweeping", done, len(ks))
        fit = _fit(rows, seed(rows, k, rng, given=fit.centers), rng) if k > 1 else fit
        shares = np.bincount(fit.labels, weights) / weights.sum()
        bic = _bic(fit.cost / weights.sum(), shares[shares > 0], len(counted), d)
        evidence.append((fit.cost, _silhouette(distances, fit.labels[picks], weights[picks]), bic))
    costs, silhouettes, bics = np.array(evidence).T
    curve = (ks, costs) if ks[0] == 1 else (np.r_[1, ks], np.r_[variance, costs])
    votes = {
        "elbow": max(_elbow(*curve), int(ks[0])),
        "silhouette": int(ks[np.nan_to_num(silhouettes, nan=-2).argmax()]),
        "bic": int(ks[bics.argmin()]),
    }
    k = middle = sorted(votes.values())[1]  # the majority's, if there is one
    if k > 1 and silhouettes[ks == k][0] < min(0.5, 0.9 * np.nanmax(silhouettes)):  # they only slice a continuum
        k = votes["silhouette"]
    agree, said = len(set(votes.values())) == 1, ", ".join(f"{name} {vote}" for name, vote in votes.items())
    note = f"k = {k}: " + ("the elbow, the silhouette and BIC agree." if agree else f"the evidence disagrees ({said}).")
    if k > 1 and not _is_clustered(rows, middle, costs[ks == middle][0] / variance, rng):
        k, agree, note = 1, False, f"k = 1: the data has no clusters that stand out from noise ({said})."
    elif k == ks[-1] > ks[0] and costs[-1] > 0:
        note += " That is the largest k tried, so try larger ones."
    return Choice(k, ks, costs, silhouettes, bics, votes, agree, note)
