from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import bovw
from bovw.data.dataset import Dataset

ODD_NAMES = ("$\\nope{ $", "</script>", "<img src=x onerror=alert(1)>", "=1+1", "海岸")


@pytest.fixture(scope="package")
def oddly_named(tmp_path_factory):
    """Five classes of stripes at different angles. In each, a quarter have the next class's angle."""
    root, generator = tmp_path_factory.mktemp("stripes"), np.random.default_rng(0)
    y, x = np.mgrid[:48, :56]
    paths, labels = [], []
    for index, name in enumerate(ODD_NAMES):
        for number in range(12):
            angle = (index + (number < 3)) * np.pi / len(ODD_NAMES)
            wave = 128 + 80 * np.sin(x * np.cos(angle) + y * np.sin(angle)) + generator.normal(0, 9, x.shape)
            paths.append(root / f"{index}-{number}.png")
            labels.append(name)
            Image.fromarray(wave.clip(0, 255).astype(np.uint8)).save(paths[-1])
    return Dataset("<b>stripes</b>", root, tuple(paths), tuple(labels))


@pytest.fixture(scope="package")
def evaluation(oddly_named):
    return bovw.evaluate(oddly_named, "baseline", words=12, step=4, splits=2, train_per_class=6)


@pytest.fixture(scope="package")
def swept(oddly_named):
    return bovw.sweep(oddly_named, {"words": [2, 6, 24]}, "baseline", step=4, train_per_class=6)


@pytest.fixture(scope="package")
def reproduction(swept):
    from bovw.experiments.reproduction import Reproduction
    from bovw.experiments.tables import Row, Table

    published = {"figure": (50.0,), "range": (40.0, 90.0), "unpublished": ()}
    rows = tuple(Row(label, figures, "baseline", {}) for label, figures in published.items())
    table = Table("A table", "A source.", "A protocol.", None, 1, rows)
    return Reproduction(table, swept.outcomes, replace(swept.record, command="reproduce"))


@pytest.fixture(scope="package")
def report(evaluation, tmp_path_factory):
    """The evaluation's folder."""
    return bovw.write_report(evaluation, tmp_path_factory.mktemp("report")).parent
