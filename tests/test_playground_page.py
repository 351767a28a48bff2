"""The page in Chromium, against the library's values."""

import base64
import io
import json
import urllib.parse

import numpy as np
import pytest
from browser import launched, served
from command import CLEAN, VALUES
from matplotlib.image import imread
from playwright.sync_api import expect

import centroidal as cd
from centroidal.playground import presets
from centroidal.playground.clouds import framed
from centroidal.playground.lessons import LESSONS

X = presets.make("blobs", 600)
TINTS = np.array([[0, 114, 178], [230, 159, 0], [0, 158, 115], [204, 121, 167], [86, 180, 233]]) / 255
TABS = {"kmeans": "k-means", "kcenter": "k-center", "cvt": "CVT"}
expect.set_options(timeout=120_000)  # a method may have to compile


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture(scope="module")
def address(browser):
    with served() as address:
        yield address


@pytest.fixture
def visit(browser, address):
    """Open a page. It may log no error, and ask for nothing from elsewhere."""
    contexts, faults = [], []

    def visit(place="#k=5", **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce", **options})
        )
        page, url = contexts[-1].new_page(), urllib.parse.urljoin(address, place)
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(url.partition("#")[0]) or faults.append(sent.url))
        page.goto(url)
        return settle(page) if place != "about:blank" else page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


def settle(page):
    page.wait_for_selector("main[aria-busy=false]")
    return page


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    return settle(page)


def place(page, points, box=None):
    """Where points of the data lie in the window."""
    stage, (low, high) = page.locator(".stage canvas").first.bounding_box(), framed(X) if box is None else np.array(box)
    size = np.array([stage["width"], stage["height"]])
    return (
        [stage["x"], stage["y"]]
        + size / 2
        + (np.array(points) - (low + high) / 2) * [1, -1] * (size / (high - low)).min()
    )


def handles(page):
    boxes = [handle.bounding_box() for handle in page.locator(".handle").all()]
    return np.array([[box["x"] + box["width"] / 2, box["y"] + box["height"] / 2] for box in boxes])


def state(page, name):
    page.wait_for_url(lambda url: name + "=" in url)
    page.wait_for_timeout(300)
    return json.loads(urllib.parse.parse_qs(page.evaluate("location.hash")[1:])[name][0])


def assert_shows(page, frame, pane=0):
    expect(page.locator(".sentence").nth(pane)).to_have_text(frame.text)
    if frame.cost is not None:
        assert float(page.locator(".cost").nth(pane).inner_text().replace(",", "")) == pytest.approx(
            frame.cost, rel=1e-5
        )


def assert_colors(page, labels):
    x, y = place(page, X).astype(int).T
    colors = imread(io.BytesIO(page.screenshot()))[y, x, :3]
    assert np.mean(np.linalg.norm(colors[:, None] - TINTS, axis=2).argmin(axis=1) == labels) > 0.9  # marks hide a few


def test_stepping_forward_and_back(visit):
    page, frames = visit("#seeding=random&seed=2&step=4"), list(cd.steps(X, 5, init="random", random_state=2))
    for step, name in [(5, "forward"), (6, "forward"), (7, "forward"), (6, "back"), (5, "back")]:
        assert_shows(click(page, f"Step {name}"), frames[step])
        assert np.abs(handles(page) - place(page, frames[step].centers)).max() < 1
        assert_colors(page, frames[step].labels)
    expect(page.locator("output")).to_have_text(f"6 / {len(frames)}")
    page.get_by_label("Step", exact=True).fill(str(len(frames) - 3))
    assert_shows(settle(page), frames[-3])
    click(page, "Play")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert_shows(page, frames[-1])
    assert_colors(page, cd.KMeans(5, init="random", n_init=1, random_state=2).fit(X).labels_)


def test_gliding_ends_on_the_frame(visit):
    page, frames = (
        visit("#seeding=random&step=5", reduced_motion="no-preference"),
        list(cd.steps(X, 5, init="random", random_state=0)),
    )
    for name in ("forward", "forward", "back", "back", "forward", "forward"):
        click(page, f"Step {name}")
    page.wait_for_timeout(600)
    assert_colors(page, frames[7].labels)


def test_dragging_by_mouse_and_by_keys_and_the_url(visit):
    page = visit("#step=6")
    page.mouse.move(*handles(page)[1])
    page.mouse.down()
    page.mouse.move(*place(page, [0, 0]), steps=5)
    page.mouse.up()
    assert np.abs(state(page, "start")[1]).max() < 0.02
    page.locator(".handle").nth(1).press("ArrowUp")
    start = state(page, "start")
    assert start[1][1] > 0.1
    first, second = list(cd.steps(X, 5, init=start))[:2]
    assert_shows(page, first)
    assert_colors(page, cd.nearest(X, start)[0])
    again = visit(page.evaluate("location.hash"))
    again.keyboard.press("ArrowRight")
    assert_shows(settle(again), second)


def test_touch_on_a_dark_phone(visit):
    page = visit("#step=5", viewport={"width": 375, "height": 740}, has_touch=True, is_mobile=True, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert imread(io.BytesIO(page.screenshot()))[..., :3].mean() < 0.25
    touch = page.context.new_cdp_session(page)
    for kind, (x, y) in [("Start", handles(page)[0]), ("Move", place(page, [1, 1])), ("Move", place(page, [0, 0]))]:
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert np.abs(state(page, "start")[0]).max() < 0.1


def test_painting_erasing_and_undoing(visit):
    page = click(visit("#data=blank&k=2&step=9999"), "Paint")

    def count():
        page.get_by_text("Export").click()
        with page.expect_download() as saved:
            page.get_by_text("Labels (CSV)").click()
        return len(saved.value.path().read_text().splitlines()) - 1

    def stroke(*points):
        page.mouse.move(*place(page, points[0]))
        page.mouse.down()
        page.mouse.move(*place(page, points[-1]), steps=4)
        page.mouse.up()
        settle(page).keyboard.press("End")
        settle(page)

    stroke([-4, 0], [4, 0])
    assert (painted := count()) == 4 * len(state(page, "strokes")[0]["path"]) > 100
    click(page, "Erase")
    stroke([-4, 0], [0, 0])
    assert 0.3 * painted < count() < 0.7 * painted
    click(page, "Undo")
    assert count() == painted


def test_every_method_beside_kmeans(visit):
    page = visit("#step=9999&versus=kmeans")
    for method in ("kcenter", "mahalanobis", "mixture", "kernel", "spectral", "lift", "cvt", "cells", "kmeans"):
        page.get_by_label("Method").get_by_text(TABS.get(method, method.title()), exact=True).click()
        assert_shows(settle(page), list(cd.steps(X, 5, method, random_state=0))[-1])
        assert_shows(page, list(cd.steps(X, 5, random_state=0))[-1], pane=1)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_bandwidth(visit):
    page = visit("#data=rings&k=2&method=kernel")
    page.get_by_label("Bandwidth", exact=True).fill("-2")
    gamma = 0.5 / state(page, "bandwidth") ** 2
    assert_shows(page, list(cd.steps(presets.make("rings", 600), 2, "kernel", gamma=gamma, random_state=0))[-1])


def test_every_lesson(visit):
    page, pictures = visit(), set()
    for lesson in LESSONS.values():
        expect(click(page, lesson.title).locator(".lesson")).to_contain_text(lesson.caption)
        asked = {"n": 600, "method": "kmeans", "seed": 0, "step": 0, "search": True, "kernel": "rbf"} | lesson.state
        points = presets.make(asked["data"], asked["n"]) if lesson.points is None else lesson.points
        options = {"search": asked["search"], "kernel": asked["kernel"], "random_state": asked["seed"]}
        for pane, method in enumerate(filter(None, [asked["method"], asked.get("versus")])):
            frames = list(
                cd.steps(
                    points, asked["k"], method, init=asked.get("start", asked.get("seeding", "k-means++")), **options
                )
            )
            assert_shows(page, frames[min(asked["step"], len(frames) - 1)], pane)
        pictures.add(page.locator(".stage").last.screenshot())
    assert len(pictures) == len(LESSONS)


def test_hovering_and_layers(visit):
    page = click(visit(), "Three sites, one vertex")
    page.mouse.move(*place(page, [2, 1], [[-2, -2], [6, 6]]) + 3)
    expect(page.locator(".tip")).to_have_text(
        "Point (2, 1)distance02.23612.23623.606A tie of 0, 1: it goes to 0.margin0"
    )
    pictures = {click(page, layer).locator(".stage").screenshot() for layer in ("Bisectors", "Delaunay", "Circles")}
    assert len(pictures) == 3


def test_files_stay_text_and_a_bad_one_changes_nothing(visit, save):
    page, name = visit("#k=3&step=9999"), "<img src=x onerror=alert(1)>"
    page.locator("[type=file]").set_input_files(save(CLEAN.replace("income", name), "<i>.csv"))
    expect(page.get_by_label("Across").locator("option")).to_have_text([name, "rate"])
    last = list(cd.steps((VALUES - VALUES.mean(axis=0)) / VALUES.std(axis=0), 3, random_state=0))[-1]
    assert_shows(settle(page), last)
    assert (page.locator("img").count(), page.locator(".file").inner_text()) == (0, "<i>.csv")
    dropped = page.evaluate_handle(
        "() => { const t = new DataTransfer(); t.items.add(new File(['a,b\\nx,y\\n'], 'words.csv')); return t; }"
    )
    page.locator(".stage").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_role("alert")).to_contain_text("words.csv has no column of measurements")
    assert_shows(page, last)
    page.get_by_label("Standardize").uncheck()
    assert_shows(settle(page), list(cd.steps(VALUES, 3, random_state=0))[-1])


def test_a_file_from_the_command_line(visit, save):
    with served(save(CLEAN)) as address:
        expect(visit(address).locator(".file")).to_have_text("table.csv")
        expect(visit(address.partition("#")[0]).get_by_role("alert")).to_contain_text("the whole address")


@pytest.mark.parametrize(
    ("place", "cause"), [("#k=900", "from 1 to 64"), ("#layers=[", "damaged"), ("#data=gone", "no longer open")]
)
def test_a_bad_address_leaves_a_working_page(visit, place, cause):
    page = visit(place)
    expect(page.get_by_role("alert")).to_contain_text(cause)
    expect(click(page, "Step forward").locator(".sentence")).to_contain_text("Center 1")


def test_the_picture_and_the_replay(visit, save, tmp_path):
    page = visit("#versus=lift&step=5")
    for name in ("Picture (PNG)", "Replay (HTML)"):
        page.get_by_text("Export").click()
        with page.expect_download() as saved:
            page.get_by_text(name).click()
        saved.value.save_as(tmp_path / saved.value.suggested_filename)
    shown = [stage.evaluate("stage => stage.toDataURL()") for stage in page.locator(".stage canvas").all()]
    both = np.hstack([imread(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in shown])
    assert np.mean(imread(tmp_path / "centroidal.png") == both) > 0.99
    replay = visit((tmp_path / "replay.html").as_uri(), offline=True)
    for step, key in [(6, "ArrowRight"), (7, "ArrowRight"), (6, "ArrowLeft"), (-1, "End")]:
        replay.keyboard.press(key)
        for pane, method in enumerate(["kmeans", "lift"]):
            assert_shows(settle(replay), list(cd.steps(X, 5, method, random_state=0))[step], pane)


def test_the_widget(visit):
    """Its script runs against a stand-in for the notebook's model, which passes messages to the real widget."""
    widget, page, sent = cd.Playground(VALUES, k=3, step=9999), visit("about:blank"), []
    widget.send = sent.append
    page.expose_function("relay", lambda message: widget._handle_custom_msg(message, []) or sent.pop())
    page.expose_function("keep", lambda state: setattr(widget, "state", state))
    page.add_style_tag(content=widget._css)
    page.evaluate(
        """async ([source, state]) => {
            const handlers = {};
            const model = {
                on: (name, handler) => { handlers[name] = handler; },
                send: async (message) => handlers["msg:custom"](await relay(message)),
                get: () => state,
                set: (_, value) => { state = value; handlers["change:state"](); },
                save_changes: () => keep(state),
            };
            const widget = await import("data:text/javascript," + encodeURIComponent(source));
            widget.default.render({ model, el: document.body });
        }""",
        [widget._esm, widget.state],
    )
    assert_shows(settle(page), list(cd.steps(VALUES, 3, random_state=0))[-1])
    assert_shows(click(page, "Mixture"), list(cd.steps(VALUES, 3, "mixture", random_state=0))[-1])
    assert widget.state["method"] == "mixture"
    widget._engine.clouds.close()
