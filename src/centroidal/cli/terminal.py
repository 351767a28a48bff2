"""What the command shows: progress and messages on stderr, results on stdout."""

import contextlib
import gc
import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from centroidal.runtime import progress

if TYPE_CHECKING:
    from centroidal.jobs.summary import Summary

_MOST_CLUSTERS = 50  # that the summary prints


def say(message: str) -> None:
    print(message, file=sys.stderr)


@contextlib.contextmanager
def working() -> Iterator[None]:
    """Show a progress bar on a terminal. Warnings become plain lines, and bad input one line and exit status 2."""
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[steps]}"), TimeElapsedColumn()
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),
    )
    task = bar.add_task("starting", total=None, steps="")

    def advance(stage: str, done: int, total: int) -> None:
        bar.tasks[0].total = total or None
        bar.update(task, description=stage, completed=done, steps=f"{done:,} of at most {total:,}" if total else "")

    gc.set_threshold(200_000)  # the imports make no garbage, and collecting among them takes a tenth of a short run
    try:
        with bar, progress.listening(advance), warnings.catch_warnings(record=True) as caught:
            yield
    except BrokenPipeError:  # the reader has seen enough, as head does
        raise
    except (ValueError, OSError, MemoryError) as error:
        say(f"Error: {error}")
        raise typer.Exit(2) from None
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        say(f"Warning: {message}")


def _print_profiles(profiles: list[list[str]], console: Console) -> None:
    """One line for each column, and as many clusters side by side as the terminal has room for; or else turned."""
    header, *lines = (
        [cell if cell.isprintable() else repr(cell) for cell in line] for line in profiles[: _MOST_CLUSTERS + 1]
    )
    if (
        len(lines) > len(header)
        and sum(max(map(len, column)) + 2 for column in zip(header, *lines, strict=True)) < console.width
    ):
        blocks = [[header, *lines]]
    else:
        across = max(
            1, (console.width - max(map(len, header))) // (2 + max(len(cell) for line in lines for cell in line))
        )
        blocks = [
            list(map(list, zip(header, *lines[at : at + across], strict=True))) for at in range(0, len(lines), across)
        ]
    for top, *rest in blocks:
        table = Table(box=None, pad_edge=False)
        for at, name in enumerate(top):
            table.add_column(Text(name), justify="right" if at else "left")
        for line in rest:
            table.add_row(*map(Text, line))
        console.print("", table)
    if len(lines) < len(profiles) - 1 or header[-1] == "rows":
        console.print("\n--json gives every center and size.")


def show_json(facts: dict[str, Any]) -> None:
    print(json.dumps(facts), flush=True)


def show_fit(summary: "Summary", as_json: bool, aside: bool = False) -> None:
    """If `aside`, standard output is taken."""
    conclude(summary.notes)
    if as_json:
        show_json(summary.facts)
    else:
        print("\n".join(summary.findings), file=sys.stderr if aside else sys.stdout, flush=True)
        _print_profiles(summary.profiles, Console(highlight=False, stderr=aside))


def conclude(notes: list[str], *written: Path | None) -> None:
    for note in notes:
        say(note)
    if names := [str(path) for path in written if path and str(path) != "-"]:
        say(f"Wrote {', '.join(names)}.")
