"""The playground as a process, and Chromium to look at it."""

import contextlib
import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def chromium():
    """Its path. CI sets CENTROIDAL_NEEDS_BROWSER, so that nothing is skipped there."""
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CENTROIDAL_NEEDS_BROWSER") else pytest.skip)("Chromium is not on PATH")
    return path


@contextlib.contextmanager
def launched():
    path = chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@contextlib.contextmanager
def served(*arguments):
    """The address that the command prints."""
    command = [sys.executable, "-m", "centroidal", "playground", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()
