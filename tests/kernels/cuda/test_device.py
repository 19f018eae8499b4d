import threading
import weakref

import numpy as np
import pytest

from bovw.kernels.choice import choose_device
from bovw.kernels.cuda.device import MAX_BATCHES, Cuda
from bovw.kernels.cuda.nearest import Nearest
from bovw.kernels.cuda.sift import Sift
from bovw.kernels.cuda.tally import Tally
from bovw.kernels.cuda.turns import Turns
from bovw.kernels.device import to_host
from bovw.runtime.workers import parallel_map
from tests.kernels.cuda.standin import Cupy

RNG = np.random.default_rng(0)
BATCHES = [[RNG.integers(0, 256, RNG.integers(10, 40, 2), np.uint8) for _ in range(3)] for _ in range(12)]
WORDS = RNG.integers(0, 90, (20, 128), np.uint8)


def pool_in_threads(gpu, batches=BATCHES, watch=lambda batch: None):
    """As the pipeline does, with a check of each histogram against the CPU's from the same descriptors."""
    cpu = choose_device("cpu")
    quantize, quantize_on_cpu = gpu.quantizer(WORDS, np.uint8), cpu.quantizer(WORDS, np.uint8)

    def pool(images):
        batch = gpu.dense_sift(images, 4, [4], False)
        watch(batch)
        counts = gpu.count_words(batch, quantize(batch.descriptors)[0], len(WORDS), 2, 2)
        return to_host(counts.astype(gpu.xp.float32)), to_host(batch.descriptors[np.arange(batch.starts[-1])])

    for images, (counts, descriptors) in zip(batches, parallel_map(pool, batches, 12), strict=True):
        batch = cpu.dense_sift(images, 4, [4], False)
        np.testing.assert_allclose(descriptors.astype(int), batch.descriptors, atol=1)
        expected = cpu.count_words(batch, quantize_on_cpu(descriptors)[0], len(WORDS), 2, 2)
        np.testing.assert_array_equal(counts, expected)


def test_many_threads_share_the_gpu(gpu):
    pool_in_threads(gpu)


def test_worker_threads_follow_the_gpu_that_was_chosen():
    cupy = Cupy()
    gpu, seen = Cuda(cupy, 1, tuned=False), set()
    pool_in_threads(gpu, watch=lambda batch: seen.add(cupy.cuda.runtime.getDevice()))
    cupy.cuda.Device(0).use()
    assert seen == {1}


@pytest.mark.parametrize(("memory", "most"), [(2**34, MAX_BATCHES), (2, 1)], ids=["ample", "scarce"])
def test_only_a_few_batches_are_on_the_gpu_however_many_threads_ask(emulated, memory, most):
    alive, sizes = weakref.WeakValueDictionary(), []

    def watch(batch):
        alive[id(batch)] = batch
        sizes.append(len(alive))

    pool_in_threads(emulated(memory=memory), [BATCHES[0]] * 12, watch)
    assert max(sizes) <= most


def in_thread(task):
    thread = threading.Thread(target=task, daemon=True)
    thread.start()
    return thread


def test_a_thread_waits_for_the_turns_of_others_but_never_for_its_own():
    turns = Turns(patience=600)
    end_first, end_second = turns.take(1), turns.take(5)
    end_first()  # too late to end the turn that replaced it
    waiter = in_thread(lambda: turns.take(0.1))
    waiter.join(0.05)
    assert waiter.is_alive()
    end_second()
    waiter.join(60)
    assert not waiter.is_alive()


def test_a_turn_that_is_never_ended_does_not_stop_the_others():
    turns = Turns(patience=0.01)
    turns.take(1)
    waiter = in_thread(lambda: turns.take(1))
    waiter.join(60)
    assert not waiter.is_alive()


def test_pixels_go_up_and_only_histograms_come_back(emulated):
    gpu, images = emulated(), [RNG.integers(0, 256, (60, 70), np.uint8)] * 5
    assert all(map(gpu.tuned, (Nearest, Sift, Tally)))
    quantize = gpu.quantizer(WORDS, np.uint8)
    for record in (gpu.xp.uploads, gpu.xp.downloads, gpu.xp.launches):
        record.clear()
    batch = gpu.dense_sift(images, 4, [4], False)
    counts = to_host(gpu.count_words(batch, quantize(batch.descriptors)[0], len(WORDS), 2, 2))
    assert gpu.xp.launches == {"filter_down": 1, "describe": 1, "nearest": 1, "count_words": 1}
    assert sum(gpu.xp.uploads) < 5 * 60 * 70 + 1000
    assert gpu.xp.downloads == [counts.nbytes]


@pytest.mark.parametrize(
    ("file", "right", "wrong", "cause"),
    [
        ("nearest.cu", "other_label < label", "other_label > label", "wrong results"),
        ("nearest.cu", "constexpr int ROWS", "#error no such instruction\n", "do not compile"),
        (
            "sift.cu",
            "lane / 2 % 4 * size, y = top + lane / 8",
            "lane / 8 * size, y = top + lane / 2 % 4",
            "wrong",
        ),
        ("tally.cu", "position + 0.5f", "position", "wrong results"),
    ],
    ids=["ties", "no compile", "cells transposed", "cells shifted"],
)
def test_a_faulty_kernel_gives_way_to_the_portable_path_with_one_warning(
    emulated, caplog, file, right, wrong, cause
):
    gpu = emulated(edit=lambda source: source.replace(right, wrong))
    pool_in_threads(gpu, BATCHES[:3])
    (warning,) = caplog.messages
    assert file in warning and cause in warning
    assert gpu.kernel == ("portable" if file == "nearest.cu" else "byte tensor cores (sm_90)")
    caplog.clear()
