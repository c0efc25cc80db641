"""`State`: the game tree with explicit throws."""

import copy
import pickle

import numpy as np
import pytest

import trefliki
from trefliki import Game, IllegalActionError, Move, Rules, State, Throw
from trefliki.errors import PositionError, RulesError

Y = -1
TWO = Rules(2)


def test_throws_and_moves_of_a_game_lead_through_the_same_states(every_rules, positions):
    for seed, rules in enumerate(every_rules[::3]):
        *before, end = positions(rules, seed)
        state, before = State(rules, player=end.history[0].player), iter(before)
        for throw in end.history:
            assert (state.player, state.die, state.returns) == (
                throw.player,
                None,
                (0,) * rules.players,
            )
            state = state.throw(throw.die)
            if throw.action is not None:
                assert state == next(before).state
                assert throw in [Throw(state.player, state.die, *move) for move in state.moves()]
                state = state.play(throw.action)
        assert (state, state.winner, state.legal_actions()) == (end.state, end.winner, [])


def test_move_names_its_squares_and_its_victim():
    state = State(TWO, [[14, Y, Y, Y], [0, Y, Y, Y]], die=6)
    assert state.moves() == [Move(0, 14, 20, 1), Move(1, Y, 0, None)]
    after = state.play(0)
    assert (after.pawns, after.player, after.die) == (((20, Y, Y, Y), (Y,) * 4), 0, None)
    assert (after.moves(), state.pawns[1][0]) == ([], 0)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_returns_are_the_environments_rewards(players):
    rules = Rules(players, pawns=1)
    end = State(rules, [[Y], [39], *[[Y]] * (players - 2)], player=1, die=2).play(0)
    assert end.returns == tuple(1 if one == 1 else -1 / (players - 1) for one in range(players))
    assert State(rules, end.pawns, end.player, end.die) == end


def test_tries_count_until_a_throw_is_usable():
    start = State(Rules(2, tries=3))
    once, twice = start.throw(1), start.throw(1).throw(2)
    assert len({start, once, twice, start.throw(5)}) == 3
    assert (twice.player, twice.throw(3).player) == (0, 1)
    assert twice.throw(6) == start.throw(6) != State(TWO, die=6)


def test_state_is_an_immutable_value():
    state = State(Rules(2, tries=3)).throw(2)
    assert pickle.loads(pickle.dumps(state)) == copy.deepcopy(state) == state
    for name in ("player", "pawns", "anything"):
        with pytest.raises(AttributeError):
            setattr(state, name, 1)


def test_state_observes_as_the_environment_does():
    env = trefliki.env(players=3)
    env.reset(seed=0)
    assert np.array_equal(env.game.state.observe(), env.last()[0]["observation"])
    assert State(TWO).observe("board")[180:].tolist() == [1] + [0] * 9


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda: State(TWO).play(0), IllegalActionError, "has not thrown yet"),
        (lambda: State(TWO).throw(6).throw(6), IllegalActionError, "Another throw is not legal"),
        (lambda: State(TWO).throw(6).play(1), IllegalActionError, r"legal actions are \[0\]"),
        (lambda: State(Rules(2, 1), [[40], [Y]]).throw(1), IllegalActionError, "game is over"),
        (lambda: State(TWO).throw(7), PositionError, "from 1 to 6"),
        (lambda: State(TWO, die=5), PositionError, "cannot use a 5"),
        (lambda: State(TWO, player=2), PositionError, "player must be .* 0 to 1"),
        (lambda: State(Rules(2, 1), [[20], [0]]), PositionError, "shares its square"),
        (lambda: State(Rules(2, 1), [[3], [40]]), PositionError, "already won"),
        (lambda: State(2), RulesError, "Expected Rules"),
    ],
)
def test_misuse_gets_a_clear_error(misuse, error, message):
    with pytest.raises(error, match=message):
        misuse()


def finished(game):
    while legal := game.legal_actions():
        game.play(legal[0])
    return game.history


def test_copy_with_a_seed_keeps_the_past_and_has_other_dice_to_come():
    game = Game(TWO, seed=0, dice=[6, 3, 2, 2, 2, 2, 2, 2])
    game.play(0)
    twin = game.copy(seed=5)
    assert (twin.state, twin.history) == (game.state, game.history)
    assert finished(twin) == finished(game.copy(seed=5)) != finished(game.copy(seed=6))
    assert [throw.die for throw in twin.history[2:8]] != [2] * 6


def test_history_is_extended_and_not_built_again():
    game = Game(TWO, seed=0)
    game.play(0)
    earlier = game.history
    assert game.history is earlier
    game.play(game.legal_actions()[0])
    assert game.history[0] is earlier[0]
