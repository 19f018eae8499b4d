"""Training on vectors that outgrow the memory budget."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import bovw
from bovw.classify.descent import _MOST_PASSES
from bovw.model import gathering
from bovw.runtime import shards
from tests.pictures import labelled

(IMAGES, LABELS), (NEW, TRUTH) = labelled(7), labelled(4, seed=100)
ON_DISK = {"words": 60, "memory": 1e-6}


@pytest.fixture(autouse=True)
def small_shards(tmp_path, monkeypatch):
    monkeypatch.setenv("BOVW_CACHE", str(tmp_path))
    monkeypatch.setattr(gathering, "MAX_SHARD_ROWS", 10)
    monkeypatch.setattr("bovw.classify.descent._MOST_PASSES", 6)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"cells": "1x1"},
        {"roots": False, "C": 1000},
        {"encoder": "fisher", "words": 4},
        {"classifier": "chi2", "feature_map": True, "tf_idf": True},
    ],
    ids=str,
)
def test_every_linear_model_trains_from_disk_and_leaves_nothing(changes, tmp_path):
    model = bovw.SceneClassifier(**ON_DISK | changes).fit(IMAGES, LABELS)
    assert (model.model_.validation.solver, shards.unfinished_bytes()) == ("sgd", 0)
    model.save(tmp_path / "model")
    assert bovw.load(tmp_path / "model").score(NEW, TRUTH) == 1


def test_the_output_names_the_solver_and_threads_do_not_matter(stripes):
    first, second = (bovw.evaluate(stripes, jobs=jobs, **ON_DISK) for jobs in (1, 3))
    np.testing.assert_array_equal(first.runs[0].scores, second.runs[0].scores)
    assert "(sgd)" in repr(first)
    assert "sgd" not in repr(bovw.evaluate(stripes, words=60))


def test_descent_is_within_a_point_of_the_exact_solver(real_data, monkeypatch):
    monkeypatch.setattr(gathering, "MAX_SHARD_ROWS", 500)
    monkeypatch.setattr("bovw.classify.descent._MOST_PASSES", _MOST_PASSES)
    swept = bovw.sweep(real_data("scene15"), {"memory": [2, 1e-6]}, "baseline", cells="1x1+2x2")
    exact, descended = swept.outcomes
    assert [one.runs[0].validation.solver for one in swept.outcomes] == ["libsvm", "sgd"]
    assert descended.mean_class_accuracy > exact.mean_class_accuracy - 0.01


def test_a_killed_run_resumes_from_its_whole_shards(stripes, monkeypatch):
    code = f"""if True:
        import os, bovw
        from bovw.model import gathering
        from bovw.runtime.shards import Shard
        gathering.MAX_SHARD_ROWS, write = 10, Shard.write
        Shard.write = lambda self, vectors: os._exit(9) if self.rows.start == 20 else write(self, vectors)
        bovw.evaluate({str(stripes)!r}, **{ON_DISK})
    """
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    (damaged,) = shards.shards_folder().glob("*/0.npz")
    damaged.write_bytes(damaged.read_bytes()[:-100])

    written, write = [], shards.Shard.write
    monkeypatch.setattr(
        shards.Shard, "write", lambda self, x: written.append(self.rows.start) or write(self, x)
    )
    resumed = bovw.evaluate(stripes, **ON_DISK)
    assert written == [0, 20]
    np.testing.assert_array_equal(
        resumed.runs[0].scores, bovw.evaluate(stripes, cache=False, **ON_DISK).runs[0].scores
    )


def test_a_running_jobs_shards_are_neither_shared_nor_cleared():
    with pytest.raises(KeyboardInterrupt), shards.job_folder("stopped") as stopped:
        (stopped / "0.npz").write_bytes(b"12")
        raise KeyboardInterrupt
    with shards.job_folder("job") as first, shards.job_folder("job") as second:
        (first / "0.npz").write_bytes(b"1")
        assert (first != second, shards.unfinished_bytes()) == (True, 3)
        shards.clear_unfinished()
        assert shards.unfinished_bytes() == 1


@pytest.mark.parametrize("width", [200, 70_000])
def test_a_shard_keeps_three_digits(tmp_path, width):
    vectors = sparse.random_array((9, width), density=0.1, format="csr", dtype=np.float32, random_state=0)
    shard = shards.Shard(tmp_path / "shard", slice(0, 9))
    shard.write(vectors)
    np.testing.assert_allclose(shard.read().toarray(), vectors.toarray(), rtol=1e-3, atol=1e-7)


def test_what_cannot_fit_is_refused_before_any_image_is_read(stripes, monkeypatch):
    given = bovw.open_dataset(stripes)
    million = replace(given, paths=given.paths * 30_000, labels=given.labels * 30_000, splits=())
    monkeypatch.delattr("bovw.experiments.running.Corpus")
    with pytest.raises(bovw.BovwError, match=r"for 864,000 would take 5,561\.8 GB.*linear"):
        bovw.evaluate(million, "lazebnik")
    usage = shutil.disk_usage(stripes)._replace(free=2**30)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(bovw.BovwError, match=r"about 13\.5 GB of disk.*1\.0 GB free.*BOVW_CACHE"):
        bovw.evaluate(million)
