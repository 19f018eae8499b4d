import errno
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from bovw.data import download, pins
from bovw.data.known import fetch
from bovw.runtime.errors import BovwError


@pytest.fixture
def serve(small_scene15, monkeypatch):
    """Make each body an address of the small set. None is a 404, and a `bytearray` breaks off halfway."""
    bodies, asked = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(int(self.path[1:]))
            if (body := bodies[asked[-1]]) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if isinstance(body, bytearray) else body)

        def log_message(self, *args):
            pass

    def offer(*offered):
        bodies.extend(offered)
        addresses = [f"http://127.0.0.1:{server.server_port}/{number}" for number in range(len(bodies))]
        about = pins.FOLDER / "scene15.toml"
        about.write_text(about.read_text().replace("[]", json.dumps(addresses)))
        return asked

    monkeypatch.delenv("BOVW_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield offer
        server.shutdown()


@pytest.fixture
def course(small_scene15):
    return {name: data for name, data in small_scene15.items() if name != "original"}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def content(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def test_a_repository_archive_yields_only_the_images_and_is_fetched_once(serve, course, tmp_path):
    files = {f"repo-1bbc/data/{name}": data for name, data in course.items()}
    asked = serve(zipped(files | {"repo-1bbc/main.py": b"x", "../outside.txt": b"x"}))
    assert fetch("scene15") == fetch("scene15") == tmp_path / "known/scene15"
    assert content(tmp_path / "known") == {f"scene15/{name}": data for name, data in course.items()}
    assert asked == [0]


def test_the_authors_archive_is_laid_out_as_the_course_split(serve, course, small_scene15, tmp_path):
    course["test/Coast/3.jpg"] = small_scene15["original"]
    serve(zipped({"MIT" + name.partition("/")[2].lower(): data for name, data in course.items()}))
    (tmp_path / "known/scene15").mkdir(parents=True)
    assert content(fetch("scene15")) == course


def test_addresses_are_tried_in_turn_until_one_has_every_image(serve, course):
    altered = zipped(course | {"train/Coast/1.jpg": b"other"})
    asked = serve(None, b"<html>", bytearray(zipped(course)), altered, zipped(course), None)
    assert content(fetch("scene15")) == course
    assert asked == [0, 1, 2, 3, 4]


def test_when_all_fail_each_cause_is_given_and_nothing_is_left(serve, course, tmp_path):
    serve(None, b"<html>", bytearray(zipped(course)), zipped(course | {"train/Coast/1.jpg": b"other"}))
    with pytest.raises(BovwError, match=r"(?s)/0: 404.*/1: not a sound zip.*/2: the conn.*/3: 1 of 8 images"):
        fetch("scene15")
    assert list((tmp_path / "known").iterdir()) == []


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "Full"), BovwError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_full_disk_or_an_interrupt_leaves_nothing(serve, course, tmp_path, monkeypatch, fault, raised):
    def fail(path, data):
        path.touch()
        raise fault

    serve(zipped(course))
    monkeypatch.setattr(Path, "write_bytes", fail)
    with pytest.raises(raised):
        fetch("scene15")
    assert list((tmp_path / "known").iterdir()) == []


def test_a_copy_that_another_run_finished_first_is_kept(serve, course, put):
    serve(zipped(course))
    folder = put("known/scene15/theirs.jpg") / "known/scene15"
    download.download(pins.read_pins("scene15"), folder)
    assert list(content(folder.parent)) == ["scene15/theirs.jpg"]
