"""The kinds of value that a setting can have. Each is read alike from Python, the shell and JSON."""

import math
import operator
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from bovw.runtime.errors import BovwError


class Kind(NamedTuple):
    convert: Callable[[Any], Any]  #: raises ValueError, TypeError or KeyError for a bad value
    wanted: str
    metavar: str
    to_json: Callable[[Any], Any] = lambda value: value

    def read(self, name: str, value: Any) -> Any:
        try:
            return self.convert(value.strip() if isinstance(value, str) else value)
        except (ValueError, TypeError, KeyError, OverflowError):
            raise BovwError(f"{name} must be {self.wanted}; got {value!r}.") from None


def _require(value: Any, holds: bool) -> Any:
    if not holds:
        raise ValueError(value)
    return value


def whole(low: int, high: int) -> Kind:
    def convert(value: Any) -> int:
        number = int(value) if isinstance(value, str) else operator.index(value)
        return _require(number, low <= number <= high and not isinstance(value, bool))

    return Kind(convert, f"a whole number from {low:,} to {high:,}", "N")


def number(low: float, high: float) -> Kind:
    return Kind(
        lambda value: _require(float(value), low <= float(value) <= high), f"from {low:g} to {high:g}", "X"
    )


def choice(*names: str) -> Kind:
    options = {name: name for name in names}
    return Kind(lambda value: options[str(value).lower()], f"one of {', '.join(names)}", "NAME")


def choice_or_network(*names: str) -> Kind:
    """One of `names`, or what looks like a Hugging Face name or a path."""

    def convert(value: Any) -> str:
        text = os.fspath(value)
        return text.lower() if text.lower() in names else _require(text, any(mark in text for mark in "/\\."))

    return Kind(
        convert, f"one of {', '.join(names)}, a Hugging Face name, or a path such as ./network", "NAME"
    )


def several(kind: Kind, most: int = 8) -> Kind:
    """A tuple, from one value, a sequence or text such as "4+6+8"."""

    def convert(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = [part.strip() for part in value.split("+")]
        items = tuple(map(kind.convert, value if hasattr(value, "__len__") else [value]))
        return _require(items, 0 < len(items) <= most)

    wanted = f"{kind.wanted}, or up to {most} of those joined by +"
    return Kind(
        convert, wanted, f"{kind.metavar}[+…]", lambda items: "+".join(str(kind.to_json(i)) for i in items)
    )


def _grid(value: Any) -> tuple[int, int]:
    rows, columns = map(
        whole(1, 32).convert, value.lower().replace("×", "x").split("x") if isinstance(value, str) else value
    )
    return rows, columns


def _positive_or_auto(value: Any) -> float | str:
    return "auto" if str(value).lower() == "auto" else _require(float(value), 0 < float(value) < math.inf)


_ANSWERS = {
    "yes": True,
    "true": True,
    "on": True,
    "1": True,
    "no": False,
    "false": False,
    "off": False,
    "0": False,
}

TEXT = Kind(lambda value: _require(value, isinstance(value, str)), "text", "TEXT")
YES_NO = Kind(lambda value: _ANSWERS[str(value).lower()], "yes or no", "yes|no")
GRID = Kind(_grid, "a grid such as 2x2, with at most 32 a side", "RxC", lambda grid: "{}x{}".format(*grid))
POSITIVE_OR_AUTO = Kind(_positive_or_auto, "a positive number or auto", "X|auto")


def as_text(value: Any) -> str:
    """A JSON value of a setting as it is typed on the command line."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):  # the settings of fused channels
        return "+".join(channel["features"] for channel in value) or "none"
    return f"{value:g}" if isinstance(value, float) else str(value)
