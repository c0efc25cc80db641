"""Reading a config as people write it, and writing the resolved one."""

import difflib
import itertools
import os
import re
import tomllib
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from trefliki.agents.naming import Named, is_built_in
from trefliki.errors import ConfigError
from trefliki.inputs.checks import is_listing
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import is_import, resolved
from trefliki.rules.options import PRESETS, Rules
from trefliki.storage.files import read_text, user_path
from trefliki.storage.versioned import check_version
from trefliki.train.config import FORMAT_VERSION, Config
from trefliki.train.keys import stands_for_object
from trefliki.train.recipes import ConfigSource, config_path

SIZE_LIMIT = 64 * 1024
_MOST_DOTS_A_LINE = 2000  # tomllib takes gigabytes for a key that fills the file with its parts.
_BY_PLAYERS = "for_players"
_AGENT_KEYS = tuple(Config().named_agents())
# By an override, the rule options of the file that would contradict it, and so give way.
_REPLACED_BY = {
    "rules.players": ["characters"],
    "rules.characters": ["players"],
    "rules.preset": [name for options in PRESETS.values() for name in options],
}
# Our keys, by what Stable-Baselines3 and CleanRL call them.
_KEYS_BY_OTHER_NAMES = {
    "total_timesteps": "steps",
    "n_envs": "games",
    "num_envs": "games",
    "n_steps": "rollout",
    "num_steps": "rollout",
    "gae_lambda": "trace_decay",
    "n_epochs": "ppo.epochs",
    "update_epochs": "ppo.epochs",
    "clip_coef": "ppo.clip_range",
    "ent_coef": "ppo.entropy_weight",
    "vf_coef": "ppo.value_weight",
}
_SPELLING = (
    "Give each key once. Write numbers as 1_000_000, 1e6 or 0.5, switches as true or false, text "
    "in straight quotes, and a Windows path in 'single quotes'."
)

Table = dict[str, Any]


def load_config(
    source: ConfigSource, overrides: Mapping[str, Any] | None = None, stored: Config | None = None
) -> Config:
    """A config from a TOML file, a recipe's name or a dict, with dotted keys overridden.

    A key that neither gives has its value in `stored`, or else its default.
    """
    overrides = checked_overrides(overrides)
    if isinstance(source, Mapping):
        values, folder, name = plain(source), Path(), "The config"
    else:
        path = config_path(source)
        values, folder, name = _read_toml(path), path.parent, os.fspath(source)
    if overrides:
        name += ", with its overrides"

    by_players = values.pop(_BY_PLAYERS, {})
    own = _merged({}, values, folder)
    config = _config_of(_overridden(own, overrides, stored), name)
    if by_players:
        own = _merged(own, _for_players(by_players, config.rules.players, name), folder)
        config = _config_of(_overridden(own, overrides, stored), name)
    _notice_merged_rewards(own, overrides)
    _refuse_missing_objects(config)
    return config


def read_resolved_config(path: Path) -> Config:
    """The config that `config_text` wrote into a run's folder. Nothing is imported for it."""
    return _validated(_merged({}, _read_toml(path), path.parent), str(path))


def config_text(config: Config, folder: Path) -> str:
    """Every key that has a value, as TOML for a file in `folder`."""
    import tomli_w

    def relative(file: str) -> str:
        try:
            path = Path(os.path.relpath(file, folder)).as_posix()
        except ValueError:  # On Windows it may lie on another drive.
            return file
        return path if path.startswith(".") else f"./{path}"  # A bare word might name an agent.

    text = tomli_w.dumps(config.with_files(relative).model_dump(exclude_none=True))
    has_undecodable_path = re.search("[\ud800-\udfff]", text)
    if has_undecodable_path or len(text.encode()) > SIZE_LIMIT:
        raise ConfigError(
            f"This config could not be read again: it must be text of at most {SIZE_LIMIT >> 10} "
            "KiB. Name fewer agents, or give them plainer paths."
        )
    return text


def shareable(config: Config) -> Table:
    """The config for an agent file, without what is the machine's: its folders and its threads."""
    return config.with_files(lambda file: Path(file).name).model_dump(exclude={"threads"})


def parse_settings(settings: Iterable[str]) -> Table:
    """Overrides from the `KEY=VALUE` texts of the command line."""
    return {key: parse_value(value) for key, value in map(split_setting, settings)}


def split_setting(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals or not key.strip():
        raise ConfigError(f"Expected KEY=VALUE, such as rules.players=4, not {shown(setting)}.")
    return key.strip(), value.strip()


def parse_value(text: str) -> Any:
    """A TOML value. A shell eats quotes, so bare words are text, in a list too."""
    with suppress(ValueError, RecursionError):
        return tomllib.loads(f"value = {text}")["value"]
    for number in (int, float):  # TOML refuses 007 and .001.
        with suppress(ValueError):
            return number(text)

    if text.startswith("[") and text.endswith("]") and "[" not in text[1:]:
        return [parse_value(item.strip()) for item in text[1:-1].split(",")]
    return {"true": True, "false": False}.get(text.lower(), text)


def checked_overrides(overrides: object) -> Mapping[str, Any]:
    if overrides is None:
        return {}
    if not isinstance(overrides, Mapping):
        raise ConfigError(
            f'overrides must be a dict such as {{"seed": 1}}, not {shown(overrides)}.'
        )
    return overrides


def plain(value: Any, depth: int = 8) -> Any:
    """NumPy's numbers and arrays, and any sequence or mapping, as the values that TOML has."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if depth and isinstance(value, Mapping):
        return {name: plain(item, depth - 1) for name, item in value.items()}
    if depth and is_listing(value):
        return [plain(item, depth - 1) for item in itertools.islice(value, SIZE_LIMIT)]
    return value


def flattened(table: Mapping[str, Any]) -> Table:
    """The values of a table and of its sections, by dotted key."""
    flat: Table = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            flat |= {f"{key}.{name}": item for name, item in value.items()}
        else:
            flat[str(key)] = value
    return flat


def _read_toml(path: Path) -> Table:
    text = read_text(path, "config", SIZE_LIMIT, ConfigError)
    too_deep = ConfigError(f"{path} is nested too deeply. A config has two levels.")
    if any(line.count(".") > _MOST_DOTS_A_LINE for line in text.split("\n")):
        raise too_deep

    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as problem:
        raise ConfigError(f"{path} is not valid TOML: {problem!s:.200}. {_SPELLING}") from None


def _overridden(table: Table, overrides: Mapping[str, Any], stored: Config | None) -> Table:
    table = _merged(_without_replaced_rules(table, overrides), overrides, Path())
    if stored is None:
        return table
    given = flattened(table)
    if given.get("rules.players") == stored.rules.players:  # It does not say who they are.
        del given["rules.players"]
    whole = _without_replaced_rules(stored.model_dump(exclude_none=True), given)
    return _merged(whole, given, Path())


def _config_of(table: Table, name: str) -> Config:
    """Named rewards become their weights, so that a run's folder records what was paid."""
    ppo = table.get("ppo")
    if isinstance(ppo, dict) and is_import(ppo.get("rewards")):
        ppo["rewards"] = resolved(ppo["rewards"], "rewards", ConfigError)
    return _validated(table, name)


def _for_players(tables: object, players: int, name: str) -> Mapping[str, Any]:
    """The values that a config has for one number of players alone."""
    if isinstance(tables, dict):
        by_number = {str(number): table for number, table in tables.items()}
        are_tables = all(isinstance(table, dict) for table in by_number.values())
        if are_tables and by_number.keys() <= {"2", "3", "4"}:
            return dict(by_number.get(str(players), {}))
    raise ConfigError(
        f"{name}: {_BY_PLAYERS} must hold tables for 2, 3 or 4 players, such as "
        f"[{_BY_PLAYERS}.4], not {shown(tables)}."
    )


def _notice_merged_rewards(table: Table, overrides: Mapping[str, Any]) -> None:
    """An override's table is merged like any other, though it may have been meant as the whole."""
    before = flattened(table).get("ppo.rewards")
    given = overrides.get("ppo.rewards")
    if not (isinstance(before, Mapping) and isinstance(given, Mapping) and given):
        return
    kept = {event: weight for event, weight in before.items() if event not in given}
    if kept:
        warnings.warn(
            f"The override of ppo.rewards is added to the config's {shown(kept)}. To replace those "
            "weights, give them in the override too.",
            stacklevel=3,
        )


def _without_replaced_rules(table: Table, overrides: Mapping[str, Any]) -> Table:
    if not isinstance(table.get("rules"), dict):
        return table
    replaced = {name for key in flattened(overrides) for name in _REPLACED_BY.get(key, ())}
    rules = {name: value for name, value in table["rules"].items() if name not in replaced}
    return table | {"rules": rules}


def _merged(table: Table, values: Mapping[str, Any], folder: Path) -> Table:
    """The table with values put in by dotted key. Paths among them are relative to `folder`."""
    table = dict(table)
    for key, value in flattened(plain(values)).items():
        if key in _AGENT_KEYS and isinstance(value, list):
            value = [_agent_spec(item, folder) for item in value]
        elif key in _AGENT_KEYS:
            value = _agent_spec(value, folder)
        _put(table, key, value)
    return table


def _put(table: Table, key: str, value: Any) -> None:
    *sections, name = key.split(".")
    for section in sections:
        inner = table.get(section) or {}
        if isinstance(inner, Rules):
            inner = asdict(inner)
        if not isinstance(inner, dict):
            raise ConfigError(f"Cannot set {shown(key)}: {shown(section)} is not a table.")
        table[section] = dict(inner)
        table = table[section]
    table[name] = value


def _agent_spec(spec: Any, folder: Path) -> Any:
    """A built-in agent's name in lower case, or a file's absolute path."""
    if isinstance(spec, str) and is_built_in(spec):
        return spec.strip().lower()
    if is_import(spec) or stands_for_object(spec) or not isinstance(spec, str | os.PathLike):
        return spec
    if isinstance(spec, str) and not os.path.exists(folder / spec) and Named.of(spec).suffix:
        agent, suffix = Named.of(spec)
        return _agent_spec(agent, folder) + suffix

    written = os.fspath(spec).replace("\\", "/")  # The config may have been written on Windows.
    path = os.path.abspath(folder / user_path(written))  # noqa: PTH100
    is_bare_word = isinstance(spec, str) and not re.search(r"[./~]", written)
    if is_bare_word and not (spec and os.path.exists(path)):
        return spec  # Its loader will suggest the name that was meant.
    return path


def _validated(table: Table, name: str) -> Config:
    version = table.get("format_version", FORMAT_VERSION)
    check_version(version, FORMAT_VERSION, f"{name}: its", ConfigError)
    try:
        return Config.model_validate(table)
    except ValidationError as problems:
        raise ConfigError(f"{name}: {_explained(problems.errors()[0])}") from None


def _refuse_missing_objects(config: Config) -> None:
    for place, value in (config.named_code() | config.agents()).items():
        if stands_for_object(value):
            key = place.partition("[")[0]
            raise ConfigError(
                f"{key} was given in Python as {shown(value)}, which cannot be imported. Give the "
                f"thing itself again, as in overrides={{{key!r}: ...}}."
            )


def _explained(problem: Mapping[str, Any]) -> str:
    """What pydantic objects to, in terms of the config."""
    parts = [part for part in problem["loc"] if isinstance(part, str)]
    key = ".".join(parts)
    if problem["type"] == "extra_forbidden":
        return _unknown_key(key)
    if problem["type"] == "value_error":
        return f"[{key}] {problem['ctx']['error']}"

    reason = "it should be a table" if problem["type"] == "model_type" else problem["msg"]
    return f"{key} = {shown(problem['input'])} is wrong: {reason[0].lower()}{reason[1:]}."


def _unknown_key(key: str) -> str:
    """The message for it, with the likeliest key of any section, and the keys of its own."""
    section, _, name = key.rpartition(".")
    every_key = list(flattened(Config().model_dump()))
    choices = [one for one in every_key if one.startswith(f"{section}.")] or [*Config.model_fields]

    # Without their sections, which would make all the keys of one look alike.
    by_name = {one.rpartition(".")[2]: one for one in [*every_key, *choices]} | _KEYS_BY_OTHER_NAMES
    near = difflib.get_close_matches(name[:80].lower(), by_name, n=1)
    hint = f" Did you mean {by_name[near[0]]!r}?" if near else ""
    return f"Unknown config key {shown(key)}.{hint} The choices are: {', '.join(choices)}."
