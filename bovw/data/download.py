"""Downloading a known dataset so that its folder appears whole or not at all."""

import hashlib
import tempfile
import zipfile
import zlib
from pathlib import Path

import pooch

from bovw.data.pins import Pins
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import Advance, log, stage

_TIMEOUT_SECONDS = 30
_MEGABYTE = 1_000_000
_LARGEST_IMAGE = 20 * _MEGABYTE  # anything larger in an archive is not one of ours, and is not unpacked


def download(pins: Pins, folder: Path) -> None:
    """Try each address until one yields every pinned image, and lay those out as the manifest names them."""
    failures = []
    try:
        target = folder.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        for address in pins.addresses:
            with tempfile.TemporaryDirectory(".partial", f".{folder.name}-", target.parent) as scratch:
                archive, images = Path(scratch, "archive.zip"), Path(scratch, "images")
                if failure := _get(address, archive) or _unpack(pins, archive, images):
                    log.warning(f"Could not use {address}: {failure}.")
                    failures.append(f"\n  {address}: {failure}")
                    continue
                _publish(images, target)
                return
    except OSError as error:
        raise BovwError(
            f"Cannot write {folder}: {error.strerror or error}. Set BOVW_DATA to another folder."
        ) from error
    raise BovwError(
        f"Could not download {folder.name}. Check the connection, or get one of these by other means and "
        f"unpack it into {folder}:{''.join(failures)}"
    )


def _get(address: str, archive: Path) -> str | None:
    """Download, and return the reason if the other end failed."""
    from requests import HTTPError, RequestException

    log.info(f"Downloading {address}")
    try:
        with stage("Downloading (MB)") as advance:
            get = pooch.HTTPDownloader(_Megabytes(advance), chunk_size=_MEGABYTE, timeout=_TIMEOUT_SECONDS)
            get(address, archive, None)
    except HTTPError as error:
        return str(error).partition(" for url")[0]
    except RequestException as error:
        return f"the connection failed ({type(error).__name__})"
    return None


def _unpack(pins: Pins, archive: Path, folder: Path) -> str | None:
    """Write the pinned images, and return the reason if any is absent. The archive's own names are unused."""
    missing = set(range(len(pins.images)))
    try:
        with zipfile.ZipFile(archive) as members, stage("Verifying images", len(missing)) as advance:
            for member in members.infolist():
                data = members.read(member) if member.file_size <= _LARGEST_IMAGE else b""
                for row in missing.intersection(pins.rows.get(hashlib.sha256(data).hexdigest(), [])):
                    path = folder / pins.images[row].path
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(data)
                    missing.remove(row)
                    advance(1)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        return f"not a sound zip file ({error})"
    return f"{len(missing):,} of {len(pins.images):,} images are missing or altered" if missing else None


def _publish(images: Path, target: Path) -> None:
    if target.is_dir():
        if any(target.iterdir()):
            return  # another run finished first
        target.rmdir()
    images.rename(target)


class _Megabytes:
    """The progress bar that pooch expects. It ends by resetting the bar and filling it again."""

    total = 0

    def __init__(self, advance: Advance) -> None:
        self._advance: Advance | None = advance

    def update(self, size: int) -> None:
        if self._advance:
            self._advance(1)

    def reset(self) -> None:
        self._advance = None

    def close(self) -> None:
        pass
