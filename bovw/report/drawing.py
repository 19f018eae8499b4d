"""What all plots share: one style, margins in inches, text that stays text, and the way to bytes.

Margins are given and not found by a layout engine, which would draw every plot twice.
"""

import base64
import io
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path

INK, MUTED, FAINT, BLUE, ORANGE = "#1c2430", "#5d6876", "#e4e8ed", "#21609b", "#c8551b"
#: For lines. Each has its own marker too, for print in grey.
SERIES = (BLUE, "#2a9470", "#8a5fb0", "#c79a1c", "#54aadb", "#c0548a", "#6f7a2a", MUTED)
MARKERS = "osD^vPX<"
#: Small enough to read on a phone, and about one column of a paper.
WIDTH, HEIGHT = 4.4, 3.2
FONT_SIZE = 8.5

# For the scripts that matplotlib's own font lacks.
_FALLBACK_FONTS = (
    "Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "Hiragino Sans", "Microsoft YaHei", "Yu Gothic",
    "Malgun Gothic", "Arial Unicode MS", "WenQuanYi Zen Hei", "Droid Sans Fallback",
)  # fmt: skip
_STYLE = {
    "font.size": FONT_SIZE,
    "text.parse_math": False,  # a class may be named $5
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "bovw",
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_lock = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    """Make and render figures inside this block. The user's own style neither shows in them nor changes."""
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed), "sans-serif"]
    style: Any = {name: value for name, value in dict.items(matplotlib.rcParamsDefault) if name != "backend"}
    with _lock, matplotlib.rc_context(style | _STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def canvas(
    width: float = WIDTH,
    height: float = HEIGHT,
    *,
    left: float = 0.55,
    bottom: float = 0.48,
    right: float = 0.15,
    top: float = 0.12,
) -> tuple[Figure, Axes]:
    """A figure with one plot. All sizes are inches."""
    figure = Figure((width, height))
    return figure, place(figure, left, bottom, width - left - right, height - bottom - top)


def place(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def shorten(name: object, most: int = 26) -> str:
    """One printable line. The middle goes, since names often differ only at their ends."""
    text = "".join(letter if letter.isprintable() else "\ufffd" for letter in str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def text_width(labels: Iterable[str], size: float = FONT_SIZE) -> float:
    """Inches of the widest."""
    font = FontProperties(size=size)
    return max(text_to_path.get_text_width_height_descent(label, font, False)[0] for label in labels) / 72


def rows_canvas(labels: Sequence[str], *, right: float = 0.2, top: float = 0.12) -> tuple[Figure, Axes]:
    """A plot with a named row for each label, from the top down."""
    left = text_width(labels) + 0.2
    height = max(0.24 * len(labels), 1.1) + 0.48 + top
    figure, axes = canvas(max(WIDTH, left + 2.4 + right), height, left=left, right=right, top=top)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure, axes


def legend_above(figure: Figure, handles: Sequence[Any], labels: Sequence[str], columns: int) -> None:
    figure.legend(
        handles, labels, loc="upper center", ncols=columns, borderaxespad=0.2, columnspacing=1.3,
        handletextpad=0.5, handlelength=1.8,
    )  # fmt: skip


def render(figure: Figure, form: str, dpi: int = 150) -> bytes:
    """The file's content, for "pdf", "svg", "png" or "jpg". The same figure gives the same bytes."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=form, dpi=dpi, metadata=_UNDATED.get(form))
    return buffer.getvalue()


def data_uri(content: bytes, form: str) -> str:
    return f"data:image/{'svg+xml' if form == 'svg' else form};base64,{base64.b64encode(content).decode()}"
