"""Results, models and explanations as fragments of HTML for a notebook. They hold no script."""

from typing import TYPE_CHECKING

from bovw.experiments.results import Outcome, Result
from bovw.model.pipeline import Model
from bovw.report import drawing, explanation, outcome_plots, plots
from bovw.report.markup import fill
from bovw.report.page import embedded
from bovw.report.text import summarise, summarise_model

if TYPE_CHECKING:
    from bovw.model.explanation import Explanation


def result_html(result: Result) -> str:
    with drawing.styled():
        figures = plots.comparisons(result)
        if isinstance(result, Outcome):
            figures["confusion"] = outcome_plots.confusion(result.confusion, result.classes)
        images = {name: embedded(figure) for name, figure in figures.items()}
    return fill("notebook.html", summary=summarise(result), notes=result.record.notes, plots=images)


def model_html(model: Model) -> str:
    return fill("notebook.html", summary=summarise_model(model), notes=[], plots={})


def explanation_html(explained: "Explanation") -> str:
    with drawing.styled():
        png = drawing.render(explanation.draw(explained), "png")
    image = {"src": drawing.data_uri(png, "png"), "width": 860}
    return fill(
        "notebook.html", summary=explanation.summarise(explained), notes=[], plots={"evidence": image}
    )
