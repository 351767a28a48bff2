"""What the GPU keeps from one assignment to the next: bounds, sums and centers."""

from unittest import mock

import numpy as np
import pytest
import reference
import torch

import centroidal as cd
from centroidal.rows.gpu.coding import Codes
from centroidal.rows.gpu.labeling import Labeling
from centroidal.rows.gpu.launch import Launch
from centroidal.rows.gpu.matrix import DeviceMatrix
from centroidal.rows.gpu.sums import ClusterSums
from centroidal.rows.homes import open_rows
from centroidal.runtime.device import OnDevice, to_host


@pytest.mark.parametrize(("d", "split"), [(2, True), (24, False), (140, False)])
def test_bounds_follow_a_few_centers_that_jump_among_many_that_creep(put, d, split):
    rng = np.random.default_rng(d)
    centers = rng.standard_normal((650, d))
    X = (centers[rng.integers(650, size=250)] + 0.01 * rng.standard_normal((250, d))).astype(np.float32)
    X[0] = 1e15
    labeling, screened = Labeling(Codes(DeviceMatrix(put(X), False), centers, split), put(centers)), []
    for jumps, creep in [(0, 0), (40, 1e-5), (40, 0), (400, 0), (5, 1e-5)]:
        centers = centers + creep * rng.standard_normal(centers.shape)
        centers[rng.integers(650, size=jumps)] = X[rng.integers(1, 250, size=jumps)]  # some twice, which makes ties
        centers[649] = X[0] * (jumps == 5)
        labeling.ahead.copy_(put(centers))
        labeling.advance()
        assert (to_host(labeling.labels)[1:] == reference.labels(X, centers)[1:]).all()
        screened.append(int(labeling.counters[0]))
    assert labeling.labels[0] == 649
    assert max(screened[1:3]) < 150 < screened[3]


def test_a_close_call_among_many_tiles_and_lanes(put):
    centers = np.random.default_rng(0).standard_normal((900, 30))
    twins = [5, 133, 134, 300, 517, 645, 899]
    centers[twins] = centers[5] + 1e-6 * np.eye(7, 30)
    X = centers[twins + twins] + 1e-7
    for count in (134, 301, 900):
        assert (to_host(cd.nearest(put(X), centers[:count])[0]) == reference.labels(X, centers[:count])).all()


def test_sums_follow_the_changes_and_start_afresh_when_they_must(put, monkeypatch):
    X, weights = reference.uniform(1200, 2) + 1e6, np.arange(1200.0) % 5
    X[1], weights[2] = [2e9, 1e6], 1e13
    X[2] = 1e6 + 0.45, 1e6
    rows, afresh, real = open_rows(OnDevice(put(X)), weights), [], ClusterSums.afresh
    monkeypatch.setattr(ClusterSums, "afresh", lambda self: afresh.append(step) or real(self))
    # Few rows change; the heavy one leaves; few again; nearly all; the far one leaves.
    walls = [(0.5, 0.7), (0.48, 0.72), (0.44, 0.72), (0.43, 0.73), (0.73, 0.43), (0.73, 0.43)]
    for step, (left, right) in enumerate(walls):
        centers = 1e6 + np.array([[2 * left - 0.6, 0], [0.6, 0], [2 * right - 0.6, 0], [1e9 if step == 5 else -9, 0]])
        tally, labels = rows.assign(centers), reference.labels(X, centers)
        np.testing.assert_array_equal(tally.mass, np.bincount(labels, weights, 4))
        for label in np.flatnonzero(tally.mass):
            gaps = np.average(X[labels == label] - centers[label], axis=0, weights=weights[labels == label])
            np.testing.assert_allclose(tally.means[label], centers[label] + gaps, rtol=1e-15)
        assert tally.cost == pytest.approx(weights @ ((X - centers[labels]) ** 2).sum(axis=1), rel=1e-12)
    assert afresh == [0, 2, 4, 5]


def test_centers_stay_on_the_gpu_until_the_fit_ends(put, monkeypatch):
    X, fetched, real = reference.uniform(300, 7), [], torch.Tensor.cpu
    monkeypatch.setattr(torch.Tensor, "cpu", lambda self: fetched.append(self.shape) or real(self))
    model = cd.KMeans(3, init=X[:3], max_iter=5, tol=0).fit(put(X))
    assert (model.n_iter_, fetched.count((3, 7))) == (5, 1)
    np.testing.assert_allclose(to_host(model.cluster_centers_), reference.lloyd(X, X[:3], 5), rtol=1e-12)


def test_a_repeated_launch_hands_the_compiled_kernel_every_argument():
    """As Triton's own launch does, constants included. The interpreter compiles nothing, so it never comes here."""
    kernel, tensor = mock.MagicMock(), torch.zeros(2)
    launch, compiled = Launch(kernel, 7, tensor, 5, True, num_warps=2), kernel[7, 1, 1].return_value
    for turn in range(3):
        launch(turn)
    kernel[7, 1, 1].assert_called_once_with(0, tensor, 5, True, num_warps=2)
    compiled.__getitem__.assert_called_once_with((7, 1, 1))
    assert compiled[7, 1, 1].call_args_list == [mock.call(turn, tensor.data_ptr(), 5, True) for turn in (1, 2)]
