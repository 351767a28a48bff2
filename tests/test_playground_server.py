"""The playground's engine and its guards, with no browser."""

import base64
import csv
import http.client
import io
import json
import socket
import urllib.parse

import numpy as np
import pytest
from browser import served
from command import CLEAN, LINES, VALUES, refusal
from hypothesis import given, settings
from hypothesis import strategies as st

import centroidal as cd
from centroidal.estimators.stepping.entry import METHODS
from centroidal.playground.engine import QUESTIONS, Engine
from centroidal.playground.lessons import LESSONS

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def engine():
    engine = Engine()
    yield engine
    engine.clouds.close()


@pytest.fixture(scope="module")
def send():
    with served() as address:

        def send(path, body=None, **headers):
            connection = http.client.HTTPConnection(urllib.parse.urlsplit(address).netloc, timeout=60)
            names = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request("GET" if body is None else "POST", path, body, names)
            with connection.getresponse() as response:
                result = response.status, response.read().decode()
            connection.close()
            return result

        send.address = address
        yield send


def points_of(frame):
    return np.frombuffer(base64.b64decode(frame["points"])).reshape(-1, len(frame["box"][0]))


def exported(engine, kind, setup, step=9999):
    return base64.b64decode(
        engine.answer("export", {"kind": kind, "setups": [setup], "step": step})["content"]
    ).decode()


def test_only_its_own_page_is_answered(send):
    assert send("/")[0] == send("/api/menu", "{}", Origin=send.address.rstrip("/"))[0] == 200
    for headers in ({"Host": "example.org"}, {"Host": "127.0.0.1.example.org"}, {"Origin": "http://example.org"}):
        assert send("/", **headers)[0] == send("/api/menu", "{}", **headers)[0] == 403
    assert send("/api/menu", "{}", Origin="null")[0] == send("/api/menu", "{}", Origin="http://127.0.0.1:1")[0] == 403


def test_no_request_names_a_path(send, save):
    path = str(save(CLEAN))
    for name in ("/../server.py", "/%2e%2e/server.py", "/" + path, "/web/main.js"):
        assert send(name)[0] == 404
    assert "no longer open" in send("/api/frame", json.dumps({"setup": {"data": path}}))[1]
    assert send(f"/api/upload?name={path}", "")[0] == 400


def test_oversized_requests_are_refused_unread(send):
    assert send("/api/upload", "", Content_Length=str(10**10)) == (
        413,
        '{"error":"The request has 10,000,000,000 bytes, and the limit is 64 MB."}',
    )
    assert "limit is 1 MB" in send("/api/frame", "", Content_Length=str(2**20 + 1))[1]
    assert send("/api/frame", "", Transfer_Encoding="chunked")[0] == 411
    assert send("/api/frame", "[" * 100_000)[0] == send("/api/frame", b"\xff")[0] == 400
    assert "1,000,000" in send("/api/frame", json.dumps({"setup": {"n": 10**9}}))[1]


def test_the_command_refuses_plainly(save):
    assert "one column" in refusal("playground", save("a\n1.5\n2.5\n"), "--no-browser")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot be used" in refusal("playground", "--no-browser", "--port", taken.getsockname()[1])


VALUE = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 40) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["tool", "radius", "path"]), inner),
    max_leaves=8,
)
POINT = st.lists(st.integers(-3, 3) | st.floats(-1e100, 1e100), min_size=2, max_size=2)
STROKE = st.fixed_dictionaries(
    {
        "tool": st.sampled_from(["paint", "erase"]),
        "radius": st.sampled_from([0, 1, 50]),
        "path": st.lists(POINT, min_size=1, max_size=3),
    }
)
FIELDS = {
    "data": st.sampled_from(["blobs", "blank", "rings", *LESSONS]),
    "k": st.integers(1, 5),
    "start": st.lists(POINT, min_size=1, max_size=3),
    "strokes": st.lists(STROKE, max_size=2),
    "bandwidth": st.floats(1e-100, 1e100),
    "kernel": st.sampled_from(["rbf", "linear", "lift"]),
}


@settings(max_examples=400)
@given(
    st.sampled_from(["frame", "probe", "outline"]),
    st.fixed_dictionaries({"n": st.integers(1, 40), "method": st.sampled_from(list(METHODS))}, optional=FIELDS),
    st.dictionaries(st.sampled_from([*FIELDS, "seed", "columns", "n"]), VALUE, max_size=1),
    st.sampled_from([0, 3, 9999]),
    POINT,
)
def test_any_setup_gives_an_answer_or_an_error(engine, question, setup, damage, step, point):
    setup |= {"k": len(setup["start"])} if "start" in setup else {}
    answer = engine.answer(question, {"setup": setup | damage, "step": step, "point": point})
    assert json.dumps(answer, allow_nan=False)
    assert answer.get("error") or {"count", "reading"} & set(answer)


@given(
    st.sampled_from([*QUESTIONS, "place"]), VALUE | st.dictionaries(st.sampled_from(["setup", "kind", "name"]), VALUE)
)
def test_any_request_gives_an_answer_or_an_error(engine, question, request_):
    assert {"error", "presets", "count"} & set(engine.answer(question, request_))


def test_the_brush(engine):
    plain = points_of(engine.answer("frame", {"setup": {}}))
    strokes = [
        {"tool": "erase", "radius": 2, "path": [[-5, 2], [0, 3]]},
        {"tool": "paint", "radius": 0.1, "path": [[9, 9]]},
    ]
    brushed = points_of(engine.answer("frame", {"setup": {"strokes": strokes}}))
    kept = (np.linalg.norm(plain[:, None] - [[-5, 2], [0, 3]], axis=2) > 2).all(axis=1)
    assert (brushed[:-4] == plain[kept]).all()
    assert np.abs(brushed[-4:] - 9).max() < 0.3
    assert "Paint at least 5" in engine.answer("frame", {"setup": {"data": "blank"}})["text"]


def test_labels_go_with_the_files_own_rows(engine):
    lines = [[*line, "" if at == 5 else f"{at}.5"] for at, line in enumerate(LINES)]
    lines[0][-1], lines[9][2] = "extra", ""
    key = engine.answer("upload", {"name": "t.csv"}, "".join(",".join(line) + "\n" for line in lines).encode())["data"]
    setup = {"data": key, "k": 3, "columns": [1, 0], "scale": False}
    assert (points_of(engine.answer("frame", {"setup": setup})) == np.delete(VALUES, 8, axis=0)[:, ::-1]).all()
    setup["strokes"] = [{"tool": "erase", "radius": 1e-6, "path": [VALUES[0, ::-1].tolist()]}]
    rows = list(csv.reader(io.StringIO(exported(engine, "labels", setup))))
    labels = cd.KMeans(3, random_state=0).fit(np.delete(VALUES, [0, 8], axis=0)[:, ::-1]).labels_
    assert [row[:-1] for row in rows] == lines
    assert [row[-1] for row in rows] == ["cluster", *np.insert(labels.astype(str), [0, 7], "")]


@pytest.mark.parametrize(
    "setup",
    [{"n": 3000, "start": [[0, 0], [1, 1]], "k": 2}, {"method": "kernel", "bandwidth": 0.9}, {"method": "lift"}],
)
def test_the_script_reproduces_the_view(engine, setup, monkeypatch):
    from matplotlib import pyplot

    monkeypatch.setattr(pyplot, "show", lambda: pyplot.close("all"))
    exec(exported(engine, "python", setup, 7), names := {})
    shown = engine.answer("frame", {"setup": setup, "step": 7})
    assert (names["frame"].cost, names["frame"].labels.astype("u1").tobytes()) == (
        shown["cost"],
        base64.b64decode(shown["labels"]),
    )


def test_the_captions_hold(engine):
    lessons = engine.answer("menu", {})["lessons"]

    def ask(question, key, **more):
        return engine.answer(question, {"setup": lessons[key]["state"], "reach": 0.1, **more})

    def read(key, *point):
        return ask("probe", key, point=list(point))["reading"]

    assert ask("frame", "bisector")["bisectors"] == [[2, 1, 4, 2]]
    assert (read("tie", 3.01, 5)["ties"], read("tie", 3, 5)["values"]) == ([0, 1], [34**0.5] * 2)
    assert np.square(read("vertex", 3, 1)["values"]) == pytest.approx([10, 2, 18])
    assert (read("vertex", 2, 1)["ties"], ask("frame", "vertex")["circles"]) == ([0, 1], [[2, 2, 8**0.5]])
    assert [2, -1, 5**0.5] in ask("frame", "empty-circle")["circles"]
    assert sorted(ask("frame", "square")["dual"]) == [[0, 1], [0, 3], [1, 2], [2, 3]]
    assert ask("frame", "strips")["cells"][3] == []
    assert (read("margin", 0.5, 0)["ranks"], read("margin", 0.5, 0)["margin"]) == ([0, 1, 2], 1)
    assert (read("units", 0, 0)["ties"], read("doubled", 0, 0)["ties"]) == ([1], [0])
    assert len(ask("frame", "space")["faces"]) == 6
    assert ask("frame", "factor-two", step=9)["costs"] == [10, 2, 1]
    assert [ask("frame", "witness", step=9)[name] for name in ("radius", "witness", "bound")] == [3, 0, 1.5]
    fringes = (
        engine.answer("frame", {"setup": {**lessons["fringe"]["state"], "method": how}, "step": 9999})
        for how in ("kmeans", "mixture")
    )
    assert [base64.b64decode(frame["labels"]).count(1) > 10 for frame in fringes] == [True, False]
