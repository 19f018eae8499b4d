import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import bovw
from bovw.model.file import VERSION
from tests.pictures import labelled

#: What each format looked like when it was released. Never write these again.
STORED = Path(__file__).parents[1] / "stored"
NEW, TRUTH = labelled(2, seed=100)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_stored_models_of_every_format_give_their_recorded_probabilities(version):
    recorded = json.loads((STORED / f"models-{version}" / "probabilities.json").read_text())
    assert len(recorded) >= 3
    for name, expected in recorded.items():
        model = bovw.load(STORED / f"models-{version}" / name)
        np.testing.assert_allclose(model.predict_proba(NEW), expected, atol=0.01, err_msg=name)


def edited(tmp_path, header=None, **changes):
    arrays = dict(np.load(STORED / "models-1" / "pyramid.bovw"))
    text = json.dumps(json.loads(arrays["header"].tobytes()) | (header or {}))
    arrays |= {"header": np.frombuffer(text.encode(), np.uint8)} | changes
    np.savez(tmp_path / "edited.npz", **{name: array for name, array in arrays.items() if array is not None})
    return tmp_path / "edited.npz"


def test_a_newer_format_or_setting_is_refused_by_name(tmp_path):
    with pytest.raises(bovw.BovwError, match=rf"edited\.npz has model format {VERSION + 1}.*Upgrade"):
        bovw.load(edited(tmp_path, {"version": VERSION + 1}))
    with pytest.raises(bovw.BovwError, match=r"the setting 'novelty'.*Upgrade"):
        bovw.load(edited(tmp_path, {"settings": {"novelty": 1}}))


@pytest.mark.parametrize(
    "changes",
    [
        {"header": {"classes": ["a", "a", "b"]}},
        {"header": {"classes": ["a", "b"]}},
        {"header": {"area": 10**12}},
        {"header": {"settings": {"words": 9}}},
        {"header": {"format": "other"}},
        {"0.centres": None},
        {"classifier.bias": np.array([0, np.nan, 0])},
        {"classifier.weights": np.zeros((3, 5))},
    ],
    ids=str,
)
def test_parts_that_do_not_fit_are_refused(tmp_path, changes):
    assert bovw.load(edited(tmp_path)).score(NEW, TRUTH) == 1
    with pytest.raises(bovw.BovwError, match="damaged"):
        bovw.load(edited(tmp_path, **changes))


def test_a_cut_or_flipped_file_is_refused_or_unharmed(tmp_path):
    whole, path = (STORED / "models-1" / "pyramid.bovw").read_bytes(), tmp_path / "model"
    expected, refused = bovw.load(STORED / "models-1" / "pyramid.bovw").predict_proba(NEW[:1]), 0
    for at in range(0, len(whole), 37):
        for content in whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]:
            path.write_bytes(content)
            try:
                model = bovw.load(path)
            except bovw.BovwError:
                refused += 1
            else:  # such as a date in the zip's directory
                np.testing.assert_array_equal(model.predict_proba(NEW[:1]), expected)
    assert refused > 1.7 * len(whole) / 37


def test_a_pickle_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "plain").write_bytes(pickle.dumps(Trap()))
    for path in tmp_path / "plain", edited(tmp_path, **{"classifier.bias": np.array([Trap()])}):
        with pytest.raises(bovw.BovwError, match="not a bovw model"):
            bovw.load(path)
    assert not (tmp_path / "ran").exists()
