"""Zip files, among them a wheel of the running bovw, which no package index holds."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from importlib import metadata, resources
from pathlib import Path

from bovw import __version__
from bovw.data.tables import format_csv
from bovw.runtime.errors import BovwError

WHEEL = f"bovw-{__version__}-py3-none-any.whl"


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same archive. Those that start with #! are executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or the mode would not count
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            packed = name.endswith((".jpg", ".npz", ".whl"))
            archive.writestr(entry, content, zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def files_under(folder: Path, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.rglob("*")):
        below = path.relative_to(folder)
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in below.parts):
            yield prefix + below.as_posix(), path.read_bytes()


def build_wheel() -> bytes:
    """Pack the installed files, less the solution. That takes no source tree, build tool or network."""
    try:
        installed = metadata.metadata("bovw")
    except metadata.PackageNotFoundError:
        raise BovwError("bovw must be installed to pack itself. Run `pip install .` in its folder.") from None
    files = dict(files_under(Path(__file__).parents[1], "bovw/"))
    files.update(files_under(Path(str(resources.files("bovw.data_manifests"))), "bovw/data_manifests/"))
    files.pop("bovw/teaching/solution.py", None)

    fields = ["Metadata-Version: 2.1", "Name: bovw", f"Version: {__version__}"]
    for name in ("Summary", "Requires-Python", "Requires-Dist", "Provides-Extra"):
        fields += [f"{name}: {value}" for value in installed.get_all(name, [])]
    info = f"bovw-{__version__}.dist-info"
    files[f"{info}/METADATA"] = "\n".join([*fields, ""]).encode()
    files[f"{info}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: bovw\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    files[f"{info}/entry_points.txt"] = b"[console_scripts]\nbovw = bovw.cli.main:main\n"
    record = [(name, _digest(content), len(content)) for name, content in files.items()]
    files[f"{info}/RECORD"] = format_csv((f"{info}/RECORD", "", ""), record).encode()
    return zipped(files)


def _digest(content: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
