"""Options that several commands share, so that each means the same everywhere."""

import json
from collections.abc import Callable
from typing import Any

import click

from bovw.model import presets, values
from bovw.model.settings import DECLARATIONS, Settings

Decorator = Callable[[Any], Any]


def _all(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def setting(name: str) -> Decorator:
    declared, default = DECLARATIONS[name], values.as_text(Settings().to_json()[name])
    flags = dict.fromkeys(f"--{spelling.replace('_', '-')}" for spelling in (name, name.lower()))
    text = f"{declared.help}  [{presets.DEFAULT}: {default}]" if default else declared.help
    return click.option(*flags, name, metavar=declared.kind.metavar, help=text)


data = click.argument("data")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
out = click.option("--out", metavar="DIR", help="Write report.html, results.json, CSV tables and plots here.")
jobs = click.option("--jobs", type=int, metavar="N", help="Threads to use.  [default: every core]")
device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"], case_sensitive=False),
    default="auto",
    help="auto takes a GPU if one works. cuda never falls back to the CPU.",
)
no_cache = click.option(
    "--no-cache", "cache", flag_value=False, default=True, help="Neither read nor write the cache."
)
cluster = click.option(
    "--cluster",
    metavar="local|ADDRESS",
    help="Use Dask workers: processes here, or a scheduler's tcp://host:port.",
)
skip_unreadable = click.option(
    "--skip-unreadable", is_flag=True, help="Leave out images that cannot be read, and count them."
)
settings = _all(
    click.option(
        "--preset",
        default=presets.DEFAULT,
        metavar="NAME",
        help=f"The settings to start from: {', '.join(presets.PRESETS)}.  [default: {presets.DEFAULT}]",
    ),
    *map(setting, DECLARATIONS),
)
protocol = _all(
    click.option(
        "--splits",
        type=int,
        metavar="N",
        help="Random splits of all the images.  [default: the dataset's own split]",
    ),
    click.option(
        "--train-per-class",
        metavar="M",
        help="Training images a class.  [default: all of the split's, or 80%]",
    ),
    click.option(
        "--seeds", type=int, default=1, metavar="N", help="Runs of each split, with consecutive seeds."
    ),
)
labelling = _all(
    click.option(
        "--top", type=click.IntRange(1), metavar="K", help="Labels an image.  [default: 1 in a table, else 5]"
    ),
    click.option(
        "--format",
        "form",
        type=click.Choice(["table", "json", "csv", "places"], case_sensitive=False),
        default="table",
        help="places is the Places challenge's: a line an image, sorted by name, with five class indices.",
    ),
)
running = _all(device, jobs, cluster, no_cache)


def print_json(document: object) -> None:
    click.echo(json.dumps(document, allow_nan=False))


def answer(as_json: bool, document: object, text: str) -> None:
    return print_json(document) if as_json else click.echo(text)
