"""Datasets as CSV files with the columns path, label and, if wanted, split and sha256."""

import csv
import io
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bovw.data.dataset import Dataset
from bovw.data.hashing import hash_files
from bovw.data.listing import count, some
from bovw.data.locating import locate
from bovw.data.roles import TEST, TRAIN, UNUSED, assemble, role_of
from bovw.data.tables import read_text, unprotect, write_csv
from bovw.runtime.errors import BovwError

# Headings in lower case without punctuation. Where a file has several for one column, the first here wins.
_HEADINGS = {
    "path": "path filepath imagepath imgpath paths filepaths file filename imagefile imagename image img",
    "label": "label labels classname class category scene",
    "split": "split subset set partition",
    "sha256": "sha256",
}
_TITLE_LINES = 20

Rows = Iterator[tuple[int, list[str]]]


def read_manifest(path: Path) -> Dataset:
    """Read a manifest. Paths are relative to its folder. If it gives checksums, the files must match them."""
    columns, rows = _find_header(path)
    split_columns = [name for name in columns if name.startswith("split")]
    names, labels, digests = [], [], []
    roles: list[list[str]] = [[] for _ in split_columns]
    lines = []
    for line, row in rows:
        cells = {name: row[at].strip() if at < len(row) else "" for name, at in columns.items()}
        if not any(cells.values()) or (row[0].startswith("#") and not cells["label"]):
            continue
        for needed in ("path", "label"):
            if not cells[needed]:
                raise BovwError(f"{path}, line {line}: the {needed} is empty. Fill it in or delete the row.")
        lines.append(line)
        names.append(unprotect(cells["path"]))
        labels.append(unprotect(cells["label"]))
        digests.append(cells.get("sha256", "").lower())
        for column, name in zip(roles, split_columns, strict=True):
            column.append(cells[name])
    if not names:
        raise BovwError(f"{path} lists no images. Add a row for each below the header.")
    roles = [_read_roles(path, lines, column) for column in roles if any(column)]
    paths = locate(names, path)
    if paths is None:
        raise BovwError(
            f"{path} lists images that are not there, such as {names[0]}. "
            f"Paths must be absolute or relative to {path.resolve().parent}."
        )
    _verify(path, paths, digests)
    return assemble(path, path.parent, paths, labels, roles)


def write_manifest(dataset: Dataset, path: str | os.PathLike[str], *, replace: bool = False) -> None:
    """Pin a dataset: each image's path relative to the manifest, its label, its splits and its checksum."""
    if not replace and os.path.lexists(path):  # it may hold labels that were typed by hand
        raise BovwError(f"{path} exists. Choose another name, or replace it with --force.")
    roles = [[UNUSED] * len(dataset.paths) for _ in dataset.splits]
    for column, split in zip(roles, dataset.splits, strict=True):
        for role, indices in ((TRAIN, split.train), (TEST, split.test)):
            for index in indices:
                column[index] = role
    splits = ["split"] if len(roles) == 1 else [f"split_{number + 1}" for number in range(len(roles))]
    home = Path(path).resolve().parent
    # Through real folders, since `..` out of a linked folder does not lead back to where the link is.
    folders = {folder: _from(home, folder.resolve()) for folder in {image.parent for image in dataset.paths}}
    digests = hash_files(dataset.paths, "Hashing images")
    if unreadable := [digest for digest in digests if not isinstance(digest, str)]:
        raise unreadable[0]
    names = [(folders[image.parent] / image.name).as_posix() for image in dataset.paths]
    rows = zip(names, dataset.labels, *roles, digests, strict=True)
    write_csv(path, ["path", "label", *splits, "sha256"], rows)


def _from(home: Path, folder: Path) -> Path:
    return Path(os.path.relpath(folder, home)) if folder.drive == home.drive else folder


def _find_header(path: Path) -> tuple[dict[str, int], Rows]:
    """The header is the first row that names a path and a label, and its delimiter is the file's."""
    text = read_text(path)
    for delimiter in ",;\t|":
        stream = io.StringIO(text, newline="")
        for line, row in islice(_parse(path, stream, delimiter), _TITLE_LINES):
            headings = [re.sub(r"[\W_]", "", cell.lower()) for cell in row]
            columns = {name: at for at, name in enumerate(headings) if re.fullmatch(r"split\d+", name)}
            for column, names in _HEADINGS.items():
                if found := [headings.index(name) for name in names.split() if name in headings]:
                    columns[column] = found[0]
            if "path" in columns and "label" in columns:
                if twice := [row[at] for at in columns.values() if headings.count(headings[at]) > 1]:
                    raise BovwError(f"{path} has two columns named {twice[0]!r}. Rename or delete one.")
                return columns, _no_wider_than(path, len(row), _parse(path, stream, delimiter, line))
    raise BovwError(
        f"{path} has no header that names the columns path and label. "
        "Start it with the line `path,label` or `path,label,split`."
    )


def _parse(path: Path, stream: io.StringIO, delimiter: str, after: int = 0) -> Rows:
    """Rows with their first lines' numbers. Below the header, a stray quote must not swallow rows."""
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=after > 0)
    line = after + 1
    try:
        for row in reader:
            yield line, row
            line = after + reader.line_num + 1
    except csv.Error as error:
        raise BovwError(
            f"{path}, line {line}: {error}. Check its quotes, or save it again as CSV."
        ) from error


def _no_wider_than(path: Path, width: int, rows: Rows) -> Rows:
    for line, row in rows:
        if any(cell.strip() for cell in row[width:]):
            raise BovwError(
                f"{path}, line {line}: {len(row)} cells under {width} headings. "
                "Put double quotes round text that holds the delimiter."
            )
        yield line, row


def _read_roles(path: Path, lines: list[int], cells: list[str]) -> list[str]:
    roles = []
    for line, cell in zip(lines, cells, strict=True):
        role = UNUSED if cell.lower() == UNUSED else role_of(cell)
        if role is None:
            raise BovwError(f"{path}, line {line}: the split is {cell!r}. Write train, val, test or unused.")
        roles.append(role)
    return roles


def _verify(manifest: Path, paths: list[Path], digests: list[str]) -> None:
    pinned = [(path, digest) for path, digest in zip(paths, digests, strict=True) if digest]
    if not pinned:
        return
    found = hash_files([path for path, _ in pinned], "Verifying checksums")
    # An unreadable file is named later with the others, where the user may choose to skip them.
    pairs = zip(pinned, found, strict=True)
    if changed := [path for (path, digest), now in pairs if isinstance(now, str) and now != digest]:
        raise BovwError(
            f"{count(len(changed), 'image')} changed since {manifest} was written: {some(changed, 10)}. "
            "Restore the files, or delete the sha256 column to accept them as they are."
        )
