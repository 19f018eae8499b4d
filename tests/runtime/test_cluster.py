"""A real scheduler and two worker processes against threads."""

import os
import shutil
import sys

import numpy as np
import psutil
import pytest
from sklearn.base import clone

import bovw
from bovw.data.pictures import read_pictures
from bovw.model import gathering, pipeline, presets
from bovw.model.resources import Resources
from bovw.runtime import progress
from tests.pictures import clustered, labelled

distributed = pytest.importorskip("distributed")
SMALL = {"words": 60, "cache": False, "device": "cpu"}


@pytest.fixture(scope="module")
def client():
    from bovw.runtime.cluster import _connect

    _connect.cache_clear()
    with _connect("local", 2) as client:
        yield client
        _connect(client.scheduler.address, 2).close()
    _connect.cache_clear()


def assert_same(first, second):
    np.testing.assert_equal(first.model.vocabularies, second.model.vocabularies)
    np.testing.assert_equal(first.model.classifier, second.model.classifier)
    np.testing.assert_array_equal(first.runs[0].scores, second.runs[0].scores)


def items_done(client):
    return np.array([*client.run(lambda dask_worker: dask_worker.state.executed_count).values()])


def test_local_listens_on_loopback_only(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [
        one.laddr.ip for process in processes for one in process.net_connections() if one.status == "LISTEN"
    ]
    assert len(sockets) >= 3
    assert set(sockets) == {"127.0.0.1"}


@pytest.mark.parametrize(
    "changes", [{}, {"memory": 1e-6}, {"preset": "lazebnik"}, {"encoder": "vlad"}], ids=str
)
def test_workers_give_the_same_bits_as_threads(client, stripes, changes, monkeypatch):
    monkeypatch.chdir(stripes.parent)  # which is not the workers' folder
    monkeypatch.setattr(gathering, "MAX_SHARD_ROWS", 16)
    monkeypatch.setattr("bovw.classify.descent._MOST_PASSES", 3)
    before = items_done(client)
    spread = bovw.evaluate(stripes.name, cluster=client.scheduler.address, jobs=2, **SMALL | changes)
    assert_same(spread, bovw.evaluate(stripes.name, **SMALL | changes))
    assert (items_done(client) > before).all()


def test_histograms_and_a_sweeps_points_are_the_same(client, stripes):
    pictures, settings = (
        read_pictures(sorted(stripes.glob("*/*/*")), colour=False, jobs=1),
        presets.resolve(words=9),
    )
    np.testing.assert_array_equal(
        *(pipeline.embed(pictures, settings, Resources("cpu", 2, False, one)) for one in (client, None))
    )
    spread, threaded = (
        bovw.sweep(stripes, {"words": [4, 9]}, cache=False, device="cpu", cluster=one)
        for one in (client, None)
    )
    for first, second in zip(spread.outcomes, threaded.outcomes, strict=True):
        np.testing.assert_array_equal(first.runs[0].scores, second.runs[0].scores)


def test_an_estimator_takes_a_client_and_arrays(client):
    images, labels = labelled(4)
    spread, threaded = (
        clone(bovw.SceneClassifier(cluster=one, **SMALL)).fit(images, labels) for one in (client, None)
    )
    np.testing.assert_array_equal(spread.predict_proba(images), threaded.predict_proba(images))


def test_empty_clusters_are_repaired_alike(client):
    from bovw.kernels.cpu import Cpu
    from bovw.runtime.cluster import Cluster
    from bovw.vocabulary.lloyd import lloyd
    from bovw.vocabulary.spreading import spread

    points = clustered(3000)
    start = points[[0] * 5 + [1, 2, 3]]
    with spread(points, 8, Cluster(client), "cpu") as partition:
        centres, history = lloyd(partition, start, max_iter=6)
    assert history[0].empty == 4
    np.testing.assert_array_equal(centres, lloyd(Cpu().partition(points, 8, 1), start, max_iter=6)[0])


def test_a_worker_with_another_version_is_named_at_the_start(client, stripes):
    address, version = min(client.nthreads()), bovw.__version__
    client.run(lambda: setattr(bovw, "__version__", "0.0.1"), workers=[address])
    try:
        with pytest.raises(bovw.BovwError, match=f"{address} has bovw 0.0.1"):
            bovw.evaluate(stripes, cluster=client, **SMALL)
    finally:
        client.run(lambda: setattr(bovw, "__version__", version))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that only this process has")
def test_a_worker_that_cannot_see_the_images_is_named(client, stripes, tmp_path):
    descriptor = os.open(shutil.copytree(stripes, tmp_path / "private"), os.O_RDONLY)
    paths = [f"/proc/self/fd/{descriptor}/train/{label}/0.png" for label in ("level", "upright")]
    try:
        with pytest.raises(bovw.BovwError, match=r"The worker tcp://127\.0\.0\.1:\d+ cannot see /proc/self"):
            bovw.SceneClassifier(cluster=client, words=4).fit(paths, [0, 1])
    finally:
        os.close(descriptor)


def test_a_bad_address_gets_one_error(stripes):
    with pytest.raises(bovw.BovwError, match="cluster must be local, an address"):
        bovw.evaluate(stripes, cluster="big")


@pytest.mark.parametrize("during", ["k-means", "Encoding training images"])
def test_a_worker_killed_in_the_middle_changes_nothing(client, stripes, during):
    client.wait_for_workers(2)
    victims = [psutil.Process(min(client.run(os.getpid).values()))]

    class Display:
        def __init__(self, name, total):
            self.name, self.steps = name, 0

        def __enter__(self):
            return self.advance

        def __exit__(self, *error):
            pass

        def advance(self, steps):
            self.steps += steps
            if self.name == during and self.steps >= 4 and victims:
                victims.pop().kill()

    with progress.displayed(Display):
        spread = bovw.evaluate(stripes, cluster=client, step=2, **SMALL)
    assert not victims
    assert_same(spread, bovw.evaluate(stripes, step=2, **SMALL))
