"""Check the CUDA kernels against the CPU, then time them beside their peers. Prints one Markdown table.

    pip install flashlib==0.4.0 flash-kmeans==0.3.1     # the peers, with PyTorch; optional
    python benchmarks/gpu.py FOLDER_OF_JPEGS

Every contender starts from the same centres, with its points already on the GPU, and runs the same number of
iterations after one to warm up. The peers get float16, scaled to unit length. The last column shows that each
did the same work: its centres' inertia over bovw's.
"""

import argparse
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from bovw.data.images import load
from bovw.encoding.histogram import Histogram
from bovw.kernels.choice import choose_device
from bovw.kernels.cuda.nearest import Nearest
from bovw.kernels.cuda.probe import summarise
from bovw.kernels.cuda.sift import Sift
from bovw.kernels.cuda.tally import Tally
from bovw.kernels.device import to_host
from bovw.runtime.errors import BovwError
from bovw.runtime.workers import count_jobs, parallel_map, slices
from bovw.vocabulary.lloyd import lloyd

PYRAMID = (1, 1), (2, 2), (4, 4)
SIFT_LENGTH = 512


def describe(gpu, images, count):
    """`count` descriptors in random order, on the GPU. A step of 1 gets them from few images."""
    parts = []
    for rows in slices(len(images), 8):
        parts.append(gpu.dense_sift(images[rows], 1, [4], False).descriptors)
        if (total := sum(map(len, parts))) >= count:
            return gpu.xp.concatenate(parts)[np.random.default_rng(0).permutation(total)[:count]]
    raise BovwError(f"These images give only {total:,} descriptors. Give more images, or fewer --points.")


def check_equality(gpu, images, points, words):
    """Stop unless the tuned kernels are in use and give the CPU's results."""

    def require(holds, what):
        if not holds:
            raise SystemExit(f"FAILED: {what}")

    cpu = choose_device("cpu")
    require(all(map(gpu.tuned, (Nearest, Sift, Tally))), "a kernel fell back to the portable path")
    for settings in ((4, [4], False), (5, [4, 6], True)):
        ours, theirs = (device.dense_sift(images, *settings) for device in (gpu, cpu))
        gaps = abs(to_host(ours.descriptors).astype(np.int16) - theirs.descriptors)
        require(gaps.max() <= 1, f"SIFT differs from the CPU's by {gaps.max()}")
    for count in words:
        results = []
        for device, rows, batch in ((gpu, points, ours), (cpu, to_host(points), theirs)):
            partition = device.partition(rows, count, None)
            centres, history = lloyd(partition, rows[:count], max_iter=3)
            labels, _ = device.quantizer(centres, np.uint8)(to_host(ours.descriptors))
            counts = device.count_words(batch, labels, count, 4, 4)
            results.append([centres, partition.labels, counts, [step.inertia for step in history]])
        for name, *pair in zip(("centres", "labels", "histograms", "inertias"), *results, strict=True):
            require(np.array_equal(*map(to_host, pair)), f"the {name} for {count:,} words are not the CPU's")


# A contender takes the device and the byte points. It returns a function from (words, iterations) to the
# final centres and the iterations that it ran. The first rows are the starting centres.


def bovw_kmeans(gpu, points):
    def run(words, iterations):
        centres, history = lloyd(gpu.partition(points, words, None), points[:words], max_iter=iterations)
        return to_host(centres), len(history)

    return run


def plain_cupy(gpu, points):
    xp, points = gpu.xp, points.astype(np.float32)

    def run(words, iterations):
        centres, labels = points[:words], xp.empty(len(points), np.int32)
        for _ in range(iterations):
            norms, minus_twice = (centres * centres).sum(axis=1), -2 * centres.T
            for rows in slices(len(points), 2**28 // words):  # a gigabyte of scores
                scores = points[rows] @ minus_twice
                scores += norms
                labels[rows] = scores.argmin(axis=1)
            sums, counts = xp.zeros(centres.shape, np.float32), xp.bincount(labels, minlength=words)[:, None]
            xp.add.at(sums, labels, points)
            centres = xp.where(counts > 0, sums / xp.maximum(counts, 1), centres).astype(np.float32)
        return to_host(centres), iterations

    return run


def flashlib(gpu, points, backend=None):
    from flashlib import flash_kmeans

    return torch_peer(partial(flash_kmeans, backend=backend), points)


def flash_kmeans(gpu, points):
    # The package's own export turns to plain PyTorch, in silence, if Triton does not import.
    from flash_kmeans.kmeans_triton_impl import batch_kmeans_Euclid

    return torch_peer(batch_kmeans_Euclid, points)


def torch_peer(kmeans, points):
    import torch

    batch = torch.from_dlpack(points).half().div_(SIFT_LENGTH)[None]

    def run(words, iterations):
        start = batch[:, :words].clone()  # flashlib writes over it
        _, centres, done = kmeans(batch, words, max_iters=iterations, tol=0.0, init_centroids=start)
        return centres[0].cpu().float().numpy() * SIFT_LENGTH, done

    return run


#: Name, contender, and how many times as fast bovw aims to be on an H100.
PEERS = (
    ("flashlib", flashlib, 2),
    ("flashlib, CuTe DSL", partial(flashlib, backend="cutedsl"), 2),
    ("flash-kmeans", flash_kmeans, 2),
    ("CuPy matmul and argmin", plain_cupy, 10),
)


def best_time(task):
    """The shortest of three runs, or of fewer if they are long, and the result. Tasks end on the host."""
    seconds = []
    while len(seconds) < 3 and sum(seconds) < 2:
        start = time.perf_counter()
        result = task()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def time_kmeans(gpu, contender, points, words, iterations):
    """Milliseconds an iteration, and the inertia of the final centres on a sample."""
    gpu.xp.get_default_memory_pool().free_all_blocks()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()
    run = contender(gpu, points)
    run(words, 1)
    seconds, (centres, done) = best_time(lambda: run(words, iterations))
    _, distances = gpu.quantizer(centres.astype(np.float32), np.uint8)(points[-100_000:])
    return 1000 * seconds / done, float(distances.sum())


def kmeans_rows(gpu, points, words, iterations, deadline):
    work = f"Lloyd iteration, {len(points):,} × 128, {words:,} words"
    ours, our_inertia = time_kmeans(gpu, bovw_kmeans, points, words, iterations)
    for name, contender, goal in PEERS:
        try:
            if time.monotonic() > deadline:
                raise TimeoutError("raise --seconds")
            theirs, inertia = time_kmeans(gpu, contender, points, words, iterations)
        except Exception as error:  # a peer that is absent or out of memory must not cost the other rows
            yield work, f"{ours:.3f}", name, f"not run ({summarise(error)[:60]})", "", f"{goal}×", ""
        else:
            figures = f"{theirs:.3f}", f"{theirs / ours:.1f}×", f"{goal}×", f"{inertia / our_inertia:.4f}"
            yield work, f"{ours:.3f}", name, *figures


def pipeline_rows(gpu, paths, images, centres, count):
    """The `pyramid` preset's pass over `count` images. Decoding is the limit if the first ratio is over 1."""
    histogram = Histogram(gpu, centres, PYRAMID, roots=True)
    batches = [np.arange(count)[rows] % len(paths) for rows in slices(count, gpu.batch_images)]

    def decode(batch):
        return [load(paths[index]) for index in batch]

    def pool(pixels):
        return to_host(histogram(gpu.dense_sift(pixels, 4, [4], False)))

    def milliseconds(task):
        return 1000 * best_time(lambda: sum(map(len, parallel_map(task, batches, None))))[0] / count

    decoding, peer = milliseconds(decode), f"decoding alone, {count_jobs(None)} cores"
    for work, task, goal in (
        ("Describe, quantize and pool an image", lambda batch: pool([images[at] for at in batch]), "1×"),
        ("The same with decoding", lambda batch: pool(decode(batch)), ""),
    ):
        ours = milliseconds(task)
        yield work, f"{ours:.3f}", peer, f"{decoding:.3f}", f"{decoding / ours:.1f}×", goal, ""


def print_rows(rows):
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds a few hundred JPEG files, at any depth")
    parser.add_argument("--points", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--words", type=int, nargs="+", default=[200, 1000, 10_000])
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--images", type=int, default=6400, help="to time the pipeline on; files repeat")
    parser.add_argument("--seconds", type=float, default=240, help="start no peer after this long")
    options = parser.parse_args(arguments)
    deadline, gpu = time.monotonic() + options.seconds, choose_device("cuda")

    paths = sorted(path for path in options.folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    if not paths:
        raise BovwError(f"{options.folder} holds no JPEG files.")
    paths = [paths[index] for index in np.random.default_rng(0).permutation(len(paths))[:400]]
    images = list(parallel_map(load, paths, None))
    points = describe(gpu, images, max(options.points))
    check_equality(gpu, images[: gpu.batch_images], points[:200_003], options.words)

    card = gpu.xp.cuda.runtime.getDeviceProperties(gpu.xp.cuda.runtime.getDevice())["name"].decode()
    print(f"{card}, {gpu.kernel}, CuPy {gpu.xp.__version__}, {options.iterations} iterations.")
    print("Vocabularies, labels and histograms equal the CPU's, and SIFT is within 1 of it.\n")
    print_rows([("Work", "bovw, ms", "Against", "Its ms", "Ratio", "Goal", "Its inertia"), ["---"] * 7])
    centres, _ = bovw_kmeans(gpu, points[:200_000])(400, options.iterations)
    print_rows(pipeline_rows(gpu, paths, images, centres, options.images))
    for count in options.points:
        for words in options.words:
            print_rows(kmeans_rows(gpu, points[:count], words, options.iterations, deadline))


if __name__ == "__main__":
    try:
        main()
    except BovwError as error:
        sys.exit(str(error))
