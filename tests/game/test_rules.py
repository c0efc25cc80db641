import dataclasses

import pytest

from trefliki import Rules
from trefliki.errors import RulesError


def test_defaults_are_the_rule_sheet():
    assert Rules() == Rules(4, 4, None, False, 1, False, False) == Rules.preset("trefliki")


def test_maedn_preset():
    maedn = Rules(players=2, move_in_home=True, forced_entry=True, forced_clearing=True)
    assert Rules.preset("MAEDN", players=2) == maedn


def test_rules_are_frozen_and_hashable():
    assert len({Rules(2), Rules(characters=["mikolaj", "treflik"]), Rules(3)}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        Rules().pawns = 2


@pytest.mark.parametrize(("players", "corners"), [(2, (0, 2)), (3, (0, 1, 2)), (4, (0, 1, 2, 3))])
def test_who_plays_by_default(players, corners):
    assert Rules(players).corners == corners


@pytest.mark.parametrize("santa", ["Mikołaj", "mikolaj", "MIKOŁAJ"])
def test_characters_imply_players_and_are_numbered_clockwise(santa):
    rules = Rules(characters=["Renifer", santa, "treflinka"])
    assert (rules.players, rules.characters) == (3, ("Treflinka", "Mikołaj", "Rudolf"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 5}, "players .* from 2 to 4"),
        ({"players": 2.0}, "players must be a whole number"),
        ({"pawns": 0}, "pawns .* from 1 to 4"),
        ({"pawns": True}, "pawns must be a whole number"),
        ({"tries": 2}, "1 or 3"),
        ({"forced_entry": "no"}, "forced_entry must be false or true"),
        ({"force_entry": True}, "Did you mean 'forced_entry'"),
        ({"characters": ["Treflik", "Santa"]}, "Santa.*Mikołaj"),
        ({"characters": ["Rudolf", "Renifer"]}, "different"),
        ({"characters": "Treflik"}, "must be a list"),
        ({"characters": ["Treflik", "Rudolf"], "players": 3}, "contradicts"),
    ],
)
def test_wrong_option_is_named(options, message):
    with pytest.raises(RulesError, match=message):
        Rules(**options)


def test_wrong_preset_lists_the_choices():
    with pytest.raises(RulesError, match="trefliki, maedn"):
        Rules.preset("ludo")


def test_preset_as_a_keyword_is_told_its_spelling():
    with pytest.raises(ValueError, match=r"Rules\.preset\("):
        Rules(preset="maedn")
