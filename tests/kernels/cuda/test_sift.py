import numpy as np
import pytest

from bovw.kernels.choice import choose_device
from bovw.kernels.device import to_host


def textures(*shapes):
    """Noise on a slope, with a flat patch and a hard edge."""
    rng, images = np.random.default_rng(0), []
    for height, width in shapes:
        image = (rng.integers(0, 60, (height, width)) + np.arange(width) * 3 % 190).astype(np.uint8)
        image[: height // 2, : width // 3] = 255
        images.append(image)
    return images


def assert_within_1_of_the_cpu(gpu, images, step, bin_sizes, root):
    ours, cpu = (device.dense_sift(images, step, bin_sizes, root) for device in (gpu, choose_device("cpu")))
    for field in ("xy", "starts", "sizes"):
        np.testing.assert_array_equal(to_host(getattr(ours, field)), getattr(cpu, field), strict=True)
    descriptors = to_host(ours.descriptors)
    assert (descriptors.shape, descriptors.dtype) == (cpu.descriptors.shape, np.uint8)
    gaps = abs(descriptors.astype(int) - cpu.descriptors)
    assert gaps.max(initial=0) <= 1
    assert gaps.sum() <= 0.002 * gaps.size  # rounding noise, and not a steady bias of 1
    return descriptors


@pytest.mark.parametrize("root", [False, True])
@pytest.mark.parametrize(
    ("step", "bin_sizes"), [(4, [4]), (5, [6]), (4, [4, 6, 8, 12]), (7, [2, 1])], ids=str
)
def test_a_batch_of_mixed_sizes_is_within_1_of_the_cpu(gpu, step, bin_sizes, root):
    images = textures((1, 1), (41, 58), (13, 13), (3, 90), (12, 12), (67, 38), (90, 2))
    assert assert_within_1_of_the_cpu(gpu, images, step, bin_sizes, root).any()


@pytest.mark.parametrize(
    ("step", "bin_size", "shape"),
    [(1, 1, (9, 11)), (64, 1, (70, 133)), (1, 64, (194, 195)), (64, 64, (200, 260))],
)
def test_the_smallest_and_largest_steps_and_bins_are_within_1_of_the_cpu(gpu, step, bin_size, shape):
    assert assert_within_1_of_the_cpu(gpu, textures(shape), step, [bin_size], False).any()


def test_a_batch_too_small_for_any_descriptor_gives_empty_histograms(gpu):
    batch = gpu.dense_sift(textures((5, 5), (1, 30)), 4, [4], False)
    labels, _ = gpu.quantizer(np.zeros((3, 128), np.uint8), np.uint8)(batch.descriptors)
    counts = to_host(gpu.count_words(batch, labels, 3, 2, 2))
    np.testing.assert_array_equal(counts, np.zeros((2, 4, 3), np.int32), strict=True)


def test_flat_images_give_zeros(gpu):
    images = [np.full((13, 13), value, np.uint8) for value in (0, 255)]
    assert assert_within_1_of_the_cpu(gpu, images, 4, [4], True).tolist() == [[0] * 128] * 2


def test_real_photographs_are_within_1_of_the_cpu(gpu, real_data):
    import cv2

    paths = sorted(real_data("scene15").rglob("*.jpg"))[::1500]
    images = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
    assert assert_within_1_of_the_cpu(gpu, images, 8, [4, 6], True).any()
