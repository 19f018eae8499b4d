"""`bovw zeroshot`: labels from class names alone."""

from typing import Any

import click

import bovw
from bovw.cli import options
from bovw.cli.experiments import report
from bovw.model.presets import PRESETS


@click.command()
@click.argument("sources", metavar="DATA | IMAGE_OR_FOLDER...", nargs=-1, required=True)
@click.option("--classes", metavar="A,B,…", help="Label images with these classes, instead of scoring DATA.")
@click.option("--name", "names", metavar="CLASS=WORDS", multiple=True, help="Your own words for a class.")
@click.option(
    "--template",
    "templates",
    metavar="TEXT",
    multiple=True,
    help="A sentence with {} for the name. Repeat it.",
)
@click.option(
    "--network", default=PRESETS["siglip"]["features"], show_default=True, help="A SigLIP or CLIP model."
)
@options.setting("revision")
@options.setting("precision")
@options.labelling
@options.running
@options.skip_unreadable
@options.out
@options.as_json
def zeroshot(
    sources: tuple[str, ...], classes: str | None, names: tuple[str, ...], templates: tuple[str, ...],
    network: str, revision: str | None, precision: str | None, top: int | None, form: str,
    skip_unreadable: bool, out: str | None, as_json: bool, **running: Any,
) -> None:  # fmt: skip
    """Label images from class names alone, with no training.

    With --classes, labels images and folders. Without, scores the test images of a labelled dataset. Needs
    the deep extra.

    \b
      bovw zeroshot photos --classes "kitchen,beach,city street"
      bovw zeroshot scene15 --name InsideCity="city buildings"
    """
    if not all("=" in name for name in names):
        raise click.UsageError('--name takes CLASS=WORDS, as in --name InsideCity="city buildings".')
    given: dict[str, Any] = {"network": network, "revision": revision, "precision": precision}
    given |= {"templates": templates} if templates else {}
    own = dict(name.rsplit("=", 1) for name in names)
    if classes is None:
        if len(sources) > 1 or top or form != "table":
            raise click.UsageError(
                "To label images, give --classes. To score a dataset, give one DATA alone."
            )
        running |= {"skip_unreadable": skip_unreadable}
        return report(lambda: bovw.zeroshot(sources[0], names=own, **given, **running), out, as_json)
    if out is not None:
        raise click.UsageError("--out is for scoring a dataset. To keep labels, redirect --format csv.")

    from bovw.data.listing import list_images
    from bovw.data.names import plain_name
    from bovw.model.prediction import predict
    from bovw.model.resources import Resources
    from bovw.report.predictions import Writer

    images = list_images(sources)
    words = {label.strip(): plain_name(label.strip()) for label in classes.split(",") if label.strip()}
    if unknown := own.keys() - words.keys():
        raise click.UsageError(f"--name {min(unknown)} is not among --classes.")
    where = {"device": "cpu" if running["cluster"] else running["device"], "cache": running["cache"]}
    model = bovw.SceneClassifier.from_names(words | own, **given, **where).model_
    writer = Writer(model.classes, "json" if as_json else form, top, None, None)
    found = predict(model, images, Resources(**running), top=writer.needed, skip_unreadable=skip_unreadable)
    click.echo(writer.format(found), nl=False)


COMMANDS = (zeroshot,)
