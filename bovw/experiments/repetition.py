"""Running an experiment again from its results.json."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bovw.experiments.evaluation import evaluate
from bovw.experiments.fewshot.experiment import fewshot
from bovw.experiments.protocol import Data
from bovw.experiments.reproduction import reproduce
from bovw.experiments.results import FORMAT, VERSION, Result
from bovw.experiments.sweeping import sweep
from bovw.experiments.zeroshot import zeroshot
from bovw.model.settings import Settings
from bovw.runtime.errors import BovwError

_EXPERIMENTS: dict[str, tuple[Callable[..., Result], str]] = {
    "evaluate": (evaluate, "preset splits train_per_class seeds"),
    "sweep": (sweep, "grid preset splits train_per_class seeds"),
    "reproduce": (reproduce, "table runs seed"),
    "zeroshot": (zeroshot, "network names templates revision precision"),
    "fewshot": (fewshot, "ways shots queries episodes classes on seed size"),
}
#: Few-shot experiments record those of these that their method reads.
_OF_A_METHOD = "preset head base_images reptile meta_iterations slow"


def repeat(results: str | os.PathLike[str], data: Data | None = None, **running: Any) -> Result:
    """Compute a recorded experiment afresh, from a results.json or the folder that holds one.

    `data` says where the images are now, if they have moved; others than the recorded ones are refused.
    `running` takes `device` and `jobs`.
    """
    path = Path(results, "results.json") if Path(results).is_dir() else Path(results)
    try:
        recorded = json.loads(path.read_bytes())
        if recorded["format"] != FORMAT:
            raise ValueError(recorded["format"])
        if recorded["version"] > VERSION:
            raise BovwError(
                f"its format, {recorded['version']}, is newer than this bovw's {VERSION}. Upgrade bovw."
            )
        experiment, names = _EXPERIMENTS[recorded["command"]]
        arguments = {name: recorded["arguments"][name] for name in names.split()}
        arguments |= {
            name: recorded["arguments"][name]
            for name in _OF_A_METHOD.split()
            if name in recorded["arguments"]
        }
        if "preset" in arguments:
            arguments["preset"] = Settings(**arguments["preset"])
        running |= {
            "fingerprint": str(recorded["data"]["fingerprint"]),
            "skip_unreadable": bool(recorded["skipped"]),
        }
        source = data or str(recorded["data"]["source"])
    except OSError as error:
        raise BovwError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except BovwError as error:
        raise BovwError(f"Cannot repeat {path}: {error}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise BovwError(
            f"{path} is damaged or is not bovw's results.json. Give one that --out wrote."
        ) from error
    return experiment(data=source, **arguments, **running, cache=False)
