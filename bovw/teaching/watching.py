"""Seeing which library functions a student's code calls, however it imported or renamed them."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from bovw.teaching.calls import Answer

_WATCHED = ("bovw.", "sklearn.cluster", "scipy.cluster", "faiss")
_BOVW_ANSWERS = (
    r"bovw\.(?!model\.sift\.|data\.|runtime\.|features\.local\.|teaching\.(?!solution)|vocabulary\.)"
)
_KMEANS = r"bovw\.vocabulary\.|sklearn\.cluster\.|scipy\.cluster\..*kmeans|faiss\..*Kmeans"


@contextmanager
def watched(function: str, answer: Answer, caller: dict[str, Any]) -> Iterator[None]:
    """Note in `answer` the SIFT settings used inside the block, and any call of a ready-made answer.

    `caller` is the globals of the module that holds the block. What a library calls in turn does not count.
    """
    ready_made = re.compile(f"{_BOVW_ANSWERS}|{_KMEANS}" if function == "kmeans" else _BOVW_ANSWERS)

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        if not _is_watched(frame) or frame.f_globals is caller or frame.f_code.co_name == "<module>":
            return
        above = frame.f_back
        while above and above.f_globals is not caller:
            if _is_watched(above):
                return
            above = above.f_back
        name = f"{frame.f_globals['__name__']}.{frame.f_code.co_qualname}"
        if name == "bovw.model.sift.dense_sift":
            given = {key: frame.f_locals[key] for key in ("step", "bin_size", "root")}
            if (settings := json.dumps(given, default=str)) not in answer.sift:
                answer.sift.append(settings)
        elif ready_made.match(name) and not answer.problem:
            answer.problem = (
                f"It calls a ready-made answer, {name}, and so earns nothing. Write this step yourself."
            )

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)


def _is_watched(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(_WATCHED)
