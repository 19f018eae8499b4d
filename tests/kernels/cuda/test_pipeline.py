"""The whole pipeline on a GPU against the CPU."""

import numpy as np
import pytest

import bovw
from bovw.kernels.cuda.device import Cuda
from tests.kernels.cuda import standin
from tests.kernels.cuda.conftest import HARDWARE, open_gpu
from tests.pictures import labelled

(IMAGES, LABELS), (NEW, TRUTH) = labelled(3), labelled(2, seed=100)


@pytest.fixture(params=["portable without TF32", *HARDWARE])
def float_gpu(request):
    return open_gpu(request) if "hardware" in request.param else Cuda(standin.Cupy(), tuned=False)


def assert_works_and_agrees(settings, tmp_path):
    model = bovw.SceneClassifier(device="cuda", cache=False, **settings).fit(IMAGES, LABELS)
    model.save(tmp_path / "model")
    expected = bovw.load(tmp_path / "model", device="cpu").decision_function(NEW)
    np.testing.assert_allclose(model.decision_function(NEW), expected, atol=0.03)
    return model


def test_the_default_pipeline_runs_on_the_gpu(gpu, use, tmp_path):
    use(gpu)
    assert assert_works_and_agrees({"words": 8, "iterations": 3}, tmp_path).score(NEW, TRUTH) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"preset": "fisher", "words": 4},
        *({"encoder": name, "words": 6} for name in ("soft", "llc", "vlad")),
        *({"classifier": name, "words": 6} for name in ("intersection", "chi2", "rbf", "nearest")),
        {"features": "opponent-sift", "words": 6},
        {"features": "edges"},
        {"features": "tiny"},
    ],
    ids=str,
)
def test_every_rung_runs_through_the_same_array_code(float_gpu, use, tmp_path, settings):
    use(float_gpu)
    assert_works_and_agrees(settings, tmp_path)
