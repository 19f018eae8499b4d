"""Where bovw keeps things between runs."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """`BOVW_CACHE`, or the user's cache folder. Everything in it can be computed again."""
    return Path(os.environ.get("BOVW_CACHE") or platformdirs.user_cache_dir("bovw")).expanduser()


def kernel_folder() -> Path:
    """Holds compiled kernels. They belong to the installation, so `BOVW_CACHE` does not move them."""
    return platformdirs.user_cache_path("bovw") / "kernels"


def data_folder() -> Path:
    """`BOVW_DATA`, or the user's data folder. Holds the known datasets, a folder each by name."""
    return Path(os.environ.get("BOVW_DATA") or platformdirs.user_data_dir("bovw")).expanduser()
