"""Chances and probabilities, for one position and for many."""

import numpy as np
import pytest

from trefliki import Positions, Rules, State, load_agent
from trefliki.arena import evaluate
from trefliki.errors import AgentError, ArgumentError
from trefliki.game.samples import sample_positions


@pytest.mark.parametrize(
    ("name", "rules"), [("expert", Rules(3)), ("perfect", Rules(2, 2, tries=3))]
)
def test_game_state_and_positions_get_the_same_chances(name, rules, positions):
    judge, (*games, end) = load_agent(name), positions(rules)
    many = Positions.of(games)
    chances, move_chances = judge.chances(many), judge.move_chances(many)
    assert np.array_equal(np.isnan(move_chances[:, :, 0]), many.action_masks() == 0)
    for game, expected, after in zip(games, chances, move_chances, strict=True):
        state = game.state
        assert judge.chances(game) == judge.chances(state) == tuple(expected)
        assert judge.act(state) == judge.act(game)
        for action, own in judge.move_chances(state).items():
            assert own == tuple(after[action]) == judge.chances(state.play(action))
    assert judge.chances(end.state)[end.winner] == 1


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_each_throw_of_lookahead_is_a_step_of_expectimax(depth):
    flat, deep = (load_agent("expert", lookahead=one) for one in (depth - 1, depth))
    state = State(Rules(3), [[30, 12, 5, 1], [7, 3, -1, -1], [-1] * 4])
    assert deep.chances(state) == pytest.approx(
        np.mean([flat.chances(state.throw(face)) for face in range(1, 7)], axis=0)
    )
    assert deep.chances(state) != flat.chances(state)


def test_lookahead_is_chosen_at_loading():
    flat = load_agent("expert", lookahead=0)
    assert evaluate(flat, games=4).agent.name == "expert@lookahead=0"
    with pytest.raises(AgentError, match="lookahead is for a value network"):
        load_agent("ppo", lookahead=1)
    with pytest.raises(ArgumentError, match="from 0 to 3"):
        load_agent("expert", lookahead=9)


def test_policy_is_likeliest_to_pick_its_move():
    agent, positions = load_agent("ppo"), sample_positions(Rules(2), 300)
    shares = agent.probabilities(positions)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert not shares[positions.action_masks() == 0].any()
    assert np.array_equal(shares.argmax(axis=1), agent.act_batch(positions))
    assert np.array_equal(agent.probabilities(positions.game(77).state), shares[77])
