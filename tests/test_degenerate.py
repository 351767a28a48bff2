"""Every estimator on tiny inputs with copies, constant columns, zero weights and any type."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import centroidal as cd

MODELS = {
    "kcenter": lambda k: cd.KCenter(k),
    "kcenter-outliers": lambda k: cd.KCenter(k, outliers=0.2, centers="anywhere"),
    "mahalanobis": lambda k: cd.MahalanobisKMeans(k),
    "mixture": lambda k: cd.GaussianMixture(k),
    "mixture-diag": lambda k: cd.GaussianMixture(k, covariance_type="diag"),
    "kernel": lambda k: cd.KernelKMeans(k),
    "kernel-landmarks": lambda k: cd.KernelKMeans(k, landmarks=k + 1),
    "kernel-linear": lambda k: cd.KernelKMeans(k, kernel="linear", landmarks=k + 3),
    "spectral": lambda k: cd.SpectralClustering(k),
    "spectral-rbf": lambda k: cd.SpectralClustering(k, affinity="rbf"),
    "spectral-landmarks": lambda k: cd.SpectralClustering(k, landmarks=k + 2),
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", MODELS)
@given(st.integers(1, 14), st.integers(1, 3), st.integers(1, 4), st.integers(0, 999))
@settings(max_examples=80)
def test_equal_rows_get_equal_labels(name, n, d, values, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(values, size=(n, d)).astype(rng.choice(["f8", "f4", "u1"]))
    k, weights = int(rng.integers(1, min(n, 5) + 1)), np.r_[1, rng.integers(0, 3, n - 1)] if seed % 2 else None
    model = MODELS[name](k).set_params(random_state=seed)
    labels = model.fit_predict(X, sample_weight=weights)
    np.testing.assert_array_equal(labels, model.predict(X))
    assert len(np.unique(np.c_[X, labels], axis=0)) == len(np.unique(X, axis=0))
    assert labels.max() < k
    for attribute, value in vars(model).items():
        assert not attribute.endswith("_") or value is None or np.isfinite(value).all(), attribute
