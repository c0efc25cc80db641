"""The run folder. docs/formats.md lists what it holds."""

import json
import os
import platform
import re
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from trefliki.agents.loading import is_path
from trefliki.agents.networks.agent_file import file_in
from trefliki.errors import FolderError
from trefliki.storage.files import unwritable, write_whole
from trefliki.storage.folders import contents
from trefliki.train.config import Config
from trefliki.train.config_file import config_text, flattened, load_config
from trefliki.version import __version__

FORMAT_VERSION = 1
CONFIG, VERSIONS, METRICS = "config.toml", "versions.json", "metrics.csv"
CHECKPOINT, CURVE, TENSORBOARD = "checkpoint.safetensors", "curve.png", "tensorboard"
REPORT, RESULT = "report.json", "result.json"  # The last word of `train`, and of a run in a sweep.

_RUNS = Path("runs")
_PACKAGES = ("numpy", "numba", "torch", "gymnasium", "stable-baselines3", "sb3-contrib")
# They say how the work is done, not what it is, so a resumed run may change them.
_FREE_KEYS = ("device", "threads", "checkpoint_every")


def latest_folder(name: str) -> Path:
    """The last of the folders `runs/NAME-N`."""
    return _RUNS / f"{name}-{max(_latest(name), 1)}"


def new_folder(name: str) -> Path:
    """The next `runs/NAME-N`. Making it claims it, so runs that start together get one each."""
    number = _latest(name)
    try:
        _RUNS.mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := _RUNS / f"{name}-{(number := number + 1)}").mkdir()
                return folder
    except OSError as problem:
        raise unwritable(_RUNS, problem) from None


def _latest(name: str) -> int:
    pattern = re.compile(rf"{re.escape(name)}-(\d+)")
    matches = (pattern.fullmatch(path.name) for path in _RUNS.glob("*"))
    return max((int(match[1]) for match in matches if match), default=0)


def check_folder(folder: Path, config: Config, resume: bool) -> None:
    """Refuse to overwrite anything, or to resume something else."""
    if resume and not folder.is_dir():
        raise FolderError(f"There is no run to resume in {folder}. Name its folder with --out.")
    if not contents(folder):
        return
    if not (folder / CONFIG).is_file():
        raise FolderError(f"{folder} holds other files. Choose a new or empty folder with --out.")
    if not resume:
        raise FolderError(
            f"{folder} holds an earlier run. Continue it with --resume, or choose another --out."
        )
    if found := conflicts(folder, config):
        raise FolderError(
            f"The config conflicts with the run in {folder}: {'; '.join(found)}. Resume with "
            f"{folder / CONFIG}, or begin a new run from its agent with the key start_from."
        )


def conflicts(folder: Path, config: Config) -> list[str]:
    """How a config differs from a run's. Agent files may move: their hashes are compared later."""
    if not (folder / CONFIG).is_file():
        return []
    then, now = (
        flattened(
            one.changed(
                one.renamed_agents(lambda spec: "a file" if is_path(spec) else spec)
            ).model_dump()
        )
        for one in (load_config(folder / CONFIG), config)
    )
    changed = [key for key in now if then[key] != now[key] and key not in _FREE_KEYS]
    return [f"{key} was {then[key]!r} and is now {now[key]!r}" for key in changed]


def relocated(config: Config, folder: Path) -> Config:
    """The config, with agent files that have moved together with the run found again."""

    def found(spec: str) -> str:
        if not is_path(spec) or os.path.exists(spec):
            return spec
        parts = Path(spec).parts
        tails = (parts[start:] for start in range(1, len(parts)))
        places = (parent.joinpath(*tail) for tail in tails for parent in folder.absolute().parents)
        return next((str(place) for place in places if os.path.isfile(file_in(place))), spec)

    return config.changed(config.renamed_agents(found))


def furnish(folder: Path, config: Config) -> None:
    """Write what describes the run, and sweep up after a write that was killed."""
    for scratch in folder.glob(".*.part"):
        scratch.unlink()
    if (
        not (folder / CONFIG).exists()
        or load_config(folder / CONFIG).named_agents() != config.named_agents()
    ):
        write_whole(folder / CONFIG, config_text(config))
    if not (folder / VERSIONS).exists():
        packages = {"python": platform.python_version(), "trefliki": __version__}
        packages |= {name: version(name) for name in _PACKAGES}
        versions = {"format_version": FORMAT_VERSION, "packages": packages}
        write_whole(folder / VERSIONS, json.dumps(versions, indent=2) + "\n")
