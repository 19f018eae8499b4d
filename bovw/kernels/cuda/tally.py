"""Launching `tally.cu`: the sums and means of k-means, and histograms."""

import numpy as np

from bovw.kernels import portable
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.cuda.program import WARP, Program


class Tally(Program):
    """Every array is C-contiguous and on the device."""

    file = "tally.cu"
    #: Enough to fill a large GPU. More would only queue up to add to the same two totals.
    max_threads = 2**18

    def relabel(
        self, points: Array, labels: Array, nearest: Array, distances: Array, sums: Array, counts: Array
    ) -> tuple[int, int]:
        """`portable.move_points` for bytes, then `labels[:] = nearest`. Returns moved points and inertia."""
        totals = self.xp.zeros(2, np.int64)
        arguments = points, *points.shape, labels, nearest, distances, sums, counts, totals
        self.launch("relabel", min(len(points), self.max_threads), *arguments)
        moved, inertia = totals.get().tolist()
        return moved, inertia

    def round_means(self, sums: Array, counts: Array, old: Array) -> tuple[Array, portable.Rounding]:
        """`portable.round_means` for byte centres."""
        centres, totals = self.xp.empty(old.shape, np.uint8), self.xp.zeros(4, np.int64)
        arguments = sums, counts, old, *old.shape, portable.COST_SCALE, centres, totals
        self.launch("round_means", len(old) * WARP, *arguments)
        return centres, portable.Rounding.from_totals(*totals.get())

    def count_words(
        self, batch: DescriptorBatch, labels: Array, words: int, rows: int, columns: int
    ) -> Array:
        """`portable.count_words` in one launch."""
        xp = self.xp
        counts = xp.zeros((len(batch), rows * columns, words), np.int32)
        starts, sizes = xp.asarray(batch.starts, np.int64, "C"), xp.asarray(batch.sizes, np.float32, "C")
        labels, xy = xp.asarray(labels, np.int32, "C"), xp.asarray(batch.xy, np.float32, "C")
        arguments = labels, xy, starts, sizes, len(batch), words, rows, columns, counts
        self.launch("count_words", len(labels), *arguments)
        return counts

    def agrees_with_portable(self) -> bool:
        rng, upload, count, clusters = np.random.default_rng(0), self.xp.asarray, 301, 11
        points = rng.integers(0, 256, (count, 131), np.uint8)
        new = rng.integers(0, clusters - 1, count, np.int32)  # the last cluster stays empty
        old = rng.integers(-1, clusters, count, np.int32)
        distances = rng.integers(0, 2**33, count)
        sums, counts = np.zeros((clusters, 131), np.int64), np.zeros(clusters, np.int64)
        portable.move_points(np, points, np.full(count, -1), old, sums, counts)

        our_labels, our_sums, our_counts = upload(old), upload(sums), upload(counts)
        totals = self.relabel(
            upload(points), our_labels, upload(new), upload(distances), our_sums, our_counts
        )
        our_centres, our_rounding = self.round_means(our_sums, our_counts, upload(points[:clusters]))
        portable.move_points(np, points, old, new, sums, counts)
        centres, rounding = portable.round_means(np, sums, counts, points[:clusters])

        xy = rng.integers(-1, 30, (count, 2)).astype(np.float32) / 2
        sizes = np.array([[15, 12], [3, 3], [9, 14]], np.float32)
        batch = DescriptorBatch(None, xy, np.array([0, 70, 70, count]), sizes)
        histograms = portable.count_words(np, batch, new, clusters, 3, 2)
        our_histograms = self.count_words(batch, new, clusters, 3, 2)

        ours = our_labels, our_sums, our_counts, our_centres, our_histograms
        return (
            all(
                map(np.array_equal, (array.get() for array in ours), (new, sums, counts, centres, histograms))
            )
            and totals == ((old != new).sum(), distances.sum())
            and our_rounding == rounding
        )
