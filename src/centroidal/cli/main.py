"""The `centroidal` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer(
    help="Fast, exact center-based clustering.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"centroidal {version('centroidal')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
def fit(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A CSV or .npy file.", exists=True, dir_okay=False)],
    k: Annotated[int, typer.Option("-k", "--clusters", metavar="N", min=1, help="The number of clusters.")],
    columns: Annotated[
        str | None, typer.Option(metavar="A,B", help="The columns to use. Default: all that hold measurements.")
    ] = None,
    scale: Annotated[
        Literal["standard", "none"] | None, typer.Option(help="Default: standard for a table, none for .npy.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, typer.Option(help="The decimal mark, where the file leaves it in doubt.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same clusters.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every row with its cluster; to .npy, the clusters alone.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")] = False,
) -> None:
    """Cluster the rows of a file by k-means."""
    import csv

    from centroidal.cli import terminal

    with terminal.working():
        from centroidal.estimators.tables import cluster_file

        names = [name.strip() for name in next(csv.reader([columns]))] if columns else None
        result = cluster_file(data, k, columns=names, scale=scale, decimal=decimal, seed=seed, out=out)
    terminal.show(result, out, as_json)


@app.command()
def demo(
    out: Annotated[Path | None, typer.Option(metavar="DIR", file_okay=False, help="Keep the files here.")] = None,
) -> None:
    """Cluster real data that is already installed."""
    from centroidal.cli.demo import run

    run(out)


def main() -> None:
    app(prog_name="centroidal")
