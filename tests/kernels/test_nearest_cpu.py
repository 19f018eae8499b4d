import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from bovw.kernels.cpu import Cpu
from bovw.kernels.partition import Partition
from bovw.kernels.pruning import PrunedPartition
from bovw.vocabulary.lloyd import lloyd
from tests.pictures import clustered, squared_distances

fused = pytest.mark.skipif(Cpu().kernel == "portable", reason="needs AVX2 or AVX-512 VNNI")


@pytest.fixture(params=[pytest.param(True, marks=fused, id="fused"), pytest.param(False, id="portable")])
def device(request):
    return Cpu(tuned=request.param)


def assert_nearest(device, points, centres):
    labels, distances = device.quantizer(centres, np.uint8)(points)
    expected = squared_distances(points, centres)
    np.testing.assert_array_equal(labels, expected.argmin(axis=1))
    np.testing.assert_array_equal(distances, expected.min(axis=1))


@pytest.mark.parametrize("seed", range(25))
def test_labels_and_distances_are_exact_at_ragged_sizes(device, seed):
    rng = np.random.default_rng(seed)
    count, words, width = rng.integers(1, 300), rng.integers(1, 40), rng.choice([1, 3, 64, 127, 128, 384])
    # Few distinct values make ties, and near ties that hang on the last bit of ‖c‖².
    values = [0, 1, 2] if seed % 3 == 0 else [0, 255] if seed % 3 == 1 else range(256)
    assert_nearest(device, *(rng.choice(values, (n, width)).astype(np.uint8) for n in (count, words)))


@pytest.mark.parametrize("seed", range(15))
def test_floats_far_from_the_origin_find_their_nearest_centre(device, seed):
    rng = np.random.default_rng(seed)
    count, words, width = rng.integers(300), rng.integers(1, 40), rng.choice([15, 16, 17, 83, 384])
    points, centres = (rng.normal(1000, 1, (n, width)).astype(np.float32) for n in (count, words))
    labels, distances = device.quantizer(centres, np.float32)(points)
    expected = squared_distances(points, centres)
    np.testing.assert_array_equal(labels, expected.argmin(axis=1))
    np.testing.assert_allclose(distances, expected.min(axis=1), rtol=1e-4)


@pytest.mark.parametrize("width", [128, 32_768])
def test_the_extremes_do_not_overflow(device, width):
    rows = np.repeat(np.array([[0], [255], [255], [254]], np.uint8), width, axis=1)
    for centres in rows, rows[:1], rows[1:2]:
        assert_nearest(device, rows, centres)


def test_strided_and_empty_points_are_taken(device):
    points = clustered(200, 256)
    assert_nearest(device, points[::2, ::2], points[:9, :128])
    assert_nearest(device, points[:0], points[:9])


@fused
@pytest.mark.parametrize(("dimensions", "words"), [(128, 37), (2, 50), (30, 3)])
def test_pruning_changes_no_label_at_any_step(dimensions, words):
    points = clustered(5003, dimensions)
    pruned, plain = PrunedPartition(Cpu(), points, words, 2), Partition(Cpu(tuned=False), points, words, 1)
    centres, skipped = points[:words], 0
    for step in range(12):
        assert pruned.assign_and_sum(centres) == plain.assign_and_sum(centres)
        for name in "labels", "sums", "counts":
            np.testing.assert_array_equal(getattr(pruned, name), getattr(plain, name))
        np.testing.assert_array_equal(pruned.distances(), plain.distances())
        skipped += sum(np.count_nonzero(chunk.slack) for chunk in pruned._chunks)
        centres, _ = plain.device.round_means(plain.sums, plain.counts, centres)
        if step == 7:  # as the repair of an empty cluster does
            centres[0] = points[-1]
    assert skipped


def test_a_vocabulary_is_the_same_on_every_path_and_thread_count(device):
    points = clustered(9000)
    expected, _ = lloyd(Cpu(tuned=False).partition(points, 60, 1), points[:60], max_iter=8)
    for jobs in 1, 2, 5:
        centres, _ = lloyd(device.partition(points, 60, jobs), points[:60], max_iter=8)
        assert centres.tobytes() == expected.tobytes()


def run_python(code, tmp_path, **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | environment
    root = Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=root, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="uses XDG_CACHE_HOME")
def test_compiled_kernels_are_kept_outside_the_package(tmp_path):
    code = "import bovw, numba, numpy; bovw.dense_sift(numpy.eye(20)); print(repr(numba.config.CACHE_DIR))"
    assert run_python(code, tmp_path, NUMBA_CACHE_DIR="", XDG_CACHE_HOME=str(tmp_path)) == "''\n"
    assert list(tmp_path.glob("bovw/kernels/*/*.nbi"))


def test_a_processor_without_the_instructions_gets_the_portable_path(tmp_path):
    code = """if True:
        import numpy as np, bovw
        from bovw.model.resources import diagnose
        from tests.pictures import clustered
        print(diagnose()["kernel"], bovw.KMeans(9, device="cpu").fit(clustered(900)).inertia_)
    """
    import bovw

    inertia = bovw.KMeans(9, device="cpu").fit(clustered(900)).inertia_
    hidden = {"NUMBA_CPU_NAME": "generic", "CUDA_VISIBLE_DEVICES": ""}
    assert run_python(code, tmp_path, **hidden) == f"portable {inertia}\n"


@pytest.mark.skipif(Cpu().kernel == "AVX-512 VNNI", reason="the real instruction is tested above")
def test_the_vnni_route_is_exact_with_its_instruction_emulated(tmp_path):
    code = """if True:
        import sys, pytest
        from llvmlite import ir
        from bovw.kernels import jit, simd

        def vpdpbusd(builder, sums, left, right):
            narrow, wide = (ir.VectorType(ir.IntType(bits), 64) for bits in (8, 32))
            left, right = builder.bitcast(left, narrow), builder.bitcast(right, narrow)
            products = builder.mul(builder.zext(left, wide), builder.sext(right, wide))
            for byte in range(4):
                sums = builder.add(sums, simd._pick(builder, products, range(byte, 64, 4)))
            return sums

        simd.dot_bytes, jit.target_has = simd._dot_product(16, vpdpbusd), lambda feature: True
        from bovw.kernels.cpu import Cpu
        assert Cpu().kernel == "AVX-512 VNNI"
        files = "tests/kernels/test_nearest_cpu.py", "tests/kernels/test_screening_cpu.py"
        sys.exit(pytest.main([*files, "-qk", "fused or pruning or screening"]))
    """
    assert "skipped" not in run_python(code, tmp_path)
