"""Each stage as a scikit-learn estimator, for users who bring their own descriptors or classifier.

    make_pipeline(FeatureExtractor(), BagOfWords(words=200), VectorClassifier())

They run the same parts as `SceneClassifier`, but hold every descriptor in memory between stages.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bovw.data.pictures import Picture, median_area, read_pictures, readable
from bovw.features.local import Features, from_batch, to_batch
from bovw.model.classifiers import make_scorer, train_classifier
from bovw.model.configurable import Configurable, Scoring, as_sources
from bovw.model.deep import pin
from bovw.model.parts import learn_vocabulary, make_describer, make_encoder, needs_colour
from bovw.model.streaming import encode
from bovw.runtime.errors import BovwError
from bovw.runtime.workers import parallel_map, slices
from bovw.vocabulary.sampling import draw, gather


class FeatureExtractor(TransformerMixin, Configurable, stages=("features",)):
    """Images to a list of `Features`. Fitting learns the size rule's `area_`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.settings_ = pin(self._channel())
        self.area_ = median_area(self._read(X))
        return self

    def transform(self, X: Any) -> list[Features]:
        check_is_fitted(self)
        pictures, resources = self._read(X), self._resources()
        describe = make_describer(self.settings_, self.area_, resources)
        parts = slices(len(pictures), resources.device.batch_images)
        batches = parallel_map(lambda rows: from_batch(describe(pictures[rows])), parts, resources.jobs)
        return [features for batch in batches for features in batch]

    def _read(self, X: Any) -> list[Picture]:
        found = read_pictures(
            _not_empty(as_sources(X)), colour=needs_colour(self.settings_), jobs=self.n_jobs
        )
        return list(readable(found).values())


class BagOfWords(TransformerMixin, Configurable, stages=("sample", "vocabulary", "encoding")):
    """Each image's descriptors to one vector. Fitting learns `vocabulary_`, a dictionary of arrays.

    An image is a `Features`, or an (n, d) array of uint8 or floats. An array has no positions, so it gets one
    cell unless `cells` says otherwise, which is an error.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        resources, images = self._resources(), self._validated(X, None)
        has_positions = all(isinstance(image, Features) for image in X)
        self.settings_ = settings = self._channel(**{} if has_positions else {"cells": "1x1"})
        self._check_positions(X)
        self.dtype_, ranks = images[0].descriptors.dtype, range(len(images))
        parts = (
            draw(
                to_batch(images[rows], resources.device),
                ranks[rows],
                len(images),
                settings.samples,
                [(settings.seed, rank) for rank in ranks[rows]],
            )
            for rows in slices(len(images), resources.device.batch_images)
        )
        self.vocabulary_ = learn_vocabulary(
            settings, gather(parts, len(images) * settings.samples), resources
        )
        return self

    def transform(self, X: Any) -> np.ndarray:
        """(images, dimensions) float32."""
        check_is_fitted(self)
        self._check_positions(X)
        resources, images = self._resources(), self._validated(X, self.dtype_)
        encoder = make_encoder(self.settings_, self.vocabulary_, resources.device)
        parts = slices(len(images), resources.device.batch_images)
        batches = parallel_map(
            lambda rows: encode(encoder, to_batch(images[rows], resources.device)), parts, resources.jobs
        )
        return np.concatenate(list(batches))

    def _check_positions(self, X: Any) -> None:
        if self.settings_.cells != ((1, 1),) and not all(isinstance(image, Features) for image in X):
            raise BovwError(
                "Spatial cells need positions. Give Features(descriptors, xy, size), or cells='1x1'."
            )

    def _validated(self, X: Any, dtype: np.dtype | None) -> list[Features]:
        """Features that share a width and a dtype: uint8 if all are, else float32."""
        images = [
            x if isinstance(x, Features) else Features(x, np.zeros((len(x), 2)), (1, 1))
            for x in _not_empty(X)
        ]
        arrays = [
            check_array(x.descriptors, dtype=(np.float32, np.uint8), ensure_min_samples=0) for x in images
        ]
        if len({array.shape[1] for array in arrays}) > 1:
            raise BovwError("Every image's descriptors must have the same number of dimensions.")
        found = np.result_type(*{array.dtype for array in arrays})
        if dtype == np.uint8 and found != np.uint8:
            raise BovwError("The vocabulary was learned from uint8 descriptors. Give uint8, or fit it again.")
        for image, array in zip(images, arrays, strict=True):
            if (
                np.shape(image.xy) != (len(array), 2)
                or not np.isfinite(image.xy).all()
                or min(image.size) <= 0
            ):
                raise BovwError("Features need a finite (n, 2) xy and a positive (width, height) size.")
        return [
            Features(array.astype(found if dtype is None else dtype, copy=False), image.xy, image.size)
            for image, array in zip(images, arrays, strict=True)
        ]


class VectorClassifier(Scoring, Configurable, stages=("classifier",)):
    """Vectors, (n, d), to labels: one-against-rest SVMs, with probabilities calibrated on held-out folds.

    C is on the scale of vectors of unit length. After fitting, `validation_` holds what the folds showed.
    """

    def fit(self, X: Any, y: Any) -> Self:
        vectors, y = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise BovwError("Training needs at least two classes; the data has one class.")
        self.settings_, groups = self._settings(), np.arange(len(labels))
        self.arrays_, self.validation_ = train_classifier(
            self.settings_, vectors, labels, groups, self._resources()
        )
        self.temperature_ = self.validation_.temperature
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        vectors, device = (
            validate_data(self, X, reset=False, dtype=np.float32, order="C"),
            self._resources().device,
        )
        return make_scorer(self.settings_, self.arrays_, len(self.classes_), vectors.shape[1], device)(
            vectors
        )


def _not_empty(images: Sequence[Any]) -> Sequence[Any]:
    if not len(images):
        raise BovwError("There are no images. Give at least one.")
    return images
