import numpy as np
import pytest
from PIL import Image

from benchmarks import gpu as benchmark


@pytest.fixture
def arguments(tmp_path):
    for index, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (3, 30, 36), np.uint8)):
        Image.fromarray(pixels).save(tmp_path / f"{index}.jpg")
    return [str(tmp_path), "--points", "600", "--words", "9", "--iterations", "2", "--images", "4"]


def test_the_benchmark_checks_equality_and_prints_its_table(emulated, use, arguments, capsys):
    use(emulated())
    benchmark.main(arguments)
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert [len(row) for row in rows] == [7] * (4 + len(benchmark.PEERS))
    assert rows[-1][2] == "CuPy matmul and argmin"
    assert float(rows[-1][-1].strip(" |")) == pytest.approx(1, abs=0.01)


def test_the_benchmark_times_nothing_that_differs_from_the_cpu(emulated, use, arguments, capsys):
    # A fault past the first two blocks, where the check on first use does not look.
    use(
        emulated(
            edit=lambda source: source.replace(
                "labels[row] = label;", "labels[row] = row < 1024 ? label : 0;"
            )
        )
    )
    with pytest.raises(SystemExit, match="FAILED: the centres"):
        benchmark.main([*arguments, "--points", "1200"])
    assert not capsys.readouterr().out
