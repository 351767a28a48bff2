import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("reference", "command")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def data():
    """The folder of public data sets."""
    if not (folder := os.environ.get("CENTROIDAL_DATA")):
        pytest.skip("CENTROIDAL_DATA is not set")
    return Path(folder)


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Write a file in a fresh folder, which becomes the current one."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def python():
    """Run a script in a fresh interpreter, with extra environment variables. Returns what it printed."""

    def run(script, **variables):
        environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent), **variables}
        command = [sys.executable, "-c", textwrap.dedent(script)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
