"""Every strategy of the engine gives the naive labels and sums, on inputs made to strain its error bounds."""

import contextlib
from unittest import mock

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

from centroidal.rows import memory
from centroidal.rows.memory import MemoryRows
from centroidal.rows.plan import Plan, round_up
from centroidal.rows.screening import Screening
from centroidal.runtime import pool
from centroidal.runtime.cpu import TARGET

SCREENS = [32] + [16] * TARGET.has_pair_dot + [8] * bool(TARGET.byte_dot)
KINDS = ["normal", "blobs", "grid", "duplicates", "offset", "outliers", "scales", "bisectors"]


def strained(kind, n, d, k, rng):
    """Rows and centers."""
    X = rng.standard_normal((n, d))
    if kind == "blobs":
        X += rng.normal(0, 5, (k, d))[rng.integers(k, size=n)]
    elif kind == "grid":  # exact ties everywhere
        X = rng.integers(0, 3, (n, d)).astype(float)
    elif kind == "duplicates":
        X = X[rng.integers(min(n, 7), size=n)]
    elif kind == "offset":
        X[: n // 2] += 10.0 ** rng.integers(3, 7)
    elif kind == "outliers":
        X[rng.integers(n, size=3)] *= 10.0 ** rng.integers(5, 30, (3, 1))
    elif kind == "scales":
        X *= 10.0 ** rng.integers(-8, 8, d) * 10.0 ** rng.integers(-20, 20)
    centers = X[rng.integers(n, size=k)]
    if kind == "bisectors":
        X = (centers[rng.integers(k, size=n)] + centers[rng.integers(k, size=n)]) / 2 + X * 10.0 ** -rng.integers(5, 15)
    return X, centers


@contextlib.contextmanager
def strategy(bits, groups):
    """Overrule the plan, so that small inputs take the paths of large ones."""
    with (
        mock.patch.object(Plan, "screens", lambda *_: [bits if bits in SCREENS else 32]),
        mock.patch.object(Plan, "group_size", lambda _, k, *__: round_up(-(-k // groups), TARGET.block)),
        mock.patch.object(Plan, "pack_time", lambda *_: 0.01),
        mock.patch.object(Screening, "review", lambda *_: None),
        mock.patch.object(pool, "_SHORTEST_TASK", 100),
        mock.patch.object(memory, "SETUP_TIME", 0),
        mock.patch("centroidal.kernels.cpu.matrix.SMALL", 0),
    ):
        yield


def check_passes(X, centers, weights, rng, passes=5):
    rows = MemoryRows(X, weights)
    centers = centers.astype(rows.dtype)
    np.testing.assert_array_equal(rows.nearest(centers), reference.labels(X, centers))
    for _ in range(passes):
        tally, labels = rows.assign(centers), reference.labels(X, centers)
        np.testing.assert_array_equal(rows.labels(), labels)
        np.testing.assert_allclose(tally.mass, np.bincount(labels, weights, len(centers)), rtol=1e-9)
        assert tally.cost == pytest.approx(reference.cost(X, centers, weights), rel=1e-9, abs=0)
        for j in np.flatnonzero(tally.mass):
            members = X[labels == j].astype(np.float64)
            mean = np.average(members, axis=0, weights=None if weights is None else weights[labels == j])
            assert np.abs(tally.means[j] - mean).max() <= 1e-9 * max(np.abs(members).max(), np.abs(centers[j]).max())
        centers = tally.means.astype(rows.dtype)
        if rng.random() < 0.3:  # a jump, as in a repair or a swap
            centers[rng.integers(len(centers))] = X[rng.integers(len(X))]


problems = {
    "kind": st.sampled_from(KINDS),
    "n": st.integers(1, 700) | st.sampled_from([2047, 3000]),
    "d": st.integers(1, 20) | st.sampled_from([31, 32, 33, 64, 100, 128]),
    "k": st.integers(1, 90),
    "dtype": st.sampled_from([np.float32, np.float64]),
    "bits": st.sampled_from([8, 16, 32]),
    "seed": st.integers(0, 2**32),
}


@given(**problems, groups=st.sampled_from([1, 2, 5, 12]), weighted=st.booleans())
def test_passes_match_the_reference(kind, n, d, k, dtype, bits, seed, groups, weighted):
    rng = np.random.default_rng(seed)
    X, centers = strained(kind, n, d, k, rng)
    weights = rng.integers(0, 4, n) * 10.0 ** rng.integers(-3, 4, n) if weighted else None
    with strategy(bits, groups):
        check_passes(X.astype(dtype), centers, weights, rng)


@given(**problems)
def test_cover_matches_the_reference(kind, n, d, k, dtype, bits, seed):
    rng = np.random.default_rng(seed)
    X, weights = strained(kind, n, d, k, rng)[0].astype(dtype), rng.random(n) if seed % 2 else None
    picks = [0]
    with strategy(bits, 1):
        cover = MemoryRows(X, weights).cover(6, X[:0])
        for turn in range(5):
            assert cover.add(picks[-1]) == pytest.approx(reference.cost(X, X[picks], weights), rel=1e-11, abs=0)
            squares, odds = reference.squares(X, X[picks]).min(axis=1), np.ones(n) if weights is None else weights
            if turn % 3 == 0:
                trials, noise = rng.integers(n, size=1 + seed % 32), 1e-12 * odds @ squares
                cover.offer(trials)
            expected = odds @ np.maximum(squares[:, None] - reference.squares(X, X[trials]), 0)
            np.testing.assert_allclose(cover.gains(np.arange(len(trials))), expected, 1e-11, noise * (turn % 3))
            picks.append(int(trials[-1 - turn % len(trials)]))


@pytest.mark.parametrize(("d", "bits"), [(1, 32), (3, 16), (21, 32), (21, 8)])
@pytest.mark.parametrize("form", ["float16", "uint8", "int64", "fortran", "strided"])
def test_other_types_and_layouts_are_read_in_place(form, d, bits):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 200, (1000, d)) / 1.0
    if form == "float16":
        X = (X / 7 * 10.0 ** rng.integers(-7, 1, X.shape) * rng.choice([-1, 1], X.shape)).astype(form)
    else:
        X = (
            X.T.copy().T
            if form == "fortran"
            else np.repeat(X, 2, 1)[::-1, ::2]
            if form == "strided"
            else X.astype(form)
        )
    with strategy(bits, 3):
        check_passes(X, X[:30], None, rng, passes=3)


@pytest.mark.parametrize("bits", [8, 16, 32])
def test_enough_rows_to_meet_the_rarest_close_calls(bits):
    X = reference.uniform(150_000, 16).astype(np.float32)
    with strategy(bits, 3):
        rows, centers = MemoryRows(X), X[:400]
        for _ in range(25):
            last, centers = centers, rows.assign(centers).means.astype(np.float32)
            assert rows.labels().min() >= 0
    np.testing.assert_array_equal(rows.labels(), MemoryRows(X).nearest(last))
    np.testing.assert_array_equal(rows.labels()[:5000], reference.labels(X[:5000], last))


@pytest.mark.parametrize("d", [129, 384, 1000])
def test_wide_rows(d):
    X = reference.blobs(1500, d, 20, spread=0.2).astype(np.float32)
    check_passes(X, X[:200], None, np.random.default_rng(0), passes=3)


@pytest.mark.parametrize(("d", "k"), [(2, 50), (64, 400)])
def test_bounds_and_screens_spare_most_of_the_work(d, k):
    X = reference.blobs(20_000, d, k, spread=10)
    rows, centers, passes = MemoryRows(X), X[:k], 30
    for _ in range(passes):
        centers = rows.assign(centers).means.copy()
    scored, rechecked = rows.work()
    assert scored < 0.45 * passes * len(X) * k
    assert rechecked < 0.5 * passes * len(X)
