"""Reading a config as people write it, and writing the resolved one."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

import trefliki.configs
from trefliki.agents.loading import is_built_in
from trefliki.errors import ConfigError
from trefliki.game.options import PRESETS, Rules
from trefliki.storage.files import PathLike, read_text, user_path
from trefliki.support.messages import shown, unknown
from trefliki.support.user_code import is_import
from trefliki.train.config import Config

SIZE_LIMIT = 64 * 1024
_SHIPPED = Path(trefliki.configs.__file__).parent
_AGENT_KEYS = tuple(Config().named_agents())
# tomllib takes quadratic time and memory on a key with thousands of dots.
_LONG_KEY = re.compile(r"^[^=#\n]*?(?:\.[^.=#\n]*+){16}", re.MULTILINE)
# The rule options in a file that would contradict an override, and so give way to it.
_RETIRED_BY = {
    "rules.players": ["characters"],
    "rules.characters": ["players"],
    "rules.preset": [name for options in PRESETS.values() for name in options],
}
_SPELLING = (
    "Write numbers as 1_000_000, 1e6 or 0.5, switches as true or false, text in straight quotes, "
    "and a Windows path in 'single quotes'."
)

ConfigSource = PathLike | Mapping[str, Any]


def load_config(source: ConfigSource, overrides: Mapping[str, Any] | None = None) -> Config:
    """A config from a TOML file, a shipped one's name or a dict, with dotted keys overridden."""
    table: dict[str, Any] = {}
    text, name = "", "The config"
    if isinstance(source, Mapping):
        _merge(table, source, Path())
    else:
        path = _located(source)
        name = os.fspath(source)
        text = read_text(path, "config", SIZE_LIMIT, ConfigError)
        _merge(table, _parsed(text, name), path.parent)
    if not isinstance(overrides := overrides or {}, Mapping):
        raise ConfigError(
            f'overrides must be a dict such as {{"seed": 1}}, not {shown(overrides)}.'
        )
    if isinstance(table.get("rules"), dict):
        retired = {name for key in overrides for name in _RETIRED_BY.get(key, ())}
        table["rules"] = {name: one for name, one in table["rules"].items() if name not in retired}
    _merge(table, overrides, Path())
    try:
        return Config.model_validate(table)
    except ValidationError as problems:
        key, reason = _explained(problems.errors()[0])
        where = f"{name}{_line_of(key, text)}"
        if any(
            f"{key}.".startswith(f"{given}.") or given.startswith(f"{key}.") for given in overrides
        ):
            where = f"{name}, with its overrides"
        raise ConfigError(f"{where}: {reason}") from None


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Overrides from `KEY=VALUE` texts."""
    return {key: parse_value(value) for key, value in map(split_setting, settings)}


def split_setting(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals or not key.strip():
        raise ConfigError(f"Expected KEY=VALUE, such as rules.players=4, not {shown(setting)}.")
    return key.strip(), value.strip()


def parse_value(text: str) -> Any:
    """A TOML value. A shell eats quotes, so bare words are text, in a list too."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        if text.startswith("[") and text.endswith("]") and "[" not in text[1:]:
            return [parse_value(item.strip()) for item in text[1:-1].split(",")]
        if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text):  # Such as .001 and 007.
            return int(text) if text.isdigit() and len(text) < 99 else float(text)
        return {"true": True, "false": False}.get(text.lower(), text)


def plain(value: Any, depth: int = 8) -> Any:
    """NumPy's numbers and arrays, tuples and ranges as the Python values that TOML has."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if depth and isinstance(value, Mapping):
        return {name: plain(one, depth - 1) for name, one in value.items()}
    if depth and isinstance(value, list | tuple | range):
        return [plain(one, depth - 1) for one in value[:SIZE_LIMIT]]
    return value


def config_text(config: Config) -> str:
    import tomli_w

    text = tomli_w.dumps(config.model_dump(exclude_none=True))
    if len(text.encode(errors="replace")) > SIZE_LIMIT or re.search("[\ud800-\udfff]", text):
        raise ConfigError(
            f"This config could not be read again: it must be text of at most {SIZE_LIMIT >> 10} "
            "KiB. Name fewer agents, or give them plainer paths."
        )
    return text


def shareable(config: Config) -> dict[str, Any]:
    """The config for an agent file. It leaves out the folders of other agents, as private."""
    table = config.model_dump()
    for key, named in config.renamed_agents(lambda spec: Path(spec).name).items():
        section, _, name = key.rpartition(".")
        table.get(section, table)[name] = named
    return table


def editions(source: ConfigSource) -> list[ConfigSource]:
    """The config, and what its name meant in an earlier release, for a run that was begun then."""
    is_shipped = isinstance(source, str) and _located(source).parent == _SHIPPED
    earlier = _SHIPPED / f"{config_name(source)}-plain.toml"
    return [source, earlier] if is_shipped and earlier.exists() else [source]


def config_name(source: ConfigSource) -> str:
    return "run" if isinstance(source, Mapping) else _located(source).stem


def flattened(table: Mapping[str, Any]) -> dict[str, Any]:
    """The values of a config's table by dotted key."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            flat |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            flat[str(key)] = value
    return flat


def _located(source: PathLike) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise ConfigError(f"A config is a path, a shipped name or a dict, not {shown(source)}.")
    path = user_path(source)
    if os.path.isfile(path) or not isinstance(source, str) or re.search(r"[./\\]", source):
        return path
    shipped = {file.stem: file for file in sorted(_SHIPPED.glob("*.toml"))}
    if source.strip().lower() not in shipped:
        raise ConfigError(f"{unknown('config', source, shipped)} Or give the path of a TOML file.")
    return shipped[source.strip().lower()]


def _parsed(text: str, name: str) -> dict[str, Any]:
    try:
        if _LONG_KEY.search(re.sub(r'"[^"\n]*"|\'[^\'\n]*\'', "", text)):
            raise RecursionError
        return tomllib.loads(text)
    except RecursionError:
        raise ConfigError(f"{name} is nested too deeply. A config has two levels.") from None
    except ValueError as problem:
        lines, place = text.rstrip("\n").split("\n"), re.search(r"at line (\d+)", str(problem))
        number = min(int(place[1]), len(lines)) if place else len(lines)
        cause = str(problem).partition(" (at ")[0][:200]
        cure = "Give each key and table once." if cause.startswith("Cannot") else _SPELLING
        raise ConfigError(
            f"{name}, line {number}: {shown(lines[number - 1])} is not valid TOML ({cause}). {cure}"
        ) from None


def _merge(table: dict[str, Any], values: Mapping[str, Any], folder: Path) -> None:
    """Put values into the table by dotted key. Paths among them are relative to `folder`."""
    for key, value in flattened(plain(values)).items():
        if key in _AGENT_KEYS:
            is_list = isinstance(value, list)
            value = [_agent(item, folder) for item in value] if is_list else _agent(value, folder)
        *sections, name = key.split(".")
        inner = table
        for section in sections:
            if isinstance(found := inner.get(section) or {}, Rules):
                found = asdict(found)
            if not isinstance(found, dict):
                raise ConfigError(
                    f"Unknown config key {shown(key)}: {shown(section)} is not a table."
                )
            inner[section] = inner = dict(found)
        inner[name] = value


def _agent(spec: Any, folder: Path) -> Any:
    if isinstance(spec, str) and (is_built_in(spec) or is_import(spec)):
        return spec.strip().lower() if is_built_in(spec) else spec
    if not isinstance(spec, str | os.PathLike):
        return spec
    # Backslashes come from a config that was written on Windows.
    path = os.path.abspath(folder / user_path(os.fspath(spec).replace("\\", "/")))  # noqa: PTH100
    misspelt_name = isinstance(spec, str) and not re.search(r"[./\\~]", spec)
    return spec if misspelt_name and not (spec and os.path.exists(path)) else path


def _explained(problem: Mapping[str, Any]) -> tuple[str, str]:
    """The dotted key that pydantic objects to, and why."""
    parts = [part for part in problem["loc"] if isinstance(part, str)]
    key = ".".join(parts)
    if problem["type"] == "extra_forbidden":
        return key, unknown("config key", key, _keys_like(parts))
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"])
        given = problem["input"] if isinstance(problem["input"], dict) else ()
        culprit = next(
            (name for name in given if re.match(rf"[^.]*\b{re.escape(str(name))}", reason)), ""
        )
        return f"{key}.{culprit}".strip("."), f"[{key}] {reason}"
    if key == "format_version":
        return key, f"format_version {shown(problem['input'])} is not 1. Upgrade trefliki."
    reason = "it should be a table" if problem["type"] == "model_type" else problem["msg"]
    return key, f"{key} = {shown(problem['input'])} is wrong: {reason[0].lower()}{reason[1:]}."


def _keys_like(parts: list[str]) -> list[str]:
    """The keys of a section, after those elsewhere that bear the very name."""
    every_key = list(flattened(Config().model_dump()))
    namesakes = [key for key in every_key if key.rpartition(".")[2] == parts[-1]]
    if len(parts) == 1:
        return [*namesakes, *Config.model_fields]
    return namesakes + [key for key in every_key if key.startswith(f"{parts[0]}.")]


def _line_of(key: str, text: str) -> str:
    section = ""
    for number, line in enumerate(text.split("\n"), start=1):
        name = line.partition("#")[0].partition("=")[0].strip()
        if name.startswith("["):
            section, name = name.strip("[] "), ""
        if f"{section}.{name}".strip(".") == key:
            return f", line {number}"
    return ""
