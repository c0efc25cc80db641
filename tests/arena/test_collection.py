import json

import numpy as np
import pytest

from trefliki import Rules, State, TreflikiError, load_agent
from trefliki.arena import Decisions, collect
from trefliki.errors import AgentError, ResultsError


def state_in(seen, rules, player):
    sides = [seen[90 * side + 1 :][:44].nonzero()[0].tolist() for side in (player, 1 - player)]
    return State(
        rules, [(side + [-1] * 4)[:4] for side in sides], player, seen[184:190].argmax() + 1
    )


def test_each_row_is_a_decision_of_its_player():
    rules, agents, judge = Rules(2), [load_agent("greedy"), load_agent("ppo")], load_agent("expert")
    found = collect(agents, rules=rules, games=6, judge="expert")
    assert found.mask.sum(axis=1).min() == 2
    for seen, action, player, chances in zip(
        found.observation, found.action, found.player, found.move_chances, strict=True
    ):
        state = state_in(seen, rules, player)
        assert np.array_equal(state.observe(), seen)
        assert agents[player].act(state) == action
        assert judge.move_chances(state)[action][player] == chances[action]


def test_results_are_those_of_the_games_and_more_games_only_add_rows():
    few, many = (
        collect(["heuristic", "random"], rules=Rules(2), games=games) for games in (600, 2000)
    )
    assert np.array_equal(many.observation[: len(few)], few.observation)
    results = {
        (game, result * (1 - 2 * player))
        for game, player, result in zip(many.game, many.player, many.result, strict=True)
    }
    assert len(results) == len(set(many.game)) > 1990
    assert np.mean([result > 0 for _, result in results]) == pytest.approx(0.73, abs=0.03)


def test_file_holds_plain_arrays(tmp_path):
    found = collect("random", games=3, observation=lambda positions: positions.sides)
    found.save(tmp_path / "games.npz")
    with np.load(tmp_path / "games.npz", allow_pickle=False) as file:
        assert file["observation"].shape == (len(found), 4, 4)
        assert json.loads(str(file["about"]))["format_version"] == 1
    np.testing.assert_equal(vars(Decisions.load(tmp_path / "games.npz")), vars(found))
    np.savez(tmp_path / "other.npz", about=np.array([{}]))
    with pytest.raises(ResultsError, match="Cannot read"):
        Decisions.load(tmp_path / "other.npz")


def test_impossible_wish_is_refused():
    with pytest.raises(AgentError, match="one a player"):
        collect(["greedy", "random"])
    with pytest.raises(TreflikiError, match="Use at most"):
        collect("random", games=1e9)
