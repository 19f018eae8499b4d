import numpy as np
import pytest

from bovw.classify.validation import Validation
from bovw.experiments.mapping import MAX_CLASSES, embed, map_images
from bovw.experiments.results import Run


def run_of(classes, each):
    truth = np.tile(np.arange(classes), each)
    scores = np.random.default_rng(0).normal(0, 0.15, (len(truth), classes)) + np.eye(classes)[truth]
    validation = Validation(**dict.fromkeys(Validation._fields) | {"temperature": 0.2})
    return Run(None, truth, scores.astype(np.float32), validation, 0, 0)


@pytest.mark.parametrize("classes", [2, 15, 100])
def test_images_lie_beside_others_of_their_class(classes):
    xy, truth, _ = map_images(run_of(classes, 50))
    distances = np.linalg.norm(xy[:, None] - xy, axis=2)
    neighbours = truth[np.argsort(distances, axis=1)[:, 1:11]]
    assert (neighbours == truth[:, None]).mean() > 0.95
    assert len(set(truth)) == min(classes, MAX_CLASSES)


@pytest.mark.parametrize("count", [1, 2, 3, 40])
def test_few_or_identical_points_get_finite_places(count):
    for points in np.ones((count, 2)), np.arange(2.0 * count).reshape(count, 2):
        xy = embed(points)
        assert xy.shape == (count, 2) and np.isfinite(xy).all()
