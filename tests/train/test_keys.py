"""Every config key takes effect, or is refused or noticed."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from trefliki import Positions, Rules, State
from trefliki.errors import ConfigError
from trefliki.system.threads import thread_count
from trefliki.train import train
from trefliki.train.config import Config, keys_of
from trefliki.train.config_file import load_config
from trefliki.train.ignored_keys import notice_ignored_keys
from trefliki.train.learner import make_learner, torch_settings
from trefliki.train.loop import TrainingLoop
from trefliki.train.ppo.sections import has_own_network

pytestmark = pytest.mark.usefixtures("short_grade")
SAMPLES = Path(__file__).parents[1] / "promises/samples"


class Linear(torch.nn.Linear):
    def __init__(self, size):
        super().__init__(size, 5)

    def forward(self, observations):
        outputs = super().forward(observations)
        return outputs[:, :4], outputs[:, 4]


# A value other than the default for each key that a learner reads.
LEARNING = {
    "seed": 1,
    "steps": 100,
    "rules": {"players": 2, "pawns": 3},
    "opponents": ["random", "runner"],
    "starts": Positions.of([State(Rules(2), [[43, 42, 30, 9], [41, 40, 15, 3]], 0, 2)]),
    "games": 9,
    "rollout": 9,
    "batch_size": 16,
    "learning_rate": 0.01,
    "final_learning_rate": 0.01,
    "trace_decay": 0.3,
    "ppo.network": Linear,
    "ppo.observation": "board",
    "ppo.rewards": {"capture": 0.5, "win": 2},
    "ppo.scorer": [8],
    "ppo.scorer_sees_board": True,
    "ppo.scorer_sees_squares": True,
    "ppo.critic": [8],
    "ppo.move_critic": [8],
    "ppo.move_critic_throws": 1.0,
    "ppo.move_critic_rate": 0.1,
    "ppo.move_critic_lag": True,
    "ppo.move_critic_lookahead": 1,
    "ppo.move_critic_batch_size": 16,
    "ppo.move_critic_factors": True,
    "ppo.optimiser": "muon",
    "ppo.epochs": 3,
    "ppo.gamma": 0.5,
    "ppo.clip_range": 1e-6,
    "ppo.entropy_weight": 1.0,
    "ppo.value_weight": 50.0,
    "ppo.max_grad_norm": 1e-4,
    "ppo.shaping": 1.0,
    "ppo.coach": "expert",
    "ppo.coach_weight": 1.0,
    "league.snapshots": 2,
    "league.snapshot_every": 1,
    "league.focus": 30.0,
    "td.hidden": [8],
    "td.widen": 2,
    "td.teacher": "expert",
    "td.exploration": 0.9,
    "td.other_rules": 0.5,
    "td.lookahead": 0,
}
# The keys that the other tests of this file change.
CHOOSING_THE_LEARNER = {"method", "ppo.advantages", "start_from"}
OF_THE_RUN = {
    *("format_version", "device", "threads", "checkpoint_every", "report_games", "half_precision"),
    *("selection.against", "selection.games", "selection.every", "selection.keep"),
}

BASE = {"rules": {"players": 2}, "steps": 1000, "games": 8, "rollout": 32, "batch_size": 128}
LEARNERS = {
    "gae": {},
    "moves": {"ppo.advantages": "moves"},
    "moves with rewards": {"ppo.advantages": "moves", "ppo.rewards.capture": 0.1},
    "td": {"method": "td"},
    "td from an agent": {"method": "td", "start_from": SAMPLES / "value-run-1"},
}
# Where a learner differs from the one before it in a few keys alone.
KEYS_TO_TRY = {
    "moves with rewards": ["ppo.gamma", "ppo.value_weight", "ppo.critic"],
    "td from an agent": ["td.hidden", "td.widen"],
}


def learnt(config):
    """What a config's agent plays by after two updates."""
    with torch_settings(1):
        learner = make_learner(config)
        learner.improve()
        learner.improve()
    if config.method == "ppo" and has_own_network(config):  # Exporting it would take seconds.
        return json.dumps(learner.state()["weights"], default=np.ndarray.tolist)
    file = learner.agent_file()
    playing = {name: one for name, one in file.weights.items() if not name.startswith("critic")}
    return json.dumps([playing, file.settings], default=np.ndarray.tolist)


def notices(config, source=BASE):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        notice_ignored_keys(config, source)
    return [str(one.message).split()[0] for one in said]


def test_no_key_is_left_out_here():
    every_key = {key for key, _, _ in keys_of(Config())}
    assert every_key == set(LEARNING) | CHOOSING_THE_LEARNER | OF_THE_RUN


@pytest.mark.parametrize("learner", LEARNERS)
def test_key_changes_what_is_learnt_or_is_noticed(learner):
    usual = learnt(load_config(BASE, LEARNERS[learner]))
    silently_ignored = []
    for key in KEYS_TO_TRY.get(learner, LEARNING):
        config = load_config(BASE, LEARNERS[learner] | {key: LEARNING[key]})
        if key not in notices(config) and learnt(config) == usual:
            silently_ignored.append(key)
    assert silently_ignored == []


@pytest.mark.parametrize(
    ("learner", "key"),
    [("gae", "ppo.move_critic_rate"), ("moves", "ppo.gamma"), ("td from an agent", "td.hidden")],
)
def test_noticed_key_changes_nothing(learner, key):
    config = load_config(BASE, LEARNERS[learner] | {key: LEARNING[key]})
    assert notices(config) == [key]
    assert learnt(config) == learnt(load_config(BASE, LEARNERS[learner]))


def test_keys_that_choose_the_learner_change_what_is_learnt():
    assert len({learnt(load_config(BASE, keys)) for keys in LEARNERS.values()}) == len(LEARNERS)


def test_keys_of_the_run_take_effect(tiny, tmp_path, monkeypatch):
    saved_at = []
    cores = set()

    def save(loop, folder, real=TrainingLoop._save):
        saved_at.append(loop._learner.steps)
        cores.add(thread_count(None))
        real(loop, folder)

    monkeypatch.setattr(TrainingLoop, "_save", save)
    overrides = tiny | {"steps": 256, "threads": 1, "checkpoint_every": 192, "report_games": 18}
    overrides |= {"selection.against": "ppo", "selection.games": 6, "selection.every": 128}
    run = train("quick", tmp_path, overrides=overrides | {"half_precision": True}, progress=False)

    assert (saved_at, cores) == ([192, 256], {1})
    assert [point.steps for point in run.curve] == [0, 128, 256]
    assert (run.curve[0].evaluation.against.name, run.curve[0].evaluation.games) == ("ppo", 6)
    assert run.results["ppo"].games == 18
    assert {one.dtype.name for one in load_file(run.agent).values()} == {"float16"}


@pytest.mark.parametrize("overrides", [{"format_version": 2}, {"device": "abacus"}])
def test_what_cannot_take_effect_is_refused(overrides, tmp_path):
    with pytest.raises(ConfigError, match=next(iter(overrides))):
        train("quick", tmp_path, overrides=overrides)


def test_run_gives_the_notice(tiny, tmp_path):
    with pytest.warns(UserWarning, match=r"ppo\.gamma is ignored, because .*moves"):
        train("quick", tmp_path, overrides=tiny | {"ppo.gamma": 0.9}, progress=False)


def test_encoding_counts_for_td_only_where_an_opponent_of_the_users_is_called_with_it():
    keys = {"method": "td", "ppo.observation": "board"}
    assert notices(load_config(BASE, keys)) == ["ppo.observation"]
    assert notices(load_config(BASE, keys | {"selection.against": "mine:act"})) == []


def test_recipes_own_values_get_no_notice():
    assert notices(load_config("league", {"ppo.network": Linear}), "league") == []
    own_scorer = load_config("league", {"ppo.network": Linear, "ppo.scorer": [7]})
    assert notices(own_scorer, "league") == ["ppo.scorer"]
