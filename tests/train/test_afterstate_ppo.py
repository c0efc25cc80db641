import math
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import trefliki
from trefliki.train.config import Config
from trefliki.train.config_file import load_config
from trefliki.train.learner import make_learner, torch_settings, torch_threads
from trefliki.train.ppo.afterstate_critic import AfterstateCritic

MUON_AND_FACTORS = {"ppo.optimiser": "muon", "ppo.move_critic_factors": True}


def test_loss_of_quick_is_the_clipped_objective_over_every_legal_move():
    short = {"games": 16, "batch_size": 16, "ppo.entropy_weight": 0.03}
    ppo = make_learner(load_config("quick", short)).method
    ppo.policy.rng = np.random.default_rng(0)
    ppo.improve(0)
    critic = trefliki.load_agent("expert").for_rules(trefliki.Rules(2)).looking_ahead(0)
    rollout = ppo.collect_rollout()
    batch = ppo.transitions_of(rollout, critic)
    with torch.no_grad():  # The policy moves on, so far that some ratios are clipped.
        ppo.policy.scorer[-1].weight *= 30
        new_log_probs = ppo.policy.log_probs(batch.observations, batch.masks)

    losses = []
    clipped = set()
    for row, chances in enumerate(critic.move_chances(rollout.positions)):
        legal = np.flatnonzero(batch.masks[row])
        old = {action: math.exp(batch.old_log_probs[row, action]) for action in legal}
        new = {action: math.exp(new_log_probs[row, action]) for action in legal}
        mover = rollout.positions.players[row]
        q = {action: 2 * chances[action, mover] - 1 for action in legal}  # A loss pays -1.
        v = sum(old[action] * q[action] for action in legal)

        objective = 0
        for action in legal:
            advantage = (q[action] - v) / 0.02
            ratio = new[action] / old[action]
            plain = ratio * advantage
            bounded = min(max(ratio, 0.8), 1.2) * advantage
            objective += old[action] * min(plain, bounded)
            if bounded < plain:
                clipped.add("above" if ratio > 1 else "below")
        entropy = -sum(new[action] * math.log(new[action]) for action in legal)
        losses.append(-objective - 0.03 * entropy)

    assert clipped == {"above", "below"}
    assert ppo.loss(batch)[0].item() == pytest.approx(np.mean(losses), abs=1e-5)


@pytest.mark.parametrize(
    ("recipe", "keys"),
    [("quick", {}), ("quick", MUON_AND_FACTORS), ("quick-plain", {}), ("expert", {})],
)
def test_results_are_the_same_for_any_number_of_threads(recipe, keys):
    def learnt(threads):
        config = load_config(recipe, keys | {"games": 1600, "rollout": 2, "threads": threads})
        with torch_settings(torch_threads(config)):
            learner = make_learner(config)
            return [learner.improve() for _ in range(2)], learner.state()

    np.testing.assert_equal(learnt(1), learnt(3))


@pytest.mark.parametrize("threads", [1, 2])
def test_critic_gets_any_second_thread_and_the_users_code_does_not(threads, monkeypatch):
    users_threads = set()
    critics_threads = set()

    def opponent(observation):
        users_threads.add(threading.current_thread())
        return observation["action_mask"].argmax()

    def improve(*arguments, real=AfterstateCritic.improve):
        critics_threads.add(threading.current_thread())
        return real(*arguments)

    monkeypatch.setattr(AfterstateCritic, "improve", improve)
    monkeypatch.setattr(Config, "thread_count", lambda _: threads)  # On any number of cores.
    monkeypatch.setitem(sys.modules, "theirs", SimpleNamespace(opponent=opponent))
    own = {"games": 600, "rollout": 2, "opponents": ["theirs:opponent"]}
    make_learner(load_config("quick", own)).improve()
    assert users_threads == {threading.current_thread()}
    assert len(critics_threads | users_threads) == threads


@pytest.mark.parametrize("keys", [{}, MUON_AND_FACTORS])
def test_critic_that_lags_resumes_exactly(keys):
    config = load_config("quick", keys | {"games": 64, "batch_size": 64})
    with torch_settings(1):
        learner = make_learner(config)
        learner.improve()
        resumed = make_learner(config, kept=learner.agent_file())
        resumed.restore(learner.state())
        assert resumed.improve() == learner.improve()
    np.testing.assert_equal(resumed.state(), learner.state())
