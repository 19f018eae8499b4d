"""Dense SIFT against VLFeat's fast mode, on one thread.

VLFeat gets a filter that is already allocated and float pixels, and is not charged for making bytes.
bovw is timed through `bovw.dense_sift`.
"""

import cv2
import numpy as np
from tabulate import tabulate

import bovw
from benchmarks import vlfeat
from benchmarks.measuring import best_of, scene15

SIZES = (128, 128), (256, 256), (333, 500), (1000, 1000)
GRIDS = (4, 4), (8, 4), (4, 8), (8, 8), (5, 6)


def compare(photos: list[np.ndarray], size: tuple[int, int], step: int, bin_size: int) -> tuple[str, int]:
    images = [cv2.resize(photo, size[::-1]) for photo in photos]
    floats, peer = [image.astype(np.float32) for image in images], vlfeat.DenseSift(size, step, bin_size)
    theirs, ours = np.min(
        [
            (
                best_of(1, lambda: [len(peer.floats(image)) for image in floats])[0],
                best_of(3, lambda: [len(bovw.dense_sift(image, step, bin_size).xy) for image in images])[0],
            )
            for _ in range(3)
        ],
        axis=0,
    )
    gap = max(
        np.abs(peer.bytes(x).astype(int) - bovw.dense_sift(x, step, bin_size).descriptors).max()
        for x in images
    )
    return f"{1e3 * ours / len(images):.2f} ms, {theirs / ours:.0f}×", gap


def main() -> None:
    photos = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in scene15("test")[::600]]
    cells = [[compare(photos, size, *grid) for grid in GRIDS] for size in SIZES]
    rows = [
        [f"{size[1]}×{size[0]}", *(text for text, _ in row)] for size, row in zip(SIZES, cells, strict=True)
    ]
    print(tabulate(rows, ["image", *(f"step {step}, bin {size}" for step, size in GRIDS)], "github"))
    print("Largest difference from VLFeat in any byte:", max(gap for row in cells for _, gap in row))


if __name__ == "__main__":
    main()
