"""The `centroidal` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from centroidal.cli import options

_STANDARD = Path("-")
_BOTH_PRINT = "--json and --out - would both print: write the rows to a file."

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
    data: options.Shards,
    k: Annotated[str | None, typer.Option("-k", "--clusters", metavar="N|auto", help="The number of clusters.")] = None,
    method: Annotated[
        Literal["kmeans", "kcenter", "mahalanobis", "mixture", "kernel", "spectral"] | None,
        typer.Option(metavar="NAME", help="kmeans (the default), kcenter, mahalanobis, mixture, kernel or spectral."),
    ] = None,
    columns: options.Columns = None,
    scale: options.Scale = None,
    lat: options.Latitude = None,
    lon: options.Longitude = None,
    xy: options.Coordinates = None,
    weight: options.Weight = None,
    metric: options.Metric = None,
    effort: Annotated[Literal["draft", "plain", "auto", "best"] | None, typer.Option(help="Default: auto.")] = None,
    radius: Annotated[
        float | None, typer.Option(metavar="R", min=0, help="In place of -k: the fewest centers that cover within R.")
    ] = None,
    outliers: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="For kcenter: the share of the weight that may stay uncovered."),
    ] = None,
    fixed: Annotated[Path | None, options.other_file("Centers that exist already. They count toward -k.")] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    memory_limit: options.MemoryLimit = None,
    scheduler: options.Scheduler = None,
    device: options.Device = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record each pass here, and resume from it.")
    ] = None,
    seed: options.Seed = 0,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write every row with its cluster.")] = None,
    save: Annotated[Path | None, typer.Option(metavar="MODEL", help="Save the model, for predict and cells.")] = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Cluster the rows of a file."""
    from centroidal.cli import terminal

    count = options.count_or_auto(k)
    with terminal.working():
        from centroidal.jobs.fitting import fit_file

        if as_json and out == _STANDARD:
            raise ValueError(_BOTH_PRINT)
        result = fit_file(
            data, count, method=method, effort=effort, radius=radius, outliers=outliers, fixed=fixed, seed=seed,
            out=out, save=save, report=report, columns=options.split(columns), scale=scale, lat=lat, lon=lon,
            xy=options.split(xy), weight=weight, metric=metric, decimal=decimal, sheet=sheet, bare=True,
            memory_limit=memory_limit, scheduler=scheduler, checkpoint=checkpoint, device=device,
        )  # fmt: skip
    terminal.show_fit(result.summary, as_json, aside=out == _STANDARD)
    terminal.conclude([], out, save, report)


@app.command()
def predict(
    model: Annotated[Path, options.input_file("MODEL", "From fit --save, or from centroidal.save.")],
    data: options.Shards,
    out: Annotated[
        Path, typer.Option(metavar="FILE", show_default=False, help="Default: standard output.")
    ] = _STANDARD,
    force: Annotated[
        bool, typer.Option("--force", help="Go on if a column lies far outside its fitted range.")
    ] = False,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    memory_limit: options.MemoryLimit = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write new rows with their cluster, distance, runner-up and margin."""
    from centroidal.cli import terminal

    with terminal.working():
        from centroidal.jobs.applying import predict_file

        result = predict_file(
            model,
            data,
            out=out,
            force=force,
            decimal=decimal,
            sheet=sheet,
            memory_limit=memory_limit,
            scheduler=scheduler,
        )
    terminal.conclude(result.notes, out)


@app.command()
def select(
    data: options.Shards,
    k: options.Count,
    given: Annotated[
        Path | None, options.other_file("Rows that were chosen earlier. They do not count toward -k.")
    ] = None,
    metric: options.Metric = None,
    columns: options.Columns = None,
    scale: options.Scale = None,
    lat: options.Latitude = None,
    lon: options.Longitude = None,
    xy: options.Coordinates = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    memory_limit: options.MemoryLimit = None,
    scheduler: options.Scheduler = None,
    device: options.Device = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    as_json: options.Json = False,
) -> None:
    """Pick rows that are spread out, by farthest-first."""
    from centroidal.cli import terminal

    with terminal.working():
        from centroidal.jobs.applying import select_file

        if as_json and out == _STANDARD:
            raise ValueError(_BOTH_PRINT)
        result = select_file(
            data, k, given=given, out=out or (None if as_json else _STANDARD), metric=metric, scale=scale, lat=lat,
            lon=lon, columns=options.split(columns), xy=options.split(xy), decimal=decimal, sheet=sheet,
            memory_limit=memory_limit, scheduler=scheduler, device=device,
        )  # fmt: skip
    if as_json:
        terminal.show_json({"k": k, "indices": result.rows.tolist(), "radii": result.radii.tolist()})
    terminal.conclude([*result.notes, f"Every row now lies within {result.radii[-1]:.4g} of a chosen one."], out)


@app.command()
def cells(
    source: Annotated[Path, options.input_file("MODEL|SITES", "A saved model of two columns, or a table of sites.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .geojson, .svg or .png.")],
    clip: Annotated[Path | None, options.other_file("A region in GeoJSON, to which the cells are cut.")] = None,
    lat: options.Latitude = None,
    lon: options.Longitude = None,
    xy: options.Coordinates = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
) -> None:
    """Write the area that each center serves."""
    from centroidal.cli import terminal

    with terminal.working():
        from centroidal.jobs.cells import cells_file

        result = cells_file(
            source, clip=clip, out=out, lat=lat, lon=lon, xy=options.split(xy), decimal=decimal, sheet=sheet
        )
    terminal.conclude(result.notes, out)


@app.command()
def compare(
    data: options.Data,
    k: options.Count,
    columns: options.Columns = None,
    scale: options.Scale = None,
    xy: options.Coordinates = None,
    weight: options.Weight = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    seed: options.Seed = 0,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Run every method, with their times and their agreement."""
    from centroidal.cli import terminal

    with terminal.working():
        from centroidal.jobs.applying import compare_file

        result, notes = compare_file(
            data, k, seed=seed, report=report, columns=options.split(columns), scale=scale, xy=options.split(xy),
            weight=weight, decimal=decimal, sheet=sheet,
        )  # fmt: skip
    if as_json:
        terminal.show_json(
            {"k": k, "methods": result.methods, "seconds": result.seconds, "agreement": result.agreement.tolist()}
        )
    else:
        print(f"{result}\n\nAgreement is the adjusted Rand index: 1 is the same grouping, 0 is chance.", flush=True)
    terminal.conclude(notes, report)


@app.command()
def playground(
    data: Annotated[
        Path | None, options.input_file("[DATA]", "A table of your own, of which two columns are drawn.")
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, show_default=False, help="Default: a free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Step through every method in a browser."""
    from centroidal.cli.playground import run

    run(data, port, browser)


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where the files go.")] = Path(
        "centroidal-demo"
    ),
) -> None:
    """Cluster real data that is already installed, and write a report."""
    from centroidal.cli.demo import run

    run(out)


def main() -> None:
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    try:
        app(prog_name="centroidal")
    finally:
        if "triton" not in sys.modules:  # which would report its objects as leaks
            gc.freeze()  # nothing needs collecting on the way out
