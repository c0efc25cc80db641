import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(python):
    return lambda name: python((EXAMPLES / f"{name}.py").read_text("utf-8"))


def test_aec_loop(example):
    assert re.search(r"wins!\n\{.*: 1\.0", example("aec_loop"))


def test_stock_maskable_ppo(example):
    assert re.search(r"of 2000 games\n.*against it: -?1\.0", example("stock_maskable_ppo"))


@pytest.mark.parametrize("name", ["own_policy", "batch_self_play"])
def test_policy_clearly_beats_random(example, name):
    assert float(re.match(r"Wins .*? \((.*?)%", example(name))[1]) > 65


@pytest.mark.trainers
@pytest.mark.parametrize("name", ["with_tianshou", "with_torchrl"])
def test_other_trainer_plays_whole_games_with_no_forfeit(example, name):
    assert re.search(r"Played \d+ games, with returns that add up to -?0\n", example(name))
