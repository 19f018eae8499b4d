"""Running the instructor's solution, for the reference answers and the accuracies that students are told."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bovw.model.sift import dense_sift
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map
from bovw.teaching import learning_checks
from bovw.teaching.calls import Answer, Call, Mistake
from bovw.teaching.cases import make_calls
from bovw.teaching.grading import JUDGES, recognition
from bovw.teaching.key import Suites, Target
from bovw.teaching.parts import METHODS, SCORED, functions_of
from bovw.teaching.processes import run_calls
from bovw.teaching.settings import Assignment
from bovw.teaching.splitting import read_side


@dataclass(frozen=True)
class Accuracies:
    """The solution's accuracy on one set of test images."""

    methods: dict[str, Target]
    sweep: dict[int, float]  #: by the number of words


def make_suites(solution: Path, assignment: Assignment, paths: list[Path]) -> Suites:
    """Each part's calls with the solution's answers, which must themselves pass the checks."""
    seeds = {"visible": [0], "hidden": [1, assignment.seed]}
    made = {suite: make_calls(paths, np.random.default_rng(seed)) for suite, seed in seeds.items()}
    suites = {
        suite: {part: made[suite][part] for part in assignment.points if part in JUDGES} for suite in made
    }
    calls = [(part, call) for parts in suites.values() for part, found in parts.items() for call in found]
    answers = run_calls(solution, [call for _, call in calls], assignment, assignment.seconds * len(JUDGES))
    for (part, call), answer in zip(calls, answers, strict=True):
        call.facts.update(expected=answer.value, sift=np.array(answer.sift, str))
        try:
            _check_shape(part, call, answer)
            if part == "vocabulary":
                settings = json.loads(answer.sift[0]) if answer.sift else {}
                for fact, argument in (("descriptors", "image_paths"), ("decoys", "_test_paths")):
                    found = [
                        dense_sift(picture, **settings).descriptors for picture in call.arguments[argument]
                    ]
                    call.facts[fact] = np.concatenate(found)
            JUDGES[part](call, answer)
        except Mistake as mistake:
            raise BovwError(f"The solution fails the part {part}. {mistake}") from None
    return suites


def measure(solution: Path, assignment: Assignment, student: Path, instructor: Path) -> list[Accuracies]:
    """The accuracy of each method that students can build: on their test images, then on the hidden."""
    train, tests = (
        read_side(student, "train"),
        [read_side(folder, "test") for folder in (student, instructor)],
    )
    written, words = functions_of(assignment.points), assignment.vocab_size
    methods = [name for name, method in METHODS.items() if written >= set(method.functions)]
    sizes = assignment.sweep_sizes if "sweep" in assignment.points else []
    runs = list(dict.fromkeys([*((name, words) for name in methods), *((SCORED, size) for size in sizes)]))
    paths, truth = tests[0].paths + tests[1].paths, np.array(tests[0].labels + tests[1].labels)

    def run(method_and_words: tuple[str, int]) -> list[Target]:
        method, size = method_and_words
        call = recognition(method, train, paths, size)
        [answer] = run_calls(solution, [call], assignment, 4 * assignment.accuracy_seconds)
        try:
            if answer.problem:
                raise Mistake(answer.problem)
            right = learning_checks.labels(answer, np.array(train.labels), len(paths)) == truth
        except Mistake as mistake:
            title = METHODS[method].title
            raise BovwError(
                f"The solution fails on {len(train.paths):,} training images with {size:,} words "
                f"({title}). {mistake}"
            ) from None
        return [Target(float(half.mean()), len(half), len(set(train.labels))) for half in np.split(right, 2)]

    found = {}
    with stage("Measuring the solution", len(runs)) as advance:
        for one, targets in zip(
            runs[::-1], parallel_map(run, runs[::-1], None), strict=True
        ):  # longest first
            found[one] = targets
            advance(1)
    return [
        Accuracies(
            {name: found[name, words][side] for name in methods},
            {size: found[SCORED, size][side].reference for size in sizes},
        )
        for side in (0, 1)
    ]


def _check_shape(part: str, call: Call, answer: Answer) -> None:
    """The checks take the solution's shape for right, so it must be one that they can judge."""
    if answer.problem:
        raise Mistake(answer.problem)
    given, shape = call.arguments, answer.value.shape
    if part == "kmeans":
        fits = shape == (given["k"], given["points"].shape[1])
    elif part == "vocabulary":
        fits = shape == (given["vocab_size"], 128)
    elif "image_paths" in given:
        cells = sum(4**level for level in range(given.get("levels", 0) + 1))
        fits = len(shape) == 2 and shape[0] == len(given["image_paths"])
        fits = fits and ("vocab" not in given or shape[1] == cells * len(given["vocab"]))
    else:
        fits = shape == (len(given["vocab_sizes" if part == "sweep" else "test_image_feats"]),)
    if not fits:
        raise Mistake(f"It returns shape {shape}. Keep the arguments and shapes of the built-in solution.")
