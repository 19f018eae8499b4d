"""The folder that `--out` names: the page, results.json, the CSV files and the plots."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from bovw.experiments.fewshot.results import Episodic
from bovw.experiments.mapping import map_images
from bovw.experiments.results import Result
from bovw.experiments.telling_words import find_telling_words
from bovw.report import drawing, fewshot, plots
from bovw.report.featured import featured
from bovw.report.gallery import make_gallery
from bovw.report.page import make_page
from bovw.report.sheets import make_sheets
from bovw.runtime.errors import BovwError
from bovw.runtime.files import check_writable, write_together
from bovw.runtime.progress import stage

#: The SHA-256 of each file of the last report, by which the next one knows what is bovw's to remove.
_INVENTORY = ".bovw-report.json"
_REMOVABLE = re.compile(r"(plots/)?[a-z-]+\.(csv|pdf)")


def write_report(result: Result, folder: str | os.PathLike[str]) -> Path:
    """Write the report of an experiment, such as `evaluate` or `sweep`, and return the path of its page.

    `folder` gets report.html, results.json, CSV files and plots/. An earlier report there is replaced only
    once the new one is whole. Its other files are then removed, unless they have been edited.
    """
    if not isinstance(result, Result):
        raise BovwError(f"Give what evaluate, sweep or reproduce returned; got a {type(result).__name__}.")
    check_writable(folder, is_folder=True)
    with stage("Writing the report"):
        files = {"results.json": (json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n").encode()}
        files |= fewshot.make_files(result) if isinstance(result, Episodic) else _make_files(result)
    earlier = _read_inventory(Path(folder))
    inventory = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    write_together(folder, files | {_INVENTORY: json.dumps(inventory, indent=2).encode()})
    for name in filter(_REMOVABLE.fullmatch, earlier.keys() - files.keys()):
        with suppress(OSError):
            path = Path(folder, name)
            if hashlib.sha256(path.read_bytes()).hexdigest() == earlier[name]:
                path.unlink()
    return Path(folder, "report.html")


def _make_files(result: Result) -> dict[str, bytes]:
    outcome, record = featured(result).outcome, result.record
    files = make_sheets(result)
    image_map = map_images(outcome.runs[0])
    gallery, vocabulary = make_gallery(outcome, record), find_telling_words(outcome, record)
    with drawing.styled():
        figures = plots.comparisons(result) | plots.details(outcome, record, image_map)
        files |= {f"plots/{name}.pdf": drawing.render(figure, "pdf") for name, figure in figures.items()}
        page = make_page(result, figures, gallery, vocabulary, image_map)
    return files | {"report.html": page.encode()}


def _read_inventory(folder: Path) -> dict[str, str]:
    try:
        inventory = json.loads((folder / _INVENTORY).read_bytes())
    except (OSError, ValueError):
        return {}
    return inventory if isinstance(inventory, dict) else {}
