"""Commands that make a model or use one."""

from typing import Any

import click

from bovw.cli import options


@click.command()
@options.data
@click.option(
    "-o", "--output", metavar="MODEL", required=True, help="The model file to write, such as scenes.bovw."
)
@click.option("--all-images", is_flag=True, help="Train on the dataset's test images too.")
@options.settings
@options.running
@options.skip_unreadable
@options.as_json
def train(output: str, as_json: bool, **given: Any) -> None:
    """Train a model and keep it in a file.

    DATA is a folder with a folder per class, a manifest, or scene15. If it has a split, the training images
    are used.
    """
    from bovw.experiments.training import train
    from bovw.model.file import check_replaceable, save_model

    check_replaceable(output)
    model, images, skipped = train(**given)
    save_model(model, output)
    accuracy = model.validation.accuracy
    facts = {
        "model": output,
        "classes": model.classes,
        "n_train": images,
        "validation_accuracy": accuracy,
        "solver": model.validation.solver,
        "settings": model.settings.used(),
        "n_skipped": len(skipped),
        "skipped": skipped,
    }
    held_out = "" if accuracy is None else f" Mean class accuracy on held-out folds: {accuracy:.1%}."
    made = f"{len(model.classes)} classes from {images:,} images, solved by {model.validation.solver}"
    options.answer(as_json, facts, f"Wrote {output}: {made}.{held_out}")


@click.command()
@click.argument("model")
@click.argument("images", metavar="IMAGE_OR_FOLDER...", nargs=-1, required=True)
@options.labelling
@click.option(
    "--categories", metavar="FILE", help="Places' categories file, for the indices.  [default: by class name]"
)
@click.option(
    "--indoor-outdoor", metavar="FILE", help="Places' IO file. Adds the vote of the best five classes."
)
@options.running
@options.skip_unreadable
@options.as_json
def predict(
    model: str, images: tuple[str, ...], top: int | None, form: str, categories: str | None,
    indoor_outdoor: str | None, skip_unreadable: bool, as_json: bool, **running: Any,
) -> None:  # fmt: skip
    """Label images with a model. Folders are searched to any depth."""
    from bovw.data.listing import list_images
    from bovw.model.file import load_model
    from bovw.model.prediction import predict
    from bovw.model.resources import Resources
    from bovw.report.predictions import Writer

    loaded = load_model(model)
    writer = Writer(loaded.classes, "json" if as_json else form, top, categories, indoor_outdoor)
    found = predict(
        loaded, list_images(images), Resources(**running), top=writer.needed, skip_unreadable=skip_unreadable
    )
    click.echo(writer.format(found), nl=False)


COMMANDS = train, predict
