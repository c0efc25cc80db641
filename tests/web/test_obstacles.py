"""The reasons that the server gives why a pawn cannot move."""

import itertools

import pytest

from trefliki import Rules, State
from trefliki.rules.options import HOUSE_RULES
from trefliki.web.obstacles import obstacle


@pytest.mark.parametrize(
    ("own", "die", "house_rules", "reasons"),
    [
        ([38, 37, 10, -1], 6, [], ["overshoots", None, None, None]),
        ([41, 39, 37, -1], 2, [], ["staysHome", "ownPawn", "ownPawn", "needsSix"]),
        ([43, 42, 41, 40], 2, ["move_in_home"], ["staysHome", "overshoots", "ownPawn", "ownPawn"]),
        ([40, 0, -1, -1], 6, [], ["staysHome", None, "startTaken", "startTaken"]),
        ([38, 9, -1, -1], 6, ["forced_entry"], ["overshoots", "forced_entry", None, None]),
        ([9, 0, -1], 6, ["forced_entry"], [None, None, "startTaken"]),
        ([9, 0, -1], 2, ["forced_clearing"], ["forced_clearing", None, "needsSix"]),
        ([2, 0, -1], 2, ["forced_clearing"], [None, "ownPawn", "needsSix"]),
        ([9, 0], 2, ["forced_clearing"], [None, None]),
        (
            [40, 0, -1],
            1,
            ["forced_clearing", "move_in_home"],
            ["forced_clearing", None, "needsSix"],
        ),
    ],
)
def test_each_rule_is_named(own, die, house_rules, reasons):
    rules = Rules(2, pawns=len(own), **dict.fromkeys(house_rules, True))
    assert [obstacle(progress, own, die, rules) for progress in own] == reasons


def test_a_pawn_has_an_obstacle_just_when_the_rules_give_it_no_move():
    sides = list(itertools.combinations([43, 41, 39, 6, 0, -1, -1], 3))
    for choices in itertools.product(*(option["choices"] for option in HOUSE_RULES.values())):
        rules = Rules(2, pawns=3, **dict(zip(HOUSE_RULES, choices, strict=True)))
        for own, die in itertools.product(sides, range(1, 7)):
            moves = State(rules, [own, [22, -1, -1]]).throw(die).moves()
            free = {progress for progress in own if obstacle(progress, own, die, rules) is None}
            assert free == {move.source for move in moves}
