import copy
import re
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import trefliki
from trefliki import Batch, Game, Rules, load_agent
from trefliki.agents.networks.kinds import agent_from
from trefliki.arena import evaluate
from trefliki.errors import AgentError
from trefliki.train import Run

WEIGHTS = Path(__file__).parents[2] / "agents/weights"
CHOICE = {"rules": Rules(2), "pawns": [[9, 3, -1, -1], [-1] * 4], "first": 0, "dice": [2]}
POLICIES = """
def function(observation):
    return observation["action_mask"].nonzero()[0][-1]

class Maker:
    def act(self, game):
        return game.legal_actions()[-1]

instance = Maker()
"""


@pytest.fixture
def policies(tmp_path, monkeypatch):
    (tmp_path / "own_policies.py").write_text(POLICIES)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize("name", ["function", "Maker", "instance"])
def test_import_of_any_form(policies, name):
    assert load_agent(f"own_policies:{name}").act(Game(**CHOICE)) == 1


def test_object_is_used_as_it_is():
    agent = load_agent(" Greedy")
    assert load_agent(agent) is agent


def test_file_and_run_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "bieg żółty").mkdir()
    shutil.copy(WEIGHTS / "ppo-2.safetensors", folder / "agent.safetensors")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))  # Windows looks here.
    for spec in (folder, str(folder / "agent.safetensors"), "~/bieg żółty"):
        assert load_agent(spec).act(Game(**CHOICE)) == load_agent("ppo").act(Game(**CHOICE))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("heuristik", "Did you mean 'heuristic'.*random, runner"),
        ("", "Unknown agent"),
        ("missing.safetensors", "missing.safetensors.*No such file"),
        ("no_such_module:act", "no_such_module"),
        ("own_policies:funktion", "Did you mean 'function'"),
        (7, "not an agent"),
    ],
)
def test_wrong_agent_is_named(policies, spec, message):
    with pytest.raises(AgentError, match=message):
        load_agent(spec)


def test_sb3_zip_is_refused_with_the_deliberate_way(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("data", "{}")
    with pytest.raises(AgentError, match=r"pickles.*MaskablePPO\.load"):
        load_agent(tmp_path / "model.zip")


def test_policy_does_not_mind_strict_floating_point_errors():
    game = Game(Rules(2), seed=0)
    with np.errstate(all="raise"):
        assert load_agent("ppo").probabilities(game)[0] == 1


def test_bot_of_openspiel_is_told_its_adapter():
    with pytest.raises(AgentError, match="bot_agent"):
        load_agent(SimpleNamespace(step=print, restart_at=print))


def test_run_and_sweep_say_where_their_agents_are():
    samples = Path(__file__).parents[1] / "promises/samples"
    with pytest.raises(AgentError, match=r"run\.agent"):
        load_agent(Run.load(samples / "run-1"))
    with pytest.raises(AgentError, match=r"folder of a sweep.*setting-1-seed-0"):
        load_agent(samples / "sweep-1")


def test_notice_names_a_default_that_differs_from_the_training():
    agent = load_agent(Path(__file__).parents[1] / "promises/samples/run-1")
    agent = agent_from(replace(agent.file, rules=Rules(2, pawns=2)), "small")
    with pytest.warns(UserWarning, match="pawns=2, and now plays with 2 players, pawns=4"):
        agent.prepare(Rules(2))


def test_agent_under_other_rules_plays_with_a_notice():
    with pytest.warns(UserWarning, match="trained for 2 players, and now plays .*pawns=2"):
        assert load_agent("ppo").act(Game(Rules(2, 2), seed=0)) == 0


class Peeker(trefliki.BatchAgent):
    """Notes the dice that it finds after its move."""

    depth = 2

    def act(self, game):
        (future := game.copy()).play(action := game.legal_actions()[0])
        self.guess = future.die
        return action

    def act_batch(self, positions):
        actions = [self.act(positions.game(at)) for at in range(len(positions))]
        self.could_copy = hasattr(positions, "copy")
        return np.array(actions)


@pytest.mark.parametrize("batched", [False, True])
def test_loaded_agent_never_sees_the_dice_to_come(batched):
    own = Peeker() if batched else type("Plain", (), {"act": Peeker.act})()
    agent, game, hits = load_agent(own), Game(Rules(2), seed=0, dice=[6, 3] * 10), []
    while game.winner is None:
        game.play(agent.act(game=game))
        hits.append(own.guess == game.die)
    assert np.mean(hits) < 0.4
    if batched:
        batch, hits = Batch(Rules(2), 1, seed=0), []
        while not batch.over[0]:
            batch.step(agent.act_batch(batch))
            hits.append(own.guess == batch.dice[0])
        assert np.mean(hits) < 0.4
        assert not own.could_copy


def test_users_own_attributes_stay_reachable():
    agent = load_agent(own := Peeker())
    agent.depth += 1
    assert (own.depth, copy.deepcopy(agent).depth, agent.__wrapped__) == (3, 3, own)
    assert load_agent(agent).__wrapped__ is own


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("import sys\ndef act(seen): sys.exit()", "leaver:act", "'leaver:act' raised SystemExit"),
        (
            "import argparse; argparse.ArgumentParser().error('no')",
            "script:act",
            "under `if __name__",
        ),
        (
            "class Maker:\n def __init__(self): exit()",
            "maker:Maker",
            r"Maker\(\) raised SystemExit",
        ),
        ("", "pol.py:first", "Leave out the .py: pol:first"),
        ("", "folder/pol.py:first", "as it is imported: folder.pol:first"),
    ],
)
def test_code_that_exits_or_is_misnamed_gets_an_error(tmp_path, monkeypatch, source, spec, message):
    (tmp_path / (re.split("[.:/]", spec)[0] + ".py")).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(AgentError, match=message):
        evaluate(spec, games=4)


def test_file_that_torch_saved_is_called_so(tmp_path):
    torch.save({}, tmp_path / "weights.pt")
    with pytest.raises(AgentError, match=r"saved by torch.*mine\.onnx"):
        load_agent(tmp_path / "weights.pt")
