import os

import pytest

_SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
_VISION = _SIZES | {"image_size": 32, "patch_size": 8}
_TEXT = _SIZES | {
    "vocab_size": 12,
    "max_position_embeddings": 8,
    "pad_token_id": 0,
    "bos_token_id": 3,
    "eos_token_id": 1,
}
_SQUASH = {"size": {"height": 32, "width": 32}}
_CROP = {"size": {"shortest_edge": 36}, "crop_size": {"height": 32, "width": 32}}
_SHARE = {"size": {"shortest_edge": 32}, "crop_pct": 0.875}
#: For each family: the model's class, its settings, the image processor's class and its settings.
_FAMILIES = {
    "resnet": (
        "ResNetForImageClassification",
        {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]},
        "ConvNext",
        _SHARE,
    ),
    "convnext": (
        "ConvNextForImageClassification",
        {"num_stages": 2, "hidden_sizes": [8, 16], "depths": [1, 1]},
        "ConvNext",
        _SHARE,
    ),
    "vit": ("ViTForImageClassification", _VISION, "ViT", _SQUASH),
    "dinov2": ("Dinov2Model", _VISION, "Bit", _CROP),
    "clip": (
        "CLIPModel",
        {"vision_config": _VISION, "text_config": _TEXT, "projection_dim": 12},
        "CLIP",
        _CROP,
    ),
    "siglip": ("SiglipModel", {"vision_config": _VISION, "text_config": _TEXT}, "Siglip", _SQUASH),
}


@pytest.fixture(scope="session")
def transformers():
    pytest.importorskip("torch")
    return pytest.importorskip("transformers")


@pytest.fixture(scope="session")
def tiny(transformers, tmp_path_factory):
    """`tiny(family)` is the folder, model and image processor of a small network with random weights."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    def make(family):
        name, settings, processor_name, processing = _FAMILIES[family]
        folder, kind = tmp_path_factory.mktemp(family), getattr(transformers, name)
        torch.manual_seed(0)
        model = kind(kind.config_class(**settings)).eval()
        processor = getattr(transformers, f"{processor_name}ImageProcessorPil")(**processing)
        words = ["pad", "end", "unknown", "a", "the", "level", "slanted", "upright", "stripes"]
        splitter = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "unknown"))
        splitter.pre_tokenizer = pre_tokenizers.Whitespace()
        splitter.post_processor = processors.TemplateProcessing("$A end", special_tokens=[("end", 1)])
        for part in (
            model,
            processor,
            transformers.TokenizersBackend(tokenizer_object=splitter, pad_token="pad"),
        ):
            part.save_pretrained(folder)
        return folder, model, processor

    return make


@pytest.fixture(scope="session")
def resnet18(transformers):
    if not os.environ.get("BOVW_TEST_NETWORKS"):
        pytest.skip("downloads ResNet-18; set BOVW_TEST_NETWORKS=1")
    return "microsoft/resnet-18"
