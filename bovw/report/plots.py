"""Which plots a result has, by the names of their files. Call these inside `drawing.styled()`."""

from matplotlib.figure import Figure

from bovw.experiments.mapping import ImageMap
from bovw.experiments.reproduction import Reproduction
from bovw.experiments.results import Outcome, Record, Result
from bovw.experiments.sweeping import Sweep
from bovw.report import comparison_plots, outcome_plots


def comparisons(result: Result) -> dict[str, Figure]:
    if isinstance(result, Sweep):
        return {
            "accuracy": comparison_plots.sweep_accuracy(result),
            "time": comparison_plots.sweep_time(result),
        }
    if isinstance(result, Reproduction):
        return {
            "published": comparison_plots.against_published(result),
            "accuracy-time": comparison_plots.against_time(result),
        }
    return {}


def details(outcome: Outcome, record: Record, image_map: ImageMap) -> dict[str, Figure]:
    return {
        "confusion": outcome_plots.confusion(outcome.confusion, outcome.classes),
        "reliability": outcome_plots.reliability(outcome.reliability),
        "map": outcome_plots.image_map(image_map, outcome.classes),
        "stages": outcome_plots.stages(record.seconds_by_stage),
    }
