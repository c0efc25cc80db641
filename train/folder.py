"""The run folder: its files' names, choosing one, and refusing to mix two runs in it."""

import itertools
import json
import os
import platform
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from trefliki.agents.naming import file_named
from trefliki.errors import FolderError
from trefliki.storage.files import read_text, unwritable, write_whole
from trefliki.storage.folders import contents
from trefliki.storage.versioned import check_version
from trefliki.train.config import Config
from trefliki.train.config_file import config_text, flattened, load_config, read_resolved_config
from trefliki.train.keys import stands_for_object
from trefliki.train.recipes import ConfigSource, is_recipe
from trefliki.version import __version__

FORMAT_VERSION = 1

CONFIG = "config.toml"
VERSIONS = "versions.json"
MARKS = "marks.json"
AGENTS = "agents"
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
    written_in = _versions_in(folder).get("folder")
    config = read_resolved_config(folder / CONFIG)
    if not isinstance(written_in, str):
        return config

    def where_it_is(file: str) -> str:
        """The run may have moved together with its agent files, or without them."""
        stayed = os.path.normpath(Path(written_in, os.path.relpath(file, folder)))
        return stayed if not os.path.exists(file) and os.path.exists(stayed) else file

    return config.with_files(where_it_is)


def resumed_config(
    folder: Path, source: ConfigSource, overrides: Mapping[str, Any] | None
) -> Config:
    """That of the run in a folder, with whatever is given again. A recipe's name gives nothing."""
    is_its_own = (
        not isinstance(source, Mapping) and Path(source).resolve() == (folder / CONFIG).resolve()
    )
    given = {} if is_recipe(source) or is_its_own else source
    return load_config(given, overrides, stored=config_in(folder))


def conflicts(folder: Path, config: Config) -> list[str]:
    """How a config differs from that of the run in a folder, a phrase for each key."""
    if not holds_run(folder):
        return []
    then = _fixed_values(config_in(folder))
    now = _fixed_values(config)
    return [
        f"{key} was {then[key]!r} and is now {now[key]!r}"
        for key in now
        if then[key] != now[key] and not _is_old_name_of(then[key], now[key])
    ]


def describe_run(folder: Path, config: Config) -> None:
    """Write a new run's config and versions. A resumed run's config follows agents that moved."""
    if not holds_run(folder) or _files(read_resolved_config(folder / CONFIG)) != _files(config):
        write_whole(folder / CONFIG, config_text(config, folder))

    stored = _versions_in(folder)
    versions = stored or {"format_version": FORMAT_VERSION, "packages": _packages()}
    if _files(config):
        versions = versions | {"folder": os.path.abspath(folder)}  # noqa: PTH100
    if versions != stored:
        write_whole(folder / VERSIONS, json.dumps(versions, indent=2) + "\n")


def agent_at(folder: Path, steps: int) -> Path | None:
    """The file of the agent at one point of a run's curve, if the run has kept it."""
    files = (agent_path(folder, steps, suffix) for suffix in (".safetensors", ".onnx"))
    return next((file for file in files if file.exists()), None)


def agent_path(folder: Path, steps: int, suffix: str) -> Path:
    return folder / AGENTS / f"step-{steps:010}{suffix}"


def remove_unfinished_writes(folder: Path) -> None:
    """A process that is killed while it writes leaves a scratch file."""
    for scratch in folder.rglob(".*.part"):
        scratch.unlink()


def _latest(name: str) -> int:
    pattern = re.compile(rf"{re.escape(name)}-(\d+)")
    matches = (pattern.fullmatch(path.name) for path in _RUNS.glob("*"))
    return max((int(match[1]) for match in matches if match), default=0)


def _packages() -> dict[str, str]:
    packages = {"python": platform.python_version(), "trefliki": __version__}
    return packages | {name: version(name) for name in _PACKAGES}


def _files(config: Config) -> list[str]:
    files = filter(None, map(file_named, config.agents().values()))
    return [file for file in files if not stands_for_object(file)]


def _fixed_values(config: Config) -> dict[str, Any]:
    """What a resumed run must keep. Agent files may move, since their hashes are compared."""
    values = flattened(config.with_files(lambda file: "a file").model_dump())
    return {key: value for key, value in values.items() if key not in _FREE_KEYS}


def _is_old_name_of(then: Any, now: Any) -> bool:
    """Earlier releases stored an object as `module:name`, perhaps with more after it."""
    if not (isinstance(then, str) and stands_for_object(now)) or then.startswith("<"):
        return False
    old_name = then.partition(" ")[0].rpartition(":")[2].rpartition(".")[2]
    return stands_for_object(then) or now[1:-1].partition("(")[0] == old_name


def _versions_in(folder: Path) -> dict[str, Any]:
    """A folder in which this file is lost or damaged still opens."""
    path = folder / VERSIONS
    try:
        versions = dict(json.loads(read_text(path, "list of versions", 2**20, FolderError)))
        found = versions["format_version"]
    except (FolderError, ValueError, LookupError, TypeError):
        return {}
    check_version(found, FORMAT_VERSION, f"{path}: its", FolderError)
    return versions
