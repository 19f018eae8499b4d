"""report.html: one file that asks for no other."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from bovw.experiments.mapping import ImageMap
from bovw.experiments.results import Result
from bovw.experiments.telling_words import Vocabulary
from bovw.model.settings import DECLARATIONS
from bovw.report import drawing
from bovw.report.featured import featured, points
from bovw.report.gallery import Gallery, commonest_mistakes, strip
from bovw.report.markup import fill
from bovw.report.outcome_plots import row_shares
from bovw.report.sheets import image_name, predicted_points
from bovw.report.text import summarise


def make_page(
    result: Result,
    figures: Mapping[str, Figure],
    gallery: Gallery,
    vocabulary: Vocabulary | None,
    image_map: ImageMap,
) -> str:
    """Call it inside `drawing.styled()`."""
    chosen, record = featured(result), result.record
    outcome, shown = chosen.outcome, gallery.matrix
    is_whole = len(shown) == len(outcome.classes)  # then the page's own matrix says all that the plot would
    names = {row: drawing.shorten(image_name(record.dataset, row), 80) for row in gallery.thumbnails}
    return fill(
        "report.html",
        summary=summarise(result),
        record=record,
        featured=chosen,
        outcome=outcome,
        classes=outcome.classes,
        short=[drawing.shorten(name, 40) for name in outcome.classes],
        declarations=DECLARATIONS,
        plots={
            name: embedded(figure)
            for name, figure in figures.items()
            if not (is_whole and name == "confusion")
        },
        confusion=outcome.confusion,
        shares=row_shares(outcome.confusion),
        mistakes=[pair for pair in commonest_mistakes(outcome.confusion, 6) if set(pair) <= set(shown)],
        gallery=gallery,
        names=names,
        cells={
            f"{truth} {predicted}": [[one.row, names[one.row], one.confidence] for one in examples]
            for (truth, predicted), examples in gallery.cells.items()
        },
        vocabulary=vocabulary,
        strip=strip,
        image_map=image_map,
        mapped_classes=len(set(image_map.truth.tolist())),
        all_predictions=len(predicted_points(result)) == len(points(result)),
    )


def embedded(figure: Figure) -> dict[str, str | int]:
    """An `<img>` element's attributes. Every plot gets the same scale, so their text has one size."""
    width, height = (round(115 * inches) for inches in figure.get_size_inches())
    return {"src": drawing.data_uri(drawing.render(figure, "svg"), "svg"), "width": width, "height": height}
