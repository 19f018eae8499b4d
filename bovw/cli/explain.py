"""`bovw explain`: which words and regions decided."""

import sys
from pathlib import Path

import click

import bovw
from bovw.cli import options
from bovw.runtime.errors import BovwError


@click.command()
@click.argument("model")
@click.argument("image")
@click.option("--label", metavar="CLASS", help="The class to explain.  [default: the predicted one]")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="The picture: .png, .jpg, .pdf or .svg.  [default: <image>-explained.png; none with --json]",
)
@options.device
@options.as_json
def explain(
    model: str, image: str, label: str | None, output: str | None, device: str, as_json: bool
) -> None:
    """Show which words and regions decided an image's label.

    Draws the image, its word map, its histogram and a heat map of the evidence for a class. The evidence plus
    the bias is the SVM's score. MODEL must be a linear SVM over a histogram, which is the default, or over a
    pooled CNN, which gets a class activation map.
    """
    if output is None and not as_json:
        output = f"{Path(image).stem}-explained.png"
    explained = bovw.explain(model, image, label, device=device)
    if output is not None:
        if Path(output).exists() and any(map(Path(output).samefile, (model, image))):
            raise BovwError(f"The picture would replace {output}, which it explains. Give -o another name.")
        explained.save(output)
    if as_json:
        options.print_json({"image": image, **explained.to_dict(), "output": output})
    else:
        click.echo(repr(explained))
        click.echo(f"\nPicture: {output}", sys.stderr)


COMMANDS = (explain,)
