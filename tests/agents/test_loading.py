import shutil
import zipfile

import pytest

from trefliki import Game, Rules, load_agent
from trefliki.agents.shipped import WEIGHTS
from trefliki.errors import AgentError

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


def test_agent_under_other_rules_plays_with_a_notice():
    with pytest.warns(UserWarning, match="trained for 2 players, and now plays .*pawns=2"):
        assert load_agent("ppo").act(Game(Rules(2, 2), seed=0)) == 0
