"""`ppo.advantages = "moves"`: PPO whose advantages come from an afterstate critic.

A game's result says little about one move in it, since the dice decide far more. So a critic gives
each move a value, Q(s, a), which is the winning chances after it. The advantage is that value less
the policy's mean, and no throw enters it. It is known for every legal move, so the clipped
objective is an expectation over them all, in the place of the one that happened to be sampled.

Any *dense* rewards, which are those beside the result, add the usual PPO loss with GAE.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnv

from trefliki.agents.judge import Judge
from trefliki.arrays import Flags, Floats, Ints
from trefliki.envs import gae
from trefliki.game.positions import Positions
from trefliki.game.rewards import Rewards
from trefliki.game.tree import joined
from trefliki.rules.board import ACTIONS
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config
from trefliki.train.networks.seeding import minibatches, rng_for
from trefliki.train.networks.settings import device_of, torch_settings, torch_threads
from trefliki.train.ppo.afterstate_critic import AfterstateCritic
from trefliki.train.ppo.league import League
from trefliki.train.ppo.muon import Muon
from trefliki.train.ppo.policy import ActorCritic, entropies, of_actions
from trefliki.train.ppo.sections import has_dense_rewards

# Advantages are divided by this, and not by their spread in the batch, so that the weight of the
# entropy means the same all through a run.
_ADVANTAGE_UNIT = 0.02
_LARGEST_LOG_RATIO = 20  # An infinite ratio would turn a probability of 0 into NaN.


class Rollout(NamedTuple):
    """What was played. Each array is of (steps, games, ...), and `positions` go step by step."""

    positions: Positions
    observations: torch.Tensor
    masks: torch.Tensor
    log_probs: torch.Tensor  # Of every action.
    actions: Ints
    values: Floats  # Of the dense rewards to come.
    rewards: Floats
    dones: Flags


class Transitions(NamedTuple):
    """What the policy learns from, with a row for each decision."""

    observations: torch.Tensor
    masks: torch.Tensor
    old_log_probs: torch.Tensor  # (n, 4)
    advantages: torch.Tensor  # (n, 4), by the afterstate critic.
    actions: torch.Tensor
    dense_advantages: torch.Tensor  # (n,): of the sampled actions, by GAE.
    dense_returns: torch.Tensor

    def take(self, rows: Ints) -> "Transitions":
        index = torch.as_tensor(rows, device=self.actions.device)
        return Transitions(*(column.index_select(0, index) for column in self))


class AfterstatePpo:
    """`env` holds the games of `league`, and pays only the dense rewards."""

    def __init__(
        self,
        config: Config,
        env: VecEnv,
        league: League,
        policy_class: Callable[..., ActorCritic],
        policy_kwargs: dict[str, Any],
    ) -> None:
        self._config = config
        self._env = env
        self._league = league
        self._device = device_of(config)
        self._has_dense_rewards = has_dense_rewards(config.ppo)

        self.policy = policy_class(
            env.observation_space, env.action_space, lambda _: config.learning_rate, **policy_kwargs
        ).to(self._device)
        self._muon = Muon(self.policy) if config.ppo.optimiser == "muon" else None
        self.critic = AfterstateCritic(config)
        self._critics_thread = ThreadPoolExecutor(max_workers=1)  # It starts with its first job.

        self._next_observations: Any = None  # Until the first rollout.
        # Every rollout is kept here, since fresh memory of this size is slow to touch.
        shape = config.rollout, config.games, *(env.observation_space.shape or ())
        self._observations = torch.empty(shape, device=self._device)

    def improve(self, steps: int) -> dict[str, float]:
        """One rollout, for the policy and for the critic. `steps` have been learnt before it."""
        if self._next_observations is None:
            self._next_observations = self._env.reset()
        if self._config.ppo.move_critic_lag:
            return self._improve_side_by_side(steps)

        threads = self._config.thread_count()
        lookahead = self._config.ppo.move_critic_lookahead
        rollout = self.collect_rollout()
        value_error = self.critic.improve(rollout.positions, steps, threads, self.policy.rng)
        transitions = self.transitions_of(rollout, self.critic.judge(threads, lookahead))
        return self._train(transitions, steps) | {"train/value_error": value_error}

    def _improve_side_by_side(self, steps: int) -> dict[str, float]:
        """The two share nothing while they learn, so their order makes no difference.

        The policy uses a copy of the critic from before. The critic cannot wait for the rollout,
        so it branches off from the positions at which that begins. The policy stays on the
        caller's thread, since it calls the user's code.
        """
        config = self._config
        frozen_critic = self.critic.judge(threads=1, lookahead=config.ppo.move_critic_lookahead)
        positions = self._league.positions()
        spare_threads = config.thread_count() - 1

        def improve_policy() -> dict[str, float]:
            rollout = self.collect_rollout()
            return self._train(self.transitions_of(rollout, frozen_critic), steps)

        def improve_critic() -> dict[str, float]:
            rng = rng_for(config, "critic", steps)
            with torch_settings(torch_threads(config)):  # Each thread has settings of its own.
                value_error = self.critic.improve(positions, steps, max(spare_threads, 1), rng)
            return {"train/value_error": value_error}

        if not spare_threads:
            return improve_policy() | improve_critic()

        critics_figures = self._critics_thread.submit(improve_critic)
        try:
            return improve_policy() | critics_figures.result()
        finally:
            wait([critics_figures])

    @torch.no_grad()
    def collect_rollout(self) -> Rollout:
        self.policy.set_training_mode(False)
        shape = self._config.rollout, self._config.games
        masks = torch.empty((*shape, ACTIONS), dtype=torch.bool, device=self._device)
        log_probs = torch.empty((*shape, ACTIONS), device=self._device)
        values = torch.empty(shape)
        actions = np.empty(shape, np.int64)
        rewards = np.empty(shape, np.float32)
        dones = np.empty(shape, bool)
        positions = []

        for step, observations in enumerate(self._observations):
            positions.append(self._league.positions())
            observations.copy_(torch.as_tensor(self._next_observations))
            masks[step] = torch.as_tensor(self._league.masks)

            log_probs[step], values[step] = self._log_probs_and_values(observations, masks[step])
            actions[step] = self.policy.sample(log_probs[step]).cpu().numpy()
            self._next_observations, rewards[step], dones[step], _ = self._env.step(actions[step])

        return Rollout(
            positions=joined(positions),
            observations=self._observations,
            masks=masks,
            log_probs=log_probs,
            actions=actions,
            values=values.numpy(),
            rewards=rewards,
            dones=dones,
        )

    def transitions_of(self, rollout: Rollout, critic: Judge) -> Transitions:
        """The rollout with its advantages."""
        rewards = Rewards(self._config.rules, self._config.ppo.rewards)
        winning_chances = np.nan_to_num(critic.own_chances_after(rollout.positions))
        action_values = self._tensor((rewards.win - rewards.loss) * winning_chances)
        old_log_probs = rollout.log_probs.flatten(0, 1)
        state_values = (old_log_probs.exp() * action_values).sum(dim=1, keepdim=True)

        dense_advantages = self._dense_advantages(rollout)
        return Transitions(
            observations=rollout.observations.flatten(0, 1),
            masks=rollout.masks.flatten(0, 1),
            old_log_probs=old_log_probs,
            advantages=action_values - state_values,
            actions=self._tensor(rollout.actions).flatten(),
            dense_advantages=self._tensor(dense_advantages).flatten(),
            dense_returns=self._tensor(dense_advantages + rollout.values).flatten(),
        )

    @torch.no_grad()
    def _dense_advantages(self, rollout: Rollout) -> Floats:
        if not self._has_dense_rewards:
            return np.zeros_like(rollout.values)
        last_values = self.policy.predict_values(self._tensor(self._next_observations))
        players = np.zeros_like(rollout.actions)  # The learner is alone in its rollout.
        return gae.advantages(
            rewards=rollout.rewards[:, :, None],
            values=rollout.values,
            players=players,
            dones=rollout.dones,
            last_values=last_values.squeeze(1).cpu(),
            last_players=players[-1],
            gamma=self._config.ppo.gamma,
            gae_lambda=self._config.trace_decay,
        )

    def _train(self, transitions: Transitions, steps: int) -> dict[str, float]:
        config = self._config
        policy = self.policy
        parameters = list(policy.parameters())
        learning_rate = config.learning_rate_at(steps)
        policy.optimizer.param_groups[0]["lr"] = learning_rate
        policy.set_training_mode(True)

        entropy_losses = []
        clip_fractions = []
        for _ in range(config.ppo.epochs):
            for rows in minibatches(len(transitions.actions), config.batch_size, policy.rng):
                loss, entropy, clip_fraction = self.loss(transitions.take(rows))
                entropy_losses.append(-entropy.item())
                clip_fractions.append(clip_fraction.item())

                policy.optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(parameters, config.ppo.max_grad_norm)
                if self._muon:
                    self._muon.step(learning_rate)
                policy.optimizer.step()
        return {
            "train/learning_rate": learning_rate,
            "train/entropy_loss": float(np.mean(entropy_losses)),
            "train/clip_fraction": float(np.mean(clip_fractions)),
        }

    def loss(self, batch: Transitions) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The loss, and for the log the entropy and the share of moves that were clipped."""
        ppo = self._config.ppo
        log_probs, values = self._log_probs_and_values(batch.observations, batch.masks)
        old_probs = batch.old_log_probs.exp()
        ratios = (log_probs - batch.old_log_probs).clamp(max=_LARGEST_LOG_RATIO).exp()
        clipped_ratios = ratios.clamp(1 - ppo.clip_range, 1 + ppo.clip_range)

        surrogates = torch.min(ratios * batch.advantages, clipped_ratios * batch.advantages)
        policy_loss = -(old_probs * surrogates).sum(dim=1).mean() / _ADVANTAGE_UNIT
        entropy = entropies(log_probs).mean()
        loss = policy_loss - ppo.entropy_weight * entropy

        if self._has_dense_rewards:
            dense_surrogates = torch.min(
                of_actions(ratios, batch.actions) * batch.dense_advantages,
                of_actions(clipped_ratios, batch.actions) * batch.dense_advantages,
            )
            value_loss = (values - batch.dense_returns).square().mean()
            loss += ppo.value_weight * value_loss - dense_surrogates.mean() / _ADVANTAGE_UNIT

        clip_fraction = (old_probs * (ratios != clipped_ratios)).sum(dim=1).mean()
        return loss, entropy, clip_fraction

    def _log_probs_and_values(
        self, observations: torch.Tensor, masks: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """(n, 4) and (n,). Without dense rewards the values are 0, and are not worked out."""
        if not self._has_dense_rewards:
            return self.policy.log_probs(observations, masks), observations.new_zeros(len(masks))
        log_probs, values = self.policy.log_probs_and_values(observations, masks)
        return log_probs, values.squeeze(1)

    def _tensor(self, array: Any) -> torch.Tensor:
        return torch.as_tensor(array, device=self._device)

    def state(self) -> Saved:
        state = {"critic": self.critic.state()}
        if self._muon:
            state["muon"] = self._muon.state()
        return state

    def restore(self, state: Saved) -> None:
        self.critic.restore(state["critic"])
        if self._muon:
            self._muon.restore(state["muon"])
