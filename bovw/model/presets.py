"""Named settings. Each lists what it changes in the defaults of `Settings`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bovw.model.settings import Settings, parse
from bovw.runtime.errors import BovwError

DEFAULT = "pyramid"

_SMALL_FISHER = {"root_sift": True, "encoder": "fisher", "cells": "1x1", "samples": 200, "iterations": 10}

PRESETS: dict[str, dict[str, Any]] = {
    "baseline": {"step": 8, "words": 100, "cells": "1x1"},
    "pyramid": {},
    "lazebnik": {"step": 8, "roots": False, "classifier": "intersection", "C": 3},
    "fisher": {
        "root_sift": True,
        "step": 6,
        "bin_sizes": "4+6+8+12",
        "contrast": True,
        "mirror": True,
        "encoder": "fisher",
        "words": 256,
        "cells": "1x1+3x1",
    },
    "fewshot": {
        "fuse": [
            _SMALL_FISHER | {"step": 2, "bin_sizes": "2+4+6+8", "words": 128, "pca": 64},
            _SMALL_FISHER | {"features": "opponent-sift", "bin_sizes": "2+4+8", "words": 64, "pca": 96},
        ]
    },
    "cnn": {"features": "microsoft/resnet-50", "C": 1},
    "dinov2": {"features": "facebook/dinov2-small", "C": 1},
    "siglip": {"features": "google/siglip-base-patch16-224", "C": 1},
    "fusion": {"fuse": "dinov2+siglip+fisher", "C": 3},
}


def resolve(preset: str | Settings = DEFAULT, **changes: Any) -> Settings:
    """A preset's settings with some changed. None leaves a setting as the preset has it."""
    return resolve_all(preset, [changes])[0]


def resolve_all(preset: str | Settings, variants: Sequence[dict[str, Any]]) -> list[Settings]:
    """`resolve` for each of the `variants`. A change that none of them reads is an error."""
    if not isinstance(preset, Settings):
        if str(preset).lower() not in PRESETS:
            raise BovwError(f"There is no preset {preset!r}. The presets are: {', '.join(PRESETS)}.")
        preset = Settings(**PRESETS[preset.lower()])
    changes = [{n: parse(n, value) for n, value in one.items() if value is not None} for one in variants]
    resolved = [replace(preset, **one) for one in changes]
    read = {name: None for settings in resolved for name in settings.used()}
    if unread := {name for one in changes for name in one} - read.keys() - {"fuse"}:
        raise BovwError(
            f"With these settings nothing reads {', '.join(sorted(unread))}. They read: {', '.join(read)}."
        )
    return resolved
