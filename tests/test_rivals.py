"""Margins and runners-up, where the screen chooses what to measure."""

import numpy as np
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

from centroidal.rows.memory import MemoryRows


@settings(max_examples=120)
@given(
    st.integers(0, 10**6), st.sampled_from([3, 333, 1500]), st.sampled_from([1, 2, 5, 33, 130]),
    st.sampled_from([1, 2, 17, 70]), st.sampled_from(["normal", "grid", "tight", "far", "twins"]),
    st.sampled_from([1, 2.0**-90, 2.0**200]),
)  # fmt: skip
def test_rivals_are_those_of_every_pair(seed, n, d, k, kind, unit):
    rng = np.random.default_rng(seed)
    X, sites = rng.standard_normal((n, d)), rng.standard_normal((k, d))
    if kind == "grid":
        X, sites = X.round(), sites.round()
    elif kind == "tight":
        X, sites = (part + 1e5 * rng.integers(2, size=(len(part), 1)) for part in (X, sites))
    elif kind == "far":
        X[:2] *= 1e13
        sites[-1] = X[0]
    elif kind == "twins":
        sites = sites[rng.integers(1 + k // 2, size=k)]
    X, sites = X * unit, sites * unit
    found, squares = MemoryRows(X).rivals(sites, with_runners_up=True), reference.squares(X, sites)
    ranked = squares.argsort(axis=1, kind="stable")
    if k > 1:
        np.testing.assert_allclose(found.squares, np.sort(squares)[:, 1], rtol=1e-14)
        assert (found.runners_up == ranked[:, 1]).all() or d > 128
    own = sites[found.labels][:, None]
    normals = sites - own
    lengths = np.linalg.norm(normals, axis=2)
    walls = np.einsum("ijk,ijk->ij", normals, normals / 2 + (own - X[:, None])) / np.where(lengths > 0, lengths, 1)
    expected = np.where(lengths > 0, walls, np.inf).min(axis=1).clip(0)
    assert np.isclose(found.margins, expected, rtol=1e-9, atol=1e-13 * squares.min(axis=1) ** 0.5).all()
    assert (MemoryRows(X).rivals(sites).margins == found.margins).all()
