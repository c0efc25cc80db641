"""Where classes lived in earlier releases, so that results which users pickled still load."""

import importlib
import sys
from types import ModuleType
from typing import Any

_MODULES = {
    "play.analysis": "arena.analysis",
    "arena.ratings": "arena.tournaments.ratings",
    "arena.standings": "arena.tournaments.standings",
    "game.moves": "game.options",
    "game.record": "game.records.record",
    "train.sweeping": "train.sweeps.sweep",
}
_CLASSES = {"House": "PackedRules"}


class _Moved(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if not name[0].isupper():  # Tools that inspect every module must not set off an import.
            raise AttributeError(name)
        home = _MODULES[self.__name__.removeprefix("trefliki.")]
        return getattr(importlib.import_module(f"trefliki.{home}"), _CLASSES.get(name, name))


def keep_old_names() -> None:
    sys.modules.update({f"trefliki.{old}": _Moved(f"trefliki.{old}") for old in _MODULES})
