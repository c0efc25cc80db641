"""A notice for each key that a user set, and that the rest of the config leaves without effect."""

import warnings
from typing import Any

from trefliki.agents.naming import is_built_in
from trefliki.train.config import Config, keys_of
from trefliki.train.config_file import load_config
from trefliki.train.ppo import sections as ppo
from trefliki.train.recipes import ConfigSource, is_recipe
from trefliki.train.td import sections as td


def notice_ignored_keys(config: Config, source: ConfigSource) -> None:
    """`source` is what the config was loaded from. A recipe's own values are not the user's."""
    values = _values(config)
    defaults = _values(Config())
    recipe = defaults
    if is_recipe(source):
        recipe = _values(load_config(source, {"rules.players": config.rules.players}))
    for key, reason in ignored_keys(config).items():
        if values[key] not in (defaults[key], recipe[key]):
            warnings.warn(f"{key} is ignored, because {reason}.", stacklevel=3)


def ignored_keys(config: Config) -> dict[str, str]:
    """The keys whose values make no difference to this config's run, each with the reason."""
    is_ppo = config.method == "ppo"
    ignored = ppo.ignored_keys(config) if is_ppo else td.ignored_keys(config)

    other_method = td.TD_KEYS if is_ppo else ppo.PPO_KEYS
    for key in _values(config):
        if key.split(".")[0] in other_method:
            ignored[key] = f'method = "{config.method}" does not use it'
    against = config.selection.against
    if not (
        isinstance(against, str) and is_built_in(against)
    ):  # A user's opponent is called with it.
        ignored.pop("ppo.observation", None)
    return ignored


def _values(config: Config) -> dict[str, Any]:
    return {key: value for key, _, value in keys_of(config)}
