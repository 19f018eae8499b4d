"""Few-shot results as text, as HTML and as the folder that `--out` names."""

from bovw.data.tables import encode_csv
from bovw.experiments.fewshot import table
from bovw.experiments.fewshot.episodes import Score
from bovw.experiments.fewshot.results import Entry, Episodic, FewShot
from bovw.report.markup import fill
from bovw.report.text import Summary, format_summary, percent

_INTERVAL = "± is the 95% interval over episodes, 1.96·std/√n"


def as_text(result: Episodic) -> str:
    return format_summary(summarise(result), result.record.notes)


def as_html(result: Episodic) -> str:
    return fill("notebook.html", summary=summarise(result), notes=result.record.notes, plots={})


def make_files(result: Episodic) -> dict[str, bytes]:
    """classes.csv can be given back as `--classes`."""
    classes = [(name, role) for role, names in result.classes._asdict().items() for name in names]
    episodes = [
        (entry.label, score.task.shots, number, round(accuracy, 6))
        for entry in result.entries.values()
        for score in entry.scores
        for number, accuracy in enumerate(score.accuracies.tolist(), 1)
    ]
    page = fill("fewshot.html", summary=summarise(result), record=result.record, classes=result.classes)
    return {
        "report.html": page.encode(),
        "classes.csv": encode_csv(["class", "role"], classes),
        "episodes.csv": encode_csv(["method", "shots", "episode", "accuracy"], episodes),
    }


def summarise(result: Episodic) -> Summary:
    entries = result.entries
    tasks = [score.task for score in next(iter(entries.values())).scores]
    lead = [f"{result.record.dataset.name}: {result.record.protocol}."]
    close = [f"Chance is {percent(1 / tasks[0].ways)}. {_INTERVAL}."]
    close += [f"{entry.label}: {entry.method}." for entry in entries.values()]
    if isinstance(result, FewShot):
        header = ["method", str(tasks[0])]
        return Summary("Few-shot scene recognition", lead, header, [_cells(result.entry)], close)

    rows = [
        [
            *(_cells(entries[name]) if name in entries else [row.label, *["not run"] * len(tasks)]),
            " / ".join(f"{figure:g}%" for figure in row.published) or "–",
        ]
        for name, row in table.ROWS.items()
        if name in entries or row.published or name not in table.NETWORKS
    ]
    if missing := [name for name in table.SLOW if name not in entries]:
        close.append(
            f"Slow rows need the deep extra. Add them with --slow all, or any of {','.join(missing)}"
        )
    lead = [f"Source: {table.SOURCE}", table.CAVEAT, *lead]
    return Summary(table.TITLE, lead, ["method", *map(str, tasks), "published"], rows, close)


def _cells(entry: Entry) -> list[str]:
    mark = entry.method.caveat
    return [f"{entry.label} ({mark})" if mark else entry.label, *map(_accuracy, entry.scores)]


def _accuracy(score: Score) -> str:
    return f"{percent(score.accuracy)} ± {100 * score.ci95:.1f}"
