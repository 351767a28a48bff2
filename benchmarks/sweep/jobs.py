"""Each public call, and its nearest peer's. A job turns a case into the calls to time, ours first."""

import functools
import importlib
import io
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import centroidal as cd
from benchmarks.sweep import inputs
from benchmarks.timing import OURS

FOLDER = tempfile.TemporaryDirectory()
PLANE = (
    "k = 1",
    "k near n",
    "d = 1",
    "d = 4096",
    "embeddings",
    "weights",
)  # forms that mean nothing for sites in the plane


class PeerFailure(Exception):
    pass


@dataclass(frozen=True)
class Job:
    calls: Callable
    rows: int = 30_000  # at the usual size
    columns: int | None = None
    skips: tuple = ("weights",)  # forms that the call or its peer does not take, or that take the peer minutes
    cold: bool = False  # whether to time its first call too


def peer(name):
    """Imported late, so that a first call of ours is timed alone."""
    module, _, member = name.rpartition(".")
    return getattr(importlib.import_module(module), member)


def fits(ours, theirs, options=None, **shared):
    def calls(case):
        weights = {} if case.weights is None else {"sample_weight": case.weights}
        return {
            OURS: lambda: getattr(cd, ours)(case.k, random_state=0, **shared).fit(case.X, **weights),
            "scikit-learn": lambda: peer(theirs)(case.k, random_state=0, **shared, **options or {}).fit(
                case.X, **weights
            ),
        }

    return calls


def methods(ours, theirs, method, **options):
    def calls(case):
        models = [kind(case.k, random_state=0, max_iter=3, **options) for kind in (getattr(cd, ours), peer(theirs))]
        models[0].fit(case.X[:3000])
        try:
            models[1].fit(case.X[:3000])
        except ValueError as error:
            raise PeerFailure(str(error)[:100]) from error
        bound = (functools.partial(getattr(model, method), case.X) for model in models)
        return dict(zip((OURS, "scikit-learn"), bound, strict=True))

    return calls


def pair(ours, name, theirs):
    return lambda case: {OURS: functools.partial(ours, case), name: functools.partial(theirs, case)}


def lloyd(case):
    kinds = {OURS: cd.KMeans, "scikit-learn": peer("sklearn.cluster.KMeans")}
    options, weights = {"init": case.start, "n_init": 1, "max_iter": 10, "tol": 0}, case.weights
    calls = {
        name: lambda kind=kind: kind(case.k, **options).fit(case.X, sample_weight=weights)
        for name, kind in kinds.items()
    }
    return calls | (
        {} if weights is not None else {"faiss": lambda: peer("benchmarks.peers.FITS")["faiss"](case.X, case.start, 10)}
    )


def nearest(case):
    search = peer("benchmarks.peers.PREDICTORS")["faiss"](case.X, case.start)
    theirs = functools.partial(peer("sklearn.metrics.pairwise_distances_argmin_min"), case.X, case.start)
    return {OURS: lambda: cd.nearest(case.X, case.start), "faiss": search, "scikit-learn": theirs}


def numpy_farthest(case):
    X = np.asarray(case.X, np.result_type(np.asarray(case.X), np.float32))
    norms, squares, row = np.einsum("ij,ij->i", X, X), np.inf, 0
    for _ in range(min(10 * case.k, len(X))):
        squares = np.minimum(squares, norms - 2 * (X @ X[row]) + norms[row])
        row = squares.argmax()


def numpy_margin(case):
    scores = np.asarray(case.X) @ case.start.T - (case.start**2).sum(axis=1) / 2
    labels, gaps = scores.argmax(axis=1), peer("scipy.spatial.distance.cdist")(case.start, case.start)
    np.fill_diagonal(gaps, np.nan)
    return np.fmin.reduce((scores.max(axis=1)[:, None] - scores) / gaps[labels], axis=1)


def given_covariance(case):
    covariance = np.atleast_2d(np.cov(np.asarray(case.X).T))
    return cd.MahalanobisKMeans(case.k, covariance=covariance, random_state=0).fit(case.X, sample_weight=case.weights)


def whitened_kmeans(case):
    X = peer("sklearn.decomposition.PCA")(whiten=True).fit_transform(case.X)
    return peer("sklearn.cluster.KMeans")(case.k, random_state=0).fit(X, sample_weight=case.weights)


def nystrom_kmeans(case):
    features = peer("sklearn.kernel_approximation.Nystroem")(
        gamma=0.02, n_components=400, random_state=0
    ).fit_transform(case.X)
    return peer("sklearn.cluster.KMeans")(case.k, random_state=0).fit(features, sample_weight=case.weights)


def silhouette_sweep(case):
    for k in range(2, 9):
        labels = peer("sklearn.cluster.KMeans")(k, random_state=0).fit_predict(case.X)
        peer("sklearn.metrics.silhouette_score")(case.X, labels, sample_size=2000, random_state=0)


def codebooks(case):
    parts = np.asarray(case.X, np.float32)[: len(case.X) // 4 * 4].reshape(4, -1, case.X.shape[1])
    options = {"niter": 25, "min_points_per_centroid": 1, "max_points_per_centroid": 10**6}

    def train():
        return [peer("faiss.Kmeans")(part.shape[1], case.k, **options).train(part) for part in parts]

    return {OURS: lambda: cd.kmeans_batch(parts, case.k, random_state=0), "faiss": train}


def shapely_cells(case):
    shapely, sites = importlib.import_module("shapely"), np.unique(np.asarray(case.X, float), axis=0)
    cells = shapely.get_parts(
        shapely.voronoi_polygons(shapely.multipoints(sites), extend_to=(box := shapely.box(-9, -9, 9, 9)))
    )
    return shapely.area(shapely.intersection(cells, box))


def shapely_relaxation(case):
    shapely, sites = importlib.import_module("shapely"), np.random.default_rng(0).random((len(case.X), 2))
    for _ in range(10):
        cells = peer("benchmarks.plane.shapely_cells")(sites, peer("benchmarks.plane.SQUARE"))
        sites = shapely.get_coordinates(shapely.centroid(cells))


def numpy_lift(case):
    X = np.asarray(case.X, np.float64)
    return np.c_[X, np.einsum("ij,ij->i", X, X)]


def every_method(case):
    """The peers of the other jobs. Each runs twice, as in `compare`."""
    kinds = peer("sklearn.cluster.KMeans"), peer(MIXTURE[1]), peer("sklearn.cluster.SpectralClustering")
    models = [kind(case.k, random_state=0) for kind in kinds]
    models[2].affinity = "nearest_neighbors"
    models.append(peer(MIXTURE[1])(case.k, covariance_type="tied", random_state=0))
    for _ in range(2):
        nystrom_kmeans(case), numpy_farthest(case), [model.fit_predict(case.X) for model in models]


def picture(case):
    """Drawn, and saved as PNG."""
    model, figure = cd.KMeans(case.k, max_iter=3, random_state=0).fit(case.X), peer("matplotlib.figure.Figure")

    def saved(draw):
        page = figure()
        draw(page.add_subplot())
        page.savefig(io.BytesIO(), format="png")

    return {
        OURS: lambda: saved(lambda ax: cd.plot.clusters(case.X, model, ax=ax)),
        "Matplotlib": lambda: saved(lambda ax: ax.scatter(*np.asarray(case.X).T, c=model.labels_, s=4)),
    }


def saving(case):
    ours, theirs = (kind(case.k, max_iter=1).fit(case.X) for kind in (cd.KMeans, peer("sklearn.cluster.KMeans")))
    path = Path(FOLDER.name, "model.npz")
    return {
        OURS: lambda: (cd.save(ours, path), cd.load(path)),
        "joblib": lambda: (peer("joblib.dump")(theirs, path), peer("joblib.load")(path)),
    }


def command(arguments, script, out="out.csv"):
    """A whole process on a CSV file, beside a script with pandas. Both write the file `out`."""

    def calls(case):
        frame, folder = peer("pandas.DataFrame")(case.X, dtype=float).add_prefix("x"), Path(FOLDER.name)
        frame.round(4).to_csv(folder / "in.csv", index=False)
        cd.save(cd.KMeans(case.k, max_iter=1).fit(frame), folder / "m.npz")
        (folder / "m.pickle").write_bytes(pickle.dumps(peer("sklearn.cluster.KMeans")(case.k, max_iter=1).fit(frame)))
        run = functools.partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        reading = f"import pandas as pd; k, frame = {case.k}, pd.read_csv('in.csv')"
        theirs = f"{reading}\n{script}\n" + "frame.to_csv('out.csv', index=False)" * (out == "out.csv")
        return {
            OURS: lambda: run([sys.executable, "-m", "centroidal", *arguments.format(k=case.k).split(), "--out", out]),
            "a script": lambda: run([sys.executable, "-c", theirs]),
        }

    return calls


KMEANS, MIXTURE = ("KMeans", "sklearn.cluster.KMeans"), ("GaussianMixture", "sklearn.mixture.GaussianMixture")
HEAVY = ("weights", "d = 4096", "k near n", "embeddings")
FIT = (
    "from sklearn.cluster import KMeans\nframe['cluster'] = KMeans(k).fit_predict((frame - frame.mean()) / frame.std())"
)
PREDICT = "import pickle\nframe['cluster'] = pickle.load(open('m.pickle', 'rb')).predict(frame)"
SELECT = (
    "import fpsample\nframe = frame.iloc[fpsample.fps_sampling(((frame - frame.mean()) / frame.std()).to_numpy(), k)]"
)
CELLS = """import shapely
sites = shapely.multipoints(frame.drop_duplicates())
cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(sites, ordered=True)), sites.envelope)
feature = '{"type": "Feature", "properties": {"area": %r}, "geometry": %s}'
features = ", ".join(feature % pair for pair in zip(shapely.area(cells).tolist(), shapely.to_geojson(cells)))
open("out.geojson", "w").write('{"type": "FeatureCollection", "features": [%s]}' % features)"""
JOBS = {
    "`KMeans.fit`, ten iterations": Job(lloyd, skips=()),
    "`KMeans.fit`, by default": Job(fits(*KMEANS), skips=(), cold=True),
    "`KMeans.predict`": Job(methods(*KMEANS, "predict")),
    "`KMeans.transform`": Job(methods(*KMEANS, "transform")),
    "`KMeans.score`": Job(methods(*KMEANS, "score")),
    "`Partition.margin`": Job(pair(lambda case: cd.Partition(case.start).margin(case.X), "NumPy", numpy_margin)),
    "`MiniBatchKMeans.fit`": Job(fits("MiniBatchKMeans", "sklearn.cluster.MiniBatchKMeans"), skips=(), cold=True),
    "`nearest`": Job(nearest),
    "`kmeans_plusplus`": Job(
        pair(
            lambda case: cd.kmeans_plusplus(case.X, case.k, sample_weight=case.weights, random_state=0),
            "scikit-learn",
            lambda case: peer("sklearn.cluster.kmeans_plusplus")(
                np.asarray(case.X), case.k, sample_weight=case.weights, random_state=0
            ),
        ),
        skips=(),
    ),
    "`kmeans_batch`": Job(
        codebooks, skips=("weights", "k near n", "embeddings", "frame", "integers", "float64", "Fortran")
    ),
    "`choose_k`": Job(
        pair(lambda case: cd.choose_k(case.X, range(2, 9), random_state=0), "scikit-learn", silhouette_sweep),
        5000,
        skips=(*HEAVY, "k = 1"),
    ),
    "`farthest_first`": Job(
        pair(lambda case: cd.farthest_first(case.X, min(10 * case.k, len(case.X))), "NumPy", numpy_farthest), cold=True
    ),
    "`KCenter.fit`, plain": Job(
        pair(
            lambda case: cd.KCenter(min(10 * case.k, len(case.X)), effort="plain").fit(case.X), "NumPy", numpy_farthest
        ),
        cold=True,
    ),
    "`GaussianMixture.fit`": Job(fits(*MIXTURE), 4000, skips=HEAVY, cold=True),
    "`GaussianMixture.fit`, diagonal": Job(fits(*MIXTURE, covariance_type="diag"), 8000),
    "`GaussianMixture.predict_proba`": Job(methods(*MIXTURE, "predict_proba"), 10_000, skips=HEAVY),
    "`GaussianMixture.score_samples`, diagonal": Job(
        methods(*MIXTURE, "score_samples", covariance_type="diag"), 10_000
    ),
    "`MahalanobisKMeans.fit`, with a covariance": Job(
        pair(given_covariance, "scikit-learn", whitened_kmeans), 10_000, skips=HEAVY[1:]
    ),
    "`MahalanobisKMeans.fit`, beside a tied mixture": Job(
        pair(
            lambda case: cd.MahalanobisKMeans(case.k, random_state=0).fit(case.X),
            "scikit-learn",
            lambda case: peer(MIXTURE[1])(case.k, covariance_type="tied", random_state=0).fit(case.X),
        ),
        4000,
        skips=HEAVY,
        cold=True,
    ),
    "`KernelKMeans.fit`": Job(
        pair(
            lambda case: cd.KernelKMeans(case.k, gamma=0.02, landmarks=400, random_state=0).fit(
                case.X, sample_weight=case.weights
            ),
            "scikit-learn",
            nystrom_kmeans,
        ),
        3000,
        skips=("k near n", "embeddings"),
        cold=True,
    ),
    "`SpectralClustering.fit`": Job(
        fits("SpectralClustering", "sklearn.cluster.SpectralClustering", {"affinity": "nearest_neighbors"}),
        1200,
        3,
        HEAVY,
        True,
    ),
    "`delaunay`": Job(
        pair(
            lambda case: cd.delaunay(case.X),
            "triangle",
            lambda case: peer("triangle.delaunay")(np.array(case.X, float, order="C")),
        ),
        columns=2,
        skips=(*PLANE, "duplicates"),
        cold=True,
    ),
    "`voronoi`, with areas": Job(
        pair(lambda case: cd.voronoi(case.X, clip=(-9, -9, 9, 9)).areas, "Shapely", shapely_cells), 3000, 2, PLANE, True
    ),
    "`cvt`, ten iterations": Job(
        pair(lambda case: cd.cvt((0, 0, 1, 1), len(case.X), max_iter=10, tol=0), "Shapely", shapely_relaxation),
        600,
        2,
        inputs.FORMS,
        True,
    ),
    "`lift`": Job(pair(lambda case: cd.lift(case.X), "NumPy", numpy_lift), skips=("weights", "k = 1")),
    "`compare`": Job(pair(lambda case: cd.compare(case.X, case.k), "scikit-learn", every_method), 600, 5, inputs.FORMS),
    "`plot.clusters`": Job(picture, columns=2, skips=inputs.FORMS),
    "`save` and `load`": Job(saving),
    "`centroidal fit`": Job(command("fit in.csv -k {k}", FIT), skips=None),
    "`centroidal predict`": Job(command("predict m.npz in.csv", PREDICT), skips=None),
    "`centroidal cells`": Job(command("cells in.csv --xy x0,x1", CELLS, "out.geojson"), 3000, 2, None),
    "`centroidal select`": Job(command("select in.csv -k {k}", SELECT), skips=None),
}
