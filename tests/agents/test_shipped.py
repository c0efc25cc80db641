from pathlib import Path

import numpy as np
import pytest

from trefliki import Batch, BatchAgent, Game, Rules, load_agent
from trefliki.arena import evaluate

WEIGHTS = Path(__file__).parents[2] / "agents/weights"
FILES = sorted(WEIGHTS.glob("*.safetensors"))


def test_nine_files_stay_small():
    assert len(FILES) == 9
    assert sum(file.stat().st_size for file in FILES) < 10_000_000


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("name", ["ppo", "expert", "master"])
def test_shipped_agent_clearly_beats_heuristic(name, players):
    result = evaluate(name, "heuristic", rules=Rules(players), games=600, luck_adjusted=True)
    assert result.luck_adjusted.interval[0] > result.fair_share + 0.02


@pytest.mark.parametrize("name", ["ppo", "expert", "master"])
def test_agent_plays_alone_as_in_a_batch(name):
    agent, batch = load_agent(name), Batch(Rules(3), 8, seed=0)
    for _ in range(60):
        actions = agent.act_batch(batch)
        assert actions.tolist() == [agent.act(batch.game(slot)) for slot in range(8)]
        batch.step(actions)


@pytest.mark.filterwarnings("ignore:Agent '.*' was trained")
@pytest.mark.parametrize(("name", "lookahead"), [("ppo", None), ("expert", 0), ("expert", 1)])
def test_agent_plays_inside_the_engine_as_when_asked(name, lookahead, every_rules):
    agent = load_agent(name, lookahead=lookahead)

    class Asked(BatchAgent):
        def act_batch(self, positions):
            return agent.act_batch(positions)

    for rules in every_rules[::7]:
        inside, asked = (evaluate(one, rules=rules, games=12) for one in (agent, Asked()))
        assert (inside.wins, inside.throws_per_game) == (asked.wins, asked.throws_per_game)


@pytest.mark.filterwarnings("ignore:Agent 'expert' was trained")
def test_expert_gives_every_players_chances_under_any_rules(every_rules, positions):
    expert = load_agent("expert")
    for rules in every_rules[::5]:
        *games, last, end = positions(rules)
        chances = expert.chances(games[len(games) // 2])
        assert (len(chances), sum(chances)) == (rules.players, pytest.approx(1, abs=1e-5))
        assert (
            expert.chances(last) == expert.chances(end) == tuple(np.eye(rules.players)[end.winner])
        )


@pytest.mark.filterwarnings("ignore:Agent '.*' was trained")
def test_master_judges_other_rules_as_expert_does():
    game = Game(Rules(2, pawns=2), seed=0)
    assert load_agent("master").chances(game) == load_agent("expert").chances(game)


def test_expert_sees_who_leads():
    pawns = [[3, -1, -1, -1], [43, 42, 41, 35], [-1] * 4]
    assert load_agent("expert").chances(Game(Rules(3), pawns=pawns, first=0, dice=[1]))[1] > 0.8
