"""The small networks of Soudy, Afify and Badr, "GenericConv" (2022), from the paper's description.

Where it is silent, convolutions are padded to keep the size, average pooling is 2×2 in GenericConv and
global in ResNet-12, and a dense layer has 128 units. The softmax is left to the loss.
"""

from collections.abc import Callable

import torch
from torch import nn

FILTERS, UNITS = 64, 128
#: The dense layer's standard deviation at the start. It sets how far a step at the paper's learning rate
#: moves the logits, and was the best of 1, 4 and 8 on MiniPlaces' validation classes.
DENSE_SPREAD = 8


def _normalised(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
    # With momentum 1, the stored statistics are those of the last batch that was seen in training mode.
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs, momentum=1)]


def _blocks(count: int) -> list[nn.Module]:
    widths = [3] + [FILTERS] * (count - 1)
    return [layer for width in widths for layer in (*_normalised(width, FILTERS, stride=2), nn.ReLU())]


def _dense() -> list[nn.Module]:
    return [nn.Flatten(), nn.LazyLinear(UNITS), nn.ReLU()]


def _generic() -> list[nn.Module]:
    layers: list[nn.Module] = []
    for width in (3, FILTERS, FILTERS):  # ReLU commutes with max pooling, and costs a quarter after it
        layers += [nn.Conv2d(width, FILTERS, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()]
    return [*layers, nn.Dropout(0.4), nn.AvgPool2d(2), *_dense()]


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shortcut = nn.Sequential(*_normalised(inputs, outputs, kernel=1))
        self.path = nn.Sequential(
            *_normalised(inputs, outputs), nn.ReLU(),
            *_normalised(outputs, outputs), nn.ReLU(),
            *_normalised(outputs, outputs),
        )  # fmt: skip

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return nn.functional.max_pool2d(self.path(images) + self.shortcut(images), 2).relu()


def _resnet() -> list[nn.Module]:
    widths = [FILTERS * 2**block for block in range(4)]
    return [*map(_Residual, [3, *widths], widths), nn.AdaptiveAvgPool2d(1)]


BODIES: dict[str, Callable[[], list[nn.Module]]] = {
    "genericconv": _generic,
    "conv4": lambda: _blocks(4),
    "conv6": lambda: _blocks(6),
    "conv8": lambda: _blocks(8),
    "mobileblock1": lambda: [*_blocks(1), *_dense()],
    "mobileconv": lambda: _blocks(2),
    "resnet12": _resnet,
}


@torch.no_grad()
def build(name: str, ways: int, sample: torch.Tensor) -> nn.Sequential:
    """A network from images like `sample`, (n, 3, size, size), to (n, ways) logits.

    The paper gives no starting weights. Ours are He's, and a layer that no batch norm follows is then centred
    and scaled on the sample (Krähenbühl et al., ICLR 2016). Otherwise what all images have in common swamps
    what tells them apart, and the five small steps of an episode learn next to nothing.
    """
    network = nn.Sequential(*BODIES[name](), nn.Flatten(), nn.LazyLinear(ways))
    network(sample[:2])  # which tells the dense layers their inputs
    for part in network.modules():
        if isinstance(part, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(part.weight, nonlinearity="relu")
    for layer in list(network)[:-1]:
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            deviation, mean = torch.std_mean(layer(sample).transpose(0, 1).flatten(1), dim=1)
            factor = (DENSE_SPREAD if isinstance(layer, nn.Linear) else 1) / deviation.clamp(min=1e-2)
            layer.bias.sub_(mean).mul_(factor)
            layer.weight.transpose(0, -1).mul_(factor)
        sample = layer(sample)
    # Episodes number their classes at random, so random output weights are only noise to be unlearned.
    for parameter in network[-1].parameters():
        parameter.zero_()
    return network


def standardise(images: torch.Tensor) -> torch.Tensor:
    """(n, height, width, 3) bytes to (n, 3, height, width) floats, each image by its own mean and spread."""
    images = images.permute(0, 3, 1, 2).float()
    deviation, mean = torch.std_mean(images, dim=(1, 2, 3), correction=0, keepdim=True)
    return (images - mean) / deviation.clamp(min=images[0].numel() ** -0.5)
