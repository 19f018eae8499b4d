"""Few-shot experiments: one method, or the table of all, on episodes of held-out classes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from bovw.experiments.fewshot import table
from bovw.experiments.fewshot.classes import ClassSplit, read_classes, split_classes
from bovw.experiments.fewshot.embedding import FixedFeatures
from bovw.experiments.fewshot.episodes import Score, Task
from bovw.experiments.fewshot.pools import gather_pool
from bovw.experiments.fewshot.reptile import Reptile
from bovw.experiments.fewshot.results import Entry, FewShot, FewShotTable, Method
from bovw.experiments.protocol import Data
from bovw.experiments.results import Record
from bovw.experiments.running import open_bench, split_options
from bovw.model import presets, values
from bovw.model.settings import STAGES, Settings, names_of, parse
from bovw.runtime.errors import BovwError
from bovw.runtime.folders import data_folder
from bovw.runtime.progress import labelled

#: Episodes are drawn from about this many images at most, so that their dot products fit in memory.
MAX_TESTED_IMAGES = 6000


def fewshot(
    data: Data,
    preset: str | Settings | None = None,
    *,
    ways: int = 5,
    shots: int = 5,
    queries: int = 15,
    episodes: int = 1000,
    classes: str | os.PathLike[str] | None = None,
    on: str = "novel",
    seed: int | None = None,
    **options: Any,
) -> FewShot:
    """How well classes that nothing was learned from are recognised from a few examples.

    Parameters
    ----------
    data : path, known name or Dataset
    preset : str, optional
        Whose features to use: `pyramid` by default. Its vocabulary is learned from the base classes.
    ways, shots, queries : int
        An episode's classes, and its labelled and unlabelled images of each.
    episodes : int
    classes : path, optional
        A file with a class and base, validation or novel on each line. By default `seed` splits the classes.
    on : "novel" or "validation"
        The classes to test on. Choose settings on the validation classes.
    seed : int
    **options
        With a preset: `head` ("mean" or "svm"), `base_images`, and settings such as `words=200`.
        In place of one: `reptile` (a network, such as "genericconv") and `meta_iterations`.
        With either: `size`, `device`, `jobs`, `cache` and `skip_unreadable`.

    Returns
    -------
    FewShot
        With `.accuracy` and `.ci95`.
    """
    changes, running = split_options(options)
    task, method = Task(ways, shots, queries, episodes), choose_method(preset=preset, **changes)
    seed = parse("seed", (preset.seed if isinstance(preset, Settings) else 0) if seed is None else seed)
    on = values.choice("novel", "validation").read("on", on)
    if isinstance(method, Reptile):
        label = table.NETWORKS[method.network]
    else:
        label = "given settings" if isinstance(preset, Settings) else preset or presets.DEFAULT
    arguments = method.arguments() | asdict(task)
    arguments |= {"classes": classes and os.path.abspath(classes), "on": on, "seed": seed}  # noqa: PTH100
    return FewShot(*_run("fewshot", arguments, data, {label: (label, method)}, [task], running))


def reproduce_fewshot(
    data: Data | None = None,
    *,
    runs: int | None = None,
    seed: int = 0,
    slow: str | Sequence[str] = (),
    meta_iterations: int | None = None,
    **running: Any,
) -> FewShotTable:
    """The few-shot table, on MiniPlaces at 84×84. Every row gets the same `runs` episodes, 1,000 by default.

    `slow` adds rows of `table.SLOW`, or "all". `meta_iterations` shortens the networks' schedule.
    """
    names = filter(str.strip, slow.split(",")) if isinstance(slow, str) else slow
    asked = {values.choice(*table.SLOW, "all").read("slow", name) for name in names}
    rows = {name: row for name, row in table.ROWS.items() if not row.is_slow or asked & {name, "all"}}
    if meta_iterations is not None and not rows.keys() & table.NETWORKS.keys():
        raise BovwError(
            "meta_iterations is for the networks that Reptile trains. Add one, as in --slow conv4."
        )
    methods = {}
    for name, row in rows.items():
        schedule = {"meta_iterations": meta_iterations} if name in table.NETWORKS else {}
        methods[name] = row.label, choose_method(**row.method, **schedule, size=table.SIZE)
    tasks = [Task(table.WAYS, shots, episodes=1000 if runs is None else runs) for shots in table.SHOTS]
    arguments = {
        "table": "fewshot",
        "runs": tasks[0].episodes,
        "seed": parse("seed", seed),
        "slow": [name for name in rows if name in table.SLOW],
        "meta_iterations": meta_iterations,
    }
    if data is None:
        data = data_folder() / "miniplaces"
        if not data.is_dir():
            raise BovwError(f"MiniPlaces is not in {data}. Put it there, or give its folder with --data.")
    return FewShotTable(*_run("reproduce", arguments, data, methods, tasks, running))


def choose_method(**options: Any) -> Method:
    """None leaves an option out. One that the method would not read is an error."""
    given = {name: value for name, value in options.items() if value is not None}

    def take(*names: str) -> dict[str, Any]:
        return {name: given.pop(name) for name in names if name in given}

    if "reptile" in given:
        network, own = given.pop("reptile"), take("meta_iterations", "size")
        if given:
            raise BovwError(
                f"A network that Reptile trains does not read {', '.join(given)}. Leave that out."
            )
        return Reptile(network, **own)
    if take("meta_iterations"):
        raise BovwError("meta_iterations is for the networks that Reptile trains. Name one with --reptile.")
    own = take("head", "size", "base_images")
    method = FixedFeatures(presets.resolve(given.pop("preset", presets.DEFAULT), **given), **own)
    unread = set(names_of(STAGES[STAGES.index("classifier") :])) - ({"C"} if method.head == "svm" else set())
    if ignored := sorted(unread & given.keys()):
        raise BovwError(
            f"An episode's classifier is its head, and {method.head} does not read {', '.join(ignored)}. "
            "The heads are mean, and svm with C."
        )
    return method


def _run(
    command: str,
    arguments: dict[str, Any],
    data: Data,
    methods: Mapping[str, tuple[str, Method]],
    tasks: Sequence[Task],
    running: dict[str, Any],
) -> tuple[ClassSplit, dict[str, Entry], Record]:
    """Each labelled method on the same episodes. Of `arguments`, this reads `seed`, `classes` and `on`."""
    seed, file, on = arguments["seed"], arguments.get("classes"), arguments.get("on", "novel")
    first, ways = next(iter(methods.values()))[1], tasks[0].ways
    reading = Settings(features="opponent-sift")  # in colour, which is how images are squashed
    if isinstance(first, FixedFeatures) and first.size is None:
        reading = first.settings
    with open_bench(data, reading, **running) as bench:
        corpus = bench.corpus
        names = corpus.dataset.classes
        split = split_classes(names, seed) if file is None else read_classes(file, names)
        held_out = getattr(split, on)
        most = max(MAX_TESTED_IMAGES // max(len(held_out), 1), *(task.shots + task.queries for task in tasks))
        tested = gather_pool(corpus, on, held_out, per_class=most)
        base = gather_pool(corpus, "base", split.base, per_class=None, without=split.validation + split.novel)
        episodes = [task.draw(tested, seed) for task in tasks]
        for _, method in methods.values():  # all of them, before hours go into the first
            method.check(base, ways)
        entries = {}
        for name, (label, method) in methods.items():
            with labelled(f"{label}: " if len(methods) > 1 else ""):
                score = method.learn(base, tested, ways, seed, bench.resources)
                entries[name] = Entry(label, method, tuple(map(Score, tasks, map(score, episodes))))
    protocol = (
        f"{len(split.base):,} base, {len(split.validation):,} validation and {len(split.novel):,} novel "
        f"classes, split by {'a file' if file else f'seed {seed}'}; {tasks[0].episodes:,} episodes with "
        f"{tasks[0].queries:,} queries a class, from {len(tested.pictures):,} images of the {on} classes"
    )
    return split, entries, bench.record(command, arguments, protocol)
