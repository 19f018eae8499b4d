"""The Places365 project's ResNet checkpoints, loaded into transformers' ResNet.

A file holds a `state_dict` with torchvision's names, behind `module.`. The two libraries build the same
network, so only the names differ.
"""

import re
from typing import Any

from PIL import Image

from bovw.features.networks.preprocessing import Preprocessing
from bovw.runtime.errors import BovwError

PREPROCESSING = Preprocessing(
    (256, 256), (224, 224), Image.Resampling.BILINEAR, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
)

_KINDS = {"conv": "convolution", "bn": "normalization", "0": "convolution", "1": "normalization"}


def load_places365(path: str) -> Any:
    import torch
    from transformers import ResNetConfig, ResNetModel

    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)["state_dict"]
    except Exception as error:
        raise BovwError(
            f"{path} is not a file of plain weights with a state_dict. Give a *_places365.pth.tar, or a "
            "folder that transformers saved. Files that hold other Python objects are never loaded."
        ) from error
    weights = {name.removeprefix("module."): tensor for name, tensor in stored.items()}
    blocks = [
        {name.split(".")[1] for name in weights if name.startswith(f"layer{stage}.")} for stage in "1234"
    ]
    is_bottleneck = "layer1.0.conv3.weight" in weights
    config = ResNetConfig(
        depths=[max(1, len(names)) for names in blocks],
        hidden_sizes=[64 * 2**stage * (4 if is_bottleneck else 1) for stage in range(4)],
        layer_type="bottleneck" if is_bottleneck else "basic",
    )
    model = ResNetModel(config)
    try:
        model.load_state_dict(
            {_rename(n): t for n, t in weights.items() if not n.startswith("fc.")}, strict=True
        )
    except RuntimeError as error:
        raise BovwError(f"{path} is not a whole ResNet: {' '.join(str(error).split()[6:])[:200]}") from error
    return model


def _rename(name: str) -> str:
    if match := re.fullmatch(r"(conv|bn)1\.(\w+)", name):
        return f"embedder.embedder.{_KINDS[match[1]]}.{match[2]}"
    if match := re.fullmatch(r"layer(\d)\.(\d+)\.(?:(conv|bn)(\d)|downsample\.([01]))\.(\w+)", name):
        part = f"layer.{int(match[4]) - 1}.{_KINDS[match[3]]}" if match[3] else f"shortcut.{_KINDS[match[5]]}"
        return f"encoder.stages.{int(match[1]) - 1}.layers.{match[2]}.{part}.{match[6]}"
    return name
