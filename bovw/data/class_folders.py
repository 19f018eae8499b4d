"""Datasets laid out as a folder per class, with or without split folders."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from bovw.data.dataset import Dataset
from bovw.data.listing import Parts, Tree, count, some
from bovw.data.roles import TRAIN, UNUSED, assemble, role_of
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log

Placed = dict[Parts, tuple[str, Parts]]  # for each folder of images: its role, and the path of its class


def read_class_folders(tree: Tree) -> Dataset:
    """Label each image by its folder's path, less the split folder and the wrappers common to all."""
    placed = _classes_inside_splits(tree) or _splits_inside_classes(tree) or _classes_alone(tree)
    wrappers = _count_wrappers({name for _, name in placed.values()})
    placed = {folder: place for folder, place in placed.items() if len(place[1]) > wrappers}
    if not placed:
        raise BovwError(
            f"The images in {tree.root} have no labels. Put them in a folder per class, or list them in a "
            "CSV file with the columns path and label and give that file."
        )
    if loose := [folder for folder in tree.images if folder not in placed]:
        images = count(sum(len(tree.images[folder]) for folder in loose), "image")
        log.warning(f"Left out {images} with no class, in {some([tree.root.joinpath(*f) for f in loose])}.")

    paths: list[Path] = []
    labels: list[str] = []
    roles: list[str] = []
    for folder, (role, name) in placed.items():
        paths += tree.paths(folder)
        labels += ["/".join(name[wrappers:])] * len(tree.images[folder])
        roles += [role] * len(tree.images[folder])
    return assemble(tree.root, tree.root, paths, labels, [roles])


def _classes_inside_splits(tree: Tree) -> Placed:
    """`train/kitchen`."""
    parent = _parent_of_splits(tree)
    if parent is None:
        return {}
    depth = len(parent)
    placed: Placed = {}
    for folder in tree.images:
        if folder[:depth] == parent and len(folder) > depth and (role := role_of(folder[depth])):
            name = folder[depth + 1 :]
            unpacked_twice = name[:1] == (folder[depth],) and (len(name) > 1 or role != TRAIN)
            placed[folder] = role, name[1:] if unpacked_twice else name
    others = [folder for folder in tree.images if folder not in placed and folder != parent[: len(folder)]]
    if others and len({role for role, _ in placed.values()}) == 1:
        lone = tree.root.joinpath(*next(iter(placed))[: depth + 1])
        raise BovwError(
            f"Cannot tell whether {lone} is a split or a class, as {tree.root.joinpath(*others[0])} has "
            "images too. If it is a split, give that folder itself; if it is a class, rename it."
        )
    return _without_placeholder_classes(placed)


def _parent_of_splits(tree: Tree) -> Parts | None:
    """A folder named `train` is no split if it holds only images (of trains), or wraps the real splits."""
    for start in (_count_wrappers(tree.images), 0):
        parents = set()
        for folder in tree.images:
            if depths := [depth for depth in range(start, len(folder) - 1) if role_of(folder[depth])]:
                parents.add(folder[: depths[0]])
        if len(parents) > 1:
            found = some([tree.root.joinpath(*parent) for parent in sorted(parents)])
            raise BovwError(f"{tree.root} has split folders in several places: {found}. Give one of those.")
        if parents:
            return parents.pop()
    return None


def _without_placeholder_classes(placed: Placed) -> Placed:
    """Loaders that insist on class folders lead people to put unlabelled images in `test/unknown`."""
    classes = defaultdict(set)
    for role, name in placed.values():
        classes[role].add("/".join(name).casefold())
    trained = classes.pop(TRAIN, None)
    unlabelled = [
        role for role, names in classes.items() if trained and len(names) == 1 and not names & trained
    ]
    return {folder: place for folder, place in placed.items() if place[0] not in unlabelled}


def _splits_inside_classes(tree: Tree) -> Placed:
    """`kitchen/train`."""
    placed = {f: (role, f[:-1]) for f in tree.images if f and (role := role_of(f[-1]))}
    return placed if len({role for role, _ in placed.values()}) > 1 else {}


def _classes_alone(tree: Tree) -> Placed:
    return {folder: (UNUSED, folder) for folder in tree.images}


def _count_wrappers(names: Collection[Parts]) -> int:
    """How many leading folders every class shares. Loose images in a wrapper do not make it a class."""
    depth = 0
    while len({name[depth] for name in names if len(name) > depth}) == 1 and any(
        len(name) > depth + 1 for name in names
    ):
        depth += 1
    return depth
