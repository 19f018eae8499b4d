import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import bovw
from bovw.model import parts, vocabularies
from tests.pictures import striped


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BOVW_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def learned(monkeypatch):
    """The size of each vocabulary that is learned."""
    sizes = []

    def learn(settings, *arguments):
        sizes.append(settings.words)
        return parts.learn_vocabulary(settings, *arguments)

    monkeypatch.setattr(vocabularies, "learn_vocabulary", learn)
    return sizes


@pytest.mark.parametrize(
    "grid",
    [
        {"words": [3, 20, 1600]},
        {"words": [4, 8], "cells": ["1x1", "1x1+2x2"], "C": [0.1, 10]},
        {"step": [4, 6], "train_per_class": [6, 8]},
        {"encoder": ["histogram", "soft", "llc", "vlad", "fisher"], "words": [6]},
        {"features": ["sift", "opponent-sift", "edges", "tiny"]},
        {"fuse": ["none", "baseline+lazebnik"]},
        {"classifier": ["linear", "chi2", "nearest"]},
    ],
    ids=str,
)
def test_each_point_equals_an_evaluation(stripes, grid):
    swept = bovw.sweep(stripes, grid, seeds=2, seed=3)
    assert len(swept.points) == np.prod([len(values) for values in grid.values()])
    for point, outcome in zip(swept.points, swept.outcomes, strict=True):
        alone = bovw.evaluate(stripes, seed=4, cache=False, **point)
        np.testing.assert_array_equal(outcome.runs[1].scores, alone.runs[0].scores)


def test_all_sizes_share_one_sampling_pass_and_one_encoding_pass(stripes, monkeypatch):
    from bovw.kernels import sift_cpu

    calls, describe = [], sift_cpu.describe
    monkeypatch.setattr(sift_cpu, "describe", lambda *arguments: calls.append(describe(*arguments)))
    bovw.sweep(stripes, {"words": [2, 4, 8, 16]}, device="cpu")
    assert len(calls) == 24 + 36


def test_an_extended_sweep_computes_only_what_is_missing(stripes, learned):
    first = bovw.sweep(stripes, {"words": [4, 8]})
    second = bovw.sweep(stripes, {"words": [4, 8, 16]})
    bovw.sweep(stripes, {"words": [4, 8, 16], "C": [1, 10]})
    assert learned == [4, 8, 16]
    assert second.to_dict()["results"][:2] == first.to_dict()["results"]


def test_an_interrupted_sweep_keeps_its_finished_vocabularies(stripes, learned, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            "bovw.model.pipeline.train_classifier", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt)
        )
        with pytest.raises(KeyboardInterrupt):
            bovw.sweep(stripes, {"words": [4, 8]})
    bovw.sweep(stripes, {"words": [4, 8]})
    assert learned == [4, 8]


@pytest.mark.parametrize("change", ["train image", "test image", "label", "setting"])
def test_no_change_gets_a_stale_result(stripes, tmp_path, change):
    data, grid, options = shutil.copytree(stripes, tmp_path / "data"), {"words": [8]}, {}
    before = bovw.sweep(data, grid).outcomes[0].runs[0].scores
    if change == "label":
        (data / "train/level/0.png").rename(data / "train/upright/moved.png")
    elif change == "setting":
        options = {"samples": 20}
    else:
        Image.fromarray(striped("slanted", 77)).save(min(data.glob(f"{change.split()[0]}/level/*")))
    after, fresh = (
        bovw.sweep(data, grid, cache=cache, **options).outcomes[0].runs[0].scores for cache in (True, False)
    )
    np.testing.assert_array_equal(after, fresh)
    assert not np.array_equal(after, before)


def test_the_recommendation_is_the_smallest_size_within_noise_on_validation_alone(stripes):
    swept = bovw.sweep(stripes, {"words": [4, 8, 16, 32]})

    def with_figures(outcome, validation, is_right):
        (run,) = outcome.runs
        checked = run.validation._replace(accuracy=validation, standard_error=0.02)
        scores = np.eye(3)[run.truth if is_right else (run.truth + 1) % 3]
        return replace(outcome, runs=(replace(run, validation=checked, scores=scores),))

    outcomes = list(map(with_figures, swept.outcomes, (0.70, 0.79, 0.80, 0.78), (True, False, True, True)))
    assert replace(swept, outcomes=outcomes).to_dict()["recommended"] == {"words": 8}


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({}, "values to sweep"),
        ({"seed": [1, 2]}, "--seeds"),
        ({"word": [1]}, "no setting 'word'"),
        ({"words": 5}, "a list of values"),
        ({"train_per_class": [2, 50]}, "Cannot train on 50"),
        ({"words": range(1, 100), "step": range(1, 20)}, "over the limit"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(stripes, learned, grid, message):
    with pytest.raises(bovw.BovwError, match=message):
        bovw.sweep(stripes, grid)
    assert not learned
