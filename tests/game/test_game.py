import copy
import pickle
from collections import Counter

import numpy as np
import pytest

from trefliki import Game, IllegalActionError, Rules, Throw
from trefliki.errors import PositionError

Y = -1
YARD = (Y, Y, Y, Y)


def rigged(own, other, *dice, **options):
    return Game(Rules(2, **options), seed=0, pawns=[own, other], first=0, dice=dice)


@pytest.mark.parametrize(
    ("own", "other", "die", "legal", "own_after", "other_after"),
    [
        (YARD, (20, Y, Y, Y), 6, [0], (0, Y, Y, Y), YARD),
        ((0, Y, Y, Y), YARD, 6, [0], (6, Y, Y, Y), YARD),
        ((6, 0, Y, Y), YARD, 6, [0], (12, 0, Y, Y), YARD),
        ((17, Y, Y, Y), (0, Y, Y, Y), 3, [0], (20, Y, Y, Y), YARD),
        ((17, Y, Y, Y), (39, 38, Y, Y), 3, [0], (20, Y, Y, Y), (39, 38, Y, Y)),
        ((38, Y, Y, Y), (21, Y, Y, Y), 3, [0], (41, Y, Y, Y), (21, Y, Y, Y)),
        ((18, Y, Y, Y), (40, Y, Y, Y), 2, [0], (20, Y, Y, Y), (40, Y, Y, Y)),
        ((41, 40, 39, Y), YARD, 4, [2], (43, 41, 40, Y), YARD),
        ((43, 42, 41, 34), YARD, 6, [3], (43, 42, 41, 40), YARD),
    ],
)
def test_worked_case(own, other, die, legal, own_after, other_after):
    game = rigged(own, other, die)
    assert (game.player, game.die, game.legal_actions()) == (0, die, legal)
    game.play(legal[0])
    assert game.pawns == (own_after, other_after)


@pytest.mark.parametrize(
    ("own", "die", "option", "without", "with_it"),
    [
        ((9, Y, Y, Y), 6, "forced_entry", [0, 1], [1]),
        ((9, 0, Y, Y), 2, "forced_clearing", [0, 1], [1]),
        ((9, 8, 7, 0), 3, "forced_clearing", [0, 1, 2, 3], [0, 1, 2, 3]),
        ((2, 0, Y, Y), 2, "forced_clearing", [0], [0]),
        ((41, 40, 30, Y), 2, "move_in_home", [2], [0, 1, 2]),
    ],
)
def test_house_rule(own, die, option, without, with_it):
    assert rigged(own, YARD, die).legal_actions() == without
    assert rigged(own, YARD, die, **{option: True}).legal_actions() == with_it


def test_pawns_stay_put_in_the_home_unless_the_house_says_otherwise():
    assert rigged((41, 40, 39, Y), YARD, 2, 6).history == (Throw(0, 2),)
    assert rigged((41, 40, 39, Y), YARD, 2, move_in_home=True).legal_actions() == [0, 1]


def test_unusable_throw_passes_the_die():
    game = rigged(YARD, YARD, 5, 6)
    assert (game.history, game.player, game.die) == ((Throw(0, 5),), 1, 6)


def test_six_earns_another_throw_however_many_there_were():
    game = rigged(YARD, YARD, 6, 6, 6, 6, 1)
    for _ in range(4):
        game.play(0)
    assert (game.player, game.die, game.pawns[0]) == (0, 1, (18, Y, Y, Y))


def test_unusable_six_earns_another_throw():
    game = rigged((43, 42, 41, 39), YARD, 6, 1)
    assert (game.history, game.player, game.die) == ((Throw(0, 6),), 0, 1)


def test_nobody_throws_after_the_win():
    game = rigged((43, 42, 41, 34), YARD, 6)
    game.play(3)
    assert (game.winner, game.legal_actions(), len(game.history)) == (0, [], 1)
    with pytest.raises(IllegalActionError, match="over"):
        game.play(0)


@pytest.mark.parametrize(
    ("own", "options", "throws"),
    [
        (YARD, {}, 3),
        ((40, Y, Y, Y), {}, 3),
        ((43, 42, Y, Y), {"move_in_home": True}, 3),
        ((42, Y, Y, Y), {"move_in_home": True}, 1),
        ((39, Y, Y, Y), {}, 1),
    ],
)
def test_three_tries_are_for_a_player_who_needs_a_six(own, options, throws):
    game = rigged(own, (5, Y, Y, Y), 5, 5, 5, 5, tries=3, **options)
    assert (game.history, game.player) == ((Throw(0, 5),) * throws, 1)


def test_history_tells_of_a_capture():
    game = rigged((17, Y, Y, Y), (0, Y, Y, Y), 3)
    game.play(0)
    assert game.history[0] == Throw(0, 3, action=0, source=17, target=20, captured=1)


def test_lot_and_die_are_fair():
    games = [Game(Rules(3, 1), seed, pawns=[[1], [1], [1]]) for seed in range(3600)]
    starters, faces = Counter(game.player for game in games), Counter(game.die for game in games)
    assert [starters[player] for player in range(3)] == pytest.approx([1200] * 3, abs=100)
    assert [faces[face] for face in range(1, 7)] == pytest.approx([600] * 6, abs=80)


@pytest.mark.parametrize("action", [1, 4, -1, 0.0, "0", None, True, np.array([0, 0])])
def test_refused_action_changes_nothing(action):
    game = rigged((3, Y, Y, Y), YARD, 2)
    with pytest.raises(IllegalActionError):
        game.play(action)
    assert (game.pawns[0], game.die, game.history) == ((3, Y, Y, Y), 2, ())


@pytest.mark.parametrize(
    "clone", [Game.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_copy_is_independent_and_continues_identically(clone):
    game = Game(seed=3, dice=[6, 2, 6])
    twin = clone(game)
    for one in (game, twin):
        assert one.winner is None
        while legal := one.legal_actions():
            one.play(legal[-1])
    assert twin.history == game.history


def test_pawns_may_come_in_any_order():
    assert rigged((Y, 3, 41, 7), YARD, 1).pawns[0] == (41, 7, 3, Y)


@pytest.mark.parametrize(
    ("set_up", "reason"),
    [
        ({"pawns": [(3, 3, Y, Y), YARD]}, "two pawns at progress 3"),
        ({"pawns": [(20, Y, Y, Y), (0, Y, Y, Y)]}, "shares its square"),
        ({"pawns": [(44, Y, Y, Y), YARD]}, "from -1 to 43"),
        ({"pawns": [(43, 42, 41, 40), YARD]}, "already won"),
        ({"pawns": [(1, 2), YARD]}, "must be 4 progress values"),
        ({"pawns": [YARD]}, "one for each player"),
        ({"first": 2}, "first .* from 0 to 1"),
        ({"dice": [7]}, "from 1 to 6"),
        ({"dice": 6}, "list of throws"),
    ],
)
def test_impossible_position_is_refused_with_the_reason(set_up, reason):
    with pytest.raises(PositionError, match=reason):
        Game(Rules(2), **set_up)
