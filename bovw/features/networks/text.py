"""The text half of CLIP and SigLIP, which puts sentences in the same space as images."""

from collections.abc import Sequence

import numpy as np

from bovw.features.networks.checkpoint import Checkpoint, loading
from bovw.features.networks.network import Hardware, from_pretrained, load_whole, quiet_transformers
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import stage
from bovw.runtime.workers import slices

_CLASSES = {"clip": "CLIPModel", "siglip": "SiglipModel"}


def embed_sentences(
    checkpoint: Checkpoint, hardware: Hardware, sentences: Sequence[str]
) -> tuple[np.ndarray, float]:
    """(sentences, d) float32, and the factor by which the network scales cosines into logits."""
    import torch
    from transformers import AutoConfig, AutoTokenizer

    with loading(checkpoint.name), quiet_transformers():
        config = from_pretrained(AutoConfig, checkpoint)
        if config.model_type not in _CLASSES:
            raise BovwError(f"The network {checkpoint.name} reads no text. Give a SigLIP or CLIP model.")
        model, tokenizer = (
            load_whole(_CLASSES[config.model_type], checkpoint),
            from_pretrained(AutoTokenizer, checkpoint),
        )
    scale = model.logit_scale.exp().item()
    model = model.eval().to(hardware.device, getattr(torch, hardware.precision))
    # SigLIP was trained on text padded to full length, and reads its vector at the last place.
    padding = "max_length" if config.model_type == "siglip" else True
    length, parts = config.text_config.max_position_embeddings, []
    with stage("Reading class names", len(sentences)) as advance, torch.inference_mode():
        for rows in slices(len(sentences), 32):
            tokens = tokenizer(
                list(sentences[rows]),
                padding=padding,
                truncation=True,
                max_length=length,
                return_tensors="pt",
            )
            parts.append(
                model.get_text_features(tokens["input_ids"].to(hardware.device))
                .pooler_output.float()
                .cpu()
                .numpy()
            )
            advance(rows.stop - rows.start)
    return np.concatenate(parts), scale
