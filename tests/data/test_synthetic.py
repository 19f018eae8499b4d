from bovw.data import synthetic
from bovw.data.images import inspect
from bovw.data.layouts import open_dataset


def test_a_seed_paints_one_set_of_distinct_scenes_that_opens_as_a_folder(tmp_path, rows, monkeypatch):
    monkeypatch.setattr(synthetic, "IMAGES_PER_CLASS", {"test": 1, "train": 2})
    sets = [synthetic.write_scenes(tmp_path / str(n), seed=seed) for n, seed in enumerate([0, 0, 1])]
    first, again, other = ([inspect(path).digest for path in dataset.paths] for dataset in sets)
    assert first == again
    assert len({*first, *other}) == 2 * 6 * 3
    assert rows(sets[0]) == rows(open_dataset(tmp_path / "0"))
    assert [len(side) for side in sets[0].splits[0]] == [12, 6]
