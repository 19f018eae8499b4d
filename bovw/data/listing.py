"""Finding the image files under a folder."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


# These are listed like any image, so that reading them fails by name and none is lost unnoticed.
UNSUPPORTED_SUFFIXES = _suffixes("heic heif hif jxl psd exr dng cr2 cr3 nef arw orf raf rw2")
IMAGE_SUFFIXES = UNSUPPORTED_SUFFIXES | _suffixes(
    "jpg jpeg jpe jfif mpo png gif bmp tif tiff webp avif jp2 pbm pgm ppm pnm"
)
_COMPANION_SUFFIXES = _suffixes(
    "csv tsv md json xml xmp aae yaml html pdf db ini py ipynb m mat zip tar gz bovw"
)
_STRAY_NAMES = frozenset({"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "LICENSE", "README", "Icon\r"})

Parts = tuple[str, ...]


class Tree(NamedTuple):
    """What lies under `root`: the sorted image names in each folder that has any, and the text files."""

    root: Path
    images: dict[Parts, list[str]]
    texts: list[Path]

    def paths(self, folder: Parts) -> list[Path]:
        parent = self.root.joinpath(*folder)
        return [parent / name for name in self.images[folder]]


def walk(root: Path, *, quiet: bool = False) -> Tree:
    """List a folder and all below it. Links are followed; hidden files and system litter are ignored."""
    tree = Tree(root, {}, [])
    others: list[str] = []

    def visit(parts: Parts, above: tuple[Path, ...]) -> None:
        folder = root.joinpath(*parts)
        if (real := folder.resolve()) in above:
            return
        names, below = [], []
        with os.scandir(folder) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == "." or name in _STRAY_NAMES:
                    continue
                suffix = name[name.rfind(".") :].lower()
                if entry.is_dir():
                    below.append(name)
                elif suffix in IMAGE_SUFFIXES and (entry.is_file() or entry.is_symlink()):
                    names.append(name)
                elif suffix == ".txt":
                    tree.texts.append(folder / name)
                elif suffix not in _COMPANION_SUFFIXES:
                    others.append(entry.path)
        if names:
            tree.images[parts] = sorted(names)
        for name in sorted(below):
            visit((*parts, name), (*above, real))

    try:
        visit((), ())
    except OSError as error:
        raise BovwError(f"Cannot list {error.filename}: {error.strerror}. Mend or move it.") from error
    if others and not quiet:
        log.warning(f"Left out {count(len(others), 'file')} not named as an image: {some(sorted(others))}.")
    tree.texts.sort()
    return tree


def list_images(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The files given, in that order, with each folder replaced by the sorted images under it."""
    images: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if os.path.isdir(path):  # noqa: PTH112  (`Path.is_dir` raises on a name that is too long)
            tree = walk(path)
            if not tree.images:
                raise no_images(path)
            images += [image for folder in tree.images for image in tree.paths(folder)]
        elif os.path.lexists(path):
            images.append(path)
        else:
            raise BovwError(f"{path}: no such file or folder. Check the path.")
    return images


def no_images(folder: Path) -> BovwError:
    return BovwError(f"{folder} holds no images (.jpg, .png and so on). Check the path, and unpack archives.")


def count(number: int, noun: str) -> str:
    """A number with its noun: "1 image", "2,985 images"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Sequence[object], limit: int = 3) -> str:
    """The first few items for a message: "a, b, c and 4 more"."""
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + more
