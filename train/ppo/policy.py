"""What our policies share. Each is one of SB3's, so that `MaskablePPO` can train it."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import Space
from sb3_contrib.common.maskable.distributions import (
    MaskableCategoricalDistribution,
    MaskableDistribution,
)
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.kinds import agent_from
from trefliki.rules.board import ACTIONS

MASKED_LOGIT = -1e8


class ActorCritic(MaskableActorCriticPolicy, ABC):
    """It samples with `rng`, which the learner sets before each rollout, and not with torch's.

    A subclass makes its layers, and then calls `add_optimiser`.
    """

    rng: np.random.Generator
    needs_masks: ClassVar[bool]

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        # Not the direct parent's, which would make SB3's default layers.
        BasePolicy.__init__(self, observation_space, action_space)

    @abstractmethod
    def log_probs_and_values(
        self, observations: torch.Tensor, masks: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """(n, 4) for every action, and (n, 1)."""

    @abstractmethod
    def agent_file(self) -> AgentFile:
        """A copy of the network as it is now, in the form that agents play."""

    @abstractmethod
    def load_weights(self, file: AgentFile) -> None:
        """The reverse of `agent_file`."""

    def snapshot(self) -> AgentFile:
        """A copy of the network for the league, which `frozen_agent` seats."""
        return self.agent_file()

    def frozen_agent(self, snapshot: AgentFile) -> SeatedAgent:
        return agent_from(snapshot, "snapshot")

    def log_probs(self, observations: torch.Tensor, masks: Any) -> torch.Tensor:
        log_probs, _ = self.log_probs_and_values(observations, masks)
        return log_probs

    def sample(self, log_probs: torch.Tensor) -> torch.Tensor:
        """(n,) actions, by the Gumbel-max trick."""
        noise = self.rng.gumbel(size=log_probs.shape).astype(np.float32)
        return (log_probs + torch.as_tensor(noise, device=log_probs.device)).argmax(dim=1)

    def add_optimiser(self, lr_schedule: Schedule) -> None:
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    # What SB3 asks of a policy.

    def forward(
        self, obs: torch.Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        log_probs, values = self.log_probs_and_values(obs, action_masks)
        actions = log_probs.argmax(dim=1) if deterministic else self.sample(log_probs)
        return actions, values, of_actions(log_probs, actions)

    def evaluate_actions(
        self, obs: torch.Tensor, actions: torch.Tensor, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        log_probs, values = self.log_probs_and_values(obs, action_masks)
        return values, of_actions(log_probs, actions), entropies(log_probs)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        distribution = MaskableCategoricalDistribution(ACTIONS)
        return distribution.proba_distribution(self.log_probs(obs, action_masks))

    @abstractmethod
    def predict_values(self, obs: Any) -> torch.Tensor:
        """(n, 1)"""


def of_actions(table: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
    """(n,): from each row of an (n, 4) table, the entry of that row's action."""
    return table.gather(1, actions[:, None]).squeeze(1)


def entropies(log_probs: torch.Tensor) -> torch.Tensor:
    """(n,), in nats."""
    return -(log_probs.exp() * log_probs).sum(dim=1)
