"""Results tell users' agents apart by their labels."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from trefliki import Record, Rules, TreflikiError, value_agent
from trefliki.arena import Standings, compare, evaluate, tournament

SAMPLES = Path(__file__).parents[1] / "promises/samples"
SHORT = {"rules": Rules(2, pawns=2), "games": 4}

pytestmark = pytest.mark.usefixtures("no_plot")


@pytest.fixture
def no_plot(monkeypatch):
    monkeypatch.setattr("trefliki.arena.tournaments.reports._plot", lambda standings: b"")


def pick(observation, which):
    return observation["action_mask"].nonzero()[0][which]


def picker(which):
    return lambda observation: pick(observation, which)


class Picker:
    def __init__(self, which):
        self.which = which

    def act(self, game):
        return game.legal_actions()[self.which]


def valuer(which):
    return value_agent(lambda turns: np.full((len(turns), 2), 0.5), lookahead=-which)


MAKERS = [picker, Picker, valuer, lambda which: partial(pick, which=which)]


@pytest.mark.parametrize("make", MAKERS)
def test_different_agents_get_different_names_and_one_agent_keeps_its_name(make):
    first = make(0)
    result = compare(first, make(-1), first, **SHORT)
    assert result.against.name == result.a.name != result.b.name


def test_verdict_says_which_of_two_lambdas_is_better():
    result = compare(picker(-1), picker(0), rules=Rules(2), games=600)
    assert (result.a.name, result.b.name) == ("<lambda> (1)", "<lambda> (2)")
    assert "\n<lambda> (2) is better." in str(result)


def test_records_have_the_same_names(tmp_path):
    table = [Picker(0), Picker(-1)]
    result = evaluate("greedy", table, rules=Rules(3, 2), games=3, save_games=tmp_path)
    names = "Picker (1)", "Picker (2)"
    assert tuple(opponent.name for opponent in result.opponents) == names
    assert Record.load(tmp_path / "game-000001.json").names == ("greedy", *names)


@pytest.mark.parametrize("sample", ["tournament-own-0.2", "tournament-own-1"])
def test_stored_folder_of_own_agents_goes_on(sample, tmp_path):
    folder = shutil.copytree(SAMPLES / sample, tmp_path / "cup")
    stored = Standings.load(folder)
    written = {path: path.stat().st_mtime_ns for path in folder.glob("parts/*")}
    agents = [partial(pick, which=0), Picker(0), Picker(-1)]
    with pytest.raises(TreflikiError, match="resume=True"):
        tournament(agents, out=folder, **SHORT)
    again = tournament(agents, out=folder, resume=True, **SHORT)
    assert again.cross_table == stored.cross_table
    assert {path: path.stat().st_mtime_ns for path in folder.glob("parts/*")} == written
