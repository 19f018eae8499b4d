import os
from pathlib import Path

import pytest

from tests.pictures import write_classes

REAL_DATA = Path(os.environ["BOVW_DATA"]).resolve() if os.environ.get("BOVW_DATA") else None


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test reaches the network, or the user's cache or datasets."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOVW_OFFLINE", "1")
        patch.setenv("BOVW_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("BOVW_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """`real_data("scene15")` is that folder under BOVW_DATA. The test is skipped without it."""

    def find(name):
        if REAL_DATA is None or not (REAL_DATA / name).is_dir():
            pytest.skip(f"needs {name} under BOVW_DATA")
        return REAL_DATA / name

    return find


@pytest.fixture(scope="session")
def stripes(tmp_path_factory):
    """A folder of three classes, with 8 training and 4 test images each. Tests must not change it."""
    return write_classes(tmp_path_factory.mktemp("sets") / "stripes")


@pytest.fixture(scope="session")
def vlfeat():
    from benchmarks import vlfeat

    if not vlfeat.is_installed():
        pytest.skip("needs VLFeat (Debian's libvlfeat-dev)")
    return vlfeat
