"""The shipped configs, which are named in place of a path."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import trefliki.configs
from trefliki.errors import ConfigError
from trefliki.storage.files import PathLike, user_path
from trefliki.support.messages import shown, unknown

_SHIPPED = Path(trefliki.configs.__file__).parent

ConfigSource = PathLike | Mapping[str, Any]


def config_path(source: PathLike) -> Path:
    """The file of a path or of a recipe's name. A file of that name comes first."""
    if not isinstance(source, str | os.PathLike):
        raise ConfigError(f"A config is a path, a shipped name or a dict, not {shown(source)}.")
    path = user_path(source)
    if os.path.isfile(path) or not isinstance(source, str) or re.search(r"[./\\]", source):
        return path

    recipes = {file.stem: file for file in sorted(_SHIPPED.glob("*.toml"))}
    name = source.strip().lower()
    if name not in recipes:
        raise ConfigError(f"{unknown('config', source, recipes)} Or give the path of a TOML file.")
    return recipes[name]


def config_name(source: ConfigSource) -> str:
    """What its runs' folders are named after."""
    return "run" if isinstance(source, Mapping) else config_path(source).stem


def is_recipe(source: ConfigSource) -> bool:
    return isinstance(source, str) and config_path(source).parent == _SHIPPED


def editions(source: ConfigSource) -> list[ConfigSource]:
    """The config, and what its name meant in earlier releases, for a run that was begun then."""
    if not is_recipe(source):
        return [source]
    name = config_name(source)
    since_second_release = sorted(_SHIPPED.glob(f"earlier/{name}-[0-9]*.toml"), reverse=True)
    in_first_release = _SHIPPED.glob(f"{name}-plain.toml")
    return [source, *since_second_release, *in_first_release]
