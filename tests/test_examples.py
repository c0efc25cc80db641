import os
import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
QUICK_COMPILING = {"JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}


@pytest.fixture
def example(start):
    def run(name, *arguments, **environment):
        environment = os.environ | environment | {"PYTHONPATH": paths}
        process = start(f"examples.{name}", *arguments, env=environment)
        printed, problems = process.communicate()
        assert process.returncode == 0, problems
        return printed

    paths = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(EXAMPLES.parent)]))
    return run


def lowest_rate(printed, title):
    """The lower end of a printed interval, in percent."""
    return float(re.search(rf"{title} +[\d.]+% +\(([\d.]+)%", printed)[1])


def test_aec_loop(example):
    assert re.search(r"wins!\n\{.*: 1\.0", example("aec_loop"))


def test_stock_maskable_ppo(example):
    assert re.search(r"of 2000 games\n.*against it: -?1\.0", example("stock_maskable_ppo"))


@pytest.mark.parametrize("name", ["own_policy", "batch_self_play"])
def test_policy_clearly_beats_random(example, name):
    assert float(re.match(r"Wins .*? \((.*?)%", example(name))[1]) > 65


@pytest.mark.parametrize(
    ("command", "title", "least"),
    [
        ("cleanrl_self_play --steps 400000", "Win rate", 45),  # `random` has 27%, `greedy` 44%.
        ("behaviour_cloning", "Win rate", 57),
        ("expectimax 100", "Luck-adjusted", 45),
        ("attention 160000", "Against random", 60),
    ],
)
def test_shortened_example_plays_well(example, command, title, least):
    assert lowest_rate(example(*command.split()), title) > least


def test_mcts_plays_whole_games(example):
    assert "MCTSBot against heuristic: 2 players, 2 games" in example("openspiel_mcts", 2, 8)


def test_q_learning_draws_its_curve(example, tmp_path):
    assert lowest_rate(example("q_learning"), "Win rate") > 68
    assert (tmp_path / "q_learning.png").read_bytes().startswith(b"\x89PNG")


def test_td_gammon_learns_and_gives_its_errors_by_phase(example):
    printed = example("td_gammon", "--rollouts", 60)
    assert lowest_rate(printed, "Win rate") > 33  # An untrained network has about 27%.
    assert len(re.findall(r"^ +[0-3] +[\d,]+ +[\d.]+%$", printed, re.MULTILINE)) == 4


@pytest.mark.parametrize("players", [2, 3])
def test_alphazero_plots_its_grade_by_budget(example, tmp_path, players):
    printed = example("alphazero", "--players", players, "--steps", 30, "--games", 24)
    assert len(re.findall(r"\d+ simulations: [\d.]+%", printed)) == 7
    assert (tmp_path / "alphazero.png").read_bytes().startswith(b"\x89PNG")


def test_off_policy_estimates_come_nearer_than_the_logged_rate(example, tmp_path):
    printed = example("off_policy_evaluation", 8000)
    truth = float(re.search(r"is ([\d.]+)%", printed)[1])
    *estimates, logged = map(float, re.findall(r": ([\d.]+)% from 8,000", printed))
    assert len(estimates) == 2
    assert all(abs(estimate - truth) < abs(logged - truth) for estimate in estimates)
    assert (tmp_path / "off_policy_evaluation.png").read_bytes().startswith(b"\x89PNG")


def test_main_job_trains_seats_and_trains_again(python, short_endings, tmp_path):
    code = (EXAMPLES / "train_seat_train.py").read_text("utf-8")
    code = code.replace("grade=True", "grade=True, games=24")
    printed = python(f"{short_endings}import sys; sys.argv.append('20000')\n{code}")
    assert re.search(r"(?s)won the game in PettingZoo.*Against runs/quick-1", printed)
    assert (tmp_path / "train_seat_train.png").read_bytes().startswith(b"\x89PNG")


def test_jax_ppo_grades_every_seed(example):
    printed = example("jax_ppo", "--steps", 1, "--games", 20, **QUICK_COMPILING)
    assert len(re.findall(r"against heuristic [\d.]+% .* in the exam [\d.]+%", printed)) == 3


def test_jax_search_plays_well(example):
    printed = example("jax_search", "--budgets", 16, "--games", 100, **QUICK_COMPILING)
    assert lowest_rate(printed, "16 simulations:") > 22  # `random` has 18%.


def test_optuna_prunes_poor_trials(example):
    assert re.match(r"Pruned [1-4] of 6 trials", example("optuna_search", 6, 60_000))


@pytest.mark.trainers
def test_torchrl_plays_whole_games_with_no_forfeit(example):
    assert re.search(
        r"Played \d+ games, with returns that add up to -?0\n", example("with_torchrl")
    )


@pytest.mark.trainers
def test_tianshou_learns_two_seats_against_a_runs_agent(example):
    printed = example("with_tianshou", EXAMPLES.parent / "tests/promises/samples/run-3", 20_000)
    ends = re.findall(r"to ([\d.]+)%\) of \d+ games before, [\d.]+% \(([\d.]+)%", printed)
    assert [float(after) > float(before) for before, after in ends] == [True, True]
