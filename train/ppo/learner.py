"""A policy that learns in the league, by one of two forms of PPO."""

from contextlib import AbstractContextManager
from typing import Any

from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.torch.turns import alongside
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config, is_due
from trefliki.train.networks.seeding import rng_for, seeded_torch
from trefliki.train.networks.state import all_finite, restore_torch, torch_state
from trefliki.train.ppo.afterstate_ppo import AfterstatePpo
from trefliki.train.ppo.environment import training_env
from trefliki.train.ppo.gae_ppo import GaePpo
from trefliki.train.ppo.league import League
from trefliki.train.ppo.own_policy import OwnPolicy
from trefliki.train.ppo.policy import ActorCritic
from trefliki.train.ppo.scorer_policy import ScorerPolicy
from trefliki.train.ppo.sections import has_own_network


class PpoLearner:
    """The `Learner` of `method = "ppo"`. A step is one decision of the policy."""

    def __init__(self, config: Config, start: AgentFile | None) -> None:
        self._config = config
        self.steps = 0
        self.league = League(config)
        with seeded_torch(config, "weights"):
            self.method = _form_of_ppo(config, self.league, start)
        self._policy = self.method.policy
        if start:
            self._policy.load_weights(start)

    def improve(self) -> dict[str, float]:
        config = self._config
        has_snapshots = config.league.snapshots > 0
        before = self.steps
        if has_snapshots and before == 0:
            self._add_snapshot()

        if self.league.starts:
            self.league.starts.steps = before
        self._policy.rng = rng_for(config, "ppo", before)
        with self._turn_at_torch():
            figures = self.method.improve(before)
        self.steps += config.games * config.rollout

        snapshot_is_due = has_snapshots and is_due(config.league.snapshot_every, before, self.steps)
        if snapshot_is_due and self.is_finite():
            self._add_snapshot()
        self.league.fade_results()
        return figures | {"train/win_rate": self.league.win_rate()}

    def _add_snapshot(self) -> None:
        self.league.add_snapshot(self._policy.snapshot(), self._policy.frozen_agent)

    def _turn_at_torch(self) -> AbstractContextManager[None]:
        """A user's network may draw from torch's generator, so other runs' threads must wait."""
        if has_own_network(self._config):
            return seeded_torch(self._config, f"dropout {self.steps}")
        return alongside()

    def agent_file(self) -> AgentFile:
        return self._policy.agent_file()

    def is_finite(self) -> bool:
        return all_finite(self._policy)

    def state(self) -> Saved:
        return {
            "steps": self.steps,
            **self.method.state(),
            "league": self.league.state(),
            **torch_state(self._policy, self._policy.optimizer),
        }

    def restore(self, state: Saved) -> None:
        self.steps = state["steps"]
        self.method.restore(state)
        self.league.load_state(state["league"], self._policy.frozen_agent)
        restore_torch(self._policy, self._policy.optimizer, state)


def _form_of_ppo(config: Config, league: League, start: AgentFile | None) -> GaePpo | AfterstatePpo:
    policy_class: type[ActorCritic] = OwnPolicy
    policy_kwargs: dict[str, Any] = {"config": config}
    if not has_own_network(config):
        policy_class = ScorerPolicy
        policy_kwargs["start"] = start

    env = training_env(config, league)
    if config.ppo.advantages == "moves":
        return AfterstatePpo(config, env, league, policy_class, policy_kwargs)
    return GaePpo(config, env, policy_class, policy_kwargs)
