"""The model file: an .npz of plain arrays and a JSON header. docs/formats.md describes it."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from bovw import __version__
from bovw.classify.validation import Validation
from bovw.data.pictures import MAX_AREA
from bovw.model import values
from bovw.model.classifiers import make_scorer
from bovw.model.parts import make_encoder
from bovw.model.pipeline import Model
from bovw.model.resources import Resources
from bovw.model.settings import DECLARATIONS, Settings
from bovw.runtime.arrays import Arrays, read_arrays, write_arrays
from bovw.runtime.errors import BovwError
from bovw.runtime.files import check_writable

FORMAT, VERSION = "bovw-model", 1


class _NewerFormat(BovwError):
    pass


def check_replaceable(path: str | os.PathLike[str]) -> None:
    """Raise unless a model can go to `path`. It may replace a model, but a slip must not cost a photo."""
    check_writable(path, is_folder=False)
    if Path(path).is_file() and Path(path).stat().st_size and Path(path).suffix != ".bovw":
        try:
            load_model(path)
        except BovwError:
            raise BovwError(f"{path} exists and is not a model. Choose another name, or remove it.") from None


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    check_replaceable(path)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "settings": model.settings.used(),
        "area": model.area,
        "classes": model.classes,
        "validation": model.validation._asdict(),
    }
    arrays = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    for prefix, part in (*enumerate(model.vocabularies), ("classifier", model.classifier)):
        arrays |= {f"{prefix}.{name}": array for name, array in part.items()}
    write_arrays(path, arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model and check that its parts fit together."""
    try:
        arrays = read_arrays(path)
        return _checked(_assemble(json.loads(arrays["header"].tobytes()), arrays))
    except _NewerFormat as error:
        raise BovwError(f"{path} {error}. Upgrade bovw to open it.") from None
    except Exception as error:  # zipfile, NumPy and JSON raise many types on damaged bytes
        if isinstance(error, OSError) and error.filename:
            raise BovwError(f"Cannot read the model {path}: {error.strerror}. Check the path.") from error
        cause = f" ({str(error).rstrip('.')})" if isinstance(error, BovwError) else ""
        raise BovwError(
            f"{path} is damaged or is not a bovw model{cause}. Restore it, or make one with `bovw train`."
        ) from error


def _assemble(header: dict[str, Any], arrays: Arrays) -> Model:
    if header["format"] != FORMAT:
        raise ValueError(header["format"])
    if header["version"] > VERSION:
        raise _NewerFormat(
            f"has model format {header['version']}, and this bovw reads formats up to {VERSION}"
        )
    if unknown := [name for name in header["settings"] if name not in DECLARATIONS]:
        raise _NewerFormat(f"was written by bovw {header['written_by']} with the setting {unknown[0]!r}")

    def part(prefix: object) -> Arrays:
        return {
            name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(f"{prefix}.")
        }

    settings = Settings(**header["settings"])
    return Model(
        settings,
        values.whole(1, MAX_AREA).read("area", header["area"]),
        tuple(map(part, range(len(settings.channels())))),
        tuple(header["classes"]),
        part("classifier"),
        Validation(**header["validation"]),
    )


def _checked(model: Model) -> Model:
    if len(model.classes) < 2 or list(model.classes) != sorted(set(model.classes)):
        raise BovwError("its classes are not two or more distinct labels in order")
    if not 0 < model.validation.temperature < np.inf:
        raise BovwError("its temperature is not a positive number")
    device = Resources("cpu").device
    channels = zip(model.settings.channels(), model.vocabularies, strict=True)
    dimensions = sum(make_encoder(channel, vocabulary, device).dimensions for channel, vocabulary in channels)
    make_scorer(model.settings, model.classifier, len(model.classes), dimensions, device)
    return model
