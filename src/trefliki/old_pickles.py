"""Opens the values that were pickled before 0.4, when pickles still named private addresses."""

import pkgutil
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from trefliki.arrays import Ints
from trefliki.engine.encoding import MOVERS
from trefliki.engine.engine import Engine, new_game_ids
from trefliki.engine.rows import GAME_ID, OPEN_COLUMNS
from trefliki.rules.options import Rules
from trefliki.rules.rules import Position
from trefliki.storage.pickles import other_release

# By each module that is gone: where its classes of values are now.
_MOVED = {
    "arena.exams.grading": {"Exam": "arena:Exam"},
    "arena.ratings": {"Rating": "arena:Rating", "Difference": "arena:Difference"},
    "arena.standings": {"Standings": "arena:Standings"},
    "game.engine": {},
    "game.engine.engine": {"Engine": "engine.engine:Engine"},
    "game.moves": {"House": "rules.options:PackedRules"},
    "game.options": {"Rules": "rules.options:Rules", "PackedRules": "rules.options:PackedRules"},
    "game.records": {},
    "game.records.record": {"Record": "game.record:Record"},
    "game.rules": {"Rules": "rules.options:Rules", "Position": "rules.rules:Position"},
    "play": {},
    "play.analysis": {"Analysis": "arena:Analysis", "Mistake": "arena:Mistake"},
    "train.sweeping": {"Setting": "train:Setting", "Sweep": "train:Sweep"},
}
# The modules that are gone, and that only pickles of environments and agents name.
_GONE = (
    *("agents.adapters", "agents.models", "agents.networks.layers", "agents.networks.onnx_agent"),
    *("agents.perfect", "agents.text_log", "envs.paying", "game.engine.seeding", "game.own"),
)


class _OldModules(MetaPathFinder, Loader):
    """Python asks this last, so it costs nothing until such a pickle is opened."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        package, _dot, inner = name.partition(".")
        is_old = package == "trefliki" and (inner in _MOVED or inner in _GONE)
        return ModuleSpec(name, self, is_package=True) if is_old else None

    def exec_module(self, module: ModuleType) -> None:
        inner = module.__name__.removeprefix("trefliki.")
        if inner in _GONE:
            raise other_release()
        for name, address in _MOVED[inner].items():
            setattr(module, name, pkgutil.resolve_name(f"trefliki.{address}"))


sys.meta_path.append(_OldModules())


def positions_in(state: Any) -> tuple[Rules, Ints, Ints]:
    """The rules, the rows and the observers of old `Positions`."""
    if isinstance(state, tuple):  # Those of 0.3.
        _, slots = state
        return slots["_rules"], slots["_rows"], slots["_observers"]
    rows = state["_rows"]
    game_ids = new_game_ids() + np.arange(len(rows))
    observers = state.get("_observers")
    return (
        state["rules"],
        np.column_stack([rows, game_ids]),
        MOVERS if observers is None else observers,
    )


def game_in(state: dict[str, Any]) -> tuple[Engine, Position]:
    """The engine and the opening of an old `Game`."""
    if "_engine" not in state:
        raise other_release()
    old = vars(state["_engine"])
    engine = Engine(old["rules"], 1, taped=True)
    engine.tapes = old["tapes"]
    engine.rows[:] = old["rows"]
    if "_bare" in old:  # 0.2 had no game id before its stream and its count of throws.
        engine.rows[:, OPEN_COLUMNS : OPEN_COLUMNS + 2] = old["rows"][:, GAME_ID : GAME_ID + 2]
        engine.rows[:, GAME_ID] = engine.next_id
    return engine, state["_opening"]
