"""The run folder: its files' names, choosing one, and refusing to mix two runs in it."""

import itertools
import json
import os
import platform
import re
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from trefliki.agents.loading import is_path
from trefliki.agents.networks.agent_file import file_in
from trefliki.errors import FolderError
from trefliki.storage.files import read_text, unwritable, write_whole
from trefliki.storage.folders import contents
from trefliki.storage.versioned import check_version
from trefliki.train.config import Config
from trefliki.train.config_file import config_text, flattened, read_resolved_config
from trefliki.version import __version__

FORMAT_VERSION = 1

CONFIG = "config.toml"
VERSIONS = "versions.json"
FINGERPRINTS = "fingerprints.json"
CHECKPOINT = "checkpoint.safetensors"
METRICS = "metrics.csv"
CURVE = "curve.png"
TENSORBOARD = "tensorboard"
REPORT = "report.json"  # A run that has it is finished.
RESULT = "result.json"  # In a sweep, the part of the report that the runs are compared by.

_RUNS = Path("runs")
_PACKAGES = ("numpy", "numba", "torch", "gymnasium", "stable-baselines3", "sb3-contrib")
# They say how the work is done, not what it is, so a resumed run may change them.
_FREE_KEYS = ("device", "threads", "checkpoint_every")


def latest_folder(name: str) -> Path:
    """The last of the folders `runs/NAME-N`."""
    return _RUNS / f"{name}-{max(_latest(name), 1)}"


def new_folder(name: str) -> Path:
    """The next `runs/NAME-N`. Making it claims it, so runs that start together get one each."""
    numbers = itertools.count(_latest(name) + 1)
    try:
        _RUNS.mkdir(exist_ok=True)
        while True:
            folder = _RUNS / f"{name}-{next(numbers)}"
            with suppress(FileExistsError):
                folder.mkdir()
                return folder
    except OSError as problem:
        raise unwritable(_RUNS, problem) from None


def check_folder(folder: Path, config: Config, resume: bool, cure: str = "") -> None:
    """Refuse to overwrite anything, or to resume something else. `cure` is for the latter."""
    if resume and not folder.is_dir():
        raise FolderError(f"There is no run to resume in {folder}. Name its folder with --out.")
    if not contents(folder):
        return
    if not holds_run(folder):
        raise FolderError(f"{folder} holds other files. Choose a new or empty folder with --out.")
    if not resume:
        raise FolderError(
            f"{folder} holds an earlier run. Continue it with --resume, or choose another --out."
        )

    found = conflicts(folder, config)
    if found:
        cure = cure or (
            f"Resume with `trefliki train {folder / CONFIG} --out {folder} --resume`, or begin a "
            "new run from its agent with the key start_from."
        )
        raise FolderError(
            f"The config conflicts with the run in {folder}: {'; '.join(found)}. {cure}"
        )


def holds_run(folder: Path) -> bool:
    return (folder / CONFIG).is_file()


def config_in(folder: Path) -> Config:
    """The config of the run in a folder, if this release reads such a folder."""
    _check_folder_version(folder / VERSIONS)
    return read_resolved_config(folder / CONFIG)


def conflicts(folder: Path, config: Config) -> list[str]:
    """How a config differs from that of the run in a folder, a phrase for each key."""
    if not holds_run(folder):
        return []
    then = _fixed_values(config_in(folder))
    now = _fixed_values(config)
    return [
        f"{key} was {then[key]!r} and is now {now[key]!r}" for key in now if then[key] != now[key]
    ]


def relocated(config: Config, folder: Path) -> Config:
    """The config, with agent files that have moved together with the run found again."""

    def new_place(spec: str) -> str:
        if not is_path(spec) or os.path.exists(spec):
            return spec
        # The longest end of the old path that leads to an agent from a folder above the run.
        parts = Path(spec).parts
        for start in range(1, len(parts)):
            for parent in folder.absolute().parents:
                place = parent.joinpath(*parts[start:])
                if os.path.isfile(file_in(place)):
                    return str(place)
        return spec

    return config.with_agents(new_place)


def describe_run(folder: Path, config: Config) -> None:
    """Write a new run's config and versions. A resumed run's config follows agents that moved."""
    if not holds_run(folder) or config_in(folder).named_agents() != config.named_agents():
        write_whole(folder / CONFIG, config_text(config))

    if not (folder / VERSIONS).exists():
        packages = {"python": platform.python_version(), "trefliki": __version__}
        packages |= {name: version(name) for name in _PACKAGES}
        versions = {"format_version": FORMAT_VERSION, "packages": packages}
        write_whole(folder / VERSIONS, json.dumps(versions, indent=2) + "\n")


def remove_unfinished_writes(folder: Path) -> None:
    """A process that is killed while it writes leaves a scratch file."""
    for scratch in folder.glob(".*.part"):
        scratch.unlink()


def _latest(name: str) -> int:
    pattern = re.compile(rf"{re.escape(name)}-(\d+)")
    matches = (pattern.fullmatch(path.name) for path in _RUNS.glob("*"))
    return max((int(match[1]) for match in matches if match), default=0)


def _fixed_values(config: Config) -> dict[str, Any]:
    """What a resumed run must keep. Agent files may move, since their hashes are compared."""
    without_paths = config.with_agents(lambda spec: "a file" if is_path(spec) else spec)
    values = flattened(without_paths.model_dump())
    return {key: value for key, value in values.items() if key not in _FREE_KEYS}


def _check_folder_version(path: Path) -> None:
    """0.2 never read this file, so a folder in which it is lost or damaged still opens."""
    try:
        found = json.loads(read_text(path, "list of versions", 2**20, FolderError))[
            "format_version"
        ]
    except (FolderError, ValueError, LookupError, TypeError):
        return
    check_version(found, FORMAT_VERSION, f"{path}: its", FolderError)
