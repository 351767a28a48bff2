"""Cosine and great-circle k-means."""

import numpy as np
import pytest
import reference

import centroidal as cd

PACIFIC = np.array([(-17.7, 178.1), (-21.2, -175.2), (-13.8, -172.1)])


def unit(X):
    X = np.asarray(X, np.float64)
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def haversine(a, b):
    (lat, lon), (lat2, lon2) = np.radians(a).T[:, :, None], np.radians(b).T[:, None, :]
    inner = np.sin((lat - lat2) / 2) ** 2 + np.cos(lat) * np.cos(lat2) * np.sin((lon - lon2) / 2) ** 2
    return 2 * 6371.0088 * np.arcsin(np.sqrt(inner))


@pytest.mark.parametrize("effort", ["draft", "auto"])
@pytest.mark.parametrize(
    ("n", "d", "k", "order"), [(100, 3, 4, "C"), (3000, 9, 20, "C"), (12_000, 99, 70, "C"), (400_000, 3, 5, "F")]
)
def test_cosine_labels_are_exact_and_lengths_do_not_matter(effort, n, d, k, order):
    X = np.array(reference.blobs(n, d, k, spread=0.5), np.float32, order=order)
    stretched = np.array(X * np.float32(2.0) ** (np.arange(n, dtype=np.float32)[:, None] % 41 - 20), order=order)
    model, other = (cd.KMeans(k, metric="cosine", effort=effort, random_state=0).fit(rows) for rows in (X, stretched))
    losses = 1 - unit(X) @ unit(model.cluster_centers_).T
    np.testing.assert_array_equal(model.labels_, losses.argmin(axis=1))
    np.testing.assert_array_equal(model.predict(stretched), model.labels_)
    np.testing.assert_array_equal(other.cluster_centers_, model.cluster_centers_)
    np.testing.assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1, rtol=1e-6)
    np.testing.assert_allclose(model.transform(X[:50]), losses[:50], atol=1e-12)
    np.testing.assert_allclose(
        cd.nearest(X, model.cluster_centers_, metric="cosine")[1], losses.min(axis=1), atol=1e-12
    )
    assert model.inertia_ == pytest.approx(losses.min(axis=1).sum()) == -model.score(X)


@pytest.mark.parametrize("dtype", [np.float64, np.uint8])
def test_cosine_reads_other_types_in_place(dtype):
    X = np.random.default_rng(0).integers(1, 256, (60_000, 20)).astype(dtype)
    model = cd.KMeans(9, metric="cosine", init=X[:9], max_iter=3).fit(X)
    np.testing.assert_array_equal(model.labels_, (unit(X) @ model.cluster_centers_.T).argmax(axis=1))


def test_cosine_centers_are_mean_directions():
    X, weights = reference.blobs(2000, 5, 6), reference.uniform(2000, 1)[:, 0]
    model = cd.KMeans(6, metric="cosine", tol=0, random_state=0).fit(X, sample_weight=weights)
    assert model.converged_
    np.testing.assert_allclose(model.cluster_centers_, unit(reference.means(unit(X), model.labels_, 6, weights)))


def test_opposite_rows_leave_a_center_with_a_direction():
    model = cd.KMeans(1, metric="cosine").fit([[1, 0], [-1, 0]])
    assert (np.abs(model.cluster_centers_).tolist(), model.inertia_) == ([[1, 0]], 2)


@pytest.mark.parametrize("n", [20, 5000])
def test_a_zero_row_has_no_cosine(n):
    X = reference.uniform(n)
    X[13] = 0
    with pytest.raises(ValueError, match=r"zero vector.*at row 13"):
        cd.KMeans(2, metric="cosine").fit(X)


def test_a_center_across_the_date_line():
    model = cd.KMeans(1, metric="great_circle").fit(PACIFIC)
    distances = haversine(PACIFIC, model.cluster_centers_)
    assert distances.max() < 700
    np.testing.assert_allclose(model.transform(PACIFIC), distances)
    assert model.inertia_ == pytest.approx((distances**2).sum())


def test_a_center_at_the_pole():
    ring = [(89, longitude) for longitude in range(-180, 180, 30)]
    assert cd.KMeans(1, metric="great_circle").fit(ring).cluster_centers_[0, 0] == pytest.approx(90)
    assert not cd.nearest([(90, 0), (90, 77), (10, 180)], [(90, -20), (10, -180)], metric="great_circle")[1].any()


def test_places_all_over_the_globe():
    X = reference.uniform(5000) * [180, 360] - [90, 180]
    model = cd.KMeans(30, metric="great_circle", fixed_centers=PACIFIC, random_state=0).fit(X)
    np.testing.assert_array_equal(model.cluster_centers_[:3], PACIFIC)
    np.testing.assert_array_equal(model.labels_, haversine(X, model.cluster_centers_).argmin(axis=1))
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([(10, 20), (120, 30)], "latitude 120 at row 1.*swapped"),
        ([(1, 5e5)], "longitude"),
        ([(1, 2, 3)], "two columns"),
    ],
)
def test_what_is_no_place_is_refused(X, message):
    with pytest.raises(ValueError, match=message):
        cd.KMeans(1, metric="great_circle").fit(X)
