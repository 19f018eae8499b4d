"""The whole pipeline as a scikit-learn classifier."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bovw.data.names import plain_name
from bovw.data.pictures import read_pictures, readable
from bovw.model.configurable import Configurable, Scoring, as_labels, as_sources
from bovw.model.file import load_model, save_model
from bovw.model.naming import NETWORK, TEMPLATES, model_from_names, reading_settings
from bovw.model.parts import needs_colour
from bovw.model.pipeline import Model, fit
from bovw.model.prediction import score_images
from bovw.model.settings import STAGES
from bovw.runtime.errors import BovwError


class SceneClassifier(Scoring, Configurable, stages=STAGES):
    """Names the scene in an image: dense SIFT, a k-means vocabulary, word histograms and a linear SVM.

    Images are paths or arrays: grey or RGB (not OpenCV's BGR), bytes or floats, of any sizes.

    Attributes
    ----------
    classes_ : (classes,) array
    model_ : Model
        The settings, the vocabulary, the classifier's arrays and what cross-validation showed.

    Examples
    --------
    >>> stripes = [np.tile(np.arange(64) // width % 2, (64, 1)) * 255 for width in (3, 4, 5, 6)]
    >>> images, labels = stripes + [image.T for image in stripes], ["upright"] * 4 + ["level"] * 4
    >>> model = SceneClassifier("baseline", words=8).fit(images, labels)
    >>> model.predict([np.tile(np.arange(80) // 7 % 2, (80, 1)) * 255]).tolist()
    ['upright']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from images `X` and their labels `y`."""
        settings, resources, sources = self._settings(), self._resources(), as_sources(X)
        labels = as_labels(y, len(sources))
        pictures = readable(read_pictures(sources, colour=needs_colour(settings), jobs=resources.workers))
        return self._adopt(fit(list(pictures.values()), labels, [settings], resources)[0].value)

    @classmethod
    def from_names(
        cls,
        classes: Sequence[str] | Mapping[str, str],
        network: str = NETWORK,
        *,
        templates: Sequence[str] = TEMPLATES,
        revision: str | None = None,
        precision: str | None = None,
        **running: Any,
    ) -> Self:
        """A fitted classifier from class names alone, with a SigLIP or CLIP model. Needs the deep extra.

        `classes` are labels, which become plain words, or a mapping from labels to your own words. Each
        template has `{}` where the words go. `running` takes `device`, `n_jobs` and `cache`.
        """
        if isinstance(classes, str):
            raise BovwError("Give a list of classes, such as ['kitchen', 'beach'].")
        names = classes if isinstance(classes, Mapping) else {label: plain_name(label) for label in classes}
        settings = reading_settings(network, revision, precision)
        classifier = cls(**settings.used(), **running)
        return classifier._adopt(model_from_names(settings, names, templates, classifier._resources()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that `bovw.load` and `bovw predict` read."""
        check_is_fitted(self)
        save_model(self.model_, path)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted classifier shows its model in place of scikit-learn's diagram."""
        bundle = super()._repr_mimebundle_(**options)
        return bundle | {"text/html": self.model_._repr_html_()} if hasattr(self, "model_") else bundle

    def _repr_html_(self) -> str | None:
        return self._repr_mimebundle_().get("text/html")

    def _adopt(self, model: Model) -> Self:
        self.model_, self.classes_ = model, np.array(model.classes)
        self.temperature_ = model.validation.temperature
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        parts = [scores for _, scores in score_images(self.model_, as_sources(X), self._resources())]
        return np.concatenate([np.empty((0, len(self.classes_)), np.float32), *parts])


def load(path: str | os.PathLike[str], **running: Any) -> SceneClassifier:
    """A fitted classifier from a model file. `running` takes `device`, `n_jobs`, `cluster` and `cache`."""
    model = load_model(path)
    return SceneClassifier(**running, **model.settings.used())._adopt(model)
