import numpy as np
from PIL import ImageEnhance

from bovw.data.likeness import SAME_PICTURE, group_alike, signature, thumbnail


def test_a_signature_survives_resizing_and_dimming_but_tells_pictures_apart(picture):
    changed = ImageEnhance.Brightness(picture("a").resize((300, 200))).enhance(0.6)
    a, same, other = (
        signature(thumbnail(np.array(image))) for image in (picture("a"), changed, picture("b"))
    )
    assert a @ same > SAME_PICTURE
    assert a @ other < 0.6


def test_sorting_finds_the_pairs_that_comparing_all_finds():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2000, 63))
    rows[1000:1200] = rows[:200] + rng.uniform(0, 0.4, (200, 1)) * rows[1000:1200]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    pairs = np.argwhere(np.triu(rows @ rows.T, 1) >= SAME_PICTURE).tolist()
    assert 100 < len(pairs) < 200
    assert group_alike(rows) == pairs


def test_many_frames_of_one_picture_are_one_group_and_flat_pictures_are_none():
    rows = np.vstack([np.full((500, 63), 63**-0.5), [signature(np.full((32, 32), 200, np.uint8))] * 3])
    assert group_alike(rows) == [list(range(500))]
