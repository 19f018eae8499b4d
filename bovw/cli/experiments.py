"""Commands that run an experiment and report it."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bovw
from bovw.cli import fewshot, options
from bovw.experiments.fewshot.table import TITLE as FEWSHOT_TITLE
from bovw.experiments.tables import TABLES
from bovw.model.settings import DECLARATIONS
from bovw.runtime.files import check_writable

if TYPE_CHECKING:
    from bovw.experiments.results import Result


@click.command()
@click.option("--out", metavar="DIR", default="bovw-demo", show_default=True, help="Where the report goes.")
@options.settings
@options.running
@options.as_json
def demo(out: str, as_json: bool, **given: Any) -> None:
    """Train and test on 15-Scene, with nothing to prepare.

    Downloads the set if it is not on disk. If that fails, runs on synthetic scenes and says so.
    """
    from bovw.experiments.demo import demo

    report(lambda: demo(str(Path(out, "synthetic")), **given), out, as_json)


@click.command()
@options.data
@options.settings
@options.protocol
@options.running
@options.skip_unreadable
@options.out
@options.as_json
def evaluate(out: str | None, as_json: bool, **given: Any) -> None:
    """Train and test on a dataset.

    DATA is a folder with a folder per class (inside train and test folders, or not), a manifest, or scene15.

    \b
      bovw evaluate scene15 --preset baseline
      bovw evaluate scene15 --splits 10 --train-per-class 100 --out results
    """
    report(lambda: bovw.evaluate(**given), out, as_json)


@click.command()
@options.data
@options.settings
@options.protocol
@options.running
@options.skip_unreadable
@options.out
@options.as_json
def sweep(out: str | None, as_json: bool, **given: Any) -> None:
    """Show accuracy and cost against a setting.

    Give any setting, or --train-per-class, several values with commas; several such make a grid. A sweep that
    is interrupted or extended computes only what is missing.

    \b
      bovw sweep scene15 --words 50,100,200,400 --out sweep
      bovw sweep scene15 --words 100,400 --cells 1x1,1x1+2x2+4x4 --seeds 3
    """
    typed = {name: given[name] for name in (*DECLARATIONS, "train_per_class") if given[name] is not None}
    lists = [name for name, text in typed.items() if "," in text] or [
        name for name in typed if name == "words"
    ]
    grid = {name: [value for value in given.pop(name).split(",") if value.strip()] for name in lists}
    report(lambda: bovw.sweep(grid=grid, **given), out, as_json)


@click.command(
    epilog="\b\nTables:\n"
    + "\n".join(f"  {name:<10}{table.title}" for name, table in TABLES.items())
    + f"\n  {'fewshot':<10}{FEWSHOT_TITLE}"
)
@click.argument("table", default="baseline")
@click.option(
    "--data",
    metavar="DATA",
    help="A copy of 15-Scene in any layout, or for fewshot of MiniPlaces.  [default: the one in BOVW_DATA]",
)
@click.option(
    "--runs",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Splits, seeds or episodes.  [default: the table's]",
)
@click.option("--seed", type=int, default=0, metavar="N", help="The first run's seed.")
@fewshot.slow
@fewshot.meta_iterations
@options.running
@options.out
@options.as_json
def reproduce(out: str | None, as_json: bool, **given: Any) -> None:
    """Show a published table beside this run's figures.

    TABLE is baseline by default.
    """
    report(lambda: bovw.reproduce(**given), out, as_json)


@click.command()
@click.argument("results")
@click.option("--data", metavar="DATA", help="Where the same images are now, if they have moved.")
@options.device
@options.jobs
@options.cluster
@options.out
@options.as_json
def repeat(out: str | None, as_json: bool, **given: Any) -> None:
    """Run an experiment again from its results.json.

    Takes the recorded settings, seeds and splits, uses no cache, and refuses data that has changed.
    """
    report(lambda: bovw.repeat(**given), out, as_json)


def report(experiment: Callable[[], "Result"], out: str | None, as_json: bool) -> None:
    """Run an experiment, print its result, and write its report if asked."""
    if out is not None:
        check_writable(out, is_folder=True)
    result = experiment()
    if as_json:  # before the files, so that a full disk does not cost the figures
        options.print_json(result.to_dict())
        for note in result.record.notes:
            click.echo(note, sys.stderr)
    else:
        click.echo(repr(result))
    if out is not None:
        click.echo(f"\nReport: {bovw.write_report(result, out)}", sys.stderr)


COMMANDS = demo, evaluate, sweep, reproduce, repeat
