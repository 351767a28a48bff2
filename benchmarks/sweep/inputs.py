"""The inputs: three sizes, and the usual size in each of the forms that users bring."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import data

SIZES = ("tiny", "usual", "ten times")
FORMS = (
    *(
        "k = 1",
        "k near n",
        "d = 1",
        "d = 4096",
        "embeddings",
        "float64",
        "integers",
        "Fortran",
        "frame",
        "weights",
        "duplicates",
    ),
    *("sorted", "uniform", "outlier"),
)


@dataclass(frozen=True)
class Case:
    X: Any
    k: int
    weights: Any = None

    @cached_property
    def start(self):
        return data.start(np.asarray(self.X, np.result_type(np.asarray(self.X), np.float32)), self.k)


def draw(name, n, d, seed):
    """Near n rows and, unless it is None, with d columns."""
    rng = np.random.default_rng(seed)
    n, d, k = int(n * rng.uniform(0.8, 1.25)) | 1, d or int(rng.integers(3, 40)), int(rng.integers(4, 30))
    n, d, k = {
        "tiny": (int(rng.integers(150, 400)), d, min(k, 6)),
        "ten times": (10 * n, d, k),
        "k = 1": (n, d, 1),
        "k near n": (401, d, 380),
        "d = 1": (n, 1, k),
        "d = 4096": (max(n // 25, 301), 4096, k),
        "embeddings": (max(n // 3, 3001), 384, 256 + k),
    }.get(name, (n, d, k))
    case = Case(X := data.generate("uniform" if name == "uniform" else "mixture", n, d, seed=seed), k)
    changes = {
        "float64": lambda: X.astype(np.float64),
        "integers": lambda: (X * 1000).astype(np.int64),
        "Fortran": lambda: np.asfortranarray(X),
        "frame": lambda: pd.DataFrame(X.astype(np.float64)).add_prefix("x"),
        "duplicates": lambda: X[rng.integers(max(n // 100, 100), size=n)],
        "sorted": lambda: X[X[:, 0].argsort()],
        "outlier": lambda: np.vstack([X, np.full((1, d), 1e6, X.dtype)]),
    }
    return replace(
        case, X=changes[name]() if name in changes else X, weights=rng.random(n) if name == "weights" else None
    )
