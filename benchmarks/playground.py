"""The playground in Chromium: from an event to the picture that answers it, and from the command to a usable page."""

import contextlib
import re
import shutil
import statistics
import subprocess
import sys
import time

from playwright.sync_api import sync_playwright

from benchmarks.timing import seconds

# From a key on an element until the page has drawn the answer and the browser has made its next frame.
PRESS = """([selector, key]) => new Promise((resolve) => {
    const main = document.querySelector("main");
    const watcher = new MutationObserver(() => {
        if (main.ariaBusy === "true") return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - start) / 1000)));
    });
    watcher.observe(main, { attributeFilter: ["aria-busy"] });
    const start = performance.now();
    const event = new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true });
    document.querySelector(selector).dispatchEvent(event);
})"""
CASES = [
    ("kmeans", "blobs", 8),
    ("kmeans", "uniform", 40),
    ("kcenter", "blobs", 12),
    ("mahalanobis", "stretched", 3),
    ("mixture", "blobs", 8),
    ("kernel", "moons", 4),
    ("spectral", "uniform", 6),
    ("lift", "blobs", 4),
    ("cvt", "uniform", 24),
]


@contextlib.contextmanager
def _served():
    command = [sys.executable, "-m", "centroidal", "playground", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def _open(page, address):
    start = time.perf_counter()
    page.goto("about:blank")
    page.goto(address)
    page.wait_for_selector("main[aria-busy=false]", timeout=120_000)
    return time.perf_counter() - start


def _presses(page, selector, keys, pause):
    times = []
    for key in keys:
        page.wait_for_timeout(pause)
        times.append(page.evaluate(PRESS, [selector, key]))
    return f"{statistics.median(times) * 1e3:.0f} / {max(times) * 1e3:.0f}"


def playground():
    yield ["method", "k", *(f"{act}, {n}" for n in ("10,000", "200,000") for act in ("step", "drag"))]
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1360, "height": 820})
        with _served() as address:
            for method, data, k in CASES:
                place, cells = f"{address}#method={method}&data={data}&k={k}&seeding=random", []
                _open(page, f"{place}&n=9000&step=9999")  # loads the method
                for n in (10_000, 200_000):
                    _open(page, f"{place}&n={n}&step={0 if method in ('kcenter', 'spectral') else k + 2}")
                    cells.append(_presses(page, "body", ["ArrowRight"] * 8 + ["ArrowLeft"] * 2, 450))
                    movable = page.locator(".handle").count()
                    cells.append(_presses(page, ".handle", ["ArrowUp", "ArrowRight"] * 8, 10) if movable else "")
                yield [method, k, *cells]
        starts = []
        for _ in range(3):
            start = time.perf_counter()
            with _served() as address:
                _open(page, f"{address}#step=5")
                starts.append(time.perf_counter() - start)
    yield ""
    yield f"From the command to a page that shows the first assignment: {seconds(statistics.median(starts))}."


TABLES = {"playground": playground}
