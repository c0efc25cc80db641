"""What users stored with a release opens in every later one. A sample is never edited."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from tests.promises.stored import holds

from trefliki import Game, Record, Rules, load_agent
from trefliki.arena import Comparison, Decisions, Evaluation, Exam, Standings, collect, tournament
from trefliki.solver import is_solved, solve
from trefliki.solver.layout import layout_of
from trefliki.train import Run, Sweep, sweep, train
from trefliki.train.config_file import load_config

SAMPLES = Path(__file__).with_name("samples")

pytestmark = pytest.mark.filterwarnings("error::UserWarning:trefliki")


USERS_CODE = """
import trefliki

def act(seen):
    return seen["action_mask"].argmax()

def starts(count, rng, steps):
    pawns = [[9 + (steps > 0), 2], [12, 3]]
    return trefliki.Positions.from_arrays(trefliki.Rules(2, 2), pawns, 0, rng.integers(1, 7, count))
"""


@pytest.fixture
def samples(tmp_path, monkeypatch):
    """A copy of them, with the module `sampled` that some were made with."""
    (tmp_path / "sampled.py").write_text(USERS_CODE)
    monkeypatch.syspath_prepend(tmp_path)
    return Path(shutil.copytree(SAMPLES, tmp_path / "samples"))


@pytest.mark.parametrize("name", ["run-1", "value-run-1", "exported-1.safetensors"])
def test_agent_file_plays_the_same_moves(name):
    agent, game = load_agent(SAMPLES / name), Game(Rules(2), seed=0)
    for action in json.loads((SAMPLES / "moves.json").read_text())[name]:
        assert agent.act(game) == int(action)
        game.play(int(action))
    assert game.winner is not None


@pytest.mark.parametrize("name", ["run-1", "value-run-1", "own-run-2", "run-3", "run-4"])
def test_half_finished_run_resumes(samples, name):
    earlier = (samples / name / "metrics.csv").read_text()
    run = train(samples / name / "config.toml", samples / name, resume=True, progress=False)
    assert run.steps >= 2048
    assert (samples / name / "metrics.csv").read_text().startswith(earlier)


def test_sweep_opens_and_carries_on(samples):
    folder = samples / "sweep-1"
    stored, config = Sweep.load(folder / "sweep.json"), folder / "setting-1-seed-0/config.toml"
    [again] = sweep(config, {"seed": [0]}, folder).settings
    assert (again.runs, again.win_rates) == (stored.settings[0].runs, stored.settings[0].win_rates)


@pytest.mark.parametrize(
    "file", sorted(SAMPLES.glob("recipes-*/*.toml")), ids=lambda file: file.stem
)
def test_released_recipe_loads(file):
    assert load_config(file).steps == tomllib.loads(file.read_text("utf-8"))["steps"]


def test_sweep_with_estimated_grades_opens_and_carries_on(samples):
    folder = samples / "sweep-3"
    stored = Sweep.load(folder)
    assert holds(stored.to_json(), folder / "sweep.json")
    assert [Run.load(folder / "setting-1-seed-0").exam.win_rate] == stored.settings[0].exams

    config = folder / "setting-1-seed-0/config.toml"
    [again] = sweep(config, {"seed": [0]}, folder, resume=True).settings
    assert again.win_rates == stored.settings[0].win_rates
    assert Run.load(folder / "setting-1-seed-0").exam.games  # An estimate is not mixed with grades.


def test_record():
    record = Record.load(SAMPLES / "record-1.json")
    assert (record.rules, record.names) == (Rules(2, pawns=2), ("greedy", "runner"))
    assert (len(record.throws), record.game().winner) == (49, record.throws[-1].player)


def test_record_that_ends_before_a_throw():
    record = Record.load(SAMPLES / "record-2.json")
    assert (record.names, record.winner) == (("Ola", "Jan"), None)
    assert len({record.game(seed).die for seed in range(30)}) > 1


@pytest.mark.parametrize("kind", [Evaluation, Comparison, Exam])
def test_result_keeps_every_field(kind):
    path = SAMPLES / f"{kind.__name__.lower()}-1.json"
    assert holds(kind.load(path).to_json(), path)


def test_decisions():
    stored = Decisions.load(SAMPLES / "decisions-1.npz")
    again = collect("greedy", rules=Rules(2, 2), games=1, observation="board")
    assert stored.observation.tolist() == again.observation.tolist()
    assert stored.action.tolist() == again.action.tolist()


def test_decisions_with_probabilities_and_an_idle_seat():
    stored = Decisions.load(SAMPLES / "decisions-3.npz")
    agents = ["greedy@epsilon=0.5", "greedy"]
    again = collect(agents, rules=Rules(2, 2), games=1, observation="board", seed=3)
    assert len(stored.idle_game) == 1
    assert stored.probabilities.tolist() == again.probabilities.tolist()
    np.testing.assert_equal(stored.transitions(), again.transitions())


def test_played_grade():
    path = SAMPLES / "exam-1-played.json"
    stored = Exam.load(path)
    assert holds(stored.to_json(), path)
    assert (stored.games, stored.against.name) == (40, "perfect")


def test_points_of_a_run_keep_their_agents():
    assert [point.agent.name for point in Run.load(SAMPLES / "run-4").curve] == [
        "step-0000000000.safetensors",
        "step-0000001024.safetensors",
    ]


def test_tournament_knows_a_users_code_again_by_its_marks(samples):
    folder = samples / "tournament-marks-1"
    written = {path: path.stat().st_mtime_ns for path in folder.glob("parts/*")}
    stored = Standings.load(folder)
    agents = ["sampled:act", "random"]
    again = tournament(agents, rules=Rules(3, 2), games=12, out=folder, resume=True)
    assert again.cross_table == stored.cross_table
    assert {path: path.stat().st_mtime_ns for path in folder.glob("parts/*")} == written


def test_onnx_agent_and_the_report_of_a_run(samples):
    shutil.copy(samples / "report-1.json", samples / "own-run-2/report.json")
    run, game = Run.load(samples / "own-run-2"), Game(Rules(2), seed=0)
    assert (run.agent.name, run.exam.positions, len(run.results)) == ("agent.onnx", 124_169, 4)
    assert load_agent(run.folder).act(game) in game.legal_actions()


def test_tournament_opens_and_its_parts_are_not_played_again(samples):
    folder = samples / "tournament-1"
    stored, written = Standings.load(folder), (folder / "parts/0-1-0.json").stat().st_mtime_ns
    assert holds(stored.to_json(), folder / "results.json")
    again = tournament(["random", "greedy"], rules=Rules(2), games=40, out=folder)
    assert again.cross_table == stored.cross_table
    assert (folder / "parts/0-1-0.json").stat().st_mtime_ns == written


def test_solver_table(samples, monkeypatch):
    monkeypatch.setenv("TREFLIKI_CACHE", str(samples))
    assert is_solved(Rules(2, pawns=1))
    assert solve(Rules(2, pawns=1)).first_player_wins == pytest.approx(0.523984914, abs=1e-6)


def test_solver_table_of_sixteen_bits(samples, monkeypatch, request):
    monkeypatch.setenv("TREFLIKI_CACHE", str(samples))
    monkeypatch.setattr("trefliki.solver.layout.MOST_PAWNS_IN_32_BITS", 0)  # As with four pawns.
    layout_of.cache_clear()
    request.addfinalizer(layout_of.cache_clear)
    assert is_solved(Rules(2, pawns=1))
    assert solve(Rules(2, pawns=1)).first_player_wins == pytest.approx(0.523985, abs=1e-4)


def test_results_that_were_pickled_load_in_a_new_process(python):
    code = f"""
        import pickle, gymnasium
        kept = pickle.load(open({str(SAMPLES / "results-0.1.pickle")!r}, "rb"))
        from trefliki import Rules
        assert kept["evaluation"].rules == Rules(2, 2) == kept["record"].rules
        assert kept["analysis"].record.game().winner == kept["record"].winner
        assert all(kept[name].to_json() for name in ("evaluation", "standings", "analysis"))
        gymnasium.make(kept["spec"]).reset(), gymnasium.make_vec(kept["vector_spec"]).reset()
        print(*(type(kept[name]).__name__ for name in ("run", "sweep", "error")))
    """
    assert python(code) == "Run Sweep RulesError\n"
