"""A sweep's grid: a config for every combination of its values."""

import itertools
import json
import math
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from trefliki.errors import ConfigError
from trefliki.game.positions import Positions
from trefliki.inputs.labels import label, numbered
from trefliki.inputs.messages import shown
from trefliki.rules.options import Rules, describe
from trefliki.train.config import Config
from trefliki.train.config_file import flattened, plain
from trefliki.train.keys import code_text

_MOST_RUNS = 10_000

Grid = dict[str, list[Config]]  # By the label of a setting, a config for each seed.


def checked_values(over: object, overrides: Mapping[str, Any]) -> dict[str, list[Any]]:
    """`over` as a list of plain values for each key."""
    values: dict[str, list[Any]] = plain(over) if isinstance(over, Mapping) else {}
    for key, listed in values.items():
        if not isinstance(listed, list) or not listed:
            raise ConfigError(f"A sweep needs a list of values for {key}, not {shown(listed)}.")

    varied = _varied_keys(values)
    for key in flattened(overrides):
        if any(_sets(one, key) for one in varied):
            warnings.warn(f"The override of {key} is ignored: the sweep varies it.", stacklevel=3)

    if not values or math.prod(map(len, values.values())) > _MOST_RUNS:
        raise ConfigError(
            f"A sweep has 1 to {_MOST_RUNS:,} runs. Give values such as --over seed=0,1,2."
        )
    return values


def grid_of(
    load: Callable[[int, Mapping[str, Any]], Config],
    over: dict[str, list[Any]],
    overrides: Mapping[str, Any],
    name: str,
) -> Grid:
    """`load` makes a config from a setting's number and its values.

    `name` labels the one setting of a sweep that varies nothing but the seed.
    """
    seeds = [{"seed": seed} for seed in over["seed"]] if "seed" in over else [{}]
    # For each other key, its choices as (text, {key: value}).
    axes = [_choices(key, values) for key, values in over.items() if key != "seed"]

    grid = {}
    for number, combination in enumerate(itertools.product(*axes), start=1):
        setting = dict(overrides)
        for _, choice in combination:
            setting |= choice
        configs = [load(number, setting | seed) for seed in seeds]
        if len({config.seed for config in configs}) < len(configs):
            raise _repeated("seed", over["seed"])
        grid[", ".join(text for text, _ in combination) or name] = configs
    return grid


def _varied_keys(values: dict[str, list[Any]]) -> list[str]:
    """The dotted keys that the values set. A key that two lists set would follow only one."""
    owners: dict[str, str] = {}
    for owner, listed in values.items():
        for value in listed:
            for key in flattened({owner: value}):
                first = owners.setdefault(key, owner)
                if first != owner:
                    raise ConfigError(
                        f"The sweep varies {key} twice, as {first} and as {owner}. Leave one out."
                    )
    return list(owners)


def _sets(key: str, other: str) -> bool:
    """Whether a value for `key` replaces one for `other`, as `rules` does `rules.pawns`."""
    return f"{other}.".startswith(f"{key}.")


def _choices(key: str, values: list[Any]) -> list[tuple[str, dict[str, Any]]]:
    # Two things may go by one name, as lambdas do, and must not become one setting.
    texts = [_as_text(value) for value in values]
    things = [text if _is_data(value) else value for text, value in zip(texts, values, strict=True)]
    texts = numbered(things, texts)
    if len(set(texts)) < len(texts):
        raise _repeated(key, values)
    return [(f"{key}={text}", {key: value}) for text, value in zip(texts, values, strict=True)]


def _as_text(value: Any) -> str:
    if isinstance(value, Rules):
        return f"({describe(value)})"
    if isinstance(value, Positions):
        return str(code_text(value))
    if isinstance(value, list | dict | int | float | None):
        return json.dumps(value, default=_as_text, ensure_ascii=False, skipkeys=True)
    return os.fspath(value) if isinstance(value, os.PathLike) else label(value)


def _is_data(value: Any) -> bool:
    """Whether its text says all about it."""
    if isinstance(value, list | dict):
        return all(map(_is_data, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float | Rules | Positions | os.PathLike | None)


def _repeated(key: str, values: Sequence[Any]) -> ConfigError:
    return ConfigError(f"A sweep needs a list of different values for {key}, not {shown(values)}.")
