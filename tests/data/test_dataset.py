from collections import Counter

import numpy as np
import pytest

from bovw.data.dataset import random_split
from bovw.runtime.errors import BovwError

LABELS = ["a"] * 20 + ["b"] * 10 + ["c"] * 2
DIGESTS = [f"{number:064x}" for number in range(32)]
# Five pairs inside class a, and one across a and b.
TWINNED = [DIGESTS[n // 2] for n in range(10)] + DIGESTS[10:20] + DIGESTS[19:31]


@pytest.mark.parametrize(
    ("asked", "expected"), [(None, {"a": 16, "b": 8, "c": 1}), (1, dict.fromkeys("abc", 1))]
)
def test_each_class_gives_its_share_and_the_rest_is_tested(asked, expected):
    train, test = random_split(LABELS, DIGESTS, seed=0, train_per_class=asked)
    assert Counter(LABELS[index] for index in train) == expected
    assert sorted([*train, *test]) == list(range(32))


def test_over_many_seeds_every_image_is_drawn_equally_often():
    drawn = [
        random_split(LABELS[:20], DIGESTS[:20], seed=seed, train_per_class=10).train for seed in range(400)
    ]
    assert np.abs(np.bincount(np.concatenate(drawn)) - 200).max() < 40


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_names_and_listing_order_change_neither_the_split_nor_its_order(seed, together):
    order = np.random.default_rng(seed).permutation(32)
    renamed = [{"a": "z", "b": "y", "c": "x"}[LABELS[index]] for index in order]
    first = random_split(LABELS, TWINNED, seed=seed, keep_duplicates_together=together)
    second = random_split(renamed, [TWINNED[i] for i in order], seed=seed, keep_duplicates_together=together)
    for ours, theirs in zip(first, second, strict=True):
        assert [(TWINNED[i], LABELS[i]) for i in ours] == [(TWINNED[i], LABELS[i]) for i in order[theirs]]


@pytest.mark.parametrize("together", [True, False])
def test_identical_files_straddle_a_split_only_when_allowed(together):
    leaked = set()
    for seed in range(40):
        train, test = random_split(LABELS, TWINNED, seed=seed, keep_duplicates_together=together)
        leaked |= {TWINNED[index] for index in train} & {TWINNED[index] for index in test}
    assert len(leaked) == (0 if together else 6)


def test_a_small_class_is_named_with_both_numbers():
    with pytest.raises(BovwError, match=r"on 10 images a class.*'c' has 2, 'b' has 10.*at most 1 a class"):
        random_split(LABELS, DIGESTS, seed=0, train_per_class=10)
    with pytest.raises(BovwError, match="at least 1; got 0"):
        random_split(LABELS, DIGESTS, seed=0, train_per_class=0)


def test_a_class_of_copies_cannot_be_split():
    with pytest.raises(BovwError, match=r"'c'.*copies"):
        random_split(LABELS, [*DIGESTS[:31], DIGESTS[30]], seed=0)
