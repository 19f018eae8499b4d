import numpy as np
import pytest
from PIL import Image

from bovw.data.pictures import read_pictures
from bovw.experiments.fewshot.pools import Pool


def grating(label, number, side=24):
    """Noisy stripes. The class sets their direction and their colour."""
    rng, (y, x) = np.random.default_rng([label, number]), np.mgrid[:side, :side]
    wave = np.sin(0.9 * (x * np.cos(label * 0.63) + y * np.sin(label * 0.63)) + rng.uniform(0, 6))
    colour = 128 + 50 * np.cos(label * 2.4 + np.arange(3) * 2.1)
    return (colour + 40 * wave[..., None] + rng.normal(0, 20, (side, side, 3))).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def write_gratings():
    def write(root, labels, numbers=range(20)):
        for label in labels:
            (root / f"c{label:02}").mkdir(parents=True, exist_ok=True)
            for number in numbers:
                Image.fromarray(grating(label, number)).save(root / f"c{label:02}" / f"{number}.png")
        return root

    return write


@pytest.fixture(scope="session")
def gratings(tmp_path_factory, write_gratings):
    """Ten classes of 20 images, which split into 6, 2 and 2. Tests must not change it."""
    return write_gratings(tmp_path_factory.mktemp("sets") / "gratings", range(10))


@pytest.fixture(scope="session")
def make_pool():
    def make(role, labels, images=20):
        pictures = read_pictures([grating(c, n) for c in labels for n in range(images)], colour=True, jobs=1)
        return Pool(role, pictures, {f"c{c}": images * i + np.arange(images) for i, c in enumerate(labels)})

    return make
