import numpy as np
import pytest

import bovw
from bovw.runtime.errors import BovwError


def pattern(kind, seed=0, shape=(64, 80)):
    y, x = np.mgrid[: shape[0], : shape[1]]
    noise = np.random.default_rng(seed).normal(128, 20, shape)
    return (noise + 50 * np.sin([x, y, (x + y) / 1.4][kind])).clip(0, 255).astype(np.uint8)


def fitted(**settings):
    labels = [0, 1, 2] * 5
    return bovw.SceneClassifier(**settings).fit([pattern(kind, n) for n, kind in enumerate(labels)], labels)


@pytest.fixture(scope="module")
def model():
    return fitted(words=12)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"roots": False, "cells": "1x1+3x1+2x2", "resize": False},
        {"bin_sizes": "4+6", "root_sift": True, "features": "opponent-sift"},
        {"tf_idf": True},
        {"classifier": "chi2", "feature_map": True, "roots": False},
    ],
)
def test_the_evidence_plus_the_bias_is_the_svms_score(changes):
    model = fitted(words=12, **changes)
    image = np.hstack([pattern(0, 50, (90, 70)), pattern(2, 51, (90, 41))])
    for label, score in enumerate(model.decision_function([image])[0]):
        explained = bovw.explain(model, image, label)
        for evidence in explained.evidence, explained.heat, explained.regions, explained.word_evidence:
            assert evidence.sum() + explained.bias == pytest.approx(score, abs=1e-5)
        assert explained.score == pytest.approx(score, abs=1e-5)
        assert explained.probability == pytest.approx(model.predict_proba([image])[0, label], abs=1e-4)
        assert len(explained.sides) == len(explained.xy)


def test_the_evidence_lies_where_the_classs_pattern_is(model):
    image = np.hstack([pattern(0)[:, :40], pattern(1)[:, 40:]])
    first, second = bovw.explain(model, image, 0), bovw.explain(model, image, "1")
    assert first.heat[:, :40].sum() > 0 > first.heat[:, 40:].sum()
    assert second.regions[:, 2:].sum() > 0 > second.regions[:, :2].sum()


def test_the_predicted_class_is_explained_by_default(model):
    assert bovw.explain(model, pattern(2, 99)).label == 2


@pytest.mark.parametrize(
    "settings",
    [
        {"words": 4, "classifier": "rbf"},
        {"words": 4, "encoder": "vlad"},
        {"words": 4, "encoder": "soft"},
        {"features": "tiny"},
    ],
)
def test_a_score_that_cannot_be_split_is_refused(settings):
    with pytest.raises(BovwError, match="cannot be split"):
        bovw.explain(fitted(**settings), pattern(0))


def test_bad_input_gets_one_clear_error(model, tmp_path):
    with pytest.raises(BovwError, match=r"no class 'sea'.*0, 1, 2"):
        bovw.explain(model, pattern(0), "sea")
    with pytest.raises(BovwError, match="too thin"):
        bovw.explain(model, pattern(0, shape=(2, 900)))
    with pytest.raises(BovwError, match=r"absent\.png"):
        bovw.explain(model, tmp_path / "absent.png")
    with pytest.raises(BovwError, match="fitted SceneClassifier"):
        bovw.explain(bovw.SceneClassifier(), pattern(0))
