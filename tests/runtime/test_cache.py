import os

import numpy as np
import pytest

from bovw.runtime import cache


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("BOVW_CACHE", str(tmp_path))
    return cache.Cache()


def test_the_entries_unused_for_longest_go_at_the_limit(store, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 100_000)
    for number in range(30):
        store.put({"values": np.full(1000, number)}, number)
        os.utime(store._path((number,)), (number, number))
        assert store.get(0) is not None
        assert sum(store.entries().values()) <= 100_000
    assert (store.get(1), store.get(29)["values"][0]) == (None, 29)


def test_other_code_finds_no_entry(store, monkeypatch):
    store.put({"values": np.ones(3)}, "key")
    monkeypatch.setattr(cache, "_code_version", lambda sources: "edited")
    assert store.get("key") is None


def test_clearing_leaves_the_users_own_files(store, tmp_path):
    store.put({"values": np.ones(3)}, "key")
    (tmp_path / "mine.npz").touch()
    assert (store.trim(0), store.get("key"), (tmp_path / "mine.npz").exists()) == (0, None, True)
