import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bovw
from bovw.data.names import plain_name
from bovw.features.networks import checkpoint, network
from bovw.features.networks.preprocessing import Preprocessing
from bovw.model.presets import resolve
from tests.pictures import CLASSES, labelled, striped, textured

(IMAGES, LABELS), (NEW, TRUTH) = labelled(4), labelled(2, seed=100)
PHOTOS = [np.dstack([textured(shape, seed) for seed in range(3)]) for shape in ((50, 71), (90, 40))]
EXACT = {"precision": "float32", "device": "cpu"}


def described(folder, images=PHOTOS, **settings):
    found = bovw.FeatureExtractor(features=folder, **EXACT, **settings).fit_transform(images)
    return np.array([one.descriptors for one in found])


@pytest.fixture
def computed(monkeypatch):
    """The size of each batch that goes through a network."""
    sizes, call = [], network.Network.__call__
    monkeypatch.setattr(
        network.Network, "__call__", lambda *given: sizes.append(len(given[1])) or call(*given)
    )
    return sizes


@pytest.mark.parametrize("family", ["resnet", "convnext", "vit", "dinov2", "clip", "siglip"])
def test_pooled_and_local_features_are_those_of_transformers(tiny, family):
    folder, model, processor = tiny(family)
    pixels = processor(PHOTOS, return_tensors="pt")["pixel_values"]
    output = getattr(model, "vision_model", model.base_model)(pixels)
    local = output.last_hidden_state
    local = local.flatten(2).transpose(1, 2) if local.ndim == 4 else local[:, -16:]
    pooled = {
        "vit": lambda: output.last_hidden_state[:, 0],
        "dinov2": lambda: np.hstack([output.pooler_output.detach(), local.mean(1).detach()]),
        "clip": lambda: model.visual_projection(output.pooler_output),
        "siglip": lambda: output.pooler_output,
    }.get(family, lambda: local.mean(1))()
    pooled = np.array(pooled.tolist())
    np.testing.assert_allclose(described(folder)[:, 0], pooled, atol=0.01 * np.abs(pooled).max())
    unit = (local / local.norm(dim=2, keepdim=True)).detach()
    np.testing.assert_allclose(described(folder, network_output="local"), unit, atol=0.01)


def test_ten_crops_are_the_centre_the_corners_and_their_mirror_images():
    image, crops = PHOTOS[0][:40, :40], Preprocessing((40, 40), (32, 32), 2, (0, 0, 0), (1 / 255,) * 3)
    expected = [image[y : y + 32, x : x + 32] for y, x in ((4, 4), (0, 0), (0, 8), (8, 0), (8, 8))]
    np.testing.assert_allclose(
        [crops(image, n) for n in range(10)], expected + [x[:, ::-1] for x in expected], atol=1e-3
    )


def test_ten_crop_scores_do_not_change_with_a_mirror(tiny):
    folder, image = tiny("resnet")[0], np.dstack([textured((36, 36))] * 3)
    for ten_crop in True, False:
        model = bovw.SceneClassifier(features=folder, ten_crop=ten_crop, **EXACT).fit(IMAGES, LABELS)
        assert np.allclose(*model.decision_function([image, image[:, ::-1]]), atol=1e-4) == ten_crop


def test_no_image_is_computed_twice(tiny, stripes, computed):
    options = {"features": tiny("resnet")[0], **EXACT}
    bovw.evaluate(stripes, splits=2, cache=False, **options)
    assert sum(computed) == 36
    bovw.evaluate(stripes, **options)
    bovw.sweep(stripes, {"C": [1, 3]}, splits=2, **options)
    assert sum(computed) == 72
    bovw.evaluate(stripes, **options | {"precision": "bfloat16"})
    assert sum(computed) == 108


@pytest.mark.parametrize("encoder", ["histogram", "vlad", "fisher"])
def test_local_features_go_through_the_encoders_and_the_report(tiny, stripes, tmp_path, encoder):
    options = {"features": tiny("resnet")[0], "network_output": "local", "encoder": encoder, "cells": "1x1"}
    result = bovw.evaluate(stripes, words=12 if encoder == "histogram" else 2, **options, **EXACT)
    assert result.top1 > 0.6
    if encoder == "histogram":
        assert "The most telling words" in bovw.write_report(result, tmp_path).read_text(encoding="utf-8")


def test_fusion_weighs_its_channels_alike(tiny, tmp_path):
    from bovw.data.pictures import read_pictures
    from bovw.model.pipeline import embed
    from bovw.model.resources import Resources

    channels, pictures = (
        [resolve(features=tiny("vit")[0]), resolve(words=6)],
        read_pictures(IMAGES, colour=True, jobs=1),
    )
    each = [embed(pictures, settings, Resources()) for settings in channels]
    np.testing.assert_allclose(
        embed(pictures, resolve(fuse=channels), Resources()), np.hstack(each) / 2**0.5, atol=1e-6
    )
    bovw.SceneClassifier(fuse=channels).fit(IMAGES, LABELS).save(tmp_path / "model")
    assert bovw.load(tmp_path / "model").score(NEW, TRUTH) == 1


def test_a_model_refuses_a_network_that_has_changed(tiny, tmp_path):
    folder, _, _ = tiny("vit")
    bovw.SceneClassifier(features=folder).fit(IMAGES, LABELS).save(tmp_path / "model")
    (folder / "config.json").write_text((folder / "config.json").read_text() + "\n")
    with pytest.raises(bovw.BovwError, match="its files have changed"):
        bovw.load(tmp_path / "model").predict(NEW)


def test_missing_weights_are_refused(tiny):
    folder, _, _ = tiny("vit")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    with pytest.raises(bovw.BovwError, match="lacks weights"):
        described(folder)


@pytest.mark.parametrize("family", ["resnet", "convnext"])
def test_a_class_activation_map_adds_up_to_the_score(tiny, family, tmp_path):
    model = bovw.SceneClassifier(features=tiny(family)[0], **EXACT).fit(IMAGES, LABELS)
    for label, score in zip(CLASSES, model.decision_function(NEW[:1])[0], strict=True):
        explained = bovw.explain(model, NEW[0], label)
        assert explained.heat.sum() + explained.bias == pytest.approx(score, abs=1e-3)
    explained.save(tmp_path / "map.png")
    assert (Image.open(tmp_path / "map.png").format, explained.to_dict()["words"]) == ("PNG", [])


@pytest.mark.parametrize("family", ["clip", "siglip"])
def test_zero_shot_scores_are_the_networks_own_logits(tiny, transformers, family, stripes, tmp_path):
    folder, model, processor = tiny(family)
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(
        [f"the {label} stripes" for label in CLASSES], padding="max_length", max_length=8, return_tensors="pt"
    )
    logits = model(
        tokens["input_ids"], processor(PHOTOS, return_tensors="pt")["pixel_values"]
    ).logits_per_image
    named = bovw.SceneClassifier.from_names(
        ["Level", "Slanted", "Upright"], folder, templates=["the {} stripes"], **EXACT
    )
    np.testing.assert_allclose(named.predict_proba(PHOTOS), logits.softmax(1).detach(), atol=0.005)

    result = bovw.zeroshot(stripes, folder, templates=["the {} stripes"], **EXACT)
    paths = [result.record.dataset.paths[row] for row in result.runs[0].trial.test]
    np.testing.assert_allclose(result.runs[0].scores, named.decision_function(paths), atol=1e-5)
    assert bovw.repeat(bovw.write_report(result, tmp_path).parent).top1 == result.top1


def test_the_zeroshot_command_labels_or_scores(tiny, stripes):
    from click.testing import CliRunner

    from bovw.cli.zeroshot import zeroshot

    def run(*arguments):
        ended = CliRunner().invoke(
            zeroshot, [*arguments, "--network", str(folder), "--json"], catch_exceptions=False
        )
        return json.loads(ended.stdout)

    folder = tiny("siglip")[0]
    labelled_images = run(str(stripes / "test/level"), "--classes", "level, upright")
    assert [sorted(one["labels"]) for one in labelled_images] == [["level", "upright"]] * 4
    scored = run(str(stripes), "--name", "level=stripes")
    assert (scored["n_test"], scored["arguments"]["names"]["level"]) == (12, "stripes")


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("MITinsidecity", "inside city"),
        ("LivingRoom", "living room"),
        ("livingroom", "living room"),
        ("/s/swimming_pool/indoor", "indoor swimming pool"),
        ("bedroom", "bedroom"),
        ("PARoffice", "office"),
    ],
)
def test_labels_become_plain_words(label, words):
    assert plain_name(label) == words


def test_without_the_extra_the_error_gives_the_install_command(stripes, monkeypatch):
    monkeypatch.setattr(checkpoint, "find_spec", lambda module: None)
    for attempt in lambda: bovw.evaluate(stripes, "cnn"), lambda: bovw.zeroshot(stripes):
        with pytest.raises(bovw.BovwError, match=re.escape('pip install ".[deep]"')):
            attempt()


def test_real_weights_classify_and_the_model_records_their_revision(resnet18, tmp_path):
    bovw.SceneClassifier("cnn", features=resnet18).fit(IMAGES, LABELS).save(tmp_path / "model")
    model = bovw.load(tmp_path / "model")
    assert (model.score(NEW, TRUTH), model.features) == (1, resnet18)
    assert re.fullmatch("[0-9a-f]{40}", model.revision)


def in_torchvisions_layout(model):
    """Both libraries list a ResNet's layers in the order that they run, but for the shortcut."""
    layers = {"conv1": model.embedder.embedder.convolution, "bn1": model.embedder.embedder.normalization}
    for stage_number, stage in enumerate(model.encoder.stages, 1):
        for block_number, block in enumerate(stage.layers):
            prefix = f"layer{stage_number}.{block_number}"
            for number, layer in enumerate(block.layer, 1):
                layers |= {
                    f"{prefix}.conv{number}": layer.convolution,
                    f"{prefix}.bn{number}": layer.normalization,
                }
            layers |= {f"{prefix}.downsample.{n}": layer for n, layer in enumerate(block.shortcut.children())}
    # Files of that age have no count of batches.
    return {
        f"module.{name}.{key}": tensor
        for name, layer in layers.items()
        for key, tensor in layer.state_dict().items()
        if key != "num_batches_tracked"
    }


@pytest.mark.parametrize("depth", [18, 50])
def test_a_places365_file_gives_the_same_network(request, transformers, tmp_path, depth):
    import torch

    if depth == 18:
        model = transformers.ResNetModel.from_pretrained(request.getfixturevalue("resnet18"))
    else:  # its blocks, one a stage, with random weights
        model = transformers.ResNetModel(transformers.ResNetConfig(depths=[1] * 4)).eval()
    weights, path = in_torchvisions_layout(model), tmp_path / f"resnet{depth}_places365.pth.tar"
    torch.save({"epoch": 90, "state_dict": weights | {"module.fc.bias": torch.zeros(365)}}, path)

    image = np.dstack([striped("level")] * 3)
    pixels = (
        np.array(Image.fromarray(image).resize((256, 256), Image.Resampling.BILINEAR))[16:-16, 16:-16] / 255
    )
    pixels = (pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    expected = (
        model(torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None]).pooler_output.detach().ravel()
    )
    np.testing.assert_allclose(described(path, [image])[0, 0], expected, atol=0.01 * expected.max().item())

    del weights["module.layer2.0.bn1.bias"]
    torch.save({"state_dict": weights}, path)
    with pytest.raises(bovw.BovwError, match="not a whole ResNet"):
        described(path)


def test_a_checkpoint_that_holds_code_is_never_run(transformers, tmp_path):
    import torch

    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"state_dict": Trap()}, tmp_path / "trap.pth.tar")
    with pytest.raises(bovw.BovwError, match="plain weights"):
        described(tmp_path / "trap.pth.tar")
    assert not (tmp_path / "ran").exists()
