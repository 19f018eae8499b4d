"""Running a pretrained image network, for one vector an image or for one at each place in it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bovw.features.networks.checkpoint import Checkpoint, loading
from bovw.features.networks.preprocessing import Preprocessing
from bovw.runtime.errors import BovwError
from bovw.runtime.shared_setting import SharedSetting

#: For each kind of checkpoint: transformers' class for its image half, and that class's options.
_CLASSES: dict[str, tuple[str, dict[str, Any]]] = {
    "resnet": ("ResNetModel", {}),
    "convnext": ("ConvNextModel", {}),
    "vit": ("ViTModel", {"add_pooling_layer": False}),
    "dinov2": ("Dinov2Model", {}),
    "clip": ("CLIPVisionModelWithProjection", {}),
    "siglip": ("SiglipVisionModel", {}),
}
_lock = threading.Lock()


class Hardware(NamedTuple):
    """Everything about where a network runs that changes its output."""

    device: str
    precision: str
    libraries: str


@cache
def choose_hardware(device: str, precision: str) -> Hardware:
    """`device` is auto, cpu or cuda. The precision auto is bfloat16 where the hardware computes in it."""
    import torch

    has_gpu = device != "cpu" and torch.cuda.is_available()
    if device == "cuda" and not has_gpu:
        raise BovwError(
            "Cannot run the network on cuda: this PyTorch sees no GPU. Install a CUDA build of it."
        )
    if precision == "auto":
        from bovw.kernels.jit import target_has

        is_native = torch.cuda.get_device_capability()[0] >= 8 if has_gpu else target_has("avx512bf16")
        precision = "bfloat16" if is_native else "float32"
    return Hardware(
        "cuda" if has_gpu else "cpu", precision, f"{torch.__version__} {metadata.version('transformers')}"
    )


class Outputs(NamedTuple):
    pooled: np.ndarray  #: (images, d) float32
    local: np.ndarray  #: (images, rows, columns, d) float32: the feature map or the patch tokens


class Network:
    """Safe to call from many threads. A call uses one core, so one thread decodes while another computes."""

    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        import torch

        self._dtype, self._device = getattr(torch, hardware.precision), hardware.device
        with loading(checkpoint.name), quiet_transformers():
            self.kind, model, self.preprocessing = _load(checkpoint)
        if self.kind == "resnet":
            _fold_normalisation(model.eval())
        self._model = model.eval().to(self._device, self._dtype, memory_format=torch.channels_last)

    def __call__(self, images: Sequence[np.ndarray], view: int | None = None) -> Outputs:
        """`images` are RGB bytes."""
        import torch

        with _one_core_a_thread, torch.inference_mode():
            torch.set_num_threads(1)  # OpenMP keeps a count for each thread
            pixels = torch.from_numpy(np.stack([self.preprocessing(image, view) for image in images]))
            output = self._model(pixel_values=pixels.permute(0, 3, 1, 2).to(self._device, self._dtype))
            local = output.last_hidden_state.float()
            if local.ndim == 4:
                pooled, local = local.mean(dim=(2, 3)), local.permute(0, 2, 3, 1)
            else:
                rows, columns = (side // self._model.config.patch_size for side in self.preprocessing.crop)
                first, local = local[:, 0], local[:, -rows * columns :]
                if self.kind == "dinov2":
                    pooled = torch.cat([first, local.mean(dim=1)], dim=1)
                else:
                    pooled = output.get("image_embeds", output.get("pooler_output", first))
                local = local.reshape(len(images), rows, columns, -1)
            return Outputs(pooled.float().cpu().numpy(), local.cpu().numpy())


def open_network(checkpoint: Checkpoint, hardware: Hardware) -> Network:
    """The network, loaded once however many threads ask."""
    with _lock:
        return _remembered(checkpoint, hardware)


_remembered = lru_cache(maxsize=4)(Network)


def from_pretrained(loader: Any, checkpoint: Checkpoint, **options: Any) -> Any:
    """Never runs code that came with a checkpoint."""
    revision = "main" if checkpoint.is_local else checkpoint.revision
    return loader.from_pretrained(checkpoint.name, revision=revision, trust_remote_code=False, **options)


def load_whole(class_name: str, checkpoint: Checkpoint, **options: Any) -> Any:
    """A model in float32. transformers would fill missing weights with noise; this refuses."""
    import transformers

    loader = getattr(transformers, class_name)
    model, report = from_pretrained(loader, checkpoint, dtype="float32", output_loading_info=True, **options)
    if missing := [name for name in report["missing_keys"] if not name.endswith("num_batches_tracked")]:
        raise BovwError(
            f"The network {checkpoint.name} lacks weights, such as {min(missing)}. Give a whole one."
        )
    return model


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """It reports every head that we do not load."""
    from transformers.utils import logging

    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()


def _load(checkpoint: Checkpoint) -> tuple[str, Any, Preprocessing]:
    if checkpoint.is_local and Path(checkpoint.name).is_file():
        from bovw.features.networks import places365

        return "resnet", places365.load_places365(checkpoint.name), places365.PREPROCESSING
    from transformers import AutoConfig, AutoImageProcessor

    config = from_pretrained(AutoConfig, checkpoint)
    kind = config.model_type.removesuffix("_vision_model")
    if kind not in _CLASSES:
        raise BovwError(
            f"The network {checkpoint.name} is of the kind {kind}. bovw takes {', '.join(_CLASSES)}."
        )
    class_name, options = _CLASSES[kind]
    if config.model_type == "clip":  # the image half's own setting is a default, not the checkpoint's
        options = {"projection_dim": config.projection_dim}
    processor = from_pretrained(AutoImageProcessor, checkpoint, backend="pil")
    return kind, load_whole(class_name, checkpoint, **options), Preprocessing.of(processor)


def _fold_normalisation(model: Any) -> None:
    """Batch normalisation is a fixed scale and shift now, so the convolution before it can do both."""
    import torch

    for layer in [layer for layer in model.modules() if hasattr(layer, "normalization")]:
        layer.convolution = torch.nn.utils.fuse_conv_bn_eval(layer.convolution, layer.normalization)
        layer.normalization = torch.nn.Identity()


@contextmanager
def _restoring_threads() -> Iterator[None]:
    import torch

    threads = torch.get_num_threads()
    try:
        yield
    finally:
        torch.set_num_threads(threads)


_one_core_a_thread = SharedSetting(_restoring_threads)
