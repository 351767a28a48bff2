"""The KMeans estimator."""

from centroidal.estimators.bare.kmeans import BareKMeans
from centroidal.estimators.centers import CenterModel


class KMeans(BareKMeans, CenterModel):
    """Exact k-means, with the interface of scikit-learn's.

    Every label is the nearest of the returned centers in float64, and a tie goes to the smallest index. One seed gives
    the same bits at any thread count.

    Parameters
    ----------
    n_clusters : int, default=8
    metric : "euclidean", "cosine" or "great_circle", default="euclidean"
        "cosine" clusters directions, at a cost of 1 - cos for each row. "great_circle" takes latitude and longitude in
        degrees, and measures in km.
    effort : "draft", "plain", "auto" or "best", default="auto"
        "plain" is Lloyd's method. "auto" follows it with a short local search, unless `init` is an array, and "best"
        with a long one; both solve one-dimensional data optimally. "draft" is for a huge k: it takes centers from a
        sample, and updates them once.
    fixed_centers : array-like of shape (n_fixed, n_features), optional
        Centers that stay put. They come first, and count toward `n_clusters`.
    init : "k-means++", "random", "farthest", array-like or callable, default="k-means++"
        Greedy k-means++, rows drawn by weight, farthest-first, the centers themselves, or
        ``init(X, n_clusters, random_state)``.
    n_init : "auto" or int, default="auto"
        Runs to make; the lowest cost wins. "auto" is 10 for "random" and a callable, else 1.
    max_iter : int, default=300
        The most updates in one run.
    tol : float, default=1e-4
        Stop when an iteration saves less than ``tol * cost / n_clusters``. With 0, run until no center moves.
    verbose : int, default=0
        If not 0, print the cost after each iteration.
    random_state : int, Generator, RandomState or None, default=None
    copy_x : bool, default=True
        Has no effect: X is never changed.
    algorithm : "lloyd" or "elkan", default="lloyd"
        Has no effect: both name the same result, and the engine picks its own strategy.
    device : None, "cpu", "cuda" or such as "cuda:1", default=None
        By default, a CUDA tensor or a CuPy array is used where it lies, and all else on the CPU. Arrays of results are
        of the kind that X was, and in its place.
    memory_limit : int or str, optional
        In bytes, or as "4GB". X may be a .npy or Parquet file, a folder or pattern of them, a memory map, or a Dask
        array or data frame. What lies on disk is streamed within this limit: by default, 3/4 of the machine's memory.
    checkpoint : path, optional
        Record each pass over the rows in this file, and resume from it if it exists. A finished fit deletes it.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
        float32 if X was, else float64.
    labels_ : int32 array of shape (n_samples,)
        Equal to ``predict(X)``.
    inertia_ : float
        The weighted sum of squared distances to the nearest center; under "cosine", of 1 - cos.
    n_iter_ : int
        Of the run that gave the centers.
    converged_ : bool
        False if ``max_iter`` ended the run.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> from centroidal import KMeans
    >>> model = KMeans(2, init=[[0], [1]]).fit([[0], [1], [2], [8], [9], [10]])
    >>> model.cluster_centers_.tolist(), model.labels_.tolist(), model.inertia_
    ([[1.0], [9.0]], [0, 0, 0, 1, 1, 1], 4.0)
    """
