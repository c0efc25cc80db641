from functools import partial

import numpy as np
import pytest

from trefliki import Rules
from trefliki.arena import Comparison, compare, evaluate

SMALL = Rules(2, pawns=2)


def test_both_play_the_games_of_evaluate(tmp_path):
    result = compare("heuristic", "greedy", "random", games=4000, seed=3)
    rates = [
        evaluate(name, "random", games=4000, seed=3).win_rate for name in ("heuristic", "greedy")
    ]
    assert result.difference == pytest.approx(rates[0] - rates[1])
    assert result.pairing_gain > 1
    assert "heuristic is better" in str(result)
    result.save(tmp_path / "result.json")
    assert Comparison.load(tmp_path / "result.json") == result


def test_agent_is_no_better_than_itself():
    result = compare("greedy", "greedy", games=400)
    assert result.interval[0] < result.difference == 0 < result.interval[1]
    assert "could be chance" in str(result)


@pytest.mark.parametrize(
    ("rules", "games", "repeats", "judge"),
    [
        (SMALL, 40, 600, False),
        (SMALL, 1000, 600, False),
        (Rules(4, 2), 400, 400, False),
        (SMALL, 200, 100, "perfect"),
    ],
)
def test_interval_covers(rules, games, repeats, judge):
    match = partial(compare, "heuristic", "greedy", "random", rules=rules)
    truth = match(games=1_000_000, seed=10**6).difference
    intervals = [
        match(games=games, seed=seed, luck_adjusted=judge).interval for seed in range(repeats)
    ]
    covered = np.mean([low <= truth <= high for low, high in intervals])
    assert (0.9 if judge else 0.925) <= covered <= (0.98 if games > 200 else 1)


def test_precision_is_that_of_the_difference():
    result = compare("heuristic", "greedy", rules=SMALL, precision=0.5)
    assert 0.004 < (result.interval[1] - result.interval[0]) / 2 <= 0.005
