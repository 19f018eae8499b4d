"""Images a second through a network, from files to vectors, against a plain batched transformers loop.

    python -m benchmarks.networks [NETWORK] [IMAGES]

Loading the weights is not timed. bfloat16 is timed only on a processor that computes in it.
"""

import sys

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

import bovw
from benchmarks.measuring import best_of, scene15
from bovw.features.networks.network import choose_hardware


def main(name: str = "microsoft/resnet-50", count: str = "96") -> None:
    paths, processor = (
        scene15("test")[:: 2985 // int(count)][: int(count)],
        AutoImageProcessor.from_pretrained(name),
    )

    def plain(model: torch.nn.Module) -> np.ndarray:
        vectors = []
        for start in range(0, len(paths), 32):
            pixels = processor(
                [Image.open(path).convert("RGB") for path in paths[start : start + 32]], return_tensors="pt"
            )
            with torch.inference_mode():
                vectors.append(
                    model(pixels["pixel_values"].to(model.dtype)).pooler_output.flatten(1).float().numpy()
                )
        return np.concatenate(vectors)

    for precision in dict.fromkeys(["float32", choose_hardware("cpu", "auto").precision]):
        model = AutoModel.from_pretrained(name, dtype=precision)
        model = getattr(model, "vision_model", model)
        extractor = bovw.FeatureExtractor(features=name, precision=precision, device="cpu", cache=False)
        extractor.fit_transform(paths[:2])
        theirs, expected = best_of(2, lambda model=model: plain(model))
        ours, found = best_of(2, lambda extractor=extractor: extractor.transform(paths))
        vectors = np.concatenate([one.descriptors[:, : expected.shape[1]] for one in found])
        cosines = (
            (vectors * expected).sum(axis=1)
            / np.linalg.norm(vectors, axis=1)
            / np.linalg.norm(expected, axis=1)
        )
        rates = f"{len(paths) / ours:.1f} images a second against {len(paths) / theirs:.1f}"
        print(f"{precision}: {rates}, {theirs / ours:.2f}×; least cosine to theirs {cosines.min():.5f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
