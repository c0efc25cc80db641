"""Tianshou's DQN as player_0 of the AEC environment, against its masked random player."""

import logging

from tianshou.algorithm import DQN, MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import trefliki

# Tianshou remarks at every game that there is more than one reward.
logging.getLogger("tianshou").setLevel(logging.ERROR)


def make_env():
    return PettingZooEnv(trefliki.env(players=2))


env = make_env()
network = Net(
    state_shape=env.observation_space["observation"].shape, action_shape=4, hidden_sizes=[64]
)
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
learner = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    n_step_return_horizon=8,
    target_update_freq=100,
)
opponent = MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space)
table = MultiAgentOffPolicyAlgorithm(algorithms=[learner, opponent], env=env)

collector = Collector(
    table, DummyVectorEnv([make_env] * 8), VectorReplayBuffer(20_000, 8), exploration_noise=True
)
table.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=4000,  # Enough to see it run. A strong policy takes millions.
        collection_step_num_env_steps=80,
        update_step_num_gradient_steps_per_sample=0.05,
        batch_size=128,
        show_progress=False,
        verbose=False,
    )
)
returns = collector.collect(n_episode=40, reset_before_collect=True).returns
print(f"Played {len(returns)} games, with returns that add up to {returns.sum():.0f}")
