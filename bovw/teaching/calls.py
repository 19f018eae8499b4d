"""What passes between the grader and a student's process."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    """One call of a student's function.

    An argument whose name ends in `paths` holds files or pictures, and arrives as a list of nameless files.
    One whose name starts with an underscore is laid out beside them but not passed.
    """

    function: str
    arguments: dict[str, Any]
    facts: dict[str, Any] = field(default_factory=dict)  #: for judging; they stay with the grader


@dataclass
class Answer:
    """What came of a call. It travels as JSON."""

    value: Any = None
    problem: str = ""  #: why there is no value, or why it does not count
    sift: list[str] = field(default_factory=list)  #: the settings with which `dense_sift` was called, as JSON
    seconds: float = 0.0


class Mistake(Exception):
    """Feedback for a student."""
