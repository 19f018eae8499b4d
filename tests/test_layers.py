"""Each layer imports only from the layers below it, and heavy imports wait until they are used."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import bovw

ROWS = (
    "kernels runtime",
    "features vocabulary classify data",
    "encoding",
    "model",
    "experiments",
    "report",
    "teaching",
    "cli",
)
RANK = {layer: rank for rank, row in enumerate(ROWS) for layer in row.split()}
PACKAGE = Path(bovw.__file__).parent
#: These show an object, so they may import `report` late.
DISPLAY = "__repr__", "_repr_html_", "save"


def imported(node):
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif not (isinstance(node, ast.FunctionDef) and node.name in DISPLAY):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


@pytest.mark.parametrize("layer", sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py")))
def test_a_layer_imports_nothing_above_it(layer):
    upward = [
        (path.name, name)
        for path in (PACKAGE / layer).rglob("*.py")
        for name in imported(ast.parse(path.read_bytes()))
        if name.startswith("bovw.") and RANK.get(name.split(".")[1], 0) > RANK.get(layer, 0)
    ]
    assert not upward


def loaded_by(code):
    script = f"import sys, atexit; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n{code}"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, check=True, text=True
        ).stderr.split()
    )


def test_help_waits_for_no_heavy_library():
    loaded = loaded_by("from bovw.cli.main import main; main(['--help'])")
    assert "click" in loaded
    assert not loaded & {"numpy", "numba", "sklearn", "cv2", "matplotlib"}


def test_the_core_never_imports_the_deep_extra(stripes):
    loaded = loaded_by(f"import bovw; bovw.evaluate({str(stripes)!r}, words=8)")
    assert "sklearn" in loaded
    assert not loaded & {"torch", "transformers", "distributed"}
