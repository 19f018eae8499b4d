import numpy as np
import pytest

from bovw.kernels.cuda.nearest import Nearest
from bovw.kernels.device import to_host
from tests.kernels.cuda.emulator import KernelError


def random_bytes(count, dimensions=128, seed=0):
    return np.random.default_rng([seed, count]).integers(0, 256, (count, dimensions), np.uint8)


def assert_finds_nearest(quantize, points, centres, on_device=None):
    """Compares with the definition, which shares nothing with the kernels or the portable path."""
    squares = np.stack([((points.astype(np.int64) - centre) ** 2).sum(axis=1) for centre in centres], axis=1)
    labels, distances = map(to_host, quantize(points if on_device is None else on_device))
    np.testing.assert_array_equal(labels, squares.argmin(axis=1).astype(np.int32), strict=True)
    np.testing.assert_array_equal(distances, squares.min(axis=1), strict=True)


def check(gpu, points, centres, on_device=None):
    assert_finds_nearest(gpu.quantizer(centres, np.uint8), points, centres, on_device)


@pytest.mark.parametrize(
    ("points", "words"),
    [(0, 3), (1, 1), (7, 9), (64, 8), (65, 63), (511, 64), (513, 65), (1100, 200), (9, 1031)],
)
def test_ragged_sizes_give_the_exact_nearest_word(any_gpu, points, words):
    check(any_gpu, random_bytes(points), random_bytes(words, seed=1))


def test_labels_reach_past_65536(gpu):
    centres = random_bytes(65_547)
    check(gpu, centres[[65_546, 65_535, 32_768, 0]], centres)


def test_every_place_in_a_tile_can_win_for_every_lane(any_gpu):
    centres = random_bytes(131)
    check(any_gpu, centres[np.random.default_rng(0).integers(0, 131, 1024)], centres)


def test_ties_go_to_the_lowest_index_across_lanes_groups_and_tiles(any_gpu):
    rng, distinct = np.random.default_rng(0), random_bytes(60)
    check(any_gpu, distinct, distinct[rng.integers(0, 60, 300)])


def test_distances_one_apart_are_told_apart(any_gpu):
    rng = np.random.default_rng(0)
    points, centres = (254 + (rng.random((count, 128)) < 0.03).astype(np.uint8) for count in (200, 150))
    check(any_gpu, points, centres)


@pytest.mark.parametrize("values", [[0], [255], [0, 255], [255] * 70 + [0], [0] * 70 + [255]], ids=len)
def test_rows_of_all_0_and_all_255_do_not_overflow(any_gpu, values):
    points, centres = (np.repeat(np.array(it, np.uint8)[:, None], 128, 1) for it in ([0, 255, 128], values))
    check(any_gpu, points, centres)


@pytest.mark.parametrize("dimensions", [1, 64, 129, 700])
def test_bytes_of_other_dimensions_are_exact_too(gpu, dimensions):
    check(gpu, random_bytes(50, dimensions) | 192, random_bytes(20, dimensions) | 192)


def test_misaligned_and_strided_views_are_read_correctly(gpu):
    rows, centres = random_bytes(40), random_bytes(10)
    on_device = gpu.to_device(rows)
    check(gpu, rows[::2], centres, on_device[::2])
    check(gpu, rows.ravel()[3:-125].reshape(-1, 128), centres, on_device.ravel()[3:-125].reshape(-1, 128))


def test_points_of_the_wrong_width_are_refused_before_the_kernel_reads_them(emulated):
    with pytest.raises(ValueError, match=r"\(5, 64\)"):
        emulated().quantizer(random_bytes(3), np.uint8)(random_bytes(5, 64))


@pytest.mark.parametrize(
    ("right", "wrong", "error", "report"),
    [
        ("min(row, count - 1)", "min(row, count)", KernelError, "heap-buffer-overflow"),
        ("{%4,%5,%6,%7}", "{%4,%6,%5,%7}", AssertionError, "not equal"),
        ("(group + 64))[lane % 4]", "(group + 64))[lane / 8]", AssertionError, "not equal"),
        ("__syncthreads();", "", AssertionError, "not equal"),
        ("        finish_copies();", "", AssertionError, "not equal"),
    ],
    ids=["row past the end", "fragments swapped", "wrong lane", "no barrier", "no wait"],
)
def test_the_emulator_catches_a_planted_fault(emulated, right, wrong, error, report):
    xp = emulated(edit=lambda source: source.replace(right, wrong)).xp
    points, centres = random_bytes(300), random_bytes(140)
    with pytest.raises(error, match=report):
        assert_finds_nearest(Nearest(xp).quantizer(xp.asarray(centres)), points, centres, xp.asarray(points))
