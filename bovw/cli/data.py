"""`bovw data`: get, audit, pin and compare datasets."""

from typing import TYPE_CHECKING, Any

import click

import bovw
from bovw.cli import options

if TYPE_CHECKING:
    from bovw.data.audit import Audit

_SHOWN = 20
_FINDINGS = {
    "unreadable": "Unreadable images",
    "blank": "Blank images",
    "duplicates": "Groups of identical files",
    "near_duplicates": "Groups of near duplicates",
    "leaks": "Leaks (identical files in train and test)",
    "near_leaks": "Near leaks (near duplicates in train and test)",
    "conflicts": "Conflicting labels (one picture in several classes)",
    "untrained_classes": "Classes tested but not trained",
}


@click.group()
def data() -> None:
    """Get, audit, pin and compare datasets."""


@data.command()
@click.argument("name", default="scene15")
@options.as_json
def fetch(name: str, as_json: bool) -> None:
    """Download a known dataset and verify every image.

    NAME is scene15. It goes into the folder BOVW_DATA, or else your user data folder, and other commands then
    take its name as DATA. A copy that is already there is verified and never changed. BOVW_OFFLINE=1 forbids
    the download.
    """
    from bovw.data import known

    folder = known.fetch(name)
    options.answer(as_json, {"name": name, "path": str(folder)}, f"{name} is whole, in {folder}")


@data.command()
@click.argument("source", metavar="DATA")
@click.option(
    "--all", "show_all", is_flag=True, help=f"List every finding, not the first {_SHOWN} of a kind."
)
@click.option("--strict", is_flag=True, help="Exit with status 1 if there is any finding.")
@options.jobs
@options.as_json
def check(source: str, show_all: bool, strict: bool, jobs: int | None, as_json: bool) -> None:
    """Count classes and find duplicates, leaks and bad files.

    Decodes every image, and reports class counts, image sizes, unreadable and blank images, exact and near
    duplicates, leaks between train and test, and conflicting labels. It changes nothing.

    DATA is a folder, a manifest or a known name (scene15).
    """
    from dataclasses import asdict

    from bovw.data import audit

    result = audit.check(source, jobs=jobs)
    if as_json:
        options.print_json(asdict(result))
    else:
        _print_counts(result)
        _print_findings(result, None if show_all else _SHOWN)
    if strict and any(getattr(result, field) for field in _FINDINGS):
        raise SystemExit(1)


@data.command()
@click.argument("source", metavar="DATA")
@click.option("-o", "--output", metavar="FILE", help="The CSV file to write.  [default: <dataset>.csv]")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@options.as_json
def manifest(source: str, output: str | None, force: bool, as_json: bool) -> None:
    """Pin a dataset in a CSV file.

    Each row has an image's path, label, split and SHA-256. Give the file as DATA to any command, which then
    refuses images that have changed. Edit it to relabel, drop or re-split images without moving them.

    DATA is a folder, a manifest or a known name (scene15).
    """
    from bovw.data.layouts import open_dataset
    from bovw.data.manifests import write_manifest

    dataset = open_dataset(source)
    output = output or f"{dataset.name}.csv"
    write_manifest(dataset, output, replace=force)
    images, classes = len(dataset.paths), len(dataset.classes)
    summary = {"path": output, "n_images": images, "n_classes": classes, "n_splits": len(dataset.splits)}
    options.answer(as_json, summary, f"Wrote {output}: {images:,} images in {classes} classes.")


@data.command()
@click.argument("datasets", metavar="DATA DATA...", nargs=-1, required=True)
@options.settings
@options.running
@options.skip_unreadable
@options.as_json
def compare(as_json: bool, **given: Any) -> None:
    """Compare datasets' density, diversity and transfer.

    Gives the relative density and diversity of Zhou et al. (NIPS 2014) between the preset's vectors, and the
    accuracy of training on each set and testing on each, over the classes that they share.
    """
    comparison = bovw.compare(**given)
    if as_json:
        options.print_json(comparison.to_dict())
    else:
        _echo(repr(comparison))


def _print_counts(audit: "Audit") -> None:
    from tabulate import tabulate

    _echo(f"{audit.name}: {audit.n_images:,} images in {len(audit.classes)} classes")
    for title, table in (("class", audit.classes), ("size", audit.sizes)):
        if rows := [{title: name} | row for name, row in table.items()]:
            _echo("\n" + tabulate(rows, "keys", intfmt=",", disable_numparse=[0]))
    _echo("")


def _print_findings(audit: "Audit", limit: int | None) -> None:
    for field, title in _FINDINGS.items():
        findings = getattr(audit, field)
        _echo(f"{title}: {len(findings):,}")
        for finding in findings[:limit]:
            _echo("  - " + (finding if isinstance(finding, str) else "\n    ".join(finding)))
        if limit and len(findings) > limit:
            _echo(f"  and {len(findings) - limit:,} more; --all lists them")


def _echo(text: str) -> None:
    click.echo(click.format_filename(text))  # file names need not be valid Unicode


COMMANDS = (data,)
