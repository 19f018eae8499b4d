import numpy as np
import pytest

from bovw.kernels.cpu import Cpu
from bovw.kernels.screening_cpu import Screen
from tests.pictures import squared_distances

pytestmark = pytest.mark.skipif(Cpu().kernel == "portable", reason="needs AVX2 or AVX-512 VNNI")


def near_a_space(rng, count, rank, spread, noise):
    """Rows about the middle grey that vary along `rank` directions, and by `noise` along the others."""
    directions = np.linalg.qr(np.random.default_rng(rank).normal(size=(128, rank)))[0].T
    rows = 128 + rng.normal(0, spread, (count, rank)) @ directions + rng.normal(0, noise, (count, 128))
    return rows.round().clip(0, 255).astype(np.uint8)


def assert_exact_where_found(points, centres):
    """Returns the share of the points that were found."""
    labels, distances = Screen(centres)(points)
    found, expected = labels >= 0, squared_distances(points, centres)
    np.testing.assert_array_equal(labels[found], expected.argmin(axis=1)[found])
    np.testing.assert_array_equal(distances[found], expected.min(axis=1)[found])
    return found.mean()


@pytest.mark.parametrize("seed", range(24))
def test_screening_finds_the_nearest_centre_and_the_first_of_equals(seed):
    rng = np.random.default_rng(seed)
    rank, spread, noise = rng.choice([8, 31, 34]), rng.choice([4, 40, 100]), seed % 3 * 0.02
    centres = near_a_space(rng, rng.integers(128, 300), rank, spread, noise * spread)
    centres[-20:] = centres[:20]
    # Halfway between two centres, the answer hangs on the last bit of the bounds.
    pairs = centres[rng.integers(len(centres), size=(2, 700))].astype(int)
    others = near_a_space(rng, rng.integers(1, 200), rank, spread, 0.1 * spread)
    points = np.vstack([(pairs.sum(axis=0) // 2).astype(np.uint8), centres, others])
    assert assert_exact_where_found(points, centres) > 0.8


def test_centres_that_differ_by_less_than_a_byte_of_shadow_are_told_apart():
    rng = np.random.default_rng(0)
    coarse = near_a_space(rng, 60, 3, 300, 0).clip(1, 254)
    centres = rng.permutation(coarse.repeat(5, axis=0) + (rng.random((300, 128)) < 0.01).astype(np.uint8))
    assert assert_exact_where_found(near_a_space(rng, 3000, 3, 200, 0), centres) > 0.9


@pytest.mark.parametrize("spread", [0, 1, 60])
def test_points_far_outside_the_centres_are_left_or_right(spread):
    rng = np.random.default_rng(spread)
    centres = near_a_space(rng, 130, 20, spread, 0)
    far = [near_a_space(rng, 100, 20, size, noise) for size in (3, 150, 900) for noise in (0, 20, 300)]
    points = rng.permutation(np.vstack([*far, centres.repeat(20, axis=0)]))
    assert assert_exact_where_found(points, centres) < 1


@pytest.mark.parametrize("noise", [1, 50])
def test_the_quantizer_answers_alike_before_and_after_it_starts_to_screen(noise):
    rng = np.random.default_rng(0)
    centres = near_a_space(rng, 1000, 25, 50, noise)
    points = np.vstack([near_a_space(rng, 1000, 25, size, 5) for size in (50, 500)])[::-1]
    quantize, expected = Cpu().quantizer(centres, np.uint8), squared_distances(points, centres)
    for _ in range(15):
        labels, distances = quantize(points)
        np.testing.assert_array_equal(labels, expected.argmin(axis=1))
        np.testing.assert_array_equal(distances, expected.min(axis=1))
    assert "_screen" in vars(quantize)
