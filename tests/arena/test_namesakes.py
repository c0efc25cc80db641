"""Results tell users' agents apart, and a tournament's folder sees when one has changed."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from trefliki import BatchAgent, Record, Rules, TreflikiError, value_agent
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


def weigher(which):
    weights = np.arange(4.0) * which
    return lambda observation: np.where(observation["action_mask"], weights, -9).argmax()


def valuer(which):
    return value_agent(lambda turns: np.full((len(turns), 2), 0.5), lookahead=-which)


def lister(which):
    settings = {"which": [which]}
    return lambda observation: pick(observation, settings["which"][0])


MAKERS = [picker, Picker, weigher, valuer, lister, lambda which: partial(pick, which=which)]


@pytest.mark.parametrize("make", MAKERS)
def test_different_agents_get_different_names_and_equal_ones_the_same(make):
    result = compare(make(0), make(-1), make(0), **SHORT)
    assert result.against.name == result.a.name != result.b.name


def test_verdict_says_which_of_two_lambdas_is_better():
    result = compare(picker(-1), picker(0), rules=Rules(2), games=600)
    assert (result.a.name, result.b.name) == ("<lambda> (1)", "<lambda> (2)")
    assert "\n<lambda> (2) is better." in str(result)


def test_names_say_what_differs_in_records_too(tmp_path):
    table = [Picker(0), Picker(-1)]
    result = evaluate("greedy", table, rules=Rules(3, 2), games=3, save_games=tmp_path)
    names = "Picker(which=0)", "Picker(which=-1)"
    assert tuple(opponent.name for opponent in result.opponents) == names
    assert Record.load(tmp_path / "game-000001.json").names == ("greedy", *names)


@pytest.mark.parametrize("make", MAKERS)
def test_folder_refuses_a_changed_agent_and_goes_on_with_the_same(make, tmp_path):
    def play(which):
        return tournament({"mine": make(which), "other": "random"}, out=tmp_path, **SHORT)

    first = play(0)
    (tmp_path / "results.json").unlink()
    with pytest.raises(TreflikiError, match="agent 'mine', whose code or values have changed"):
        play(-1)
    with pytest.warns(UserWarning, match="Its code and values are the same"):
        assert play(0) == first


def test_folder_refuses_a_changed_encoding_or_judge(tmp_path):
    def play(by=1, chance=0.5):
        encoding = partial(lambda positions, by: positions.sides / by, by=by)
        judge = value_agent(lambda turns: np.tile([chance, 1 - chance], (len(turns), 1)))
        agents = [picker(0), "random"]
        tournament(agents, observation=encoding, luck_adjusted=judge, out=tmp_path, **SHORT)

    play()
    with pytest.raises(TreflikiError, match=r"encoding .* have changed"):
        play(by=2)
    with pytest.raises(TreflikiError, match=r"judge .* have changed"):
        play(chance=0.4)


class Counting(BatchAgent):
    def __init__(self, which):
        self.sign = 1 + 2 * which
        self.calls = 0

    def act_batch(self, positions):
        self.calls += 1
        return (positions.action_masks() * (5 - self.sign * np.arange(4))).argmax(axis=1)


def logger(which):
    log = []
    settings = [which]

    def act(observation):
        log.append(which)
        return pick(observation, settings[0])

    return act


@pytest.mark.parametrize("make", [Counting, logger])
def test_what_changes_in_play_is_not_compared_and_the_rest_is(make, tmp_path):
    def play(agent):
        return tournament({"mine": agent, "other": "random"}, out=tmp_path, **SHORT)

    agent = make(0)
    first = play(agent)
    for _ in range(2):
        evaluate(agent, **SHORT)
        with pytest.warns(UserWarning, match="Whether it has changed since cannot be seen"):
            assert play(agent) == first
    with pytest.raises(TreflikiError, match="agent 'mine', whose code or values have changed"):
        play(make(-1))


@pytest.mark.parametrize(
    ("sample", "names"),
    [
        ("tournament-own-0.2", ["partial", "Picker", "Picker (2)"]),
        ("tournament-own-1", ["pick(which=0)", "Picker(which=0)", "Picker(which=-1)"]),
    ],
)
def test_stored_folder_of_own_agents_goes_on_under_its_names(sample, names, tmp_path):
    folder = shutil.copytree(SAMPLES / sample, tmp_path / "cup")
    stored = Standings.load(folder)
    written = {path: path.stat().st_mtime_ns for path in folder.glob("parts/*")}
    with pytest.warns(UserWarning, match="earlier games of agent .* are used again"):
        again = tournament([partial(pick, which=0), Picker(0), Picker(-1)], out=folder, **SHORT)
    assert [agent.name for agent in again.agents] == names
    assert again.cross_table == stored.cross_table
    assert {path: path.stat().st_mtime_ns for path in folder.glob("parts/*")} == written
