"""Each library's public call for each job. A fit returns centers and labels, and reads every row."""

import importlib.util

import numpy as np
import sklearn.cluster

import centroidal
from benchmarks.timing import OURS


def _estimator(kind, **options):
    def fit(X, init, iterations):
        model = kind(len(init), init=init, n_init=1, max_iter=iterations, tol=0, **options).fit(X)
        return model.cluster_centers_, model.labels_, model.n_iter_

    def predictor(X, centers):
        model = kind(len(centers), init=centers, n_init=1, max_iter=1).fit(np.tile(centers, (4, 1)))
        assert np.allclose(model.cluster_centers_, centers, atol=1e-3)
        return lambda: model.predict(X)

    return fit, predictor


def _faiss():
    import faiss

    def fit(X, init, iterations):
        X = np.asarray(X, np.float32)
        model = faiss.Kmeans(X.shape[1], len(init), niter=iterations, max_points_per_centroid=len(X))
        model.cp.min_points_per_centroid = 1
        model.train(X, init_centroids=np.asarray(init, np.float32))
        return model.centroids, model.assign(X)[1], len(model.obj)

    def predictor(X, centers):
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(np.asarray(centers, np.float32))
        return lambda: index.search(np.asarray(X, np.float32), 1)[1]

    return fit, predictor


def _superkmeans():
    from superkmeans import SuperKMeans

    def fit(X, init, iterations):
        """It takes no starting centers, and draws rows of its own."""
        X = np.asarray(X, np.float32)
        model = SuperKMeans(
            len(init),
            X.shape[1],
            hierarchical=False,
            iters=iterations,
            sampling_fraction=1.0,
            max_points_per_cluster=len(X),
            early_termination=False,
        )
        centers = model.train(X)
        return centers, model.assign_training_points(X, centers), iterations

    def predictor(X, centers):
        model, centers = SuperKMeans(len(centers), X.shape[1]), np.asarray(centers, np.float32)
        return lambda: model.assign(np.asarray(X, np.float32), centers)

    return fit, predictor


def _intelex():
    import sklearnex.cluster

    return _estimator(sklearnex.cluster.KMeans)


_LIBRARIES = {
    OURS: _estimator(centroidal.KMeans),
    "scikit-learn": _estimator(sklearn.cluster.KMeans),
    "scikit-learn (elkan)": _estimator(sklearn.cluster.KMeans, algorithm="elkan"),
    "faiss": _faiss(),
    "superkmeans": _superkmeans(),
}
if importlib.util.find_spec("sklearnex"):  # it exists for x86 only
    _LIBRARIES["intelex"] = _intelex()

FITS = {name: calls[0] for name, calls in _LIBRARIES.items()}
PREDICTORS = {name: calls[1] for name, calls in _LIBRARIES.items() if "elkan" not in name}
