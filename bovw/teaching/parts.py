"""The parts that an assignment may have, in the order in which students meet them."""

from collections.abc import Iterable
from typing import NamedTuple


class Part(NamedTuple):
    title: str
    points: float  #: by default
    functions: tuple[str, ...]  #: those that a student must write for it; the first is the one checked


class Method(NamedTuple):
    """A way from images to labels, by the names of the functions that describe and that classify."""

    title: str
    describe: str
    classify: str

    @property
    def functions(self) -> tuple[str, ...]:
        vocabulary = () if self.describe == "get_tiny_images" else ("build_vocabulary",)
        return (*vocabulary, self.describe, self.classify)


METHODS = {
    "tiny_nn": Method("Tiny images, nearest neighbour", "get_tiny_images", "nearest_neighbor_classify"),
    "bags_nn": Method("Bags of SIFTs, nearest neighbour", "get_bags_of_sifts", "nearest_neighbor_classify"),
    "bags_svm": Method("Bags of SIFTs, linear SVM", "get_bags_of_sifts", "svm_classify"),
    "pyramid_svm": Method("Spatial pyramid, linear SVM", "get_spatial_pyramid", "svm_classify"),
}
#: The method whose accuracy earns points.
SCORED = "bags_svm"

PARTS = {
    "tiny_images": Part("Tiny images", 10, ("get_tiny_images",)),
    "nearest_neighbor": Part("Nearest neighbour", 10, ("nearest_neighbor_classify",)),
    "kmeans": Part("k-means", 10, ("kmeans",)),
    "vocabulary": Part("Vocabulary", 10, ("build_vocabulary",)),
    "bags_of_sifts": Part("Bags of SIFTs", 10, ("get_bags_of_sifts",)),
    "svm": Part("Linear SVM", 10, ("svm_classify",)),
    "accuracy": Part("End-to-end accuracy", 20, METHODS[SCORED].functions),
    "spatial_pyramid": Part("Spatial pyramid", 10, ("get_spatial_pyramid",)),
    "sweep": Part("Vocabulary sweep", 10, ("sweep_vocabulary", *METHODS[SCORED].functions)),
}


def functions_of(parts: Iterable[str]) -> set[str]:
    return {function for part in parts for function in PARTS[part].functions}
