"""Each of the CPU's smaller kernels against its array twin, and the twin against a formula."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from bovw.features.local import to_batch
from bovw.kernels import portable
from bovw.kernels.cpu import Cpu
from tests.pictures import scattered


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_moving_points_keeps_each_clusters_sum(dtype):
    rng = np.random.default_rng(0)
    points = rng.integers(256, size=(500, 37)).astype(dtype)
    for move in Cpu().move_points, lambda *arguments: portable.move_points(np, *arguments):
        sums, counts = np.zeros((7, 37), np.int64 if dtype == np.uint8 else float), np.zeros(7, np.int64)
        old = np.full(500, -1, np.int32)
        for _ in range(3):
            move(points, old, old := rng.integers(7, size=500, dtype=np.int32), sums, counts)
        np.testing.assert_array_equal(sums, [points[old == label].sum(axis=0) for label in range(7)])
        np.testing.assert_array_equal(counts, np.bincount(old))


@pytest.mark.parametrize("grid", [(1, 1), (3, 1), (4, 7)])
def test_word_counts_match(grid):
    batch = to_batch([scattered(200), scattered(0), scattered(33, seed=1)], Cpu())
    labels = np.random.default_rng(0).integers(11, size=233, dtype=np.int32)
    expected = portable.count_words(np, batch, labels, 11, *grid)
    np.testing.assert_array_equal(Cpu().count_words(batch, labels, 11, *grid), expected)


@pytest.mark.parametrize(("words", "width"), [(1, 1), (16, 16), (45, 165)])
def test_soft_sums_are_a_softmax(words, width):
    rng = np.random.default_rng(0)
    costs, values = (rng.normal(0, 8, (90, n)).astype(np.float32) for n in (words, width))
    cells, shares = rng.integers(3, size=90), softmax(-costs, axis=1)
    for soft_sums in Cpu().soft_sums, lambda *arguments: portable.soft_sums(np, *arguments):
        sums = np.zeros((3, words, width), np.float32)
        assert soft_sums(costs, values, cells, sums) == pytest.approx(
            logsumexp(-costs, axis=1).sum(), abs=1e-2
        )
        np.testing.assert_allclose(
            sums, [shares[cells == n].T @ values[cells == n] for n in range(3)], atol=1e-3
        )


@pytest.mark.parametrize("chi2", [False, True])
def test_additive_kernels_match(chi2):
    rng = np.random.default_rng(0)
    left, right = (np.maximum(rng.normal(size=(n, 50)), 0).astype(np.float32) for n in (9, 131))
    expected = portable.additive_kernel(np, left, right, chi2, 1000)
    np.testing.assert_allclose(Cpu().additive_kernel(right, chi2=chi2)(left), expected, rtol=1e-5)
