import numpy as np
import pytest

from trefliki import load_agent
from trefliki.train.config_file import load_config
from trefliki.train.ppo.league import League


def league_of(**overrides):
    return League(load_config({"games": 256, **overrides}))


def step(league):
    league.observe()
    ended = league.step(league.masks.argmax(axis=1)).terminated
    league.deal(np.flatnonzero(ended))
    return ended


def test_hard_opponent_is_met_more_often():
    league = league_of(opponents=["random", "heuristic"], rules={"players": 2})
    league.reset(0)
    for _ in range(300):
        step(league)
    easy, hard = league.pool
    assert hard.games > 1.5 * easy.games


@pytest.mark.parametrize("players", [2, 3, 4])
def test_game_keeps_its_opponents_while_the_pool_changes(players):
    league = league_of(opponents=[], league={"snapshots": 2}, rules={"players": players})
    agent = load_agent("ppo").for_rules(league.rules)
    league.add_snapshot(agent.file, lambda file: agent)
    league.reset(0)
    for _ in range(120):
        league.add_snapshot(agent.file, lambda file: agent)
        before = league.lineup.seated.copy()
        running = ~step(league)
        assert np.array_equal(league.lineup.seated[running], before[running])
    assert len(league.pool) == 2
    assert 1 not in league.lineup.agents  # A snapshot is let go when its last game ends.
