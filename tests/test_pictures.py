"""What the plots hold, and the report in a browser."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from browser import chromium
from command import CLEAN, fit
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.figure import Figure
from reference import PLANTED, THREE_BLOBS, blobs, distances, rings, uniform

import centroidal as cd
from centroidal.plot.canvas import PALETTE


@pytest.fixture
def ax():
    return Figure((5, 5)).add_subplot()


def color_at(ax, point):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    x, y = ax.transData.transform(point).astype(int)
    return np.asarray(canvas.buffer_rgba())[-1 - y, x, :3] / 255


def tint_at(ax, point):
    """The palette's color that is drawn there, however faintly."""
    inks = 1 - PALETTE[:, :3]
    return (inks @ (1 - color_at(ax, point)) / np.linalg.norm(inks, axis=1)).argmax()


def of_kind(ax, kind):
    return next(drawn for drawn in ax.collections if isinstance(drawn, kind))


@pytest.mark.parametrize("copies", [1, 200])
@pytest.mark.parametrize("method", [cd.KMeans, cd.GaussianMixture, cd.MahalanobisKMeans, cd.SpectralClustering])
def test_each_region_has_its_clusters_color(ax, method, copies):
    X = pd.DataFrame(np.tile(THREE_BLOBS, (copies, 1)), columns=[r"$\bad{$", "y"])
    model = method(3, random_state=0).fit(X)
    assert cd.plot.walls(X, model, ax=ax) is ax
    places = pd.DataFrame([[2.5, 2.5], [8, 2.5], [2.5, 8]], columns=X.columns)
    assert [tint_at(ax, place) for place in places.to_numpy()] == model.predict(places).tolist()
    assert (ax.get_aspect(), ax.get_xlabel()) == (1, r"$\bad{$")


def test_a_million_rows_keep_their_places(ax):
    X = uniform(1_000_000) * [2, 1]
    cd.plot.clusters(X, (X[:, 0] > 1) + 2 * (X[:, 1] > 0.5), ax=ax)
    assert [tint_at(ax, place) for place in [(0.5, 0.2), (1.5, 0.2), (0.5, 0.8), (1.5, 0.8)]] == [0, 1, 2, 3]


def test_wide_rows_are_projected_and_labelled(ax):
    X = blobs(200, 6, 3)
    cd.plot.clusters(X, cd.KMeans(3, random_state=0).fit(X), ax=ax)
    values = np.linalg.eigvalsh(np.cov(X.T))
    assert ax.get_xlabel() == f"principal component 1 of 6 ({values[-1] / values.sum():.0%} of the variance)"


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "great_circle"])
def test_balls_have_the_radius_and_mark_the_witness(ax, metric):
    X, flip = uniform(100) * 40, slice(None, None, -1 if metric == "great_circle" else 1)
    model = cd.KCenter(4, metric=metric, random_state=0).fit(X)
    rims = of_kind(cd.plot.balls(X, model, ax=ax), LineCollection).get_segments()
    np.testing.assert_allclose(distances(rims[2][:, flip], model.cluster_centers_[2:3], metric), model.radius_)
    np.testing.assert_allclose(ax.collections[-1].get_offsets()[0], X[model.witness_, flip])


def test_the_dual_and_its_circles(ax):
    cd.plot.voronoi([[0, 0], [4, 0], [0, 4]], ax=ax)
    circles = of_kind(ax, EllipseCollection)
    np.testing.assert_allclose([*circles.get_offsets()[0], *circles.get_widths()], [2, 2, 2 * 8**0.5])
    assert len(of_kind(ax, LineCollection).get_segments()) == 3


def test_curves_show_their_values():
    axes = Figure().subplots(3)
    steps, walk = list(cd.lloyd_steps(THREE_BLOBS, THREE_BLOBS[:3])), cd.farthest_first(THREE_BLOBS, 9)
    assert cd.plot.costs(steps, ax=axes[0]).lines[0].get_ydata().tolist() == [step.cost for step in steps]
    np.testing.assert_array_equal(cd.plot.radii(walk, ax=axes[1]).lines[0].get_ydata(), walk.radii)
    assert cd.plot.choose_k(cd.choose_k(THREE_BLOBS, random_state=0), ax=axes[2]).lines[-1].get_xdata()[0] == 3


def test_the_lift_and_the_animation(ax, tmp_path):
    X = rings(200)[0]
    space = cd.plot.lift(X, ax=Figure().add_subplot(projection="3d"))
    assert space.get_zlim()[1] > (X**2).sum(axis=1).max()
    cd.plot.animate(THREE_BLOBS, THREE_BLOBS[:3], ax=ax).save(tmp_path / "steps.gif", writer="pillow")
    cost = sum(100 * THREE_BLOBS[j == PLANTED].var(axis=0).sum() for j in range(3))
    assert ax.get_title().endswith(f"cost {cost:.4g}")


def test_the_report_is_one_file_in_which_text_stays_text(save, tmp_path):
    fit(save(CLEAN.replace("income", "<script>document.title=1</script>"), "<b>&.csv"), "--report", "r.html", k="auto")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert not re.search('<script|<b>|(src|href)="(?!data:)', page)
    browser = chromium()
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    command = [browser, *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", (tmp_path / "r.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "<title>Clusters of &lt;b&gt;&amp;.csv</title>" in shown
    assert (shown.count("<img"), shown.count('<th scope="row">&lt;script&gt;')) == (2, 1)
