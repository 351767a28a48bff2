"""scikit-learn's own checks of every estimator, and the examples in the docstrings."""

import doctest
import importlib

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import centroidal as cd

ESTIMATORS = [
    cd.KMeans(3),
    cd.MiniBatchKMeans(3),
    cd.KCenter(3),
    cd.MahalanobisKMeans(3),
    cd.GaussianMixture(2),
    cd.KernelKMeans(3),
    cd.SpectralClustering(3),
]


def _as_in_scikit_learn(_):
    reason = "weights and repeated rows lead to different random draws"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=_as_in_scikit_learn)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", ["kmeans", "kcenter", "traversal", "mixture", "mahalanobis", "kernel", "spectral"])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(importlib.import_module(f"centroidal.estimators.{module}"))
    assert attempted
    assert not failed


@pytest.mark.parametrize("call", [cd.MiniBatchKMeans(2).fit, cd.choose_k, lambda X: cd.compare(X, 2)])
def test_a_call_that_streams_nothing_says_so_of_a_file(call):
    with pytest.raises(TypeError, match="load the file first"):
        call("rows.npy")
