"""The options of a game: who plays, with how many pawns, and by which house rules."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from trefliki.errors import ArgumentError, RulesError
from trefliki.inputs.checks import whole_number
from trefliki.inputs.messages import shown, unknown
from trefliki.rules.board import CORNERS, MOST_PAWNS, Corner

CHARACTERS = ("Treflik", "Treflinka", "Mikołaj", "Rudolf")
PRESETS: dict[str, dict[str, Any]] = {
    "trefliki": {},
    "maedn": {"move_in_home": True, "forced_entry": True, "forced_clearing": True},
}
_CORNER_BY_NAME = {"treflik": 0, "treflinka": 1, "mikolaj": 2, "rudolf": 3, "renifer": 3}
_USUAL_CORNERS = {2: (0, 2), 3: (0, 1, 2), 4: (0, 1, 2, 3)}


def _house_rule(choices: tuple[Any, Any], help: str) -> Any:
    return field(default=choices[0], metadata={"choices": choices, "help": help})


@dataclass(frozen=True, init=False)
class Rules:
    """The options of a game. The defaults are Trefliki's rule sheet, for four players.

    Args:
        players: 2 to 4. By default 4, or as many as there are `characters`.
        pawns: 1 to 4 for each player. The home keeps its four squares.
        characters: Who plays. Players are numbered clockwise from Treflik, in whatever order
            they are named here.
        move_in_home: Pawns may move on inside the home, by exact throw.
        tries: The throws in a turn of a player who can use nothing but a six: 1 or 3.
        forced_entry: A six must enter a pawn if it can.
        forced_clearing: While a pawn waits in the yard, the one on the start square must move.
    """

    players: int
    pawns: int
    characters: tuple[str, ...]
    # The table of house rules. Commands, configs, the page and the solver's files all follow it.
    move_in_home: bool = _house_rule((False, True), "Pawns may move on inside the home.")
    tries: int = _house_rule((1, 3), "Who can use nothing but a six has 3 throws, not 1.")
    forced_entry: bool = _house_rule((False, True), "A six must enter a pawn if it can.")
    forced_clearing: bool = _house_rule((False, True), "The start square must be cleared first.")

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
        given = dict(locals())
        if "preset" in misspelt:
            raise RulesError('Give a preset as in Rules.preset("maedn", players=2).')
        for name in misspelt:
            raise RulesError(unknown("rule option", name, OPTIONS))
        corners = _corners(players, characters)
        self.__dict__.update(
            players=len(corners),
            pawns=whole_number("pawns", pawns, 1, MOST_PAWNS, RulesError),
            characters=tuple(CHARACTERS[corner] for corner in corners),
            **{name: _chosen(name, given[name]) for name in HOUSE_RULES},
        )

    @classmethod
    def preset(cls, name: str, **options: Any) -> "Rules":
        """The rules of `"trefliki"` or `"maedn"`, with any options changed.

        Args:
            name: That of the preset, in any letter case.
            **options: Any arguments of `Rules`.
        """
        if not isinstance(name, str) or name.strip().lower() not in PRESETS:
            raise RulesError(unknown("preset", name, PRESETS))
        return cls(**PRESETS[name.strip().lower()] | options)

    @cached_property
    def corners(self) -> tuple[Corner, ...]:
        """Each player's corner of the board, from 0 for Treflik to 3 for Rudolf."""
        return tuple(CHARACTERS.index(name) for name in self.characters)

    @cached_property
    def _packed(self) -> "PackedRules":
        neighbours = zip(self.corners, self.corners[1:] + self.corners[:1], strict=True)
        gaps = {corner: (after - corner) % CORNERS for corner, after in neighbours}
        return PackedRules(
            self.pawns,
            seated=sum(1 << corner for corner in self.corners),
            gaps=sum(gap << (2 * corner) for corner, gap in gaps.items()),
            **{name: int(getattr(self, name)) for name in HOUSE_RULES},
        )

    def _stored(self) -> dict[str, Any]:
        return stored_options(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules, tuple(getattr(self, name) for name in OPTIONS)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> Any:
        from pydantic_core import core_schema

        stored = core_schema.plain_serializer_function_ser_schema(stored_options)
        return core_schema.no_info_plain_validator_function(checked_rules, serialization=stored)


class PackedRules(NamedTuple):
    """`Rules` as the integers that compiled code reads."""

    pawns: int
    seated: int  # Bit `c` is set where corner `c` plays.
    gaps: int  # Two bits for each corner: how many corners on the next player sits.
    move_in_home: int
    tries: int
    forced_entry: int
    forced_clearing: int


# `packed[:]`, for the inner loops. numba takes a microsecond to tell a named tuple's type.
BareRules = tuple[int, ...]

OPTIONS = tuple(option.name for option in fields(Rules))
HOUSE_RULES = {option.name: option.metadata for option in fields(Rules) if option.metadata}
_ALWAYS_STORED = OPTIONS[:7]  # Those of the first release.


def checked_rules(rules: object) -> Rules:
    """`Rules`, or any mapping of their options."""
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        return rules_from(rules)
    raise RulesError(
        f"Expected Rules, such as Rules(players=2), or a dict of their options, not {shown(rules)}."
    )


def rules_or_default(rules: object) -> Rules:
    return Rules() if rules is None else checked_rules(rules)


def packed(rules: Rules) -> PackedRules:
    return checked_rules(rules)._packed


def stored_options(rules: Rules) -> dict[str, Any]:
    """The rules for a file. A newer option is left out at its default, so old files stay valid."""
    kept = {*_ALWAYS_STORED, *changed_options(rules)}
    return {name: value for name, value in asdict(rules).items() if name in kept}


def rules_from(options: Mapping[str, Any], other_keys: Iterable[str] = ()) -> Rules:
    """Rules from keywords or a file: any field of `Rules`, and `preset`.

    `other_keys` are the caller's own keywords, offered as choices when one is misspelt.
    """
    for name in options:
        if name not in (*OPTIONS, "preset"):
            raise RulesError(unknown("option", name, (*OPTIONS, "preset", *other_keys)))
    chosen = dict(options)
    preset = chosen.pop("preset", None)
    return Rules.preset("trefliki" if preset is None else preset, **chosen)


def rules_among(options: Mapping[str, Any], keywords: Sequence[str]) -> Rules:
    """Those of an environment: as `rules=`, or as the options that are not among its `keywords`."""
    rule_options = {name: value for name, value in options.items() if name not in keywords}
    from_keywords = rules_from(rule_options, keywords)
    if options.get("rules") is None:
        return from_keywords
    for name in (*OPTIONS, "preset"):
        if rule_options.get(name) is not None:
            raise ArgumentError(f"Give either rules= or rule keywords such as {name}=, not both.")
    return checked_rules(options["rules"])


def changed_options(rules: Rules) -> dict[str, Any]:
    """The options that are not the default for this number of players."""
    usual = asdict(Rules(rules.players))
    return {name: value for name, value in asdict(rules).items() if value != usual[name]}


def describe(rules: Rules) -> str:
    """The rules in a few words: the number of players and whatever is not the default."""
    details = [f"{name}={value}" for name, value in changed_options(rules).items()]
    return ", ".join([f"{rules.players} players", *details])


def _chosen(name: str, value: object) -> object:
    choices = HOUSE_RULES[name]["choices"]
    plain = value.item() if isinstance(value, np.generic) else value
    if type(plain) is not type(choices[0]) or plain not in choices:
        listed = " or ".join(str(one).lower() for one in choices)
        raise RulesError(f"{name} must be {listed}, not {shown(value)}.")
    return plain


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


def is_by_the_sheet(rules: Rules) -> bool:
    """Whether it is the usual game for so many players, perhaps with the board turned."""
    sit_as_usual = rules.players > 2 or rules.corners[1] - rules.corners[0] == 2
    return sit_as_usual and set(changed_options(rules)) <= {"characters"}
