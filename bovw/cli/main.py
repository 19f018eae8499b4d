"""The `bovw` command: its subcommands, and how progress, notices and errors reach the terminal."""

import atexit
import gc
import io
import logging
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import click

from bovw import __version__
from bovw.cli import assignment, data, experiments, explain, fewshot, models, system, zeroshot
from bovw.runtime import progress
from bovw.runtime.errors import BovwError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            # Files are closed or removed by now. A plain exit would wait for each thread to finish its batch.
            click.echo("\nAborted!", sys.stderr)
            os._exit(130)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="bovw")
def bovw() -> None:
    """Scene recognition by bag of visual words.

    Start with `bovw demo`. DATA is a folder with a folder per class, a manifest, or the name scene15.
    """


for _module in (data, experiments, models, explain, zeroshot, fewshot, assignment, system):
    for _command in _module.COMMANDS:
        bovw.add_command(_command)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit. Bad input gives one message and status 1 or 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # names need not be valid Unicode, nor the terminal UTF-8
        sys.stdout.reconfigure(errors="backslashreplace")
    # Numba and scikit-learn make a million lasting objects, which take most of a second to sweep and to free.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Each copy of OpenBLAS would keep its threads spinning for a tenth of a second after it loads or runs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    notices = _Notices()
    progress.log.addHandler(notices)
    progress.log.setLevel(logging.INFO)
    try:
        with progress.displayed(_bar if sys.stderr.isatty() else None):
            bovw.main(arguments, prog_name="bovw")
    except (BovwError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. Use fewer words, cells, images or --jobs.")
    finally:
        progress.log.removeHandler(notices)


@cache
def _tqdm() -> Any:
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which Ctrl-C would leak with a warning
    return tqdm


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _tqdm().write(record.getMessage(), sys.stderr)


@contextmanager
def _bar(name: str, total: int | None) -> Iterator[progress.Advance]:
    with _tqdm()(desc=name, total=total, leave=False, unit="", dynamic_ncols=True) as bar:
        yield bar.update
