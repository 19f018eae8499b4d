"""Finding the images that a manifest or a list names."""

import os
import unicodedata
from collections import Counter
from pathlib import Path

from bovw.data.listing import Parts, Tree, some, walk
from bovw.data.roles import role_of
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log

_PROBES = 20


def locate(
    names: list[str], source: Path, tree: Tree | None = None, role: str | None = None
) -> list[Path] | None:
    """The paths of the images that the file `source` names, or None if they are nowhere.

    Names are absolute or relative to the folder of `source`. Failing that, they are relative to the one
    folder of `tree` that holds them, as the official lists leave out `Images/` or `data_256/`. Between
    several such folders, the one named after `role` is meant.
    """
    names = [name.replace("\\", "/") for name in names]
    probes = names[:: -(-len(names) // _PROBES)]
    home = source.resolve().parent if source.is_symlink() else source.parent
    if any(os.path.lexists(_join(home, name)) for name in probes):
        return [_join(home, name) for name in names]

    # Around a lone file there may be anything, and a chance `1.jpg` must not pass for its images.
    quorum = 1 if tree else len(probes)
    tree = tree or walk(home, quiet=True)
    votes: Counter[Parts] = Counter()
    for probe in probes:
        *folders, name = probe.removeprefix("./").lstrip("/").split("/")
        for folder, images in tree.images.items():
            depth = len(folder) - len(folders)
            if depth >= 0 and list(folder[depth:]) == folders and name in images:
                votes[folder[:depth]] += 1
    if max(votes.values(), default=0) < quorum:
        return None
    bases = [base for base in votes if votes[base] == max(votes.values())]
    bases = [base for base in bases if role and role in map(role_of, base)] or bases
    if len(bases) > 1:
        raise BovwError(
            f"The names in {source} fit images in several folders: "
            f"{some([tree.root.joinpath(*base) for base in bases])}. Keep one there, or list whole paths."
        )
    base = tree.root.joinpath(*bases[0])
    log.info(f"The images of {source} are in {base}.")
    return [_join(base, name.lstrip("/")) for name in names]


def _join(folder: Path, name: str) -> Path:
    """macOS writes é as two characters and other systems as one, so a name may differ from its file's."""
    if name.isascii():
        return folder / name
    spellings = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
    return next(filter(os.path.lexists, (folder / spelling for spelling in spellings)), folder / name)
