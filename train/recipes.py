"""The shipped configs, which are named in place of a path."""

import atexit
import functools
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from trefliki.errors import ConfigError
from trefliki.inputs.messages import shown, unknown
from trefliki.storage.files import PathLike, user_path

_SHIPPED = files("trefliki.configs")

ConfigSource = PathLike | Mapping[str, Any]


def config_path(source: PathLike) -> Path:
    """The file of a path or of a recipe's name. A file of that name comes first."""
    recipe = _recipe_named(source)
    return _on_disk(f"{recipe}.toml") if recipe else user_path(source)


def config_name(source: ConfigSource) -> str:
    """What its runs' folders are named after."""
    if isinstance(source, Mapping):
        return "run"
    return _recipe_named(source) or user_path(source).stem


def is_recipe(source: ConfigSource) -> bool:
    return isinstance(source, str) and _recipe_named(source) is not None


def _recipe_named(source: PathLike) -> str | None:
    """None for a path."""
    if not isinstance(source, str | os.PathLike):
        raise ConfigError(f"A config is a path, a shipped name or a dict, not {shown(source)}.")
    if not isinstance(source, str) or re.search(r"[./\\]", source):
        return None
    if os.path.isfile(user_path(source)):
        return None

    name = source.strip().lower()
    recipes = _recipes()
    if name not in recipes:
        raise ConfigError(f"{unknown('config', source, recipes)} Or give the path of a TOML file.")
    return name


def _recipes() -> list[str]:
    names = [file.name for file in _SHIPPED.iterdir()]
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


@functools.cache
def _on_disk(name: str) -> Path:
    """From a zipped package, a copy that lasts as long as the process."""
    copy = ExitStack()
    atexit.register(copy.close)
    return copy.enter_context(as_file(_SHIPPED / name))
