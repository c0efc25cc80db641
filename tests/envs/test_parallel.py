import pettingzoo
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test, state_test

import trefliki


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("players", [2, 3, 4])
def test_pettingzoo_conformance(players):
    parallel_api_test(trefliki.parallel_env(players=players), num_cycles=1000)
    parallel_seed_test(lambda: trefliki.parallel_env(players=players))
    state_test(trefliki.env(players=players), trefliki.parallel_env(players=players))


def test_only_the_movers_action_counts_and_every_mask_can_be_sampled():
    env = pettingzoo.make("parallel", "trefliki/trefliki-v0", players=3)
    (observations, infos), game = env.reset(seed=4), trefliki.Game(trefliki.Rules(3), seed=4)
    while env.agents:
        mover, action = f"player_{game.player}", game.legal_actions()[-1]
        assert [agent for agent, info in infos.items() if info["to_move"]] == [mover]
        assert all(seen["action_mask"].any() for seen in observations.values())
        observations, rewards, *_, infos = env.step(dict.fromkeys(env.agents, 3) | {mover: action})
        game.play(action)
    assert env.unwrapped.game.history == game.history
    assert (rewards[f"player_{game.winner}"], sum(rewards.values())) == (1, 0)


def test_step_needs_a_running_episode():
    env = trefliki.parallel_env(players=2, pawns=1)
    actions = dict.fromkeys(env.possible_agents, 0)
    with pytest.raises(trefliki.TreflikiError, match="No game has been dealt"):
        env.step(actions)
    env.reset(seed=0)
    while env.agents:
        env.step(actions)
    with pytest.raises(trefliki.TreflikiError, match="The episode is over"):
        env.step(actions)


@pytest.mark.parametrize("on_illegal", ["forfeit", "random"])
def test_infos_keep_the_keys_of_the_reset(on_illegal):
    """TorchRL makes room for those, and fails on any other."""
    env = trefliki.parallel_env(players=2, pawns=1, on_illegal=on_illegal)
    _, first_infos = env.reset(seed=0)
    infos = first_infos
    while env.agents:
        assert [info["winner"] for info in infos.values()] == [-1, -1]
        *_, infos = env.step(dict.fromkeys(env.agents, 0))
        assert all(infos[agent].keys() == first_infos[agent].keys() for agent in infos)
    assert [info["winner"] for info in infos.values()] == [env.game.winner] * 2
