"""`bovw fewshot`, and what `bovw reproduce fewshot` adds to `bovw reproduce`."""

from typing import Any

import click
from click.core import ParameterSource

import bovw
from bovw.cli import options
from bovw.experiments.fewshot import table

meta_iterations = click.option(
    "--meta-iterations",
    type=int,
    metavar="N",
    help=f"For a few-shot network: the tasks that Reptile trains on.  [default: {table.META_ITERATIONS}]",
)
slow = click.option(
    "--slow", metavar="ROW,…", help=f"For fewshot: add slow rows. all, or any of {', '.join(table.SLOW)}."
)


def _count(name: str, default: int, text: str) -> options.Decorator:
    return click.option(name, type=int, default=default, show_default=True, metavar="N", help=text)


@click.command()
@options.data
@_count("--ways", 5, "Classes in an episode.")
@_count("--shots", 5, "Labelled images of each.")
@_count("--queries", 15, "Images of each to label.")
@_count("--episodes", 1000, "Episodes to average over.")
@click.option(
    "--classes",
    metavar="FILE",
    help="A class and base, validation or novel on each line.  [default: 64%, 16% and 20%, by the seed]",
)
@click.option(
    "--on",
    default="novel",
    metavar="novel|validation",
    help="The classes to test on. Choose settings on validation.  [default: novel]",
)
@click.option("--head", metavar="mean|svm", help="The nearest class mean, or a linear SVM.  [default: mean]")
@click.option(
    "--size",
    type=int,
    metavar="N",
    help=f"Squash every image to N×N.  [default: the preset's size rule, or {table.SIZE} with --reptile]",
)
@click.option(
    "--base-images", type=int, metavar="N", help="The most images that a preset learns from.  [default: 640]"
)
@click.option(
    "--reptile", metavar="NETWORK", help=f"Meta-learn this in place of a preset: {', '.join(table.NETWORKS)}."
)
@meta_iterations
@options.settings
@options.running
@options.skip_unreadable
@options.out
@options.as_json
def fewshot(out: str | None, as_json: bool, **given: Any) -> None:
    """Recognise new classes from a few examples each.

    Classes are split into base, validation and novel. What is learned beforehand sees only the base classes,
    and episodes are drawn from the novel ones.

    \b
      bovw fewshot ./miniplaces --preset fewshot --size 84 --shots 1
      bovw fewshot ./miniplaces --reptile genericconv
    """
    from bovw.cli.experiments import report

    if click.get_current_context().get_parameter_source("preset") is ParameterSource.DEFAULT:
        del given["preset"]
    report(lambda: bovw.fewshot(**given), out, as_json)


COMMANDS = (fewshot,)
