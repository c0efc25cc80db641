"""The shipped agents keep their weights and their moves, and exam 1 its positions."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path

import pytest

from trefliki import Batch, Rules, load_agent

PINNED = json.loads(Path(__file__).with_name("shipped.json").read_text())


def moves(name, rules):
    """A digit for each move in a few games, with the agent in every seat."""
    agent = load_agent(name)
    batch = Batch(rules, 3, seed=0)
    made = []
    while not batch.over.all():
        actions = agent.act_batch(batch)
        made += actions[batch.action_masks().sum(axis=1) > 1].tolist()
        batch.step(actions)
    return "".join(map(str, made))


@pytest.mark.parametrize("name", PINNED["files"])
def test_file_is_the_one_that_was_released(name):
    package, file = name.split(":")
    content = files(package).joinpath(file).read_bytes()
    assert hashlib.sha256(content).hexdigest() == PINNED["files"][name]


@pytest.mark.filterwarnings("ignore::trefliki.errors.OtherRulesWarning")
@pytest.mark.parametrize("pin", PINNED["moves"], ids=lambda pin: f"{pin['agent']} {pin['rules']}")
def test_agent_makes_the_moves_that_it_made(pin):
    assert moves(pin["agent"], Rules(**pin["rules"])) == pin["moves"]
