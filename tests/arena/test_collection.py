import json
from pathlib import Path

import numpy as np
import pytest

from trefliki import Rules, State, TreflikiError, load_agent
from trefliki.arena import Decisions, collect
from trefliki.errors import AgentError, ResultsError

SAMPLES = Path(__file__).parents[1] / "promises/samples"
REWARDS = {"capture": 0.5, "captured": -0.25, "enter": 1, "home": 2, "squares": 0.125, "win": 8}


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


def test_any_number_of_threads_gives_the_same_rows():
    options = {"rules": Rules(2), "games": 520, "judge": load_agent("expert", lookahead=0)}
    one, three = (collect(["ppo", "greedy"], threads=threads, **options) for threads in (1, 3))
    np.testing.assert_equal(vars(one), vars(three))


def test_different_agents_of_one_name_are_told_apart():
    agents = [
        lambda seen: seen["action_mask"].argmax(),
        lambda seen: seen["action_mask"].nonzero()[0][-1],
    ]
    first, second = collect(agents, rules=Rules(2, pawns=2), games=1).about["agents"]
    assert first != second


def test_file_holds_plain_arrays(tmp_path):
    found = collect("random", games=3, observation=lambda positions: positions.sides)
    found.save(tmp_path / "games.npz")
    with np.load(tmp_path / "games.npz", allow_pickle=False) as file:
        assert file["observation"].shape == (len(found), 4, 4)
        assert json.loads(str(file["about"]))["format_version"] == 3
    np.testing.assert_equal(vars(Decisions.load(tmp_path / "games.npz")), vars(found))
    np.savez(tmp_path / "other.npz", about=np.array([{}]))
    with pytest.raises(ResultsError, match="Cannot read"):
        Decisions.load(tmp_path / "other.npz")


def test_impossible_wish_is_refused():
    with pytest.raises(AgentError, match="one a player"):
        collect(["greedy", "random"])
    with pytest.raises(TreflikiError, match="Collect fewer"):
        collect("random", games=1e9)
    with pytest.raises(TreflikiError, match="Did you mean 'capture'"):
        collect("random", rewards={"captures": 1})


def test_positions_are_those_of_the_rows_also_from_a_file(tmp_path):
    rules = Rules(characters=("Treflik", "Treflinka", "Rudolf"), pawns=2, tries=3)
    collect("random", rules=rules, games=20).save(tmp_path / "games.npz")
    found = Decisions.load(tmp_path / "games.npz")
    positions = found.positions
    assert positions.rules == rules
    assert np.array_equal(positions.observe(), found.observation)
    assert np.array_equal(positions.action_masks(), found.mask)
    assert np.array_equal(np.diff(positions.game_ids) == 0, np.diff(found.game) == 0)


class Witness:
    """Moves its rearmost pawn, and keeps each game that it is shown."""

    def __init__(self):
        self.episodes = []

    def start_game(self, player):
        self.episodes.append([])

    def act(self, game):
        self.episodes[-1].append(game)
        return game.legal_actions()[-1]


def paid_by_history(throws, player):
    total = 0
    for throw in throws:
        total += REWARDS["captured"] * (throw.captured == player)
        if throw.player == player and throw.action is not None:
            total += REWARDS["capture"] * (throw.captured is not None)
            total += REWARDS["enter"] * (throw.source == -1)
            total += REWARDS["home"] * (throw.source < 40 <= throw.target)
            total += REWARDS["squares"] * (throw.target - max(throw.source, 0))
    return total


@pytest.mark.parametrize("with_starts", [False, True])
def test_transition_follows_one_player_and_pays_what_the_history_shows(with_starts):
    rules = Rules(3, 2)
    starts = collect("random", rules=rules, games=2).positions[:30] if with_starts else None
    witness = Witness()
    agents = ["greedy", witness, "random"]
    found = collect(agents, rules=rules, games=5, rewards=REWARDS, starts=starts)
    order = np.lexsort((found.player, found.game))
    steps = found.transitions()
    is_own_choice = (steps["player"] == 1) & (steps["mask"].sum(axis=1) > 1)
    own = {name: one[is_own_choice] for name, one in steps.items()}
    results = found.result[order][found.player[order] == 1]

    row = 0
    for episode in filter(None, witness.episodes):
        paid_until = 0
        for game, following in zip(episode, [*episode[1:], None], strict=True):
            assert np.array_equal(own["observation"][row], game.state.observe())
            assert own["action"][row] == game.legal_actions()[-1]
            assert own["terminal"][row] == (following is None)
            if following is None:
                assert not own["next_observation"][row].any()
                assert not own["next_mask"][row].any()
                assert (own["reward"][row] > 8) == (results[row] > 0)
            else:
                assert np.array_equal(own["next_observation"][row], following.state.observe())
                assert own["next_mask"][row].nonzero()[0].tolist() == following.legal_actions()
                assert own["reward"][row] == paid_by_history(following.history[paid_until:], 1)
                paid_until = len(following.history)
            row += 1
    assert row == len(results) > 20


def test_last_reward_reaches_the_end_of_the_game():
    found = collect("random", rules=Rules(2, 2), games=30, rewards={"home": 1, "win": 0, "loss": 0})
    returns = np.bincount(2 * found.game + found.player, found.reward)
    winners = np.unique((2 * found.game + found.player)[found.result > 0])
    assert len(winners) > 20
    assert (returns[winners] == 2).all()


@pytest.mark.parametrize("rules", [Rules(2, 1), Rules(2, 2), Rules(4, 2)])
def test_every_seat_of_every_game_has_an_episode_and_one_of_them_wins(rules, tmp_path):
    collect("random", rules=rules, games=60).save(tmp_path / "games.npz")
    steps = Decisions.load(tmp_path / "games.npz").transitions()
    last = {name: array[steps["terminal"]] for name, array in steps.items()}
    assert last["game"].tolist() == np.repeat(range(60), rules.players).tolist()
    assert last["player"].tolist() == [*range(rules.players)] * 60
    assert not steps["reward"][~steps["terminal"]].any()

    results = last["reward"].reshape(60, rules.players)
    assert (results == 1).sum(axis=1).tolist() == [1] * 60
    assert results.sum(axis=1) == pytest.approx(0, abs=1e-6)
    had_no_choice = last["mask"].sum(axis=1) == 1
    assert had_no_choice.any()
    assert (last["mask"][had_no_choice] == [1, 0, 0, 0]).all()


def test_files_of_each_version_load_and_the_first_says_what_it_lacks():
    old, new = (Decisions.load(SAMPLES / f"decisions-{version}.npz") for version in (1, 2))
    np.testing.assert_equal(old.transitions(), new.transitions())
    assert np.array_equal(new.positions.observe("board"), old.observation)
    with pytest.raises(ResultsError, match=r"hold no positions.*collect again"):
        _ = old.positions
