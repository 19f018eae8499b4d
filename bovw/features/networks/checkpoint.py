"""Finding a network's files, and naming their exact version."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from bovw.runtime.errors import BovwError

_PARTS = ".json", ".safetensors", ".bin"


class Checkpoint(NamedTuple):
    name: str  #: a Hugging Face name, or the absolute path of a folder or of a Places365 file
    revision: str  #: the hub's commit, or the SHA-256 of the local files

    @property
    def is_local(self) -> bool:
        return Path(self.name).is_absolute()


def find_checkpoint(name: str, revision: str = "") -> Checkpoint:
    """Pin a name, a folder or a file to its latest version, or check that it has `revision`."""
    if missing := [module for module in ("torch", "transformers") if find_spec(module) is None]:
        raise BovwError(
            f'Networks need {" and ".join(missing)}. In bovw\'s checkout, run: pip install ".[deep]"'
        )
    path = Path(name).expanduser()
    if path.exists():
        files = sorted(file for file in path.iterdir() if file.suffix in _PARTS) if path.is_dir() else [path]
        found = _digest(
            tuple((file.resolve(), file.stat().st_mtime_ns, file.stat().st_size) for file in files)
        )
        if revision not in ("", found):
            raise BovwError(
                f"{name} is not the network that was recorded: its files have changed. Restore them."
            )
        return Checkpoint(str(path.resolve()), found)
    if path.is_absolute() or name.startswith(".") or name.count("/") != 1:
        raise BovwError(f"{name}: no such network folder or file. Put it there, or give a Hugging Face name.")
    return Checkpoint(name, revision if _is_commit(revision) else _commit(name, revision))


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn whatever the hub, transformers or PyTorch raise on bad files into one clear error."""
    try:
        yield
    except (BovwError, MemoryError):
        raise
    except Exception as error:
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)[:200].rstrip(".: ")
        raise BovwError(
            f"Cannot load the network {name}: {cause}. Check its name, its files and the connection."
        ) from error


def _is_commit(revision: str) -> bool:
    return len(revision) == 40 and set(revision) <= set("0123456789abcdef")


@cache
def _commit(name: str, branch: str) -> str:
    from huggingface_hub import hf_hub_download

    with loading(name):
        return Path(hf_hub_download(name, "config.json", revision=branch or None)).parent.name


@cache
def _digest(files: tuple[tuple[Path, int, int], ...]) -> str:
    digest = hashlib.sha256()
    for path, _, _ in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
