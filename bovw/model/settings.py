"""Every setting of the pipeline, declared once.

Options, estimator parameters, presets, the model header and cache keys all derive from `Settings`.
This module imports nothing heavy, since `bovw --help` reads it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from bovw.model import values
from bovw.runtime.errors import BovwError

#: In order. What a stage makes depends on its own settings and on those of the stages before it.
#: The last has what only the whole pipeline reads.
STAGES = ("features", "sample", "vocabulary", "encoding", "classifier", "whole")
_CLASSICAL = "sift", "opponent-sift", "edges", "tiny"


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


def _read_channels(value: Any) -> tuple["Settings", ...]:
    """Channels are stored as their settings, not their names, so a model outlives a change to a preset."""
    from bovw.model.presets import resolve

    if isinstance(value, str):
        value = [] if value.lower() in ("", "none") else [name.strip() for name in value.split("+")]
    channels = tuple(Settings(**one) if isinstance(one, dict) else resolve(one) for one in value)
    if len(channels) > 8 or any(channel.fuse for channel in channels):
        raise ValueError(value)
    return channels


_CHANNELS = values.Kind(
    _read_channels,
    "up to 8 presets joined by +, none of them a fusion",
    "A+B",
    lambda channels: [channel.used("encoding") for channel in channels],
)


@dataclass(frozen=True)
class Settings:
    """The defaults are the `pyramid` preset. They are also what a stored model means by a setting that its
    header lacks, so a new setting's default must leave the pipeline as it was."""

    # fmt: off
    fuse: tuple["Settings", ...] = _setting(
        (), "features", _CHANNELS,
        "Presets whose vectors are joined, with equal weights, for one classifier.", lambda s: bool(s.fuse),
    )
    features: str = _setting(
        "sift", "features", values.choice_or_network(*_CLASSICAL),
        "What describes an image: sift, opponent-sift (colour), edges (16 channels), tiny (16×16 pixels), "
        "or a network: a Hugging Face name, a folder, or a Places365 file.", lambda s: not s.fuse,
    )
    revision: str = _setting(
        "", "features", values.TEXT,
        "For a network: its commit or branch. The latest by default.", lambda s: s.is_network,
    )
    network_output: str = _setting(
        "pooled", "features", values.choice("pooled", "local"),
        "For a network: one pooled vector, or its local cells or patch tokens as descriptors.",
        lambda s: s.is_network,
    )
    precision: str = _setting(
        "auto", "features", values.choice("auto", "float32", "bfloat16"),
        "For a network: float32, bfloat16, or auto for bfloat16 where the hardware has it.",
        lambda s: s.is_network,
    )
    resize: bool = _setting(
        True, "features", values.YES_NO,
        "Resize every image to the median area of the training images, so that size cannot decide the label.",
        lambda s: not (s.fuse or s.is_network),
    )
    step: int = _setting(
        4, "features", values.whole(1, 64), "Pixels between descriptors.", lambda s: s.is_sift,
    )
    bin_sizes: tuple[int, ...] = _setting(
        (4,), "features", values.several(values.whole(1, 64)),
        "Pixels a side of SIFT's 4×4 cells. Several scales are written 4+6+8.", lambda s: s.is_sift,
    )
    root_sift: bool = _setting(False, "features", values.YES_NO, "Use RootSIFT.", lambda s: s.is_sift)
    contrast: bool = _setting(
        False, "features", values.YES_NO,
        "Add each patch's contrast, which SIFT discards, to its descriptor.", lambda s: s.is_sift,
    )

    samples: int = _setting(
        500, "sample", values.whole(1, 1_000_000),
        "Random descriptors of each training image for the vocabulary.", lambda s: s.has_words,
    )
    seed: int = _setting(0, "sample", values.whole(0, 2**32 - 1), "Seed of every random draw.")

    words: int = _setting(
        400, "vocabulary", values.whole(1, 65_536),
        "Size of the vocabulary; for fisher, the number of Gaussians.", lambda s: s.has_words,
    )
    iterations: int = _setting(
        20, "vocabulary", values.whole(1, 10_000),
        "Most iterations of k-means, or for fisher of EM.", lambda s: s.has_words,
    )
    # That this applies is what tells a mixture's key from that of k-means, which the other encoders share.
    pca: int = _setting(
        80, "vocabulary", values.whole(1, 4096),
        "For fisher: the dimensions that PCA keeps.", lambda s: s.encodes("fisher"),
    )
    mirror: bool = _setting(
        False, "vocabulary", values.YES_NO,
        "For fisher on SIFT: treat a patch and its mirror image alike.",
        lambda s: s.is_sift and s.encodes("fisher"),
    )

    encoder: str = _setting(
        "histogram", "encoding", values.choice("histogram", "soft", "llc", "vlad", "fisher"),
        "How descriptors become a vector: histogram, soft, llc, vlad or fisher.", lambda s: s.has_words,
    )
    cells: tuple[tuple[int, int], ...] = _setting(
        ((1, 1), (2, 2), (4, 4)), "encoding", values.several(values.GRID),
        "Spatial grids, rows x columns, coarsest first: 1x1 is a plain bag, 1x1+2x2+4x4 a pyramid.",
        lambda s: s.is_local,
    )
    roots: bool = _setting(
        True, "encoding", values.YES_NO,
        "Take square roots of the pooled vector.", lambda s: s.is_local and not s.encodes("llc"),
    )
    softness: float = _setting(
        0.05, "encoding", values.number(0.001, 100),
        "For soft: the Gaussian's variance, as a share of the mean squared distance to the nearest word.",
        lambda s: s.encodes("soft"),
    )

    classifier: str = _setting(
        "linear", "classifier", values.choice("linear", "intersection", "chi2", "rbf", "nearest"),
        "An SVM with a linear, intersection, chi2 or rbf kernel, or nearest neighbours.",
    )
    C: float | str = _setting(
        10.0, "classifier", values.POSITIVE_OR_AUTO,
        "The SVM's cost of errors. auto chooses it by cross-validation inside the training images.",
        lambda s: s.classifier != "nearest",
    )
    feature_map: bool = _setting(
        False, "classifier", values.YES_NO,
        "For intersection and chi2: approximate the kernel by a linear SVM, which suits large sets.",
        lambda s: s.is_additive,
    )
    gamma: float = _setting(
        1.0, "classifier", values.number(1e-6, 1e6),
        "For rbf: γ times the mean squared distance between training vectors.",
        lambda s: s.classifier == "rbf",
    )
    neighbours: int = _setting(
        1, "classifier", values.whole(1, 1000),
        "For nearest: how many vote.", lambda s: s.classifier == "nearest",
    )
    tf_idf: bool = _setting(
        False, "classifier", values.YES_NO, "Weight each entry by how few training images have it.",
    )
    memory: float = _setting(
        2.0, "whole", values.number(1e-6, 1e6),
        "GB that training vectors and a linear SVM may take. Past it, they go to disk.",
        lambda s: s.is_linear,
    )
    ten_crop: bool = _setting(
        False, "whole", values.YES_NO,
        "For a network: average the scores of the centre, the corners and their mirror images.",
        lambda s: any(channel.is_network for channel in s.channels()),
    )
    # fmt: on

    def __post_init__(self) -> None:
        for name in DECLARATIONS:
            object.__setattr__(self, name, parse(name, getattr(self, name)))

    @property
    def is_sift(self) -> bool:
        return not self.fuse and self.features in ("sift", "opponent-sift")

    @property
    def is_network(self) -> bool:
        return not self.fuse and self.features not in _CLASSICAL

    @property
    def is_local(self) -> bool:
        """Whether an image has many descriptors, each with a position."""
        return (
            self.network_output == "local" if self.is_network else not self.fuse and self.features != "tiny"
        )

    @property
    def has_words(self) -> bool:
        return self.is_local and self.features != "edges"

    def encodes(self, *encoders: str) -> bool:
        return self.has_words and self.encoder in encoders

    @property
    def is_histogram(self) -> bool:
        """Whether the vectors have no negative entry."""
        return self.is_local and not self.encodes("vlad", "fisher")

    @property
    def is_additive(self) -> bool:
        return self.classifier in ("intersection", "chi2")

    @property
    def is_mapped(self) -> bool:
        return self.is_additive and self.feature_map

    @property
    def is_linear(self) -> bool:
        return self.classifier == "linear" or self.is_mapped

    @property
    def is_plain_linear(self) -> bool:
        """Whether the scores are weights times the pooled vector itself, plus a bias."""
        return self.classifier == "linear" and not self.tf_idf

    def channels(self) -> tuple["Settings", ...]:
        """The settings of each kind of feature whose vectors are joined for the classifier."""
        return tuple(replace(channel, seed=self.seed) for channel in self.fuse) or (self,)

    def to_json(self) -> dict[str, Any]:
        """Every setting as a JSON value. `Settings(**that)` equals these."""
        return {name: declared.kind.to_json(getattr(self, name)) for name, declared in DECLARATIONS.items()}

    def used(self, through: str = "whole") -> dict[str, Any]:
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
