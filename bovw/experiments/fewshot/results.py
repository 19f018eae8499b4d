"""What few-shot experiments return. Accuracies are fractions."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from bovw.experiments.fewshot import table
from bovw.experiments.fewshot.classes import ClassSplit
from bovw.experiments.fewshot.embedding import FixedFeatures
from bovw.experiments.fewshot.episodes import Score
from bovw.experiments.fewshot.reptile import Reptile
from bovw.experiments.results import Record, Result

Method = FixedFeatures | Reptile


class Entry(NamedTuple):
    """One method's scores, a score for each task."""

    label: str
    method: Method
    scores: tuple[Score, ...]

    def summary(self, index: int) -> dict[str, Any]:
        score, method = self.scores[index], self.method
        facts = {"label": self.label, "pretrained": method.is_pretrained, "method": str(method)}
        return facts | asdict(score.task) | {"accuracy": score.accuracy, "ci95": score.ci95}


@dataclass(frozen=True, eq=False, repr=False)
class Episodic(Result):
    """Methods that were tested on the same episodes."""

    classes: ClassSplit
    entries: dict[str, Entry]
    record: Record

    def figures(self) -> dict[str, Any]:
        classes = {role: list(names) for role, names in self.classes._asdict().items()}
        return {"classes": classes, "protocol": self.record.protocol}

    def __repr__(self) -> str:
        from bovw.report.fewshot import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from bovw.report.fewshot import as_html

        return as_html(self)


class FewShot(Episodic):
    """One method on one task."""

    @property
    def entry(self) -> Entry:
        return next(iter(self.entries.values()))

    @property
    def accuracy(self) -> float:
        """The mean over the episodes."""
        return self.entry.scores[0].accuracy

    @property
    def ci95(self) -> float:
        """1.96·std/√n over the episodes."""
        return self.entry.scores[0].ci95

    def figures(self) -> dict[str, Any]:
        return self.entry.summary(0) | super().figures()


class FewShotTable(Episodic):
    """The rows of `table.ROWS` that were run, by their keys."""

    def figures(self) -> dict[str, Any]:
        results = [
            {"row": name, "published": [round(one / 100, 6) for one in table.ROWS[name].published[i : i + 1]]}
            | entry.summary(i)
            for name, entry in self.entries.items()
            for i in range(len(entry.scores))
        ]
        about = {"title": table.TITLE, "source": table.SOURCE, "published_protocol": table.CAVEAT}
        return about | {"results": results} | super().figures()
