"""Lets what users pickled with 0.1 and 0.2 load. No other module knows of those layouts.

A pickle names each class by its module, and holds its attributes. So the old modules answer with
today's classes, and a class whose attributes have changed gets a `__setstate__` that upgrades them.
"""

import pkgutil
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from trefliki.agents.lineup import Lineup
from trefliki.engine.encoding import MOVERS
from trefliki.engine.engine import Engine, new_game_ids
from trefliki.envs.base import BaseEnv
from trefliki.envs.episodes import Episodes
from trefliki.game.positions import Positions, positions_in
from trefliki.game.rewards import Rewards
from trefliki.game.seated_batch import SeatedBatch, restore_rows

Attributes = dict[str, Any]

# By the old module: the module that has its classes now, and where any others went.
_MOVED: dict[str, tuple[str, dict[str, str]]] = {
    "agents.networks.layers": ("engine.networks.layers", {}),
    "arena.ratings": ("arena.tournaments.ratings", {}),
    "arena.standings": ("arena.tournaments.standings", {}),
    "envs.paying": ("game.rewards", {"Pay": "game.rewards:Rewards"}),
    "game.engine": ("engine", {}),
    "game.engine.engine": ("engine.engine", {}),
    "game.engine.seeding": ("game.seeding", {}),
    "game.moves": ("rules.options", {"House": "rules.options:PackedRules"}),
    "game.options": ("rules.options", {}),
    "game.rules": ("rules.rules", {}),
    "game.records": ("game", {}),
    "game.records.record": ("game.record", {}),
    "game.own": ("game.encoding", {"Starts": "game.starts:Starts"}),
    "play": ("arena", {}),
    "play.analysis": ("arena.analysis", {}),
    "train.sweeping": ("train.sweeps.sweep", {}),
}
# The attributes of environments that have other names now.
_RENAMED = {
    "rewards": "_rewards",
    "max_cycles": "_max_cycles",
    "_counted": "_events_since_move",
    "np_random": "_np_random",
}


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if not name[0].isupper():  # Tools that inspect every module must not set off an import.
            raise AttributeError(name)
        module, elsewhere = _MOVED[self.__name__.removeprefix("trefliki.")]
        return pkgutil.resolve_name("trefliki." + elsewhere.get(name, f"{module}:{name}"))


def accept_old_pickles() -> None:
    for old in _MOVED:
        sys.modules[f"trefliki.{old}"] = _OldModule(f"trefliki.{old}")
    _upgrade(Engine, _engine, if_it_has="_bare")
    _upgrade(Positions, _positions, if_it_has="rules")
    _upgrade(Episodes, _episodes, if_it_has="engine")
    _upgrade(BaseEnv, _environment, if_it_has="render_mode")


def _upgrade(kind: Any, upgrade: Callable[[Any, Attributes], None], if_it_has: str) -> None:
    def __setstate__(self: Any, state: Any) -> None:
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        if attributes and if_it_has in attributes:
            upgrade(self, attributes)
            return
        if attributes:
            vars(self).update(attributes)
        for name, value in slots.items():
            setattr(self, name, value)

    kind.__setstate__ = __setstate__


def _engine(engine: Engine, old: Attributes) -> None:
    Engine.__init__(engine, old["rules"], len(old["rows"]), old["threads"])
    restore_rows(engine, old["rows"])
    engine.tapes = old["tapes"]
    engine.tallies = old["tallies"] if old["tallies"].size else None


def _positions(positions: Any, old: Attributes) -> None:
    if "_engine" in old:  # A Batch.
        positions._run_on(old["_engine"])
        positions._seeding = old["_seeding"]
        return
    positions._rules = old["rules"]
    positions._rows = _with_game_ids(old["_rows"])
    positions._observers = MOVERS if old["_observers"] is None else old["_observers"]


def _with_game_ids(rows: Any) -> Any:
    return np.column_stack([rows, new_game_ids() + np.arange(len(rows))])


def _episodes(episodes: Any, old: Attributes) -> None:
    settings = old["settings"]
    settings.on_illegal = "forfeit"
    old_lineup = vars(old.pop("lineup"))

    batch = SeatedBatch(settings.rules, 1)
    batch._run_on(old.pop("engine"))
    batch._seeding = old.pop("seeding")
    batch._live = old_lineup["live"]
    batch._observers = old.pop("_corners", MOVERS)
    batch.slots = np.arange(len(batch))

    lineup = Lineup(batch, settings.skip_forced)
    lineup.agents = old_lineup["agents"]
    lineup.asked = old_lineup["asked"]
    lineup.seated = old_lineup["seated"]
    lineup._deciders = old_lineup["_deciders"].tolist()

    starts = old["_starts"]
    if starts is not None and not callable(starts._source):
        starts._source = positions_in(settings.rules, _with_game_ids(starts._source))

    vars(episodes).update(old, batch=batch, lineup=lineup)
    episodes.rewards = Rewards(settings.rules, settings.rewards)
    episodes.seats = old["paid"]
    episodes.rng = old["generator"]


def _environment(env: Any, old: Attributes) -> None:
    del old["render_mode"]  # Its screen knows it.
    settings = old["_episodes"].settings
    settings.on_illegal = getattr(env, "_usual_on_illegal", settings.on_illegal)
    if "autoreset_mode" in old:
        settings.autoreset_mode = old.pop("autoreset_mode")
    vars(env).update({_RENAMED.get(name, name): value for name, value in old.items()})
