import numpy as np
import pytest

from bovw.kernels.batch import DescriptorBatch
from bovw.kernels.choice import choose_device
from bovw.kernels.cuda.tally import Tally
from bovw.kernels.device import to_host


@pytest.mark.parametrize(("words", "rows", "columns"), [(1, 1, 1), (400, 4, 4), (7, 3, 1), (65_536, 1, 2)])
def test_histograms_equal_the_cpus(gpu, words, rows, columns):
    rng, starts = np.random.default_rng(0), np.array([0, 0, 300, 301, 301, 777, 777])
    sizes = rng.integers(20, 40, (6, 2)).astype(np.float32)
    xy = rng.integers(-2, 82, (777, 2)).astype(np.float32) / 2  # on cell borders, and outside the image
    labels = np.append(rng.integers(0, words, 776), words - 1).astype(np.int32)
    expected = choose_device("cpu").count_words(
        DescriptorBatch(None, xy, starts, sizes), labels, words, rows, columns
    )
    batch = DescriptorBatch(None, gpu.to_device(xy), starts, sizes)
    counts = gpu.count_words(batch, gpu.to_device(labels), words, rows, columns)
    np.testing.assert_array_equal(to_host(counts), expected, strict=True)


@pytest.mark.parametrize("dimensions", [1, 128, 300])
def test_sums_follow_the_points_from_step_to_step(gpu, monkeypatch, dimensions):
    monkeypatch.setattr(Tally, "max_threads", 256)  # so that each thread has several points
    rng = np.random.default_rng(0)
    points = rng.integers(0, 256, (777, dimensions), np.uint8)
    points[:2] = [[0], [255]]
    partition, before = gpu.partition(points, 9, 1), np.full(777, -1)
    for centres in (points[:9], points[3:12], points[3:12]):
        squares = ((points[:, None].astype(np.int64) - centres) ** 2).sum(axis=2)
        labels = squares.argmin(axis=1)
        assert partition.assign_and_sum(centres) == (labels != before).sum()
        assert partition.inertia() == squares.min(axis=1).sum()
        members, before = labels == np.arange(9)[:, None], labels
        np.testing.assert_array_equal(to_host(partition.labels), labels)
        np.testing.assert_array_equal(to_host(partition.counts), members.sum(axis=1))
        np.testing.assert_array_equal(to_host(partition.sums), members @ points.astype(np.int64))


def test_means_round_half_up_and_empty_clusters_stay(gpu):
    # Means of 1.5 and 0, none, and 255 and 0.25 from four billion points.
    sums, counts = np.array([[3, 0], [0, 0], [255 * 2**32, 2**30]]), np.array([2, 0, 2**32])
    old = np.array([[0, 0], [7, 9], [254, 0]], np.uint8)
    centres, rounding = gpu.round_means(*map(gpu.to_device, (sums, counts, old)))
    assert to_host(centres).tolist() == [[2, 0], [7, 9], [255, 0]]
    assert rounding == (4 + 2**32, 0.5 + 2**28, 5, 1)
