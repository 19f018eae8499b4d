"""The GenericConv paper's figures, and the rows that stand beside them. `bovw --help` reads this."""

from typing import Any, NamedTuple

#: The paper's pixels a side, and its schedule.
SIZE, META_ITERATIONS = 84, 2000
WAYS, SHOTS = 5, (5, 1)

NETWORKS = {
    "genericconv": "GenericConv",
    "conv4": "Conv4",
    "conv6": "Conv6",
    "conv8": "Conv8",
    "mobileblock1": "MobileBlock1",
    "mobileconv": "MobileConv",
    "resnet12": "ResNet-12",
}

TITLE = "Scenes from five examples or one"
SOURCE = (
    'Soudy, Afify and Badr, "GenericConv: A Generic Model for Image Scene Classification Using Few-Shot '
    'Learning", 2022.'
)
CAVEAT = (
    "The published figures are for MiniPlaces, and are context, not like-for-like. The paper's class lists "
    "are not public. Its notebook connects only one of the three convolutions, draws classes and images with "
    "replacement, and scores one query a class by an argmax across images. Ours follow the standard protocol."
)


class Row(NamedTuple):
    label: str
    method: dict[str, Any]  #: arguments of `fewshot`
    is_slow: bool = True  #: run only when asked for
    published: tuple[float, ...] = ()  #: percent, for each of SHOTS


_PUBLISHED = {"genericconv": (35.86, 23.80), "mobileconv": (34.64, 26.36), "conv4": (27.9, 29.62)}

ROWS = {
    "words": Row("512 grey words", {"preset": "baseline", "step": 2, "words": 512}, is_slow=False),
    "fewshot": Row("grey and colour Fisher vectors", {"preset": "fewshot"}, is_slow=False),
    "dinov2": Row("dinov2", {"preset": "dinov2"}),
} | {
    name: Row(label, {"reptile": name}, published=_PUBLISHED.get(name, ()))
    for name, label in NETWORKS.items()
}
SLOW = tuple(name for name, row in ROWS.items() if row.is_slow)
