"""Opening a dataset in whatever layout it has."""

import os
from pathlib import Path

from bovw.data.class_folders import read_class_folders
from bovw.data.dataset import Dataset
from bovw.data.listing import IMAGE_SUFFIXES, list_images, no_images, walk
from bovw.data.lists import is_list, read_list, read_lists
from bovw.data.manifests import read_manifest
from bovw.runtime.errors import BovwError
from bovw.runtime.folders import data_folder

__all__ = ["KNOWN_NAMES", "find_data", "list_images", "open_dataset"]

KNOWN_NAMES = ("scene15",)

_NOT_A_DATASET = {
    **dict.fromkeys(IMAGE_SUFFIXES, "one image. Give a folder with a folder per class, or a manifest"),
    **dict.fromkeys(
        (".zip", ".tar", ".gz", ".tgz", ".rar", ".7z"), "an archive. Unpack it and give the folder"
    ),
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), "a workbook. Save it as CSV UTF-8 and give that"),
}


def open_dataset(data: str | os.PathLike[str] | Dataset) -> Dataset:
    """Read a folder, a CSV manifest, a text list or a known dataset's name. No image is decoded.

    Whatever is left out (images with no class, files of other kinds) is told to the `bovw` logger.
    """
    if isinstance(data, Dataset):
        return data
    path = find_data(data)
    if path.is_dir():
        tree = walk(path)
        if dataset := read_lists(tree):
            return dataset
        if not tree.images:
            raise no_images(path)
        return read_class_folders(tree)
    if what := _NOT_A_DATASET.get(path.suffix.lower()):
        raise BovwError(f"{path} is {what}.")
    return read_list(path) if is_list(path) else read_manifest(path)


def find_data(data: str | os.PathLike[str]) -> Path:
    """The file or folder that `data` means. A path that exists goes before a known name."""
    name = os.fspath(data)
    # Unlike `Path`'s methods, these raise on no name, and do not take "" for the current folder.
    if os.path.exists(path := os.path.expanduser(name)):  # noqa: PTH110, PTH111
        return Path(path)
    if name not in KNOWN_NAMES:
        raise BovwError(
            f"{name or repr(name)}: no such folder or file. "
            f"Give a folder of images, a manifest or a known name ({', '.join(KNOWN_NAMES)})."
        )
    if not (data_folder() / name).is_dir():
        raise BovwError(
            f"{name} is not in {data_folder()}. Run `bovw data fetch {name}`, or give its folder."
        )
    return data_folder() / name
