import numpy as np
import pytest

from trefliki import Rules, value_agent
from trefliki.agents.networks.agent_file import AgentFile, write_agent_file
from trefliki.arena import evaluate, exact_win_rate
from trefliki.arena.luck.terms import TERMS
from trefliki.engine.networks.value_inputs import INPUTS


@pytest.fixture(scope="module")
def bad_judge(tmp_path_factory):
    """Random weights, and a firm belief that whoever throws will win."""
    chance, path = np.random.default_rng(0), tmp_path_factory.mktemp("judge") / "bad.safetensors"
    weights = {
        "value.0.weight": chance.normal(0, 0.1, (INPUTS, 8)),
        "value.0.bias": np.zeros(8),
        "value.1.weight": chance.normal(0, 0.3, (8, 4)),
        "value.1.bias": np.array([1, 0, 0, 0]),
    }
    write_agent_file(path, AgentFile("value", "pairs", None, weights, {"lookahead": 0}))
    return path


@pytest.mark.filterwarnings("ignore:Agent 'expert' was trained")
@pytest.mark.parametrize(("players", "good"), [(2, True), (2, False), (3, True), (4, False)])
def test_adjustment_is_unbiased_whatever_the_judge(bad_judge, players, good):
    rules, judge = Rules(players, pawns=2), good or bad_judge
    truth = evaluate("greedy", "random", rules=rules, games=1_200_000, seed=10**6).win_rate
    estimates = [
        evaluate(
            "greedy", "random", rules=rules, games=60, seed=seed, luck_adjusted=judge
        ).luck_adjusted
        for seed in range(100)
    ]
    rates = [estimate.win_rate for estimate in estimates]
    assert abs(np.mean(rates) - truth) < 3 * np.std(rates) / 10 + 0.001
    assert sum(one.interval[0] <= truth <= one.interval[1] for one in estimates) >= 90


def test_two_players_need_a_twentieth_of_the_games():
    result = evaluate("ppo", "heuristic", rules=Rules(2), games=2000, luck_adjusted=True)
    counted = evaluate("ppo", "heuristic", rules=Rules(2), games=40_000, seed=1)
    assert np.ptp(result.luck_adjusted.interval) < np.ptp(counted.interval)
    assert result.luck_adjusted.win_rate == pytest.approx(counted.win_rate, abs=0.01)


def test_named_judge_foresees_a_networks_moves():
    quick, thorough = (
        evaluate("ppo", "heuristic", rules=Rules(2), games=600, luck_adjusted=judge, seed=3)
        for judge in (True, "expert")
    )
    assert thorough.luck_adjusted.gain > quick.luck_adjusted.gain


def test_adjusting_changes_no_game():
    plain = evaluate("random", games=40)
    adjusted = evaluate("random", games=40, luck_adjusted=True)
    assert (adjusted.wins, adjusted.throws_per_game) == (plain.wins, plain.throws_per_game)


def test_interval_covers_when_every_term_of_the_regression_takes_part():
    rules, games = Rules(2, pawns=2), 2 * 12 * TERMS
    truth = exact_win_rate("greedy", "random", rules=rules)
    estimates = [
        evaluate(
            "greedy", "random", rules=rules, games=games, seed=seed, luck_adjusted="perfect"
        ).luck_adjusted
        for seed in range(60)
    ]
    rates = [estimate.win_rate for estimate in estimates]
    assert abs(np.mean(rates) - truth) < 3 * np.std(rates) / 60**0.5 + 0.0004
    assert sum(one.interval[0] <= truth <= one.interval[1] for one in estimates) >= 53


@pytest.mark.parametrize("against", [["random"], ["runner", "greedy", "random"]])
def test_own_value_function_takes_out_luck_at_any_table(against):
    def by_progress(positions):
        odds = np.exp(0.05 * positions.pawns.sum(axis=2))
        return odds / odds.sum(axis=1, keepdims=True)

    rules = Rules(len(against) + 1, pawns=2)
    truth = evaluate("heuristic", against, rules=rules, games=200_000, seed=1).win_rate
    judge = value_agent(by_progress)
    found = evaluate("heuristic", against, rules=rules, games=800, luck_adjusted=judge)
    assert found.luck_adjusted.gain > 2
    assert found.luck_adjusted.win_rate == pytest.approx(truth, abs=0.025)
