"""`centroidal playground`: open the user's file, serve the page, and point a browser at it."""

import contextlib
import signal
import sys
import threading
import warnings
import webbrowser
from pathlib import Path

import typer

from centroidal.cli import terminal
from centroidal.playground.engine import Engine
from centroidal.playground.server import serve


def run(data: Path | None, port: int, browser: bool) -> None:
    def announce(address: str) -> None:
        print(f"The playground is at {address}{fragment}\nPress Ctrl-C to stop it.", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address + fragment], daemon=True).start()

    engine = Engine()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that uploads are deleted
    with contextlib.closing(engine.clouds):
        with terminal.working():
            fragment = f"#data={engine.open(data.name, data)}" if data else ""
        warnings.simplefilter("ignore")  # the page shows empty clusters and unfinished runs as they are
        try:
            serve(engine, port, announce)
        except ValueError as error:
            terminal.say(f"Error: {error}")
            raise typer.Exit(2) from None
