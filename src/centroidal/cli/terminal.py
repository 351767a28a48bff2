"""What the command shows: progress and messages on stderr, results on stdout."""

import contextlib
import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from centroidal.runtime import progress

if TYPE_CHECKING:
    from centroidal.estimators.tables import TableClustering

_MOST_COLUMNS, _MOST_CLUSTERS = 24, 30  # that the summary prints


def say(message: str) -> None:
    print(message, file=sys.stderr)


@contextlib.contextmanager
def working() -> Iterator[None]:
    """Show a progress bar on a terminal. Warnings become plain lines, and bad input one line and exit status 2."""
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[steps]}"), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    task = bar.add_task("starting", total=None, steps="")

    def advance(stage: str, done: int, total: int) -> None:
        bar.tasks[0].total = total or None
        bar.update(task, description=stage, completed=done, steps=f"{done:,} of at most {total:,}" if total else "")

    try:
        with bar, progress.listening(advance), warnings.catch_warnings(record=True) as caught:
            yield
    except (ValueError, OSError, MemoryError) as error:
        say(f"Error: {error}")
        raise typer.Exit(2) from None
    for warning in caught:
        say(f"Warning: {warning.message}")


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def _print_profiles(result: "TableClustering") -> None:
    """One line for each column, and as many clusters side by side as the terminal has room for."""
    console = Console(highlight=False)
    names = [name if name.isprintable() else repr(name) for name in result.columns[:_MOST_COLUMNS]]
    names = names if len(result.columns) <= _MOST_COLUMNS else []
    lines = [
        [str(j), f"{size:,}", *map(_number, result.centers[j, : len(names)])]
        for j, size in enumerate(result.sizes[:_MOST_CLUSTERS])
    ]
    room = console.width - max(map(len, ["cluster", *names]))
    across = max(1, room // (2 + max(len(cell) for line in lines for cell in line)))
    for first in range(0, len(lines), across):
        table = Table("cluster", box=None, pad_edge=False)
        for line in lines[first : first + across]:
            table.add_column(line[0], justify="right")
        for at, name in enumerate(["rows", *names], 1):
            table.add_row(Text(name), *(line[at] for line in lines[first : first + across]))
        console.print("", table)
    if len(lines) < len(result.sizes) or not names:
        console.print("\n--json gives every center and size.")


def show(result: "TableClustering", out: Path | None, as_json: bool) -> None:
    used, k, d = sum(result.sizes), len(result.sizes), len(result.columns)
    scaled = ", each standardized" if result.scale == "standard" else ""
    say(f"Used {used:,} row{'s' * (used > 1)} and {d:,} column{'s' * (d > 1)}{scaled}.")
    for note in result.notes:
        say(note)
    if not result.converged:
        say(f"Stopped after {result.iterations} iterations, with the cost still falling.")
    if as_json:
        summary = {
            "k": k,
            "cost": result.cost,
            "sizes": result.sizes,
            "centers": result.centers.tolist(),
            "columns": result.columns,
            "scale": result.scale,
            "rows_used": used,
            "rows_skipped": len(result.labels) - used,
            "iterations": result.iterations,
            "converged": result.converged,
        }
        print(json.dumps(summary))
    else:
        print(f"{k:,} cluster{'s' * (k > 1)}, cost {result.cost:,.6g}", flush=True)
        _print_profiles(result)
    if out:
        say(f"Wrote {out}.")
