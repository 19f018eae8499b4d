"""Predictions as a table, JSON, CSV or a Places challenge submission."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, TypeVar

from bovw.data.listing import some
from bovw.data.places import read_categories, read_indoor_outdoor
from bovw.data.tables import format_csv
from bovw.model.prediction import Prediction
from bovw.runtime.errors import BovwError

Value = TypeVar("Value")

#: The Places challenge ranks this many classes, and they vote on indoor or outdoor.
_PLACES_TOP = 5


class Writer:
    """Reads and checks the Places files when it is made, so that a fault in them costs no prediction."""

    def __init__(
        self,
        classes: Sequence[Any],
        form: str,
        top: int | None,
        categories: str | None,
        indoor_outdoor: str | None,
    ) -> None:
        if form != "places" and categories:
            raise BovwError("--categories gives the indices of --format places. Add that, or leave it out.")
        if form == "places" and (indoor_outdoor or top not in (None, _PLACES_TOP)):
            raise BovwError(
                "The places format is a name and five indices. Use another for --top or --indoor-outdoor."
            )
        self._form, self._top = form, top or (1 if form == "table" else _PLACES_TOP)
        #: How many labels of each image `format` needs.
        self.needed = max(self._top, _PLACES_TOP)
        self._indices = {label: index for index, label in enumerate(classes)}
        if categories:
            self._indices = _for_classes(read_categories(categories), classes, categories)
        self._settings = (
            _for_classes(read_indoor_outdoor(indoor_outdoor), classes, indoor_outdoor)
            if indoor_outdoor
            else {}
        )

    def format(self, predictions: Sequence[Prediction]) -> str:
        if self._form == "places":
            return self._places(predictions)
        top = self._top
        if self._form == "json":
            entries = [
                {
                    "image": str(one.image),
                    "labels": one.labels[:top],
                    "probabilities": one.probabilities[:top],
                }
                | self._vote(one)
                for one in predictions
            ]
            return json.dumps(entries) + "\n"
        ranks = ["", *(f"_{rank}" for rank in range(2, min(top, len(self._indices)) + 1))]
        header = ["image", *(column + rank for rank in ranks for column in ("label", "probability"))]
        header += ["indoor_outdoor"] if self._settings else []
        rows = [[str(one.image), *self._ranked(one), *self._vote(one).values()] for one in predictions]
        if self._form == "csv":
            return format_csv(header, rows)
        from tabulate import tabulate

        return tabulate(rows, header, disable_numparse=True) + "\n"

    def _ranked(self, one: Prediction) -> list[Any]:
        chances = [
            round(chance, 6) if self._form == "csv" else f"{chance:.1%}" for chance in one.probabilities
        ]
        return [cell for pair in zip(one.labels, chances, strict=True) for cell in pair][: 2 * self._top]

    def _vote(self, one: Prediction) -> dict[str, str]:
        if not self._settings:
            return {}
        votes = Counter(self._settings[label] for label in one.labels[:_PLACES_TOP])
        return {"indoor_outdoor": votes.most_common(1)[0][0]}  # a tie goes to the best class's side

    def _places(self, predictions: Sequence[Prediction]) -> str:
        names = [PurePath(str(one.image)).name for one in predictions]
        if unclear := [name for name, times in Counter(names).items() if times > 1 or len(name.split()) > 1]:
            raise BovwError(
                f"The places format needs distinct file names with no spaces; got {some(unclear)}. Use csv."
            )
        best = {
            name: [self._indices[label] for label in one.labels]
            for name, one in zip(names, predictions, strict=True)
        }
        return "".join(f"{name} {' '.join(map(str, best[name]))}\n" for name in sorted(best))


def _for_classes(listed: Mapping[str, Value], classes: Sequence[Any], path: str) -> dict[Any, Value]:
    """Each class's entry. `a/airport_terminal` also stands for a class named without its letter."""
    plain = {name[2:] if name[1:2] == "/" else name: value for name, value in listed.items()}
    known = plain | {name.replace("/", "-"): value for name, value in plain.items()} | dict(listed)
    if missing := [label for label in classes if str(label).lstrip("/") not in known]:
        raise BovwError(
            f"{path} does not list the model's classes {some(missing)}. Give the file for its dataset."
        )
    return {label: known[str(label).lstrip("/")] for label in classes}
