"""The options of a game: who plays, with how many pawns, and by which house rules."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from trefliki.errors import RulesError, shown, unknown, whole_number
from trefliki.game.moves import CORNERS, MOST_PAWNS, House

CHARACTERS = ("Treflik", "Treflinka", "Mikołaj", "Rudolf")
PRESETS: dict[str, dict[str, Any]] = {
    "trefliki": {},
    "maedn": {"move_in_home": True, "forced_entry": True, "forced_clearing": True},
}
_CORNER_BY_NAME = {"treflik": 0, "treflinka": 1, "mikolaj": 2, "rudolf": 3, "renifer": 3}
_USUAL_CORNERS = {2: (0, 2), 3: (0, 1, 2), 4: (0, 1, 2, 3)}


@dataclass(frozen=True, init=False)
class Rules:
    """The options of a game. The defaults are Trefliki's rule sheet, for four players.

    Args:
        players: 2 to 4. By default 4, or as many as there are `characters`.
        pawns: 1 to 4 for each player. The home keeps its four squares.
        characters: Who plays. Players are numbered clockwise from Treflik, in whatever order
            they are named here.
        move_in_home: Pawns may move on inside the home.
        tries: 1, or 3 throws for a player who can use nothing but a six.
        forced_entry: Where entering is legal, it is the only legal move.
        forced_clearing: While a pawn waits in the yard, the start square is cleared first.
    """

    players: int
    pawns: int
    characters: tuple[str, ...]
    move_in_home: bool
    tries: int
    forced_entry: bool
    forced_clearing: bool

    def __init__(
        self,
        players: int | None = None,
        pawns: int = 4,
        characters: Iterable[str] | None = None,
        move_in_home: bool = False,
        tries: int = 1,
        forced_entry: bool = False,
        forced_clearing: bool = False,
        **misspelt: Any,
    ) -> None:
        for name in misspelt:
            raise RulesError(unknown("rule option", name, OPTIONS))
        corners = _corners(players, characters)
        if type(tries) is bool or not isinstance(tries, int | np.integer) or tries not in (1, 3):
            raise RulesError(f"tries must be 1 or 3, not {shown(tries)}.")
        self.__dict__.update(
            players=len(corners),
            pawns=whole_number("pawns", pawns, 1, MOST_PAWNS, RulesError),
            characters=tuple(CHARACTERS[corner] for corner in corners),
            move_in_home=_switch("move_in_home", move_in_home),
            tries=int(tries),
            forced_entry=_switch("forced_entry", forced_entry),
            forced_clearing=_switch("forced_clearing", forced_clearing),
        )

    @classmethod
    def preset(cls, name: str, **options: Any) -> "Rules":
        """The rules of `"trefliki"` or `"maedn"`, with any options changed."""
        if not isinstance(name, str) or name.strip().lower() not in PRESETS:
            raise RulesError(unknown("preset", name, PRESETS))
        return cls(**PRESETS[name.strip().lower()] | options)

    @cached_property
    def corners(self) -> tuple[int, ...]:
        """Each player's corner of the board, from 0 for Treflik to 3 for Rudolf."""
        return tuple(CHARACTERS.index(name) for name in self.characters)

    @cached_property
    def _house(self) -> House:
        following = self.corners[1:] + self.corners[:1]
        return House(
            pawns=self.pawns,
            move_in_home=int(self.move_in_home),
            tries=self.tries,
            forced_entry=int(self.forced_entry),
            forced_clearing=int(self.forced_clearing),
            seated=sum(1 << corner for corner in self.corners),
            gaps=sum(
                (after - corner) % CORNERS << 2 * corner
                for corner, after in zip(self.corners, following, strict=True)
            ),
        )


OPTIONS = tuple(field.name for field in fields(Rules))


def house_of(rules: Rules) -> House:
    """The rules in the form that the functions of `moves` take."""
    if not isinstance(rules, Rules):
        raise RulesError(f"Expected Rules, such as Rules(players=2), not {shown(rules)}.")
    return rules._house


def rules_from(options: Mapping[str, Any], other_keys: Iterable[str] = ()) -> Rules:
    """Rules from keywords or a stored table: any field of `Rules`, and `preset`.

    `other_keys` are the caller's own keywords, offered as choices when one is misspelt.
    """
    if isinstance(options.get("rules"), Rules):
        raise RulesError("Each rule is a keyword here: pass **dataclasses.asdict(rules).")
    for name in options:
        if name not in (*OPTIONS, "preset"):
            raise RulesError(unknown("option", name, (*OPTIONS, "preset", *other_keys)))
    chosen = dict(options)
    preset = chosen.pop("preset", None)
    return Rules.preset("trefliki" if preset is None else preset, **chosen)


def changed_options(rules: Rules) -> dict[str, Any]:
    """The options that are not the default for a table of this size."""
    usual = asdict(Rules(rules.players))
    return {name: value for name, value in asdict(rules).items() if value != usual[name]}


def describe(rules: Rules) -> str:
    """The rules in a few words: the table's size and whatever is not the default."""
    details = [f"{name}={value}" for name, value in changed_options(rules).items()]
    return ", ".join([f"{rules.players} players", *details])


def _switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise RulesError(f"{name} must be true or false, not {shown(value)}.")
    return bool(value)


def _corners(players: int | None, characters: Iterable[str] | None) -> tuple[int, ...]:
    if players is not None:
        players = whole_number("players", players, 2, CORNERS, RulesError)
    if characters is None:
        return _USUAL_CORNERS[players or CORNERS]
    if isinstance(characters, str | Mapping) or not isinstance(characters, Iterable):
        raise RulesError(
            f"characters must be a list such as ['Treflik', 'Rudolf'], not {shown(characters)}."
        )
    names = list(characters)
    corners = sorted({_corner(name) for name in names})
    if len(corners) != len(names) or len(corners) < 2:
        raise RulesError(
            f"characters must name two to four different ones of {', '.join(CHARACTERS)}, "
            f"not {shown(names)}."
        )
    if players not in (None, len(corners)):
        raise RulesError(
            f"players={players} contradicts the {len(corners)} characters. Leave one of them out."
        )
    return tuple(corners)


def _corner(name: object) -> int:
    plain = unicodedata.normalize("NFKC", name) if isinstance(name, str) else ""
    corner = _CORNER_BY_NAME.get(plain.strip().lower().replace("ł", "l"))
    if corner is None:
        raise RulesError(unknown("character", name, CHARACTERS))
    return corner
