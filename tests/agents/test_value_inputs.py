"""Compiled code checks no bounds, so the same function runs here as plain Python, which does."""

import pytest

from trefliki import Game, Rules
from trefliki.agents.networks.value_inputs import MOST_LISTED, VALUE_INPUTS, list_inputs
from trefliki.game.options import packed
from trefliki.game.state import position_of


def listed(game, inputs, misses=0):
    room, position = [0] * MOST_LISTED, position_of(game.state)._replace(misses=misses)
    return room[: list_inputs(room, position, inputs, packed(game.rules))]


@pytest.mark.parametrize("inputs", VALUE_INPUTS.values())
def test_list_has_room_when_every_pawn_is_hunted_by_all_the_others(inputs):
    crowded = Game(Rules.preset("maedn", tries=3), pawns=[[3, 2, 1, 0]] * 4)
    assert len(listed(crowded, inputs, misses=2)) > 16 * 5


@pytest.mark.parametrize("inputs", VALUE_INPUTS.values())
def test_every_input_has_a_weight(every_rules, positions, inputs):
    games = (game for rules in every_rules[::19] for game in positions(rules))
    assert {one for game in games for one in listed(game, inputs)} <= set(range(inputs))
