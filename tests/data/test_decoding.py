import struct
import subprocess
import sys
import warnings
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

import bovw
from bovw.data import decoding
from bovw.data.images import UnreadableImage, inspect, load


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(9))
def test_the_exif_tag_turns_the_picture(tmp_path, picture, suffix, orientation):
    image, path = picture(), tmp_path / f"a.{suffix}"
    image.getexif()[274] = orientation
    image.save(path, exif=image.getexif())
    upright = np.array(ImageOps.exif_transpose(image))
    assert difference(load(path, colour=True), upright) < 6
    assert inspect(path)[1:] == upright.shape[1::-1]
    assert load(path).flags.c_contiguous


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, suffix):
    Image.fromarray(np.uint16([[0, 2570, 65535]])).save(tmp_path / f"a.{suffix}")
    assert load(tmp_path / f"a.{suffix}").tolist() == [[0, 10, 255]]


def test_twelve_bits_are_scaled_by_the_declared_maximum(tmp_path):
    values = np.uint16([[0, 819, 4095]])
    (tmp_path / "a.pgm").write_bytes(b"P5 3 1 4095\n" + values.astype(">u2").tobytes())
    Image.fromarray(values).save(tmp_path / "a.tif", tiffinfo={281: 4095})
    assert load(tmp_path / "a.pgm").tolist() == load(tmp_path / "a.tif").tolist() == [[0, 51, 255]]


def test_a_transparent_palette_entry_is_white(tmp_path):
    image = Image.fromarray(np.uint8([[0, 1]]))
    image.putpalette([10, 10, 10, 20, 20, 20])
    image.save(tmp_path / "a.gif", transparency=0)
    assert load(tmp_path / "a.gif").tolist() == [[255, 20]]


@pytest.mark.parametrize(
    ("suffix", "options"),
    [("jpg", {}), ("jpg", {"progressive": True}), ("png", {}), ("gif", {}), ("bmp", {}), ("webp", {})],
)
def test_a_truncated_file_is_named_and_nothing_is_printed(tmp_path, picture, capfd, suffix, options):
    path = tmp_path / f"a.{suffix}"
    picture(size=(300, 200)).save(path, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UnreadableImage, match="damaged") as caught:
        load(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert capfd.readouterr().err == ""


def test_a_jpeg_that_lost_its_middle_is_refused(tmp_path, picture):
    picture(size=(300, 200)).save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[:2000] + b"\xff\xd9")
    with pytest.raises(UnreadableImage, match="truncated"):
        load(path)


def test_padding_and_damaged_metadata_cost_no_pixels_and_no_warning(put, capfd):
    path = put("a.jpg") / "a.jpg"
    sound, data = load(path), path.read_bytes()
    exif = b"Exif\0\0II*\0\x08\0\0\0\x09\0"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        filters = list(warnings.filters)
        for flawed in (
            data[:-2] + b"\1" * 40 + data[-2:],
            data[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + data[2:],
        ):
            path.write_bytes(flawed)
            assert difference(load(path), sound) < 0.5
        assert warnings.filters == filters
    assert (caught, capfd.readouterr().err) == ([], "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.heic", b"\0\0\0\x18ftypheic" + bytes(40), "cannot read HEIC"),
        ("a.jpg", b"\0\0\0\x18ftypheic" + bytes(40), "cannot read HEIC"),
        ("a.NEF", b"II*\0" + bytes(40), "cannot read NEF"),
        ("a.jpg", b"<html>Not found</html>", "not an image"),
        ("a.jpg", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n%%EndComments\n", "not an image"),
        ("a.jpg", b"", "empty"),
        ("a.jpg", None, "No such file"),
    ],
)
def test_the_header_alone_tells_why_a_file_is_unusable(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableImage, match=f"{name}: .*{cause}"):
        inspect(tmp_path / name)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_huge_images_are_refused_or_reduced_within_100_megabytes(tmp_path, put):
    jpeg = (put("a.jpg") / "a.jpg").read_bytes()
    at = jpeg.index(b"\xff\xc0") + 5
    (tmp_path / "huge.jpg").write_bytes(jpeg[:at] + struct.pack(">HH", 60_000, 60_000) + jpeg[at + 4 :])
    Image.new("RGB", (1, 1)).save(tmp_path / "a.png")
    png = (tmp_path / "a.png").read_bytes()
    for side in (11_000, 100_000):
        header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
        (tmp_path / f"{side}.png").write_bytes(png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:])
    with (tmp_path / "long.jpg").open("wb") as file:
        file.truncate(decoding.MAX_FILE_BYTES + 1)
    Image.new("L", (10_000, 10_000)).save(tmp_path / "photo.jpg")
    script = """
import resource, sys, cv2, PIL.Image
from bovw.data.images import UnreadableImage, load
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 100_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        print(load(path, 250_000, colour=True).shape)
    except UnreadableImage as error:
        print("over the limit" in str(error))
"""
    files = [tmp_path / name for name in ("huge.jpg", "11000.png", "100000.png", "long.jpg", "photo.jpg")]
    run = subprocess.run(
        [sys.executable, "-c", script, *files],
        capture_output=True,
        text=True,
        cwd=Path(bovw.__file__).parents[1],
    )
    assert (run.stdout.splitlines(), run.stderr) == (["True"] * 4 + ["(500, 500, 3)"], "")


def test_real_photos_in_eight_orientations_are_one_picture(real_data):
    first, *others = (load(path, 10_000) for path in sorted((real_data("formats") / "exif").glob("*.jpg")))
    assert len(others) == 7
    assert max(difference(first, other) for other in others) < 15


def test_one_real_portrait_in_every_format_is_one_picture(real_data):
    folder = real_data("formats") / "other"
    errors = [difference(load(path), load(folder / "hopper.png")) for path in folder.glob("hopper*")]
    assert len(errors) == 9
    assert max(errors) < 6


def test_real_files_of_every_format_match_opencv_laid_over_white(real_data):
    paths = [path for path in real_data("formats").glob("*/*.*") if path.parent.name != "exif"]
    paths.remove(real_data("formats") / "other/hopper.Lab.tif")  # OpenCV gets its colours wrong
    assert len(paths) > 45
    for path in paths:
        data = np.fromfile(path, np.uint8)
        if "cmyk" in path.name:  # the TIFF holds the same picture as the JPEG
            data = np.fromfile(path.with_name("pil_sample_cmyk.jpg"), np.uint8)
        expected = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
        if expected is None and data[:3].tobytes() == b"GIF":  # older OpenCV reads none
            continue
        expected = np.atleast_3d(expected / np.iinfo(expected.dtype).max)
        if expected.shape[2] == 4:
            expected = expected[..., :3] * expected[..., 3:] + 1 - expected[..., 3:]
        expected = np.broadcast_to(255 * expected[..., ::-1], (*expected.shape[:2], 3))
        assert difference(load(path, colour=True), expected) < 2, path
