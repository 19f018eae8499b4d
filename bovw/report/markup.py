"""Filling the HTML templates. Escaping is always on."""

import re
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from bovw.data.listing import count
from bovw.model.values import as_text
from bovw.report.text import percent


def fill(template: str, **context: Any) -> str:
    html = _environment().get_template(template).render(context)
    return html.encode("utf-8", "backslashreplace").decode()  # file names need not be valid Unicode


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bovw.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "counted": count, "setting": as_text, "number": "{:,}".format}
    environment.filters["breakable"] = _breakable
    return environment


def _breakable(name: str) -> Markup:
    """The name, escaped, with leave to break the line inside OpenCountry or living_room."""
    return Markup("<wbr>").join(re.split(r"(?<=[a-z])(?=[A-Z])|(?<=[_/])", name))
