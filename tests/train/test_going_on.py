"""A run goes on by its folder's own config, and knows a user's code again by what it does."""

import itertools
import shutil
from functools import partial

import numpy as np
import pytest
import torch

import trefliki
from trefliki import Positions, Rules
from trefliki.arena import evaluate, exam
from trefliki.errors import AgentError, ArgumentError, ConfigError, FolderError
from trefliki.train import Run, plot_curves, sweep, train
from trefliki.train.checkpoint import load_checkpoint
from trefliki.train.config_file import load_config

pytestmark = pytest.mark.usefixtures("short_grade")
RULES = Rules(2, pawns=2)
SHORT = {
    "steps": 512,
    "games": 16,
    "rollout": 8,
    "batch_size": 64,
    "report_games": 12,
    "rules": {"players": 2, "pawns": 2},
    "selection": {"games": 12, "every": 128},
}
SETTINGS = {"edit": 0}


@pytest.fixture(autouse=True)
def _as_at_first():
    SETTINGS["edit"] = 0


def from_square(leader, count):
    return Positions.from_arrays(RULES, [[leader, 2], [12, 3]], 0, np.ones(count, int))


def starts(count, rng):
    return from_square(5 + SETTINGS["edit"], count)


def late_starts(count, rng, steps):
    return from_square(5 + SETTINGS["edit"] * (steps > 300), count)


def opponent(observation):
    return np.flatnonzero(observation["action_mask"])[-SETTINGS["edit"]]


def encode(positions):
    return positions.sides / (43 + SETTINGS["edit"])


class Network(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.layer = torch.nn.Linear(size, 5)

    def forward(self, observations):
        outputs = self.layer(observations).tanh() * (1 + SETTINGS["edit"])
        return outputs[:, :4], outputs[:, 4]


class Drifting:
    dealt = 0

    def __call__(self, count, rng):
        self.dealt += count
        return from_square(30 if self.dealt < 20 else 5, count)


def weights(folder):
    stored = load_checkpoint(folder / "checkpoint.safetensors")["learner"]["weights"]
    return {name: array.tolist() for name, array in stored.items()}


def stopped(folder, config=SHORT, **overrides):
    def stop(point):
        if point.steps == 256:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(config, folder, overrides=overrides, progress=False, callback=stop)


def resume(folder, config="quick", **overrides):
    return train(config, folder, overrides=overrides, resume=True, progress=False)


@pytest.mark.parametrize(
    "overrides",
    [
        {"starts": starts},
        {"starts": late_starts},
        {"opponents": ["greedy", opponent]},
        {"selection.against": f"{__name__}:opponent"},
        {"ppo.observation": encode},
        {"ppo.network": Network},
    ],
    ids=lambda overrides: next(iter(overrides)),
)
def test_edit_is_refused_until_it_is_undone(overrides, tmp_path):
    stopped(tmp_path, **overrides)
    before = (tmp_path / "checkpoint.safetensors").read_bytes()
    SETTINGS["edit"] = 1
    with pytest.raises(ConfigError, match=f"{next(iter(overrides))}.* has changed"):
        resume(tmp_path, **overrides)
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == before
    SETTINGS["edit"] = 0
    assert resume(tmp_path, **overrides).steps == 512


def test_sampled_opponents_a_curriculum_and_the_points_agents_resume_exactly(tmp_path):
    def curriculum(count, rng, steps):
        return from_square(30 if steps < 200 else 5, count)

    opponents = [trefliki.mixture(["greedy", "random"]), "heuristic@epsilon=0.3"]
    overrides = {
        "opponents": opponents,
        "starts": curriculum,
        "league.snapshots": 1,
        "league.snapshot_every": 128,
    }
    whole = train(SHORT, tmp_path / "whole", overrides=overrides, progress=False)
    stopped(tmp_path / "parts", **overrides)
    with pytest.raises(ConfigError, match="given in Python"):
        resume(tmp_path / "parts")
    parts = resume(tmp_path / "parts", **overrides)

    assert weights(parts.folder) == weights(whole.folder)
    assert [point.agent.read_bytes() for point in parts.curve] == [
        point.agent.read_bytes() for point in whole.curve
    ]
    assert list(whole.results)[-2:] == ["mixture(greedy, random)", "heuristic@epsilon=0.3"]

    overrides["starts"] = partial(curriculum, steps=0)  # The run's own steps overrule these.
    assert weights(
        train(SHORT, tmp_path / "same", overrides=overrides, progress=False).folder
    ) == weights(whole.folder)
    overrides["starts"] = lambda count, rng: curriculum(count, rng, 0)
    assert weights(
        train(SHORT, tmp_path / "flat", overrides=overrides, progress=False).folder
    ) != weights(whole.folder)


def test_starts_that_had_drifted_are_not_replaced_by_fresh_ones(tmp_path):
    class Slowly(Drifting):
        def __call__(self, count, rng):
            self.dealt += count < 20  # A run deals few at a time.
            return from_square(30 if self.dealt < 4 else 5, count)

    stopped(tmp_path, starts=Slowly())
    with pytest.raises(ConfigError, match="parameter `steps`"):
        resume(tmp_path, starts=Slowly())


def test_recipe_only_says_where_to_look_and_what_is_given_must_agree(tmp_path):
    stopped(tmp_path, seed=3)
    for config, overrides in [
        ({"steps": 640}, {}),
        ("quick", {"seed": 4}),
        ("quick", {"rules.players": 3}),
    ]:
        with pytest.raises(FolderError, match="conflicts"):
            resume(tmp_path, config, **overrides)
    assert resume(tmp_path, "league", **{"seed": 3, "rules.players": 2, "threads": 1}).steps == 512


def test_resume_begins_a_run_that_is_not_there_and_says_so(tmp_path, capsys):
    assert resume(tmp_path / "job", SHORT).steps == 512
    assert "so it begins" in capsys.readouterr().err


@pytest.mark.parametrize("moved", [["run"], ["run", "first"]])
def test_run_moves_with_or_without_its_opponents(moved, tmp_path):
    (tmp_path / "old").mkdir()
    train(SHORT | {"steps": 128}, tmp_path / "old/first", progress=False)
    stopped(tmp_path / "old/run", opponents=f"{tmp_path}/old/first@epsilon=0.1")
    for name in moved:
        shutil.move(tmp_path / "old" / name, tmp_path / "new/place" / name)
    assert resume(tmp_path / "new/place/run").steps == 512


def test_each_point_has_its_agent_before_the_callback(tmp_path):
    copies = []
    run = train(
        SHORT, tmp_path, progress=False, callback=lambda one: copies.append(one.agent.read_bytes())
    )
    assert [point.agent.read_bytes() for point in run.curve] == copies
    assert len(set(copies)) == 5
    for point in run.curve:
        result = point.evaluation
        assert evaluate(point.agent, rules=RULES, games=12, seed=result.seed).wins == result.wins

    [line, _] = plot_curves({"run": run}, grade=True, games=40).axes[0].lines
    grades = [exam(point.agent, 1, RULES, games=40).win_rate for point in run.curve]
    assert line.get_ydata().tolist() == grades


def test_only_the_selected_agent_is_kept_if_asked(tmp_path):
    run = train(SHORT, tmp_path, overrides={"selection.keep": False}, progress=False)
    [kept] = [point.agent for point in Run.load(tmp_path).curve if point.agent]
    assert kept.read_bytes() == run.agent.read_bytes()
    with pytest.raises(ArgumentError, match=r"selection\.keep"):
        plot_curves({"run": run}, grade=True)


@pytest.mark.parametrize(
    "true", [np.True_, torch.tensor(True), torch.tensor([True]), np.array([True])]
)
def test_true_of_any_library_ends_the_run(true, tmp_path):
    assert train(SHORT, tmp_path, progress=False, callback=lambda point: true).steps == 0


def test_table_for_a_number_of_players_lies_beneath_the_overrides():
    config = {"steps": 10, "for_players": {"3": {"steps": 30, "ppo": {"epochs": 3}}}}
    assert load_config(config).steps == 10
    for_three = load_config(config, {"rules.characters": ["Treflik", "Rudolf", "Treflinka"]})
    assert (for_three.steps, for_three.ppo.epochs) == (30, 3)
    assert load_config(config, {"rules.players": 3, "steps": 5}).steps == 5
    with pytest.raises(ConfigError, match="2, 3 or 4 players"):
        load_config({"for_players": {"5": {}}})


def swept(folder, seeds, resume=False, **overrides):
    config = SHORT | {"steps": 256}
    return sweep(
        config, {"seed": seeds}, folder, overrides=overrides, resume=resume, progress=False
    )


def test_sweep_reuses_own_code_only_when_told_and_never_an_edited_one(tmp_path):
    first = swept(tmp_path, [0], starts=starts)
    with pytest.raises(FolderError, match="resume=True or --resume"):
        swept(tmp_path, [0, 1], starts=starts)
    SETTINGS["edit"] = 1
    with pytest.raises(ConfigError, match="starts has changed"):
        swept(tmp_path, [0, 1], True, starts=starts)
    assert not (tmp_path / "setting-1-seed-1").exists()
    SETTINGS["edit"] = 0
    assert (
        swept(tmp_path, [0, 1], True, starts=starts).settings[0].exams[0]
        == first.settings[0].exams[0]
    )


DRIFTING = Drifting()


@pytest.mark.parametrize("given", [DRIFTING, f"{__name__}:DRIFTING"], ids=["object", "import"])
def test_no_run_of_a_sweep_sees_what_another_did(given, tmp_path):
    swept(tmp_path / "both", [0, 1], starts=given)
    swept(tmp_path / "alone", [1], starts=given)
    assert weights(tmp_path / "both/setting-1-seed-1") == weights(
        tmp_path / "alone/setting-1-seed-1"
    )
    assert DRIFTING.dealt == 0


def test_state_that_no_copy_leaves_behind_stops_a_sweep(tmp_path):
    small_deals = itertools.count()

    def shared(count, rng):
        SETTINGS["edit"] = next(small_deals) > 3 if 2 < count < 20 else SETTINGS["edit"]
        return starts(count, rng)

    with pytest.raises(ConfigError, match="parameter `steps`"):
        swept(tmp_path, [0, 1, 2, 3, 4, 5], starts=shared)


def test_one_object_with_memory_cannot_serve_a_run(tmp_path):
    class Remembering:
        def start_game(self, player):
            pass

        def act(self, game):
            return game.legal_actions()[0]

    with pytest.raises(AgentError, match="give its class"):
        train(SHORT, tmp_path / "run", overrides={"opponents": Remembering()})
    with pytest.raises(AgentError, match="give its class"):
        swept(tmp_path / "sweep", [0], **{"selection.against": Remembering()})
    assert not list(tmp_path.iterdir())


def test_result_against_a_file_is_found_by_any_of_its_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = train(SHORT, "first", progress=False)
    opponents = [first.agent, "first@epsilon=0.5"]
    second = train(SHORT, "second", overrides={"opponents": opponents}, progress=False)
    assert second.results[first.agent] == second.results[str(first.agent.absolute())]
    assert second.results["first@epsilon=0.5"] != second.results[first.agent]
    assert "Against first@epsilon=0.5 " in str(second)
