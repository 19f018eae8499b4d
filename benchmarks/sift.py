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


def compare(
    photos: list[np.ndarray], size: tuple[int, int], step: int, bin_size: int
) -> tuple[str, np.ndarray]:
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
    gaps = np.concatenate([byte_gaps(image, step, bin_size) for image in images])
    return f"{1e3 * ours / len(images):.2f} ms, {theirs / ours:.0f}×", gaps


def byte_gaps(image: np.ndarray, step: int, bin_size: int) -> np.ndarray:
    """(descriptors, 2): each one's largest difference from VLFeat's, and that again after a second look.

    VLFeat's running sums carry rounding error from bright texture into flat sky. Where it differs by more
    than 1, the second look gives it only the pixels around that descriptor.
    """
    ours = bovw.dense_sift(image, step, bin_size)
    theirs = vlfeat.DenseSift(image.shape, step, bin_size).bytes(image).astype(int)
    gaps = np.abs(theirs - ours.descriptors).max(axis=1, keepdims=True).repeat(2, axis=1)
    for row in np.flatnonzero(gaps[:, 0] > 1):
        corner = np.maximum(ours.xy[row] - 1.5 * bin_size - step * (bin_size // step + 1), 0).astype(int)
        crop = image[corner[1] :, corner[0] :][: 8 * bin_size + step, : 8 * bin_size + step]
        peer = vlfeat.DenseSift(crop.shape, step, bin_size)
        (again,) = peer.bytes(crop)[(peer.xy() + corner == ours.xy[row]).all(axis=1)]
        gaps[row, 1] = np.abs(again.astype(int) - ours.descriptors[row]).max()
    return gaps


def main() -> None:
    photos = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in scene15("test")[::600]]
    cells = [[compare(photos, size, *grid) for grid in GRIDS] for size in SIZES]
    rows = [
        [f"{size[1]}×{size[0]}", *(text for text, _ in row)] for size, row in zip(SIZES, cells, strict=True)
    ]
    print(tabulate(rows, ["image", *(f"step {step}, bin {size}" for step, size in GRIDS)], "github"))
    first, second = np.concatenate([gaps for row in cells for _, gaps in row]).T
    print(
        f"{(first > 1).sum()} of {len(first):,} descriptors differ by over 1, and by at most {first.max()}."
    )
    print(f"After a second look at those, the largest difference is {second.max()}.")


if __name__ == "__main__":
    main()
