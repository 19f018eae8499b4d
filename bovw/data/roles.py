"""What people call their splits, and how images with those roles become a dataset."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bovw.data.dataset import Dataset, Split
from bovw.data.listing import count
from bovw.runtime.progress import log

TRAIN, VALIDATION, TEST, UNUSED = "train", "val", "test", "unused"

_ROLE = re.compile(
    r"(?:seg_)?(?:(?P<train>train(?:ing)?)|(?P<val>val(?:id(?:ation)?)?)|(?P<test>test(?:ing)?))"
    r"(?:[ _-]?(?:set|data|images|256|large))?",
    re.IGNORECASE,
)


def role_of(name: str) -> str | None:
    """TRAIN, VALIDATION or TEST for a name such as `Training`, `seg_test` or `val_set`, otherwise None."""
    match = _ROLE.fullmatch(name)
    return match.lastgroup if match else None


def assemble(
    source: Path, root: Path, paths: Sequence[Path], labels: Sequence[str], roles: Sequence[Sequence[str]]
) -> Dataset:
    """Make the dataset read from `source`. Each item of `roles` is one split: a role for every image."""
    labels = [unicodedata.normalize("NFC", label).replace("\N{NO-BREAK SPACE}", " ") for label in labels]
    splits = tuple(split for column in roles if (split := _split(np.array(column))) is not None)
    if splits:
        # `test/bedroom` is `train/Bedroom`.
        trained = {labels[index] for index in splits[0].train}
        spellings = {label.casefold(): label for label in sorted(trained)}
        labels = [label if label in trained else spellings.get(label.casefold(), label) for label in labels]
    name = source.resolve().name if source.is_dir() else source.stem
    return Dataset(name, root, tuple(paths), tuple(labels), splits)


def _split(roles: np.ndarray) -> Split | None:
    train, validation, test = (np.flatnonzero(roles == role) for role in (TRAIN, VALIDATION, TEST))
    if len(train) == 0:
        return None
    if len(validation) and len(test):
        log.warning(
            f"The split trains on train and tests on test: {count(len(validation), 'val image')} unused."
        )
    held_out = test if len(test) else validation
    return Split(train, held_out) if len(held_out) else None
