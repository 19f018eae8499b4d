import numpy as np
import pytest

import bovw
from bovw.data.images import load
from tests.pictures import textured

GRIDS = (4, 4), (8, 4), (4, 8), (8, 8), (5, 6), (1, 1), (3, 2), (7, 12), (16, 3)


def gap(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).max()


@pytest.mark.parametrize(("step", "bin_size"), GRIDS)
@pytest.mark.parametrize("shape", [(64, 64), (41, 97), (130, 39)])
def test_every_byte_and_position_is_vlfeats(vlfeat, shape, step, bin_size):
    image, peer = textured(shape), vlfeat.DenseSift(shape, step, bin_size)
    features = bovw.dense_sift(image, step, bin_size)
    assert gap(features.descriptors, peer.bytes(image)) <= 1
    np.testing.assert_array_equal(features.xy, peer.xy())


def test_photographs_match_vlfeat_too(vlfeat, real_data):
    for path in sorted(real_data("scene15").glob("train/*/*.jpg"))[::150]:
        image = load(path)
        assert gap(bovw.dense_sift(path).descriptors, vlfeat.DenseSift(image.shape, 4, 4).bytes(image)) <= 1


@pytest.mark.parametrize("seed", range(20))
def test_the_kernel_matches_its_array_twin_on_random_geometry(seed):
    from bovw.kernels import portable_sift

    rng = np.random.default_rng(seed)
    step, bin_size, root = int(rng.integers(1, 10)), int(rng.integers(1, 9)), bool(seed % 2)
    image = textured(rng.integers(3 * bin_size + 2, 70, 2), seed)
    ours = bovw.dense_sift(image, step, bin_size, root=root).descriptors
    assert gap(ours, portable_sift.describe(np, image, step, bin_size, root)) <= 1


def test_root_sift_is_the_root_of_each_entrys_share(vlfeat):
    image = textured((60, 70))[20:]
    peer = vlfeat.DenseSift(image.shape, 4, 4)
    plain = peer.floats(image).clip(0)
    expected = np.minimum(512 * np.sqrt(plain / plain.sum(axis=1, keepdims=True)), 255).astype(np.uint8)
    assert gap(bovw.dense_sift(image, root=True).descriptors, expected) <= 1


def test_several_scales_follow_each_other():
    image = textured((50, 60))
    each = [bovw.dense_sift(image, bin_size=size).descriptors for size in (4, 6)]
    np.testing.assert_array_equal(bovw.dense_sift(image, bin_size=(4, 6)).descriptors, np.concatenate(each))


def test_a_blank_image_gives_zeros_and_a_tiny_one_nothing():
    blank = bovw.dense_sift(np.full((20, 20), 77, np.uint8))
    assert blank.descriptors.shape == (4, 128)
    assert not blank.descriptors.any()
    for shape in (1, 1), (12, 500), (500, 12):
        tiny = bovw.dense_sift(np.zeros(shape, np.uint8))
        assert (tiny.descriptors.shape, tiny.xy.shape) == ((0, 128), (0, 2))
