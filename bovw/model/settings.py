"""Every setting of the pipeline, declared once.

Command-line options, estimator parameters, presets, the model header and cache keys all derive from `Settings`.
This module imports nothing heavy, since `bovw --help` reads it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from bovw.model import values
from bovw.runtime.errors import BovwError

#: In order. What a stage makes depends on its own settings and on those of the stages before it.
STAGES = ("features", "sample", "vocabulary", "encoding", "classifier")


class Declaration(NamedTuple):
    stage: str
    kind: values.Kind
    help: str
    applies: Callable[["Settings"], bool]


def _setting(
    default: Any,
    stage: str,
    kind: values.Kind,
    help: str,
    applies: Callable[["Settings"], bool] = lambda _: True,
) -> Any:
    return field(default=default, metadata={"declaration": Declaration(stage, kind, help, applies)})


@dataclass(frozen=True)
class Settings:
    """The defaults are the `pyramid` preset. They are also what a stored model means by a setting that its
    header lacks, so a new setting's default must leave the pipeline as it was."""

    resize: bool = _setting(
        True,
        "features",
        values.YES_NO,
        "Resize every image to the median area of the training images, so that size cannot decide the label.",
    )
    step: int = _setting(4, "features", values.whole(1, 64), "Pixels between descriptors.")
    bin_sizes: tuple[int, ...] = _setting(
        (4,),
        "features",
        values.several(values.whole(1, 64)),
        "Pixels a side of SIFT's 4×4 cells. Several scales are written 4+6+8.",
    )
    root_sift: bool = _setting(False, "features", values.YES_NO, "Use RootSIFT.")
    samples: int = _setting(
        500,
        "sample",
        values.whole(1, 1_000_000),
        "Random descriptors of each training image for the vocabulary.",
    )
    seed: int = _setting(0, "sample", values.whole(0, 2**32 - 1), "Seed of every random draw.")
    words: int = _setting(400, "vocabulary", values.whole(1, 65_536), "Size of the vocabulary.")
    iterations: int = _setting(20, "vocabulary", values.whole(1, 10_000), "Most iterations of k-means.")
    cells: tuple[tuple[int, int], ...] = _setting(
        ((1, 1), (2, 2), (4, 4)),
        "encoding",
        values.several(values.GRID),
        "Spatial grids, rows x columns, coarsest first: 1x1 is a plain bag, 1x1+2x2+4x4 a pyramid.",
    )
    roots: bool = _setting(True, "encoding", values.YES_NO, "Take square roots of the pooled vector.")
    C: float | str = _setting(
        10.0, "classifier", values.POSITIVE_OR_AUTO,
        "The SVM's cost of errors. auto chooses it by cross-validation inside the training images.",
    )  # fmt: skip

    def __post_init__(self) -> None:
        for name in DECLARATIONS:
            object.__setattr__(self, name, parse(name, getattr(self, name)))

    def channels(self) -> tuple["Settings", ...]:
        """The settings of each kind of feature whose vectors are joined for the classifier."""
        return (self,)

    def to_json(self) -> dict[str, Any]:
        """Every setting as a JSON value. `Settings(**that)` equals these."""
        return {name: declared.kind.to_json(getattr(self, name)) for name, declared in DECLARATIONS.items()}

    def used(self, through: str = "classifier") -> dict[str, Any]:
        """The settings that the stages up to `through` read, as JSON values."""
        stages = STAGES[: STAGES.index(through) + 1]
        return {
            name: declared.kind.to_json(getattr(self, name))
            for name, declared in DECLARATIONS.items()
            if declared.stage in stages and declared.applies(self)
        }

    def key(self, through: str) -> str:
        """Equal for two settings if and only if the stages up to `through` do the same under both."""
        return repr(self.used(through))


DECLARATIONS: dict[str, Declaration] = {one.name: one.metadata["declaration"] for one in fields(Settings)}


def names_of(stages: Iterable[str]) -> list[str]:
    return [name for name, declared in DECLARATIONS.items() if declared.stage in stages]


def parse(name: str, value: Any) -> Any:
    """A setting's value from a Python object or from text, or an error that says what it takes."""
    if name not in DECLARATIONS:
        raise BovwError(f"There is no setting {name!r}. The settings are: {', '.join(DECLARATIONS)}.")
    return DECLARATIONS[name].kind.read(name, value)
