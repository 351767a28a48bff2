"""The inputs: generated ones of any shape, and real ones."""

import os
from pathlib import Path

import numpy as np
import scipy.sparse
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_sample_images
from sklearn.feature_extraction.text import TfidfTransformer

FIXED_SHAPES = [
    (1_000_000, 2, 100),
    (1_000_000, 3, 16),
    (500_000, 16, 64),
    (200_000, 32, 256),
    (200_000, 128, 8),
    (100_000, 128, 1024),
    (50_000, 768, 1024),
]


def random_shapes(seed, count=6):
    """Log-uniform n, d and k, kept where a peer needs between some milliseconds and some seconds."""
    rng, shapes = np.random.default_rng(seed), []
    while len(shapes) < count:
        n, d, k = (int(v) for v in np.exp(rng.uniform(np.log([2e4, 2, 3]), np.log([1e6, 1000, 2000]))))
        if n * d <= 4e7 and n * k * (d + 20) <= 3e10 and n >= 20 * k:
            shapes.append((n, d, k))
    return shapes


def generate(kind, n, d, dtype=np.float32, seed=0):
    """ "uniform" noise defeats pruning. "mixture" is 150 overlapping Gaussians in up to 16 dimensions, plus noise."""
    rng = np.random.default_rng(seed)
    if kind == "uniform":
        return rng.random((n, d)).astype(dtype)
    latent = min(d, 16)
    X = rng.normal(0, 1.5, (150, latent))[rng.integers(150, size=n)] + rng.standard_normal((n, latent))
    if d > latent:
        X = X @ rng.normal(0, latent**-0.5, (latent, d))
        X += 0.3 * rng.standard_normal((n, d), np.float32)
    return X.astype(dtype)


def start(X, k, seed=0):
    """k distinct rows."""
    rows = X[np.random.default_rng(seed).permutation(len(X))[: 20 * k]]
    return rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])[:k]]


def pixels():
    return np.concatenate([photo.reshape(-1, 3) for photo in load_sample_images().images]).astype(np.float32)


def patches():
    windows = [sliding_window_view(photo, (8, 8, 3))[::2, ::2] for photo in load_sample_images().images]
    return np.concatenate([window.reshape(-1, 192) for window in windows]).astype(np.float32)


def letter():
    folder = os.environ.get("CENTROIDAL_DATA")
    return np.loadtxt(Path(folder, "kmeans", "letter.txt"), np.float32) if folder else None


def embeddings():
    path = os.environ.get("CENTROIDAL_EMBEDDINGS")
    return np.load(path) if path else None


REAL = {"pixels": (pixels, 64), "patches": (patches, 256), "letter": (letter, 26), "embeddings": (embeddings, 1024)}


def text(n=100_000, d=50_000, topics=200):
    """TF-IDF rows of generated documents: 80 words on average, from a topic's Zipf law or from a shared one."""
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(n), 5 + rng.poisson(75, n))
    ranks = (d ** rng.random(len(rows))).astype(int) - 1
    offsets = rng.integers(d, size=topics)[rng.integers(topics, size=n)]
    words = np.where(rng.random(len(rows)) < 0.5, ranks, (ranks * 7919 + offsets[rows]) % d)
    counts = scipy.sparse.csr_matrix((np.ones(len(rows)), (rows, words)), (n, d))
    return TfidfTransformer().fit_transform(counts)


SHAPES = ("rings", "moons", "spirals")


def shape(name, n, seed=0):
    """Two noisy curves, and each row's curve."""
    rng, side = np.random.default_rng(seed), np.arange(n) % 2
    along, sign = (np.arange(n) + rng.random(n)) / n, 1 - 2 * side
    if name == "rings":
        points, noise = (1 + 2 * side) * np.exp(2j * np.pi * along), 0.1
    elif name == "moons":
        points, noise = sign * (np.exp(1j * np.pi * along) - 0.5 - 0.25j), 0.06
    else:
        angles = np.pi / 2 + 3 * np.pi * np.sqrt(along)
        points, noise = sign * angles * np.exp(1j * angles), 0.15
    return np.c_[points.real, points.imag] + noise * rng.standard_normal((n, 2)), side
