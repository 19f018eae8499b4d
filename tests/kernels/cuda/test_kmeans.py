import numpy as np
import pytest

from bovw.kernels.cuda.device import Cuda
from bovw.runtime.errors import BovwError
from bovw.vocabulary.estimator import KMeans
from bovw.vocabulary.lloyd import lloyd
from tests.kernels.cuda.standin import Cupy

POINTS = np.random.default_rng(0).integers(0, 256, (900, 128), np.uint8)


def assert_same_fit(ours, theirs):
    np.testing.assert_array_equal(ours.cluster_centers_, theirs.cluster_centers_, strict=True)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_, strict=True)
    assert ours.inertia_ == theirs.inertia_
    assert [step[:-1] for step in ours.history_] == [step[:-1] for step in theirs.history_]


def fit_both(points, on_gpu=None, **options):
    ours = KMeans(device="cuda", max_iter=4, **options).fit(points if on_gpu is None else on_gpu)
    return ours, KMeans(device="cpu", max_iter=4, **options).fit(points)


def test_the_vocabulary_is_the_cpus_bit_for_bit(any_gpu, use):
    use(any_gpu)
    assert_same_fit(*fit_both(POINTS, n_clusters=70))


def test_empty_clusters_are_refilled_as_on_the_cpu(gpu, use):
    use(gpu)
    ours, theirs = fit_both(POINTS, n_clusters=6, init=POINTS[[0, 0, 0, 1, 1, 2]])
    assert ours.history_[0].empty == 3
    assert_same_fit(ours, theirs)


def test_more_clusters_than_distinct_points_end_as_on_the_cpu(gpu, use):
    use(gpu)
    assert_same_fit(*fit_both(POINTS[np.arange(40) % 3], n_clusters=5))


def test_a_sample_that_does_not_fit_streams_through_to_the_same_vocabulary(gpu, use, monkeypatch):
    use(gpu)
    monkeypatch.setattr(gpu, "_free_bytes", lambda: POINTS.nbytes)
    monkeypatch.setattr(gpu, "chunk_bytes", 350 * 128)
    assert isinstance(gpu.place(POINTS), np.ndarray)
    assert_same_fit(*fit_both(POINTS, n_clusters=4, init=POINTS[[0, 0, 1, 2]], tol=1e-9))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.uint8])
@pytest.mark.parametrize("init", ["k-means++", "floats"])
def test_floats_and_bytes_that_cannot_be_rounded_match_the_cpu(gpu, use, dtype, init):
    use(gpu)
    corners = np.kron(np.eye(3), np.full(4, 9))
    points = (corners[np.arange(90) % 3] + np.random.default_rng(0).integers(0, 2, (90, 12))).astype(dtype)
    start = corners + 0.25 if init == "floats" else init
    ours, theirs = fit_both(points, gpu.to_device(points), n_clusters=3, init=start, tol=1e-4)
    assert (ours.cluster_centers_ % 1).any()
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, rtol=1e-5, strict=True)


def test_cupy_arrays_serve_every_method_and_the_cpu(gpu, use):
    on_gpu = use(gpu).to_device(POINTS)
    ours, theirs = fit_both(POINTS, on_gpu, n_clusters=5)
    assert_same_fit(ours, theirs)
    np.testing.assert_array_equal(ours.predict(on_gpu), theirs.labels_)
    np.testing.assert_array_equal(ours.transform(on_gpu), theirs.transform(POINTS))
    assert ours.score(on_gpu) == -theirs.inertia_
    assert_same_fit(KMeans(5, device="cpu", max_iter=4).fit(on_gpu), theirs)
    with pytest.raises(ValueError, match="64 features"):
        ours.predict(on_gpu[:, :64])


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([1.0, 2.0], "2-D"),
        (np.ones((0, 3)), "2-D"),
        ([[1j]], "real"),
        ([[0, np.nan]], "NaN"),
        ([[-np.inf]], "NaN"),
    ],
)
def test_unusable_cupy_arrays_are_refused(gpu, use, points, message):
    with pytest.raises(BovwError, match=message):
        KMeans(1, device="cuda").fit(use(gpu).to_device(np.array(points)))


def test_a_cupy_array_never_visits_the_host(use):
    gpu = use(Cuda(Cupy(), tuned=False))
    on_gpu = gpu.to_device(POINTS)
    gpu.xp.uploads.clear()
    KMeans(5, max_iter=3).fit(on_gpu)
    assert sum(gpu.xp.uploads + gpu.xp.downloads) < POINTS.nbytes / 10


def test_an_iteration_is_four_launches_and_two_small_downloads(emulated):
    gpu = emulated()
    partition = gpu.partition(POINTS, 20, None)
    assert gpu.xp.uploads == [POINTS.nbytes]
    centres, _ = lloyd(partition, POINTS[:20], max_iter=1)
    for record in (gpu.xp.uploads, gpu.xp.downloads, gpu.xp.launches):
        record.clear()
    lloyd(partition, centres, max_iter=3)
    assert gpu.xp.launches == {"pack_centres": 3, "nearest": 3, "relabel": 3, "round_means": 3}
    assert (gpu.xp.uploads, gpu.xp.downloads) == ([], [16, 32] * 3)


@pytest.mark.parametrize("shortage", ["memory", "pool limit"])
def test_streaming_holds_only_a_few_chunks_on_the_gpu(emulated, shortage):
    points = np.tile(POINTS, (20, 1))
    gpu = emulated(memory=points.nbytes) if shortage == "memory" else emulated()
    gpu.xp.pool.get_limit = lambda: points.nbytes * (shortage == "pool limit")
    gpu.chunk_bytes = points.nbytes // 10
    gpu.partition(points, 3, 8).assign_and_sum(points[:3])
    assert gpu.xp.uploads.count(gpu.chunk_bytes) == 10
    assert gpu.xp.peak_bytes < points.nbytes / 2
