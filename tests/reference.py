"""Naive float64 NumPy, which shares nothing with the library, and the inputs that several test files use."""

import numpy as np
from scipy.spatial.distance import cdist

METRICS = ["euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "great_circle", "hamming"]
UTM = (5e5, 5e6)


def distances(X, Y, metric="euclidean"):
    """Minkowski's power is 3, and a cosine distance is a chord."""
    X, Y = np.asarray(X, np.float64), np.asarray(Y, np.float64)
    if metric == "great_circle":
        (lat, lon), (other_lat, other_lon) = np.radians(X).T[:, :, None], np.radians(Y).T[:, None]
        half = np.sin((lat - other_lat) / 2) ** 2 + np.cos(lat) * np.cos(other_lat) * np.sin((lon - other_lon) / 2) ** 2
        return 2 * 6371.0088 * np.arcsin(np.sqrt(half))
    if metric == "cosine":
        return cdist(*(Z / np.linalg.norm(Z, axis=1, keepdims=True) for Z in (X, Y)))
    return cdist(X, Y, metric, p=3) if metric == "minkowski" else cdist(X, Y, metric.replace("manhattan", "cityblock"))


def squares(X, centers):
    X = np.asarray(X, np.float64)
    return np.stack([((X - center) ** 2).sum(axis=1) for center in np.asarray(centers, np.float64)], axis=1)


def labels(X, centers):
    return squares(np.ascontiguousarray(X), centers).argmin(axis=1)


def cost(X, centers, weights=None):
    return float((squares(X, centers).min(axis=1) * (1 if weights is None else weights)).sum())


def means(X, labels, k, weights=None):
    X, weights = np.asarray(X, np.float64), np.ones(len(X)) if weights is None else weights
    return np.array([np.average(X[labels == j], axis=0, weights=weights[labels == j]) for j in range(k)])


def lloyd(X, centers, iterations, weights=None):
    for _ in range(iterations):
        centers = means(X, labels(X, centers), len(centers), weights)
    return centers


def same_partition(first, second):
    pairs = set(zip(np.asarray(first).tolist(), np.asarray(second).tolist(), strict=True))
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def assert_exact(model, X, weights=None):
    """The promises that every fitted k-means keeps."""
    np.testing.assert_array_equal(model.labels_, labels(X, model.cluster_centers_))
    np.testing.assert_array_equal(model.labels_, model.predict(X))
    np.testing.assert_allclose(model.inertia_, cost(X, model.cluster_centers_, weights), rtol=1e-9)


def uniform(n, d=2):
    return np.random.default_rng(0).random((n, d))


def blobs(n, d, k, seed=0, spread=3.0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, spread, (k, d))[rng.integers(k, size=n)] + rng.standard_normal((n, d))


PLANTED = np.repeat([0, 1, 2], 100)
THREE_BLOBS = np.array([[0, 0], [10, 0], [0, 10]])[PLANTED] + 0.5 * np.random.default_rng(0).standard_normal((300, 2))


def rings(n, seed=0):
    rng, side = np.random.default_rng(seed), np.arange(n) % 2
    angles = rng.uniform(0, 2 * np.pi, n)
    return (1 + 2 * side)[:, None] * np.c_[np.cos(angles), np.sin(angles)] + 0.1 * rng.standard_normal((n, 2)), side
