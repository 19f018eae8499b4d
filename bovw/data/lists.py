"""Datasets given by text lists: Places365, MiniPlaces, MIT Indoor67, SUN397, and files beside labels.

A line names an image. Its label follows on the line, or is on the same line of a parallel list, or else is
the folder in its name.
"""

import re
from pathlib import Path

from bovw.data.dataset import Dataset
from bovw.data.listing import IMAGE_SUFFIXES, Tree, count, some
from bovw.data.locating import locate
from bovw.data.places import read_categories
from bovw.data.roles import UNUSED, assemble, role_of
from bovw.data.tables import read_text
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log

_SUFFIX = "|".join(map(re.escape, sorted(IMAGE_SUFFIXES)))
_ENTRY = re.compile(rf"(?P<name>.+?(?:{_SUFFIX}))(?:\s+(?P<label>.+))?", re.IGNORECASE)
_FILES = r"files|filenames|images|paths|list"
# train, TrainImages, train_files, Training_01, places365_train_standard
_SPLIT_LIST = re.compile(
    rf"(?:places365_)?(?P<role>[a-z]+?)(?:_standard|[_-]?(?:{_FILES})|_(?P<partition>\d+))?", re.IGNORECASE
)


def is_list(path: Path) -> bool:
    """Whether this is a text file that starts with the name of an image."""
    if path.suffix.lower() != ".txt":
        return False
    first = next((line.strip() for line in read_text(path).splitlines() if line.strip()), "")
    return _ENTRY.fullmatch(first) is not None


def read_list(path: Path) -> Dataset:
    """The images of one list, with no split."""
    names, labels = _read_entries(path, sorted(path.parent.glob("*.txt")))
    if labels is None:
        raise BovwError(
            f"{path} gives no labels. Put one after each name, or list them line for line in "
            f"{_label_list(path).name}."
        )
    paths = locate(names, path, role=_name_of_split(path)[0])
    if paths is None:
        raise _not_there(path, names[0], path.parent)
    return assemble(path, path.parent, paths, labels, [])


def read_lists(tree: Tree) -> Dataset | None:
    """The dataset that the lists in a folder describe, or None if it has no lists."""
    lists = _find_lists(tree)
    found: dict[tuple[Path, str, int], int] = {}  # an image in several partitions is one image
    roles: dict[int, dict[int, str]] = {}
    absent = []
    for (partition, role), source in sorted(lists.items()):
        names, labels = _read_entries(source, tree.texts)
        if labels is None:
            log.warning(f"Left out {source}: it gives no labels.")
        elif (paths := locate(names, source, tree, role)) is None:
            absent.append((source, names[0]))
        else:
            column = roles.setdefault(partition, {})
            for path, label in zip(paths, labels, strict=True):
                copy = 0
                while (index := found.setdefault((path, label, copy), len(found))) in column:
                    copy += 1  # listed twice in one partition: keep both, for the audit to see
                column[index] = role
    if absent and not found:
        raise _not_there(*absent[0], tree.root)
    for source, name in absent:
        log.warning(f"Left out {source}: its images, such as {name}, are not under {tree.root}.")
    if not found:
        return None
    columns = [[column.get(index, UNUSED) for index in range(len(found))] for column in roles.values()]
    return assemble(tree.root, tree.root, [key[0] for key in found], [key[1] for key in found], columns)


def _find_lists(tree: Tree) -> dict[tuple[int, str], Path]:
    lists: dict[tuple[int, str], Path] = {}
    for path in tree.texts:
        role, partition = _name_of_split(path)
        if (
            role is None
            and re.fullmatch(_FILES, path.stem, re.IGNORECASE)
            and _label_list(path) in tree.texts
        ):
            role = UNUSED
        if role and is_list(path) and (other := lists.setdefault((partition, role), path)) != path:
            raise BovwError(
                f"{tree.root} has two lists for one split: {other} and {path}. "
                "Give the folder of one dataset, or move one list away."
            )
    return lists


def _name_of_split(path: Path) -> tuple[str | None, int]:
    match = _SPLIT_LIST.fullmatch(path.stem)
    return (role_of(match["role"]), int(match["partition"] or 0)) if match else (None, 0)


def _label_list(path: Path) -> Path:
    """`labels.txt` for `files.txt`; `train_labels.txt` for `train_files.txt` or `train.txt`."""
    stem, renamed = re.subn(rf"(?i)(?:{_FILES})$", "labels", path.stem)
    wanted = (stem if renamed else f"{stem}_labels").lower()
    beside = (other for other in path.parent.glob("*.txt") if other.stem.lower() == wanted)
    return next(beside, path.with_stem(wanted))


def _read_entries(path: Path, texts: list[Path]) -> tuple[list[str], list[str] | None]:
    names, labels, lines = [], [], []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line := line.strip():
            if not (entry := _ENTRY.fullmatch(line)):
                raise BovwError(f"{path}, line {number}: {line[:80]!r} names no image. Mend or delete it.")
            names.append(entry["name"].replace("\\", "/"))
            labels.append(entry["label"] or "")
            lines.append(number)
    if not any(labels):
        if not (parallel := _label_list(path)).is_file():
            return names, _folder_labels(names)
        labels = [line.strip() for line in read_text(parallel).strip().splitlines()]
        if len(labels) != len(names):
            raise BovwError(
                f"{path} names {count(len(names), 'image')} but {parallel} has {count(len(labels), 'line')}. "
                "Give one label for each image."
            )
        path, lines = parallel, list(range(1, len(labels) + 1))
    if "" in labels:
        raise BovwError(f"{path}, line {lines[labels.index('')]}: no label. Add one.")
    return names, _name_indices(labels, path, texts)


def _folder_labels(names: list[str]) -> list[str] | None:
    """`/a/abbey/1.jpg` is an `a/abbey`, and `data/train/Coast/1.jpg` is a `Coast`."""
    folders = [name.rpartition("/")[0] for name in names]
    parts = {
        folder: [part for part in folder.split("/") if part not in ("", ".", "..")] for folder in folders
    }
    if all(any(map(role_of, path)) for path in parts.values()):
        for path in parts.values():
            del path[: next(depth for depth, part in enumerate(path) if role_of(part)) + 1]
    return ["/".join(parts[folder]) for folder in folders] if all(parts.values()) else None


def _name_indices(labels: list[str], source: Path, texts: list[Path]) -> list[str]:
    """Class indices become names if a categories file comes with the list."""
    files = [path for path in texts if re.fullmatch(r"categories(_places\d+)?", path.stem, re.IGNORECASE)]
    files = [path for path in files if path.parent == source.parent] or files
    if not files or not all(label.isdecimal() for label in labels):
        return labels
    if len(files) > 1:
        raise BovwError(f"Several files could name the classes of {source}: {some(files)}. Keep one there.")
    names = {index: name for name, index in read_categories(files[0]).items()}
    if unknown := sorted({int(label) for label in labels} - names.keys()):
        raise BovwError(
            f"{source} uses class {some(unknown)}, which {files[0]} lacks. Use files of one release."
        )
    return [names[int(label)] for label in labels]


def _not_there(source: Path, name: str, folder: Path) -> BovwError:
    return BovwError(
        f"{source} lists images that are not under {folder}, such as {name}. "
        "Put the lists and the images under one folder, and give that folder."
    )
