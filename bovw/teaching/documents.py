"""Filling the templates of an assignment's files. HTML is escaped; other text is quoted where it is used."""

import json
import re
from functools import cache, partial
from typing import Any

import jinja2


def fill(template: str, **context: Any) -> str:
    return _environment().get_template(f"{template}.jinja").render(context)


def notebook(text: str) -> str:
    """A Jupyter notebook from text in which a line `%% markdown` or `%% code` opens each cell."""
    pieces = re.split(r"^%% (markdown|code)\n", text, flags=re.MULTILINE)
    cells: list[dict[str, Any]] = [
        {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": source.strip().splitlines(True)}
        | ({"execution_count": None, "outputs": []} if kind == "code" else {})
        for number, (kind, source) in enumerate(zip(pieces[1::2], pieces[2::2], strict=True))
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps(
        {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}, indent=1
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bovw.teaching"),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "percent": "{:.1%}".format,
        "number": "{:,g}".format,
        "toml": partial(json.dumps, ensure_ascii=False),
        "markdown": partial(re.sub, r"([^\w\s,.:])", r"\\\1"),
    }
    return environment
