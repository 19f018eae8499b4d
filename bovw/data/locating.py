"""Finding the images that a manifest or a list names."""

import os
from collections import Counter
from pathlib import Path

from bovw.data.listing import Parts, Tree, some, walk
from bovw.data.roles import role_of
from bovw.runtime.errors import BovwError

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
    if any(os.path.isfile(home / name) for name in probes):  # noqa: PTH113  (never raises)
        return [home / name for name in names]

    tree = tree or walk(home)
    votes: Counter[Parts] = Counter()
    for probe in probes:
        *folders, name = probe.removeprefix("./").lstrip("/").split("/")
        for folder, images in tree.images.items():
            depth = len(folder) - len(folders)
            if depth >= 0 and list(folder[depth:]) == folders and name in images:
                votes[folder[:depth]] += 1
    if not votes:
        return None
    bases = [base for base in votes if votes[base] == max(votes.values())]
    bases = [base for base in bases if role and role in map(role_of, base)] or bases
    if len(bases) > 1:
        raise BovwError(
            f"The names in {source} fit images in several folders: "
            f"{some([tree.root.joinpath(*base) for base in bases])}. Keep one there, or list whole paths."
        )
    base = tree.root.joinpath(*bases[0])
    return [base / name.lstrip("/") for name in names]
