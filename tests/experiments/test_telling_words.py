import numpy as np
import pytest
from PIL import Image

import bovw
from bovw.experiments.telling_words import find_telling_words


@pytest.fixture(scope="module")
def stripes(tmp_path_factory):
    """Faint noise, with upright or level stripes only in the bottom right corner."""
    root, generator = tmp_path_factory.mktemp("stripes"), np.random.default_rng(0)
    upright = 100 * np.sin(np.mgrid[:36, :36][1])
    for name, pattern in {"upright": upright, "level": upright.T}.items():
        (root / name).mkdir()
        for number in range(10):
            pixels = generator.normal(128, 3, (64, 96))
            pixels[-36:, -36:] += pattern
            Image.fromarray(pixels.astype(np.uint8)).save(root / name / f"{number}.png")
    return root


@pytest.mark.parametrize(
    ("changes", "by_weight"),
    [
        ({}, True),
        ({"bin_sizes": "4+6", "features": "opponent-sift"}, True),
        ({"classifier": "chi2"}, False),
        ({"encoder": "vlad"}, False),
    ],
)
def test_the_patches_of_a_classs_best_word_show_its_pattern(stripes, changes, by_weight):
    result = bovw.evaluate(stripes, words=6, **changes)
    vocabulary = find_telling_words(result, result.record)
    assert vocabulary.by_weight == by_weight
    for label, axis in ("upright", 1), ("level", 0):
        best = next(word for word in vocabulary.words if word.label == label)
        assert len(best.patches) == 8
        for patch in best.patches:
            along, across = (np.abs(np.diff(patch.astype(int), axis=one)).mean() for one in (axis, 1 - axis))
            assert along > 3 * across
