"""The four jobs through the command, checked against arithmetic on the files that it writes."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
import shapely
from command import CLEAN, GROUPS, VALUES, fit, refusal, rows_of, succeed

import centroidal as cd

METHODS = ["kmeans", "kcenter", "mahalanobis", "mixture", "kernel", "spectral"]
TOWNS = pd.DataFrame(reference.uniform(300) * [8, 7] + [6, 47], columns=["lon", "lat"]).assign(
    pop=np.arange(300) % 7 + 1
)


@pytest.mark.parametrize("method", METHODS)
def test_predict_matches_columns_by_name(save, method):
    result = fit(save(CLEAN), "--method", method, "--save", "m.npz", "--out", "fit.csv", k="auto")
    assert result["sizes"] == [30, 20, 10]
    frame = pd.read_csv("table.csv")[["rate", "name", "income"]]
    frame.to_csv("next.csv", index=False)
    Path("new.csv").write_text(succeed("predict", "m.npz", "next.csv"), encoding="utf-8")
    assert [row[-4:] for row in rows_of("new.csv")] == [row[-4:] for row in rows_of("fit.csv")]
    new = pd.read_csv("new.csv")
    assert new.cluster.tolist() == cd.load("m.npz").predict(frame).tolist() == GROUPS.tolist()
    assert ((new.runner_up != new.cluster) & (new.margin > 0) & (new.distance >= 0)).all()


def test_distance_runner_up_and_margin(save):
    X = reference.uniform(200) * [1000, 1]
    pd.DataFrame(X, columns=["a", "b"]).to_csv("in.csv", index=False)
    centers = np.array(fit("in.csv", "--out", "out.csv", k=7)["centers"]) / X.std(axis=0)
    out, table = pd.read_csv("out.csv"), reference.distances(X / X.std(axis=0), centers)
    np.testing.assert_array_equal(out[["cluster", "runner_up"]], table.argsort(axis=1)[:, :2])
    np.testing.assert_allclose(out.distance, table.min(axis=1))
    gaps = reference.distances(centers, centers)[out.cluster]
    walls = (table**2 - table.min(axis=1, keepdims=True) ** 2) / (2 * np.where(gaps > 0, gaps, np.nan))
    np.testing.assert_allclose(out.margin, np.nanmin(walls, axis=1), atol=1e-12)


@pytest.mark.parametrize("factor", [1000, 1 / 1000])
def test_another_unit_changes_no_fit_but_stops_predict(save, factor):
    fit(save(CLEAN), "--save", "m.npz")
    pd.DataFrame(VALUES * [factor, 1], columns=["income", "rate"]).to_csv("other.csv", index=False)
    assert fit("other.csv")["sizes"] == [30, 20, 10]
    assert "Column 'income'" in refusal("predict", "m.npz", "other.csv", "--out", "out.csv")
    assert not os.path.exists("out.csv")
    assert len(succeed("predict", "m.npz", "other.csv", "--force").splitlines()) == 61
    assert "no column 'rate'" in refusal("predict", "m.npz", save("income\n1200\n", "less.csv"))


def test_weights_that_are_all_zero_are_named(save):
    assert "column 'w'" in refusal("fit", save("x,w\n1,0\n5,0\n,3\n"), "-k", 1, "--weight", "w")


def test_next_year_is_not_another_unit(save):
    fit(save("year,x\n" + "".join(f"{2007 + i % 3},{i % 7}\n" for i in range(30))), "--save", "m.npz")
    assert succeed("predict", "m.npz", save("x,year\n0,2010\n", "next.csv")).startswith("x,year,cluster")


def test_models_from_python_take_files_too(save):
    model = cd.KMeans(3, random_state=0).fit(VALUES)
    cd.save(model, "m.npz")
    np.save("x.npy", VALUES)
    np.testing.assert_array_equal(cd.predict_file("m.npz", "x.npy").columns["cluster"], model.labels_)
    assert "4 columns, but 2" in refusal("predict", "m.npz", save(CLEAN))


def test_the_planner(save):
    TOWNS.to_csv("towns.csv", index=False)
    save("name,lat,lon\nA,50,7\nB,53,13\n", "depots.csv")
    region = shapely.box(5, 46, 15, 55).difference(shapely.box(9, 50, 10, 51))
    save(shapely.to_geojson(region), "region.geojson")
    places = [
        "towns.csv",
        "--method",
        "kcenter",
        "--lat",
        "lat",
        "--lon",
        "lon",
        "--weight",
        "pop",
        "--fixed",
        "depots.csv",
    ]
    plan = fit(*places, "--save", "m.npz", k=8)
    table = reference.distances(TOWNS[["lat", "lon"]], plan["centers"], "great_circle")
    assert plan["centers"][:2] == [[50, 7], [53, 13]]
    assert plan["radius"] / 2 <= plan["lower_bound"] <= plan["radius"] == pytest.approx(table.min(axis=1).max())
    assert plan["worst_row"] == table.min(axis=1).argmax()
    assert plan["loads"] == np.bincount(table.argmin(axis=1), TOWNS["pop"]).tolist()
    fewest = fit(*places, "--radius", 150, k=None)
    assert fewest["radius"] <= 150
    assert fewest["k_lower_bound"] <= fewest["k"]

    succeed("cells", "m.npz", "--clip", "region.geojson", "--out", "areas.geojson")
    features = json.loads(Path("areas.geojson").read_text())["features"]
    shapes = np.array([shapely.geometry.shape(feature["geometry"]) for feature in features])
    inside = shapely.contains_xy(region, TOWNS.lon, TOWNS.lat)
    assert shapely.contains_xy(shapes[table.argmin(axis=1)], TOWNS.lon, TOWNS.lat)[inside].all()
    assert shapely.area(shapes).sum() == pytest.approx(region.area)
    assert [feature["properties"]["load"] for feature in features] == plan["loads"]
    for ending, mark in (("png", b"PNG"), ("svg", b"<svg")):
        succeed("cells", "m.npz", "--out", f"areas.{ending}")
        assert mark in Path(f"areas.{ending}").read_bytes()[:400]


@pytest.mark.parametrize("method", ["kmeans", "mahalanobis"])
def test_cells_of_scaled_models_are_in_the_files_units(save, method):
    X = reference.blobs(400, 2, 6) @ [[900, 1], [0, 1]]
    pd.DataFrame(X, columns=["a", "b"]).to_csv("in.csv", index=False)
    labels = cd.fit_file("in.csv", 6, method=method, save="m.npz").labels
    shapes = np.array([shapely.geometry.shape(f["geometry"]) for f in cd.cells_file("m.npz").geojson["features"]])
    assert shapely.contains_xy(shapes[labels], *X.T).all()


def test_cells_of_sites_keep_their_order_and_names(save):
    features = cd.cells_file(save("name,x,y\nb,5,0\na,0,0\nc,0,9\n")).geojson["features"]
    assert [feature["properties"]["name"] for feature in features] == ["b", "a", "c"]
    assert shapely.geometry.shape(features[0]["geometry"]).contains(shapely.Point(5, 0))


def test_latitude_and_longitude_are_known_by_name(save):
    TOWNS[["lon", "lat"]].to_csv("towns.csv", index=False)
    assert fit("towns.csv") == fit("towns.csv", "--lat", "lat", "--lon", "lon")


def test_the_engineer(save):
    X = reference.blobs(500, 12, 5).astype(np.float32)
    np.save("all.npy", X)
    np.save("known.npy", X[:20])
    walk, command = cd.farthest_first(X, 30, given=X[:20], metric="cosine"), ["select", "all.npy", "-k", 30]
    command += ["--given", "known.npy", "--metric", "cosine"]
    lines = succeed(*command).splitlines()
    assert lines[0] == "index,radius"
    np.testing.assert_allclose(np.loadtxt(lines[1:], delimiter=","), np.c_[walk.indices, walk.radii])
    succeed(*command, "--out", "picks.npy")
    np.testing.assert_array_equal(np.load("picks.npy"), walk.indices)
    assert succeed("select", save("name,x\na,\nb,0\nc,1\nd,9\n"), "-k", 2, "--scale", "none").splitlines()[1:] == [
        "b,0,1,9.0",
        "d,9,3,1.0",
    ]


def test_the_scientist(save):
    np.savetxt("rings.txt", reference.rings(400)[0])
    result = json.loads(succeed("compare", "rings.txt", "-k", 2, "--json", "--report", "r.html"))
    assert result["methods"] == METHODS
    assert result["agreement"][4][5] == 1 > 0.5 > result["agreement"][0][5]
    assert Path("r.html").read_text(encoding="utf-8").count("<img") == 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--radius", 2], "standardized"),
        ([], "-k N"),
        (["-k", 2, "--lat", "rate"], "go together"),
        (["-k", 2, "--lat", "income", "--lon", "rate"], "swapped"),
        (["-k", 2, "--xy", "income,rate", "--scale", "standard"], "never standardized"),
        (["-k", 2, "--weight", "rate"], "negative weight in data row 51"),
        (["-k", 2, "--method", "mixture", "--fixed", "table.csv"], "--fixed does not go with"),
        (["-k", 2, "--method", "spectral", "--metric", "cosine"], "kmeans and kcenter"),
        (["-k", 2, "--save", "-"], "standard output"),
        (["-k", 2, "--save", "table.csv"], "is the input file"),
        (["-k", 2, "--save", "a.csv", "--out", "a.csv"], "two outputs"),
    ],
)
def test_options_that_do_not_fit_get_one_message(save, arguments, message):
    assert message in refusal("fit", save(CLEAN), *arguments)
    assert os.listdir() == ["table.csv"]


@pytest.mark.parametrize("name", ["penguins", "credit_card", "winequality_red"])
def test_k_auto_does_not_slice_real_tables(data, name):
    assert 2 <= fit(data / "tables" / f"{name}.csv", k="auto")["k"] <= 5
