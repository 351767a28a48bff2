"""Every method on one data set."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import catalog, checks
from centroidal.rows.protocol import Doubles, Labels
from centroidal.runtime import progress


@dataclass(frozen=True, eq=False)
class Comparison:
    """The dictionaries are keyed by method, in the order of `methods` and of `agreement`'s rows."""

    methods: list[str]
    models: dict[str, Any]
    labels: dict[str, Labels]
    seconds: dict[str, float]
    agreement: Doubles  # the adjusted Rand index of each pair: 1 if they group alike, near 0 if only by chance
    refusals: dict[str, str]  # methods that could not run, and why

    def table(self) -> list[list[str]]:
        """A header, and a line for each method."""
        lines = [["method", "seconds", "sizes", *self.methods]]
        for method, scores in zip(self.methods, self.agreement, strict=True):
            sizes = [f"{size}" for size in sorted(np.bincount(self.labels[method]), reverse=True)]
            shown = " ".join(sizes if len(sizes) <= 4 else [*sizes[:2], "...", sizes[-1]])
            lines.append([method, f"{self.seconds[method]:.3f}", shown, *(f"{round(s, 2) + 0:.2f}" for s in scores)])
        return lines

    def __str__(self) -> str:
        lines = self.table()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in lines)


def compare(
    X: ArrayLike, n_clusters: int, *, sample_weight: ArrayLike | None = None, random_state: checks.RandomSource = 0
) -> Comparison:
    """Fit every method with its defaults, and say how long each took and how far they agree.

    It names no winner: scores such as the silhouette favor round clusters, and so prefer the wrong answer on rings.

    Returns
    -------
    Comparison
        With ``methods``, ``models``, ``labels``, ``seconds`` and ``agreement``. It prints as a table.
    """
    from sklearn.metrics import adjusted_rand_score

    data, seed = checks.as_matrix(X), int(checks.as_generator(random_state).integers(2**32))
    k, weights = checks.as_cluster_count(n_clusters, len(data)), checks.as_weights(sample_weight, len(data))
    checks.check_finite(data)
    models: dict[str, Any] = {}
    labels, seconds, refusals = dict[str, Labels](), dict[str, float](), dict[str, str]()
    for method in catalog.CLASSES:
        progress.report(method, len(models), len(catalog.CLASSES))
        model = catalog.estimator_class(method)(k, random_state=seed)
        try:
            for _ in range(1 + (data.size < 10**6)):  # the first run may load or compile code
                start = time.perf_counter()
                labels[method] = model.fit_predict(data, sample_weight=weights)
                models[method], seconds[method] = model, time.perf_counter() - start
        except ValueError as error:
            refusals[method] = str(error)
    agreement, found = np.eye(len(labels)), list(labels.values())
    for i, j in zip(*np.triu_indices(len(labels), 1), strict=True):
        agreement[i, j] = agreement[j, i] = adjusted_rand_score(found[i], found[j])
    return Comparison(list(models), models, labels, seconds, agreement, refusals)
