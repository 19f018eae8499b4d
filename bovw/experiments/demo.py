"""The main job with nothing to prepare. Only here may other data stand in for 15-Scene."""

from dataclasses import replace
from typing import Any

from bovw.data.known import fetch
from bovw.data.synthetic import write_scenes
from bovw.experiments.evaluation import Evaluation, evaluate
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log

SYNTHETIC = (
    "These scenes are SYNTHETIC: bovw drew them, and the figures say nothing about photographs. "
    "Get the real ones with `bovw data fetch scene15`, or set BOVW_DATA to a folder that holds scene15."
)


def demo(spare_folder: str, **options: Any) -> Evaluation:
    """Evaluate on 15-Scene if it is on disk or can be fetched, else on scenes drawn into `spare_folder`."""
    try:
        folder = fetch("scene15")
    except BovwError as error:
        log.warning(f"{error}\nDrawing synthetic scenes instead.")
        result = evaluate(write_scenes(spare_folder), **options)
        return replace(result, record=replace(result.record, notes=[SYNTHETIC, *result.record.notes]))
    return evaluate(folder, **options)
