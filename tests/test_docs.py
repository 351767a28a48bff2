"""The examples in the docs run, and print what they say."""

import doctest
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from command import succeed
from reference import blobs, rings, uniform

ROOT = Path(__file__).parent.parent
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if ">>>" in page.read_text("utf-8")]


@pytest.fixture(autouse=True)
def _files(save):
    """Made-up stand-ins for the files that the docs name."""
    birds = pd.DataFrame(blobs(150, 2, 3) * [3, 200] + [45, 4000], columns=["bill_mm", "mass_g"])
    cities = pd.DataFrame(uniform(200, 3) * [7, 8, 1e5] + [47, 6, 0], columns=["lat", "lon", "pop"])
    frames = {"penguins": birds, "next": birds.iloc[:9, ::-1], "cities": cities, "depots": cities[:2]}
    for name, frame in {**frames, "data": pd.DataFrame(rings(300)[0], columns=["x", "y"])}.items():
        frame.to_csv(f"{name}.csv", index=False)
    save(shapely.to_geojson(shapely.box(6, 47, 14, 54)), "region.geojson")
    np.save("embeddings.npy", blobs(900, 16, 5))
    np.save("labelled.npy", blobs(20, 16, 5))


def test_the_commands_of_the_four_jobs():
    lines = re.findall(r"(?m)^\$ centroidal (.*)", (ROOT / "docs" / "command.md").read_text("utf-8"))
    printed = [succeed(*shlex.split(line)) for line in lines]
    expected = [
        "mass_g",
        "cluster,distance,runner_up,margin",
        "Worst served",
        "takes at least",
        "",
        "index,radius",
        "spectral",
    ]
    assert [text in output for text, output in zip(expected, printed, strict=True)] == [True] * 7
    assert all(Path(name).stat().st_size for name in ("r.html", "areas.geojson", "compare.html"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page):
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0
