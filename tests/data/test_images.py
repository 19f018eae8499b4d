import hashlib
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

from bovw.data.images import UnreadableImage, inspect, load


def test_a_file_is_known_by_its_bytes(put):
    path = put("é/厨房.jpg") / "é/厨房.jpg"
    assert inspect(str(path)) == (hashlib.sha256(path.read_bytes()).hexdigest(), 96, 64)


def test_an_array_is_known_by_its_shape_type_and_values():
    array = np.arange(24, dtype=np.uint8).reshape(4, 6)
    others = [array.reshape(6, 4), array.view(np.int8), array[::-1]]
    assert inspect(array) == inspect(np.asfortranarray(array))
    assert inspect(array)[1:] == (6, 4)
    assert len({inspect(each).digest for each in [array, *others]}) == 4


@pytest.mark.parametrize(
    ("shape", "area", "expected"),
    [
        ((60, 80), 1200, (30, 40)),
        ((60, 80), 19200, (120, 160)),
        ((1, 1), 100, (10, 10)),
        ((1, 100_000), 400, (1, 400)),
        ((100_000, 2), 400, (400, 1)),
    ],
)
def test_resizing_keeps_the_shape_and_reaches_the_area(shape, area, expected):
    assert load(np.zeros(shape, np.uint8), area).shape == expected


def test_shrinking_averages_detail_instead_of_aliasing_it():
    stripes = np.tile(np.uint8([0, 240, 0]), (30, 10))
    assert (load(stripes, 100) == 80).all()


def test_an_image_of_nearly_the_right_area_is_untouched(picture):
    grey = np.array(picture().convert("L"))
    assert np.array_equal(load(grey, grey.size + 20), grey)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_large_turned_jpeg_shrinks_to_the_original_picture(tmp_path, picture, mode):
    exif = Image.Exif()
    exif[274] = 6
    large = picture(size=(1920, 1280)).transpose(Image.Transpose.ROTATE_90)
    large.convert(mode).save(tmp_path / "large.jpg", exif=exif)
    assert np.abs(load(tmp_path / "large.jpg", 96 * 64) - np.array(picture().convert("L"), int)).mean() < 1.5


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_an_array_gives_the_pixels_of_its_png(tmp_path, picture, mode, colour):
    image = picture()
    image.putalpha(picture("alpha").convert("L"))
    image.convert(mode).save(tmp_path / "a.png")
    pixels = load(np.asarray(image.convert(mode)), colour=colour)
    assert pixels.flags.c_contiguous and pixels.flags.writeable and pixels.dtype == np.uint8
    assert np.array_equal(pixels, load(tmp_path / "a.png", colour=colour))


def test_channels_are_red_green_blue_and_alpha_lies_over_white():
    rgba = np.uint8([[[255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 0, 0], [0, 0, 0, 128]]])
    assert load(rgba).tolist() == [[76, 29, 255, 127]]


def test_every_numeric_type_means_the_same_picture():
    grey = np.arange(256, dtype=np.uint8).reshape(16, 16)
    for form in (grey / 255, grey.astype("f4"), grey.astype(int), grey.astype("u2") * 257, grey[..., None]):
        assert np.array_equal(load(form), grey)
    assert np.array_equal(load(grey > 9), (grey > 9) * 255)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.array([[0.5, np.nan]]), "NaN"),
        (np.array([[-1.0, 1.0]]), "from -1 to 1"),
        (np.array([[0.0, 1.4]]), "from 0 to 1.4"),
        (np.array([[0, 4095]]), "from 0 to 4095"),
        (np.zeros((3, 32, 32)), "channels"),
        (np.zeros((0, 5)), "shape"),
        (np.array([["a"]]), "bytes or floats"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "limit"),
        (3, "path or a NumPy array"),
    ],
)
def test_what_is_no_image_is_refused(source, cause):
    with pytest.raises(UnreadableImage, match=cause):
        load(source)


@pytest.mark.skipif(sys.platform == "darwin", reason="OpenCV ignores the thread count on macOS")
def test_opencv_has_one_thread_while_resizing_and_the_users_count_afterwards(monkeypatch):
    before, during, resize = cv2.getNumThreads(), set(), cv2.resize

    def watched(*args, **options):
        during.add(cv2.getNumThreads())
        return resize(*args, **options)

    monkeypatch.setattr(cv2, "resize", watched)
    cv2.setNumThreads(3)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda area: load(np.zeros((500, 500), np.uint8), area), range(1000, 1040)))
        assert cv2.getNumThreads() == 3
    finally:
        cv2.setNumThreads(before)
    assert during == {1}
