"""Which words and regions of an image decided its label.

A linear SVM's score is its bias plus a weight times each entry of the image's vector. An entry of a histogram
stands for the descriptors that were counted in it, so they share its weight × value equally. Square roots,
tf-idf and feature maps change the value but not who was counted, so the shares still add up.

A convolutional network's vector is the mean of its feature map, so the score is the mean of the weights times
each cell. That is the class activation map of Zhou et al., CVPR 2016.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bovw.classify.calibration import probabilities
from bovw.data.images import ImageSource
from bovw.data.listing import some
from bovw.data.pictures import Picture, read_pictures, readable
from bovw.kernels.portable import locate_cells
from bovw.model.classifiers import transformed
from bovw.model.deep import NetworkDescriber, network_pixels
from bovw.model.file import load_model
from bovw.model.parts import make_encoder, needs_colour
from bovw.model.pipeline import Model
from bovw.model.reading import Reader, cell_sides, has_words, seen_pixels
from bovw.model.resources import Resources
from bovw.model.streaming import encode
from bovw.runtime.errors import BovwError

if TYPE_CHECKING:
    from bovw.model.estimators import SceneClassifier

#: `regions` cuts the image into this many rows and columns.
_REGIONS = 4
_CANNOT_SPLIT = (
    "This model's score cannot be split among descriptors. That takes a linear SVM on one view of the image, "
    "over a histogram of words or a pooled ResNet or ConvNeXt, such as the presets pyramid and cnn train."
)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """`evidence.sum() + bias` is `score`, the SVM's score for `label`."""

    label: Any
    predicted: Any  #: the class with the highest score
    score: float
    bias: float
    probability: float  #: of `label`
    pixels: np.ndarray  #: (h, w, 3) uint8: the image at the size that the model saw
    xy: np.ndarray  #: (n, 2): each descriptor's centre in `pixels`
    sides: np.ndarray  #: (n,): the pixels a side of its patch
    evidence: np.ndarray  #: (n,): what it adds to the score
    words: np.ndarray  #: (n,): its word; empty for a pooled network, which has none
    centres: np.ndarray  #: (words, d): the vocabulary

    @property
    def histogram(self) -> np.ndarray:
        """(words,): how many descriptors each word has."""
        return np.bincount(self.words, minlength=len(self.centres))

    @property
    def word_evidence(self) -> np.ndarray:
        """(words,): what each word adds to the score."""
        return np.bincount(self.words, self.evidence[: len(self.words)], len(self.centres))

    @property
    def regions(self) -> np.ndarray:
        """(4, 4): what each part of the image adds to the score."""
        cells = locate_cells(np, self.xy, self.pixels.shape[1::-1], _REGIONS, _REGIONS)
        return np.bincount(cells, self.evidence, _REGIONS**2).reshape(_REGIONS, _REGIONS)

    @property
    def heat(self) -> np.ndarray:
        """(h, w): each descriptor's evidence, spread over about its patch. The sum stays the same."""
        from scipy.ndimage import gaussian_filter

        points = np.zeros(self.pixels.shape[:2])
        np.add.at(points, (self.xy[:, 1].astype(int), self.xy[:, 0].astype(int)), self.evidence)
        return gaussian_filter(points, np.median(self.sides) / (2.5 if len(self.words) else 1.6))

    def to_dict(self) -> dict[str, Any]:
        """What `bovw explain --json` prints. Words run from the most in favour to the most against."""
        counts, evidence = self.histogram.tolist(), self.word_evidence
        words = [
            {"word": word, "count": counts[word], "evidence": float(evidence[word])}
            for word in np.argsort(-evidence, kind="stable").tolist()
            if counts[word]
        ]
        facts = {name: getattr(self, name) for name in ("label", "predicted", "probability", "score", "bias")}
        return facts | {"evidence": float(evidence.sum()), "words": words, "regions": self.regions.tolist()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Draw the image, its word map, the evidence and the histogram in a PNG, JPEG, PDF or SVG file."""
        from bovw.report.explanation import save

        save(self, path)

    def __repr__(self) -> str:
        from bovw.report.explanation import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from bovw.report.notebook import explanation_html

        return explanation_html(self)


def is_explainable(model: Model) -> bool:
    """Whether the model is a linear machine over one histogram of words."""
    return has_words(model) and model.settings.encodes("histogram") and "weights" in model.classifier


def explain(
    model: "SceneClassifier | Model | str | os.PathLike[str]",
    image: ImageSource,
    label: Any = None,
    *,
    device: str = "cpu",
) -> Explanation:
    """Split a class's score for an image among the image's descriptors.

    Parameters
    ----------
    model : fitted SceneClassifier, Model or the path of a model file
        It must be a linear SVM over a histogram of words, or over a pooled ResNet or ConvNeXt.
    image : path or array
    label : optional
        The class to explain. By default the predicted one.
    device : "cpu", "cuda" or "auto"
        The CPU by default, since one image is too little work to send to a GPU.
    """
    trained = load_model(model) if isinstance(model, str | os.PathLike) else getattr(model, "model_", model)
    if not isinstance(trained, Model):
        raise BovwError("Give a fitted SceneClassifier, or the path of a model file, to explain.")
    settings = trained.settings
    is_pooled = settings.is_network and not settings.is_local and settings.is_plain_linear
    if settings.ten_crop or not (is_pooled or is_explainable(trained)):
        raise BovwError(_CANNOT_SPLIT)
    names = [str(name) for name in trained.classes]  # labels may be numbers, which the shell gives as text
    if label is not None and str(label) not in names:
        raise BovwError(f"The model has no class {str(label)!r}. Its classes are: {some(names, 30)}.")

    resources = Resources(device, cache=False)
    (picture,) = readable(read_pictures([image], colour=needs_colour(settings), jobs=1)).values()
    xy, sides, words, entries, share = (_pooled if is_pooled else _counted)(trained, picture, resources)
    weights, biases = trained.classifier["weights"], trained.classifier["bias"]
    scores = weights @ entries + biases
    index = int(scores.argmax()) if label is None else names.index(str(label))
    return Explanation(
        label=trained.classes[index],
        predicted=trained.classes[scores.argmax()],
        score=float(scores[index]),
        bias=float(biases[index]),
        probability=float(probabilities(scores[None], trained.validation.temperature)[0, index]),
        pixels=seen_pixels(trained, picture, colour=True),
        xy=xy,
        sides=sides,
        evidence=share(weights[index]),
        words=words,
        centres=trained.vocabularies[0].get("centres", np.empty((0, 0))),
    )


class _Parts(NamedTuple):
    xy: np.ndarray
    sides: np.ndarray
    words: np.ndarray
    entries: np.ndarray  #: what the weights multiply
    share: Callable[[np.ndarray], np.ndarray]  #: a class's weights to each descriptor's evidence


def _counted(model: Model, picture: Picture, resources: Resources) -> _Parts:
    settings = model.settings
    batch, xy, sides, words, _ = Reader(model, resources)(picture)
    if not len(words):
        raise BovwError("The image is too small or too thin to hold a descriptor. Give a larger one.")
    vector = encode(make_encoder(settings, model.vocabularies[0], resources.device), batch)
    entries = transformed(settings, model.classifier, vector)[0]

    def share(weights: np.ndarray) -> np.ndarray:
        # A feature map makes several entries of each bin of the histogram.
        terms = (weights * entries).reshape(-1, vector.size).sum(axis=0)
        evidence, first_cell = np.zeros(len(words)), 0
        for rows, columns in settings.cells:
            bins = (first_cell + locate_cells(np, xy, batch.sizes[0], rows, columns)) * settings.words + words
            evidence += terms[bins] / np.bincount(bins)[bins]
            first_cell += rows * columns
        return evidence

    return _Parts(xy, sides, words, entries, share)


def _pooled(model: Model, picture: Picture, resources: Resources) -> _Parts:
    describer, pixels = NetworkDescriber(model.settings, resources), network_pixels(picture)
    if describer.network.kind not in ("resnet", "convnext"):
        raise BovwError(_CANNOT_SPLIT)
    cells = describer.on_image(describer.network([pixels]).local[0], (pixels.shape[1], pixels.shape[0]))
    centred = cells.descriptors - model.vocabularies[0]["origin"]
    terms = centred / max(np.linalg.norm(centred.sum(axis=0)), 1e-12)
    return _Parts(cells.xy, cell_sides(cells.xy), np.empty(0, np.int32), terms.sum(axis=0), terms.__matmul__)
