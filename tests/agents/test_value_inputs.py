"""Compiled code checks no bounds, so the same function runs here as plain Python, which does."""

from trefliki import Game, Rules
from trefliki.engine.networks.value_inputs import INPUTS, MOST_ONES, list_ones
from trefliki.rules.options import packed


def listed(game, misses=0):
    room = [0] * MOST_ONES
    position = game.state._position._replace(misses=misses)
    return room[: list_ones(room, position, packed(game.rules))]


def test_list_has_room_when_every_pawn_is_hunted_by_all_the_others():
    crowded = Game(Rules.preset("maedn", tries=3), pawns=[[3, 2, 1, 0]] * 4)
    assert len(listed(crowded, misses=2)) > 2 * 16 * 12


def test_every_input_has_a_weight(every_rules, positions):
    inputs = {
        one for rules in every_rules[::9] for game in positions(rules) for one in listed(game)
    }
    assert inputs <= set(range(INPUTS))
