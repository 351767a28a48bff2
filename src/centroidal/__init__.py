"""Fast, exact center-based clustering."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from centroidal import plot
    from centroidal.estimators.comparison import compare
    from centroidal.estimators.functions import kmeans_plusplus, lloyd_steps, nearest
    from centroidal.estimators.kcenter import KCenter
    from centroidal.estimators.kernel import KernelKMeans
    from centroidal.estimators.kmeans import KMeans
    from centroidal.estimators.lifting import lift
    from centroidal.estimators.mahalanobis import MahalanobisKMeans
    from centroidal.estimators.minibatch import MiniBatchKMeans
    from centroidal.estimators.mixture import GaussianMixture
    from centroidal.estimators.partition import Partition
    from centroidal.estimators.plane import cvt, delaunay, voronoi
    from centroidal.estimators.saving import load, save
    from centroidal.estimators.spectral import SpectralClustering
    from centroidal.estimators.stepping.entry import steps
    from centroidal.estimators.sweeps import choose_k, kmeans_batch
    from centroidal.estimators.table_model import TableModel
    from centroidal.estimators.traversal import farthest_first
    from centroidal.jobs.applying import compare_file, predict_file, select_file
    from centroidal.jobs.cells import cells_file
    from centroidal.jobs.fitting import fit_file
    from centroidal.playground.widget import Playground as Playground
    from centroidal.runtime.pool import threads

__all__ = [
    "GaussianMixture",
    "KCenter",
    "KMeans",
    "KernelKMeans",
    "MahalanobisKMeans",
    "MiniBatchKMeans",
    "Partition",
    "SpectralClustering",
    "TableModel",
    "cells_file",
    "choose_k",
    "compare",
    "compare_file",
    "cvt",
    "delaunay",
    "farthest_first",
    "fit_file",
    "kmeans_batch",
    "kmeans_plusplus",
    "lift",
    "lloyd_steps",
    "load",
    "nearest",
    "plot",
    "predict_file",
    "save",
    "select_file",
    "steps",
    "threads",
    "voronoi",
]

# Names load on first use: scikit-learn and Numba take a second to import.
_HOMES = {
    "KCenter": "estimators.kcenter",
    "farthest_first": "estimators.traversal",
    "KMeans": "estimators.kmeans",
    "MiniBatchKMeans": "estimators.minibatch",
    "Partition": "estimators.partition",
    "cvt": "estimators.plane",
    "delaunay": "estimators.plane",
    "voronoi": "estimators.plane",
    "choose_k": "estimators.sweeps",
    "kmeans_batch": "estimators.sweeps",
    "kmeans_plusplus": "estimators.functions",
    "lloyd_steps": "estimators.functions",
    "nearest": "estimators.functions",
    "GaussianMixture": "estimators.mixture",
    "KernelKMeans": "estimators.kernel",
    "MahalanobisKMeans": "estimators.mahalanobis",
    "SpectralClustering": "estimators.spectral",
    "lift": "estimators.lifting",
    "save": "estimators.saving",
    "load": "estimators.saving",
    "compare": "estimators.comparison",
    "TableModel": "estimators.table_model",
    "fit_file": "jobs.fitting",
    "predict_file": "jobs.applying",
    "select_file": "jobs.applying",
    "compare_file": "jobs.applying",
    "cells_file": "jobs.cells",
    "steps": "estimators.stepping.entry",
    "Playground": "playground.widget",  # not in __all__, because it needs an extra
    "threads": "runtime.pool",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name == "plot":
            return import_module(f"{__name__}.plot")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
