import numpy as np
import pytest

import bovw
from bovw.features.edges import edge_points
from bovw.features.mirroring import face_one_way
from bovw.features.tiny import tiny_image
from tests.pictures import textured


def test_a_tiny_image_is_the_mean_of_each_block_less_the_brightness():
    image = textured((64, 48))
    expected = image.reshape(16, 4, 16, 3).mean(axis=(1, 3)).ravel()
    np.testing.assert_allclose(tiny_image(image).descriptors[0], expected - expected.mean(), atol=1e-3)
    assert not tiny_image(np.full((37, 41), 93, np.uint8)).descriptors.any()


@pytest.mark.parametrize("direction", range(8))
def test_a_ramp_is_counted_in_its_own_direction_at_both_scales(direction):
    (y, x), angle = np.mgrid[-16:16, -16:16], direction * np.pi / 4
    image = (128 + 100 * np.tanh((x * np.cos(angle) + y * np.sin(angle)) / 6)).astype(np.uint8)
    counts = edge_points(image).descriptors.sum(axis=0).reshape(2, 8)
    assert counts.argmax(axis=1).tolist() == [direction] * 2
    assert not edge_points(np.full((32, 32), 9, np.uint8)).descriptors.any()


def test_opponent_sift_sees_colour_where_grey_sift_sees_nothing():
    red = textured((40, 40)) // 2
    colour = np.dstack([red, 127 - red, np.full_like(red, 60)])
    (features,) = bovw.FeatureExtractor(features="opponent-sift").fit_transform([colour])
    red_green, yellow_blue, brightness = np.split(features.descriptors, 3, axis=1)
    np.testing.assert_array_equal(red_green, bovw.dense_sift(red).descriptors)
    assert not yellow_blue.any()
    assert not brightness.any()


def test_a_mirrored_image_has_the_same_descriptors_once_they_face_one_way():
    image, found = textured((57, 45))[20:], []  # the grid of this width is symmetric
    for features in bovw.dense_sift(image), bovw.dense_sift(image[:, ::-1]):
        faced = face_one_way(np, features.descriptors, (features.xy + 0.5) / features.size)
        found.append([array.reshape(7, 9, -1).astype(float) for array in faced])
    for own, mirrored, tolerance in zip(*found, (1, 1e-6), strict=True):
        np.testing.assert_allclose(own, mirrored[:, ::-1], atol=tolerance)


def test_contrast_is_the_log_of_the_patchs_mean_gradient():
    ramp = np.tile(np.arange(60, dtype=np.uint8) * 4, (40, 1))
    (features,) = bovw.FeatureExtractor(contrast=True, bin_sizes="2+4").fit_transform([ramp])
    inside = np.abs(features.xy[:, 0] - 30) < 20
    assert set(features.descriptors[inside, 128]) == {int(50 * np.log(1 + 2 * 4))}
    np.testing.assert_array_equal(features.descriptors[:, :128], bovw.dense_sift(ramp, 4, (2, 4)).descriptors)
