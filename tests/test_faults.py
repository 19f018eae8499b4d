"""Whole processes under interrupts, kills, full disks, damaged caches and memory caps."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bovw
from tests.pictures import striped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")
SMALL = "--words", 8, "--device", "cpu"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, stripes):
    monkeypatch.chdir(tmp_path)
    bovw.evaluate(stripes, words=8, cache=False)  # so that no process has kernels to compile
    monkeypatch.setenv("BOVW_CACHE", str(tmp_path / "cache"))


def start(*arguments, before="", **environment):
    """The command in a process of its own, which runs `before` first."""
    code = f"import os, resource, signal\n{before}\nfrom bovw.cli.main import main; main()"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)], env=os.environ | environment, **pipes
    )


def finish(process):
    out, err = process.communicate(timeout=100)
    assert "Traceback" not in err
    return process.returncode, out, err


def calibration(process):
    status, out, err = finish(process)
    assert status == 0, err
    return json.loads(out)["calibration_error"]


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_ctrl_c_stops_a_long_job_and_keeps_the_earlier_model(stripes):
    Path("m.bovw").write_text("earlier")
    endless = "--encoder", "fisher", "--iterations", 10_000, "--step", 1, "--samples", 2000
    before = """if True:
        import bovw.model.parts as parts
        signal.signal(signal.SIGINT, signal.default_int_handler)
        improve = parts.improve_mixture
        parts.improve_mixture = lambda *given, **named: print(flush=True) or improve(*given, **named)"""
    process = start("train", stripes, "-o", "m.bovw", *endless, before=before)
    process.stdout.readline()
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=10) == 130  # the job itself would take half an hour
    assert finish(process)[2].endswith("\nAborted!\n")
    assert files(".") == {Path("m.bovw"): b"earlier"}


def test_a_kill_while_writing_keeps_the_earlier_model(stripes):
    Path("m.bovw").write_text("earlier")
    before = "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)"
    assert finish(start("train", stripes, "-o", "m.bovw", "--no-cache", *SMALL, before=before))[0] == -9
    assert {path: text for path, text in files(".").items() if path.suffix != ".partial"} == {
        Path("m.bovw"): b"earlier"
    }


def test_a_full_disk_keeps_the_earlier_model_and_report_and_still_prints_the_result(stripes):
    result = bovw.evaluate(stripes, words=4)
    bovw.write_report(result, "kept")
    Path("kept/m.bovw").write_text("earlier")
    earlier, full = files("kept"), "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    for arguments in ("train", stripes, "-o", "kept/m.bovw"), ("evaluate", stripes, "--out", "kept"):
        status, out, err = finish(start(*arguments, *SMALL, before=full))
        assert (status, files("kept")) == (1, earlier)
        assert "Error: Cannot write" in err
    assert "Mean class accuracy 100.0%" in out


def test_runs_that_share_a_cache_or_find_it_damaged_or_have_no_home_agree(stripes, monkeypatch):
    arguments = "evaluate", stripes, *SMALL, "--seeds", 4, "--json"
    expected = bovw.evaluate(stripes, words=8, seeds=4, device="cpu", cache=False).calibration_error
    assert [calibration(process) for process in [start(*arguments), start(*arguments)]] == [expected] * 2

    entries = files("cache")
    assert len(entries) == 8
    for number, (path, content) in enumerate(entries.items()):
        middle = len(content) // 4
        path.write_bytes(
            content[:middle] + (bytes([content[middle] ^ 1]) + content[middle + 1 :]) * (number % 2)
        )
    assert calibration(start(*arguments)) == expected

    # Nothing can be made under a file, even by root. The copy of the package has no room for kernels either.
    Path("file").touch()
    for name in "BOVW_CACHE", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    shutil.copytree(Path(bovw.__file__).parent, "bovw", ignore=shutil.ignore_patterns("__pycache__"))
    Path("bovw/kernels/__pycache__").touch()
    assert calibration(start(*arguments, HOME=str(Path("file/home").resolve()))) == expected


def memory_cap(megabytes):
    """Memory that may be written. Thread pools are held small, since each thread reserves some."""
    before = f"resource.setrlimit(resource.RLIMIT_DATA, ({megabytes} << 20,) * 2)"
    return {"before": before, "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--words", 10**9), "from 1 to 65,536"),
        (("--words", 4000, "--encoder", "vlad"), "dimensions are over the limit"),
        (("--features", "edges", "--cells", "99x99"), "at most 32 a side"),
    ],
)
def test_settings_past_a_limit_are_refused_under_a_memory_cap(stripes, options, message):
    status, _, err = finish(start("evaluate", stripes, "--jobs", 2, *options, **memory_cap(700)))
    assert (status, message in err) == (1, True), err


def test_an_image_or_a_model_past_its_limit_is_refused_under_a_memory_cap(stripes):
    Image.new("1", (12_000, 12_000)).save("huge.png")
    model = Path(__file__).parent / "stored/models-1/pyramid.bovw"
    status, _, err = finish(start("predict", model, "huge.png", "--jobs", 2, **memory_cap(700)))
    assert (status, "120,000,000" in err) == (1, True), err

    content = bytearray(model.read_bytes())
    for entry in content.index(b"PK\1\2"), content.rindex(b"PK\1\2"):  # two members claim 3 GB each
        content[entry + 24 : entry + 28] = (3 << 30).to_bytes(4, "little")
    Path("huge.bovw").write_bytes(content)
    status, _, err = finish(start("predict", "huge.bovw", stripes, **memory_cap(700)))
    assert (status, "over the limit of 4 GB" in err) == (1, True), err


def test_phone_photos_train_in_less_memory_than_their_pixels_take():
    for label in "level", "upright":
        Path("photos", label).mkdir(parents=True)
        photo = Image.fromarray(np.dstack([striped(label)] * 3)).resize((4000, 3000))
        photo.save(first := Path("photos", label, "0.jpg"))
        for number in range(1, 50):
            first.with_stem(str(number)).write_bytes(first.read_bytes() + bytes(number))
    process = start("train", "photos", "-o", "m.bovw", *SMALL, "--jobs", 2, **memory_cap(1000))
    status, out, err = finish(process)  # 100 photos are 1.2 GB even in grey
    assert (status, "from 100 images" in out) == (0, True), err
