"""Tianshou's multi-agent DQN learns two seats of the AEC form. A run's agent has the other two.

Usage: python examples/with_tianshou.py [OPPONENT [STEPS]], such as runs/quick-1 100000
"""

import logging
import sys

import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import trefliki
from trefliki.arena import evaluate

OPPONENT = sys.argv[1] if len(sys.argv) > 1 else "ppo"
STEPS = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
# The result alone would take millions of steps to learn from.
REWARDS = {"capture": 0.3, "captured": -0.3, "enter": 0.2, "home": 0.3}

# Tianshou remarks at every game that there is more than one reward.
logging.getLogger("tianshou").setLevel(logging.ERROR)
torch.manual_seed(0)
torch.set_num_threads(1)


def make_env():
    opponents = {"player_1": OPPONENT, "player_3": OPPONENT}
    return PettingZooEnv(trefliki.env(players=4, opponents=opponents, rewards=REWARDS))


def make_learner(network):
    return DQN(
        policy=DiscreteQLearningPolicy(
            model=network, action_space=env.action_space, eps_training=0.2
        ),
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=0.8,
        n_step_return_horizon=4,
        target_update_freq=100,
    )


def measured(network):
    """Tianshou's network returns its action values first, so it can be seated as it is."""
    result = evaluate(network, OPPONENT, games=4000, seed=2026)
    low, high = result.interval
    return f"{result.win_rate:.1%} ({low:.1%} to {high:.1%}) of {result.games} games"


env = make_env()
size = env.observation_space["observation"].shape
networks = {agent: Net(state_shape=size, action_shape=4, hidden_sizes=[64]) for agent in env.agents}
before = {agent: measured(network) for agent, network in networks.items()}

table = MultiAgentOffPolicyAlgorithm(algorithms=list(map(make_learner, networks.values())), env=env)
envs = DummyVectorEnv([make_env] * 8)
collector = Collector(table, envs, VectorReplayBuffer(50_000, 8), exploration_noise=True)
table.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=STEPS,
        collection_step_num_env_steps=80,
        update_step_num_gradient_steps_per_sample=0.025,
        batch_size=256,
        show_progress=False,
        verbose=False,
    )
)
for agent, network in networks.items():
    print(f"{agent} against three of {OPPONENT}: {before[agent]} before, {measured(network)} after")
