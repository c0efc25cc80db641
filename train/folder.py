"""The run folder. docs/formats.md lists what it holds."""

import json
import platform
import re
from importlib.metadata import version
from pathlib import Path

from trefliki.errors import FolderError
from trefliki.storage.files import write_whole
from trefliki.storage.folders import write_csv
from trefliki.train.config import Config
from trefliki.train.config_file import config_text, flattened, load_config
from trefliki.version import __version__

FORMAT_VERSION = 1
CONFIG, VERSIONS, METRICS = "config.toml", "versions.json", "metrics.csv"
CHECKPOINT, CURVE, TENSORBOARD = "checkpoint.safetensors", "curve.png", "tensorboard"

_RUNS = Path("runs")
_PACKAGES = ("numpy", "numba", "torch", "gymnasium", "stable-baselines3", "sb3-contrib")
# They say how the work is done, not what it is, so a resumed run may change them.
_FREE_KEYS = ("device", "threads", "checkpoint_every")


def default_folder(name: str, resume: bool) -> Path:
    """`runs/NAME-N`: the next free one, or the latest to resume."""
    pattern = re.compile(rf"{re.escape(name)}-(\d+)")
    matches = (pattern.fullmatch(path.name) for path in _RUNS.glob("*"))
    latest = max((int(match[1]) for match in matches if match), default=0)
    return _RUNS / f"{name}-{max(latest, 1) if resume else latest + 1}"


def check_folder(folder: Path, config: Config, resume: bool) -> None:
    """Refuse to overwrite anything, or to resume something else."""
    if resume and not folder.is_dir():
        raise FolderError(f"There is no run to resume in {folder}. Name its folder with --out.")
    if not any(not path.name.startswith(".") for path in folder.glob("*")):
        return
    if not (folder / CONFIG).is_file():
        raise FolderError(f"{folder} holds other files. Choose a new or empty folder with --out.")
    if not resume:
        raise FolderError(
            f"{folder} holds an earlier run. Continue it with --resume, or choose another --out."
        )
    then, now = (flattened(one.model_dump()) for one in (load_config(folder / CONFIG), config))
    conflicts = [
        f"{key} was {then[key]!r} and is now {now[key]!r}"
        for key in now
        if then[key] != now[key] and key not in _FREE_KEYS
    ]
    if conflicts:
        raise FolderError(
            f"The config conflicts with the run in {folder}: {'; '.join(conflicts)}. Resume with "
            f"{folder / CONFIG}, or begin a new run from its agent with the key start_from."
        )


def furnish(folder: Path, config: Config) -> None:
    """Write what describes the run, and sweep up after a write that was killed."""
    for scratch in folder.glob(".*.part"):
        scratch.unlink()
    if not (folder / CONFIG).exists():
        write_whole(folder / CONFIG, config_text(config))
    if not (folder / VERSIONS).exists():
        packages = {"python": platform.python_version(), "trefliki": __version__}
        packages |= {name: version(name) for name in _PACKAGES}
        versions = {"format_version": FORMAT_VERSION, "packages": packages}
        write_whole(folder / VERSIONS, json.dumps(versions, indent=2) + "\n")


def write_metrics(folder: Path, rows: list[dict[str, float]]) -> None:
    names = list({name: None for row in rows for name in row})
    write_csv(folder / METRICS, [names, *([row.get(name) for name in names] for row in rows)])
