import shutil

import numpy as np
import pytest

from bovw import BovwError
from bovw.experiments.fewshot.episodes import Score, Task
from bovw.experiments.fewshot.pools import gather_pool
from bovw.experiments.protocol import Corpus


@pytest.fixture(scope="module")
def pool(make_pool):
    return make_pool("novel", range(7), 22)


def test_an_episode_has_distinct_classes_and_no_image_twice(pool):
    episodes = Task(episodes=200).draw(pool, 0)
    for support, queries in episodes:
        assert (support.shape, queries.shape) == ((5, 5), (5, 15))
        images = np.hstack([support, queries])
        assert len(np.unique(images)) == 100
        assert (images // 22 == images[:, :1] // 22).all()
        assert len(np.unique(images // 22)) == 5
    assert len(np.unique([episode.support for episode in episodes])) == 7 * 22


def test_fewer_episodes_are_the_first_of_more_and_seeds_differ(pool):
    def draw(episodes, seed):
        return [np.hstack(one).tolist() for one in Task(episodes=episodes).draw(pool, seed)]

    assert draw(3, 0) == draw(9, 0)[:3] != draw(3, 1)


def test_the_interval_is_that_of_a_hand_worked_case():
    score = Score(Task(), np.array([0.2, 0.6, 0.2, 0.6]))
    assert (score.accuracy, score.ci95) == pytest.approx((0.4, 1.96 * 0.2 / 2))


def test_too_few_classes_or_images_gives_both_numbers(pool):
    with pytest.raises(BovwError, match="takes 8 novel classes, but the split has 7"):
        Task(ways=8).draw(pool, 0)
    with pytest.raises(BovwError, match="takes 25 distinct images of each novel class, but 'c0' has 22"):
        Task(shots=10).draw(pool, 0)


def test_a_copy_counts_once_and_one_of_a_held_out_image_is_not_learned_from(tmp_path, write_gratings):
    write_gratings(tmp_path, range(2), range(4))
    shutil.copy(tmp_path / "c01/0.png", tmp_path / "c01/copy.png")
    shutil.copy(tmp_path / "c01/1.png", tmp_path / "c00/stray.png")
    corpus = Corpus(tmp_path, colour=False, jobs=1, skip_unreadable=False)
    novel = gather_pool(corpus, "novel", ["c01"], per_class=None)
    base = gather_pool(corpus, "base", ["c00"], per_class=None, without=["c01"])
    assert len(base.pictures) == len(novel.pictures) == 4
    assert len(set(base.digests + novel.digests)) == 8
    assert gather_pool(corpus, "novel", ["c01"], per_class=3).digests == novel.digests[:3]
