"""A classifier from class names alone.

SigLIP and CLIP put images and sentences in one space. The mean of a class's sentences, "a photo of a kitchen"
and the like, then serves as that class's weights, so the result is an ordinary linear model.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from bovw.classify.validation import Validation
from bovw.data.listing import some
from bovw.data.pictures import MAX_AREA
from bovw.encoding.cells import unit_length
from bovw.features.networks.text import embed_sentences
from bovw.model import presets
from bovw.model.deep import NetworkDescriber, pin
from bovw.model.pipeline import Model
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.errors import BovwError

NETWORK = presets.PRESETS["siglip"]["features"]
#: The five that did best alone on 15-Scene's training images, of 26 that name no kind of scene or of film.
TEMPLATES = (
    "a picture taken in a {}.",
    "a photo taken in {}.",
    "{} scene",
    "a low resolution photo of a {}.",
    "a blurry photo of a {}.",
)


def reading_settings(network: str, revision: str | None, precision: str | None) -> Settings:
    """The settings of a model that reads class names, with the network's exact revision."""
    if not Settings(features=network).is_network:
        raise BovwError(f"{network} reads no text. Give a SigLIP or CLIP model.")
    return pin(presets.resolve(features=network, revision=revision, precision=precision))


def model_from_names(
    settings: Settings, names: Mapping[str, str], templates: Sequence[str], resources: Resources
) -> Model:
    """`names` gives the words for each class. Each template has `{}` where they go."""
    if len(names) < 2 or not all(words.strip() for words in names.values()):
        raise BovwError("Give two or more classes, each with a name, such as kitchen,beach.")
    if shared := [repr(words) for words, times in Counter(names.values()).items() if times > 1]:
        raise BovwError(f"Several classes have the name {some(shared)}. Give each a name of its own.")
    if isinstance(templates, str) or not templates or not all("{}" in template for template in templates):
        raise BovwError("Give a list of templates with {} where the name goes, as in 'a photo of a {}.'")
    classes, describer = tuple(sorted(names)), NetworkDescriber(settings, resources)
    sentences = [template.replace("{}", names[label]) for label in classes for template in templates]
    inputs = describer.checkpoint, describer.hardware, sentences
    if not (text := resources.cache.get("text", *inputs)):
        text = dict(zip(("vectors", "scale"), map(np.array, embed_sentences(*inputs)), strict=True))
        resources.cache.put(text, "text", *inputs)
    each = unit_length(np, text["vectors"]).reshape(len(classes), len(templates), -1)
    weights = unit_length(np, each.mean(axis=1))
    vocabulary = {"origin": np.zeros(weights.shape[1], np.float32)}
    classifier = {"weights": weights, "bias": np.zeros(len(classes), np.float32)}
    validation = Validation("text", 0, 1 / float(text["scale"]), None, None)
    return Model(settings, MAX_AREA, (vocabulary,), classes, classifier, validation)
