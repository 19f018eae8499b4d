"""`bovw assignment`: make, grade and export a scene-recognition assignment."""

from pathlib import Path
from typing import Any

import click

from bovw.cli import options
from bovw.runtime.errors import BovwError
from bovw.runtime.files import check_writable

_force = click.option("--force", is_flag=True, help="Replace the file if it exists.")


@click.group()
def assignment() -> None:
    """Make and grade a scene-recognition assignment."""


@assignment.command()
@click.argument("folder", metavar="DIR")
@click.option("--config", metavar="FILE", help="An assignment.toml: parts, points, dataset, seed and limits.")
@click.option(
    "--data", metavar="DATA", help="A dataset, or `synthetic` for drawn scenes.  [default: scene15]"
)
@click.option("--seed", type=int, metavar="N", help="Draws the split and hidden inputs.  [default: random]")
@click.option("--solution", metavar="FILE", help="Your own solution.  [default: bovw's, which is public]")
@options.as_json
def new(folder: str, config: str | None, as_json: bool, **given: Any) -> None:
    """Write a student folder and an instructor folder.

    DIR must be new or empty. Students get a handout, stubs, a notebook, local checks, images and bovw itself.
    You get the settings, the solution, hidden test images and a Gradescope autograder. To change the
    assignment, edit instructor/assignment.toml and give it as --config with another DIR.
    """
    from dataclasses import replace

    from bovw.teaching.creation import create
    from bovw.teaching.parts import METHODS
    from bovw.teaching.settings import Assignment, read_assignment

    settings = Assignment() if config is None else read_assignment(config)
    settings = replace(settings, **{name: value for name, value in given.items() if value is not None})
    accuracies = {name: target.reference for name, target in create(folder, settings).methods.items()}
    if as_json:
        options.print_json({"path": folder, "accuracies": accuracies})
        return
    for name, accuracy in accuracies.items():
        click.echo(f"{METHODS[name].title:<34}{accuracy:>7.1%}")
    click.echo(
        f"\nHand out {Path(folder, 'student.zip')}, and keep {Path(folder, 'instructor')} to yourself."
    )
    click.echo("Its README.md says how to grade, here or on Gradescope.")
    if settings.solution is None:
        click.echo("The built-in solution is public with bovw's source. To use your own, give --solution.")


@assignment.command()
@click.argument("path", metavar="DIR", type=Path)
@click.option(
    "--assignment", "folder", metavar="DIR", help="What `new` wrote.  [default: the one here, or above DIR]"
)
@click.option(
    "-o", "--output", metavar="FILE", help="The CSV file to write.  [default: grades.csv, for a class]"
)
@_force
@click.option("--jobs", type=int, metavar="N", help="Parts to run at once.  [default: one a core]")
@options.as_json
def grade(
    path: Path, folder: str | None, output: str | None, force: bool, jobs: int | None, as_json: bool
) -> None:
    """Grade one submission, or a folder of them into a CSV file.

    DIR is a .py file, a folder with a student.py, or a folder with one of those for each student.

    Each part runs in its own process, with limits on time, memory and output. This is no security sandbox:
    submitted code can do whatever you can, so run it in a container or an account with nothing to lose.
    """
    from bovw.teaching import submissions
    from bovw.teaching.key import find_key, read_key

    found, is_single = submissions.list_submissions(path), submissions.is_single(path)
    key = find_key(path) if folder is None else read_key(folder)
    if output := output or (None if is_single else "grades.csv"):
        _check_output(output, force)
    click.echo(f"Grading by {key.folder}", err=True)
    grades = []
    for submission in found:
        grades.append(result := submissions.grade_submission(submission, key, jobs))
        if not as_json:
            click.echo(result if is_single else f"{result.score:>6g} / {result.out_of:g}  {result.name!r}")
    if output:
        submissions.write_grades(output, grades)
        click.echo(f"Wrote {output}.", err=True)
    if as_json:
        options.print_json(grades[0].to_json() if is_single else [one.to_json() for one in grades])


@assignment.command()
@click.argument("parts", metavar="[PART]...", nargs=-1)
@click.option("--folder", default=".", metavar="DIR", help="The student folder.  [default: this one]")
def check(parts: tuple[str, ...], folder: str) -> None:
    """Run a student's local checks, as check.py does.

    The exit status is 1 unless every part checked has full marks.
    """
    from bovw.teaching import grading

    result = grading.check(*parts, folder=folder)
    click.echo(result)
    if result.score < result.out_of:
        raise SystemExit(1)


@assignment.command()
@click.argument("folder", metavar="DIR")
@click.option("-o", "--output", default="autograder.zip", metavar="FILE", help="[default: autograder.zip]")
@_force
def export(folder: str, output: str, force: bool) -> None:
    """Write the Gradescope autograder again.

    `new` has put one in the instructor folder. Export after changing points or limits in assignment.toml.
    """
    from bovw.teaching import gradescope
    from bovw.teaching.key import read_key

    _check_output(output, force)
    gradescope.export(read_key(folder), output)
    click.echo(f"Wrote {output}.")


def _check_output(path: str, force: bool) -> None:
    check_writable(path, is_folder=False)
    if Path(path).exists() and not force:
        raise BovwError(f"{path} exists. Give another name with -o, or replace it with --force.")


COMMANDS = (assignment,)
