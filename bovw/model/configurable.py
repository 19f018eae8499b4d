"""The base of the scikit-learn estimators whose parameters are settings."""

import inspect
import os
import textwrap
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from bovw.classify.calibration import probabilities
from bovw.data.images import ImageSource
from bovw.model import presets
from bovw.model.resources import Resources
from bovw.model.settings import DECLARATIONS, STAGES, Settings, names_of
from bovw.runtime.errors import BovwError

_SHARED = {
    "device": ("auto", '"auto" takes a GPU if one works; "cpu" or "cuda".'),
    "n_jobs": (None, "Threads. None uses every core."),
    "cluster": (None, 'Dask workers in place of threads: "local", a scheduler\'s address, or a Client.'),
    "cache": (True, "Keep costly results in the cache folder, and reuse them."),
}


class Configurable(BaseEstimator):
    """Takes a preset and the settings of some stages. A setting left at None is the preset's."""

    _defaults: ClassVar[dict[str, Any]]
    preset: str
    device: str
    n_jobs: int | None
    cluster: Any = None
    cache: bool

    def __init_subclass__(cls, stages: tuple[str, ...] = (), **options: Any) -> None:
        """Derive the constructor, whose signature scikit-learn reads, and its docs from the settings."""
        if stages:
            described = {name: (None, DECLARATIONS[name].help) for name in names_of(stages)} | _SHARED
            if stages != STAGES:  # a stage alone takes and returns arrays in memory
                del described["cluster"]
            cls._defaults = {name: default for name, (default, _) in described.items()}

            def __init__(self: Configurable, preset: str = presets.DEFAULT, **given: Any) -> None:
                if unknown := given.keys() - self._defaults.keys():
                    raise TypeError(
                        f"{cls.__name__} has no parameter {min(unknown)!r}; it has {', '.join(described)}"
                    )
                self.__dict__.update(self._defaults | given, preset=preset)

            keyword = inspect.Parameter.KEYWORD_ONLY
            parameters = [*inspect.signature(__init__).parameters.values()][:2]
            parameters += [
                inspect.Parameter(name, keyword, default=value) for name, value in cls._defaults.items()
            ]
            __init__.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
            cls.__init__ = __init__  # type: ignore[method-assign, assignment]
            lines = [
                f"{name}\n{textwrap.indent(textwrap.fill(text), '    ')}"
                for name, (_, text) in described.items()
            ]
            head = f"preset\n    {', '.join(presets.PRESETS)}. It supplies every setting left at None."
            cls.__doc__ = "\n".join(
                [inspect.cleandoc(cls.__doc__ or ""), "", "Parameters", "----------", head, *lines]
            )
        super().__init_subclass__(**options)

    def __sklearn_clone__(self) -> Self:
        """Settings are plain values, and a Dask client cannot be copied."""
        return type(self)(**self.get_params())

    def _settings(self, **fallbacks: Any) -> Settings:
        given = {name: getattr(self, name) for name in self._defaults if name in DECLARATIONS}
        return presets.resolve(self.preset, **fallbacks | {n: v for n, v in given.items() if v is not None})

    def _channel(self, **fallbacks: Any) -> Settings:
        """The settings, for a stage that takes one kind of feature."""
        if (settings := self._settings(**fallbacks)).fuse:
            raise BovwError(
                "A fusion has several kinds of feature. Use SceneClassifier, or a FeatureUnion of stages."
            )
        return settings

    def _resources(self) -> Resources:
        return Resources(self.device, self.n_jobs, self.cache, self.cluster)


class Scoring(ClassifierMixin):
    """A classifier's answers, given its scores, (n, classes), and its temperature."""

    classes_: np.ndarray
    temperature_: float

    def _scores(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def decision_function(self, X: Any) -> np.ndarray:
        """(n, classes) scores. For two classes, (n,): positive for the second, as in scikit-learn."""
        scores = self._scores(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """(n,): the label with the highest score."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, classes), in the order of `classes_`, calibrated on held-out folds of the training set."""
        return probabilities(self._scores(X), self.temperature_)


def as_sources(images: Any) -> list[ImageSource]:
    """Images from a list, an array of paths, a stack of arrays or a column of a table."""
    is_pixels = isinstance(images, np.ndarray) and images.dtype.kind in "buif"
    is_one = is_pixels and (images.ndim < 3 or (images.ndim == 3 and images.shape[2] <= 4))
    if is_one or isinstance(images, str | os.PathLike):
        raise BovwError(
            "Give a list of images, even for one: [image]. An image is a path or a 2-D or 3-D array."
        )
    if not is_pixels and getattr(images, "ndim", 1) == 2:
        images = column_or_1d(images)
    return list(images)


def as_labels(labels: Any, count: int) -> list[Any]:
    """One plain Python value for each of `count` images."""
    column = column_or_1d(labels)
    check_classification_targets(column)
    if len(column) != count:
        raise BovwError(f"There are {count:,} images but {len(column):,} labels. Give one label an image.")
    return [label.item() if isinstance(label, np.generic) else label for label in column]
