"""Scene recognition by bag of visual words.

    image → local descriptors → nearest visual word → pooled vector → linear SVM → label

Names are imported on first use, so that `bovw --help` waits for neither Numba nor scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from bovw.data.layouts import open_dataset as open_dataset
    from bovw.experiments.comparison import compare as compare
    from bovw.experiments.evaluation import evaluate as evaluate
    from bovw.experiments.fewshot.experiment import fewshot as fewshot
    from bovw.experiments.repetition import repeat as repeat
    from bovw.experiments.reproduction import reproduce as reproduce
    from bovw.experiments.sweeping import sweep as sweep
    from bovw.experiments.zeroshot import zeroshot as zeroshot
    from bovw.model.estimators import SceneClassifier as SceneClassifier
    from bovw.model.estimators import load as load
    from bovw.model.explanation import explain as explain
    from bovw.model.sift import dense_sift as dense_sift
    from bovw.model.stages import BagOfWords as BagOfWords
    from bovw.model.stages import FeatureExtractor as FeatureExtractor
    from bovw.model.stages import VectorClassifier as VectorClassifier
    from bovw.report.folder import write_report as write_report
    from bovw.runtime.errors import BovwError as BovwError
    from bovw.vocabulary.estimator import KMeans as KMeans

_HOMES = {
    "BagOfWords": "model.stages",
    "BovwError": "runtime.errors",
    "FeatureExtractor": "model.stages",
    "KMeans": "vocabulary.estimator",
    "SceneClassifier": "model.estimators",
    "VectorClassifier": "model.stages",
    "compare": "experiments.comparison",
    "dense_sift": "model.sift",
    "evaluate": "experiments.evaluation",
    "explain": "model.explanation",
    "fewshot": "experiments.fewshot.experiment",
    "load": "model.estimators",
    "open_dataset": "data.layouts",
    "repeat": "experiments.repetition",
    "reproduce": "experiments.reproduction",
    "sweep": "experiments.sweeping",
    "write_report": "report.folder",
    "zeroshot": "experiments.zeroshot",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bovw' has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(f"bovw.{_HOMES[name]}"), name))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
