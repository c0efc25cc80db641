"""PPO with the dice taken out of its advantages.

A game's result says little about one move in it. So a critic learns the winning chances after a
move, from the positions of the policy's own games, with targets that average over the die's faces.
A move's advantage is its chances less the policy's mean. That is known for every legal move, so
the clipped objective is summed over them all, in place of the one that happened to be drawn.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnv

from trefliki.envs.gae import advantages
from trefliki.envs.rewards import Rewards
from trefliki.game.positions import Positions
from trefliki.game.tree import afterstates, joined
from trefliki.support.arrays import Flags, Floats, Ints
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config
from trefliki.train.learner import device_of, restore_torch, torch_state
from trefliki.train.ppo.league import League
from trefliki.train.ppo.policies import SamplingPolicy
from trefliki.train.td.games import self_play
from trefliki.train.td.values import ValueLearning

_THROWS, _EXPLORATION, _CRITIC_BATCH = 16, 0.05, 1024
# Advantages are measured in this, two points of winning chances, so that the weight of the entropy
# means the same all through a run.
_USUAL_GAIN = 0.02


class Rollout(NamedTuple):
    """Of (steps, games, ...)."""

    observations: torch.Tensor
    masks: torch.Tensor
    logs: torch.Tensor  # Of every action's probability.
    positions: Positions  # Step by step.
    actions: Ints
    values: Floats
    rewards: Floats
    dones: Flags


class PpoByMoves:
    """`env` pays nothing for a result. Any other rewards are learnt from by GAE, as usual."""

    def __init__(
        self,
        config: Config,
        env: VecEnv,
        league: League,
        policy: type[SamplingPolicy],
        shape: dict[str, Any],
    ) -> None:
        self._config, self._env, self._league, ppo = config, env, league, config.ppo
        spaces = env.observation_space, env.action_space
        self.policy = policy(*spaces, lambda _: config.learning_rate, **shape).to(device_of(config))
        self._critic = ValueLearning(config, ppo.move_critic)
        rewards = Rewards(config.rules, ppo.rewards)
        self._stake = rewards.win - rewards.loss
        self._has_rewards = bool(league.rewards.event_weights.any() or ppo.shaping or ppo.coach)
        self._observations: Any = None
        size = config.rollout, config.games, *(env.observation_space.shape or ())
        self._seen = torch.empty(size, device=self.policy.device)

    def improve(self, steps: int) -> dict[str, float]:
        config, chance, rollout = self._config, self.policy.chance, self._play()
        rate = self.policy.optimizer.param_groups[0]["lr"] = config.learning_rate_at(steps)
        positions = rollout.positions
        error = self._teach_critic(positions, rate / config.learning_rate, chance)
        worth = self._stake * np.nan_to_num(self._critic.judge().own_chances_after(positions))
        old_logs = rollout.logs.flatten(0, 1)
        odds, gains = old_logs.exp(), old_logs.new_tensor(worth)
        gains -= (odds * gains).sum(dim=1, keepdim=True)
        columns = [rollout.observations.flatten(0, 1), rollout.masks.flatten(0, 1), old_logs, gains]
        if self._has_rewards:
            columns += self._by_rewards(rollout)
        self.policy.set_training_mode(True)
        orders = (chance.permutation(len(gains)) for _ in range(config.ppo.epochs))
        parts = (np.array_split(order, max(len(order) // config.batch_size, 1)) for order in orders)
        picks = (
            torch.as_tensor(one, device=gains.device)
            for one in itertools.chain.from_iterable(parts)
        )
        figures = [
            self._step(*(column.index_select(0, picked) for column in columns)) for picked in picks
        ]
        entropy, clipped = torch.stack(figures).mean(dim=0).tolist()
        return {
            "train/learning_rate": rate,
            "train/value_error": error,
            "train/entropy_loss": -entropy,
            "train/clip_fraction": clipped,
        }

    def state(self) -> Saved:
        return {"critic": torch_state(self._critic.network, self._critic.optimiser)}

    def restore(self, state: Saved, observations: Any) -> None:
        restore_torch(self._critic.network, self._critic.optimiser, state["critic"])
        self._observations = observations

    @torch.no_grad()
    def _play(self) -> Rollout:
        policy, steps = self.policy, []
        policy.set_training_mode(False)
        if self._observations is None:
            self._observations = self._env.reset()
        for seen in self._seen:
            seen.copy_(torch.as_tensor(self._observations))
            masks = torch.as_tensor(self._league.masks != 0, device=seen.device)
            logs, values = self._judged(seen, masks)
            actions = policy.drawn(logs).cpu().numpy()
            positions = self._league.batch.for_movers(self._league.batch.slots)
            self._observations, rewards, dones, _ = self._env.step(actions)
            steps.append(
                (masks, logs, positions, actions, values[:, 0].cpu().numpy(), rewards, dones)
            )
        every_mask, every_log, visited, *arrays = zip(*steps, strict=True)
        return Rollout(
            self._seen,
            torch.stack(every_mask),
            torch.stack(every_log),
            joined(visited),
            *map(np.stack, arrays),
        )

    def _judged(
        self, observations: torch.Tensor, masks: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if self._has_rewards:
            return self.policy.judged(observations, masks)
        return self.policy.log_probabilities(observations, masks), observations.new_zeros(
            (len(masks), 1)
        )

    def _teach_critic(
        self, positions: Positions, rate_left: float, chance: np.random.Generator
    ) -> float:
        """It plays on for a few throws after some of the moves that the policy could have made."""
        config, ppo = self._config, self._config.ppo
        turns = afterstates(positions).positions
        if not len(turns):  # With one pawn there is never a choice.
            return 0.0
        picked = chance.integers(
            len(turns), size=math.ceil(len(positions) * ppo.move_critic_throws / _THROWS)
        )
        lesson, _ = self_play(
            turns[picked],
            self._critic.judge(),
            _THROWS,
            config.trace_decay,
            _EXPLORATION,
            chance,
        )
        self._critic.set_rate(rate_left * ppo.move_critic_rate)
        return self._critic.learn([lesson], _CRITIC_BATCH, chance)

    def _by_rewards(self, rollout: Rollout) -> list[torch.Tensor]:
        """The actions that were drawn, their advantages by the other rewards, and the returns."""
        config, nobody_else = self._config, np.zeros(rollout.actions.shape, np.int64)
        with torch.no_grad():
            last = self.policy.predict_values(self._seen.new_tensor(self._observations))[:, 0].cpu()
        ends = last, nobody_else[0], config.ppo.gamma, config.trace_decay
        found = advantages(
            rollout.rewards[:, :, None], rollout.values, nobody_else, rollout.dones, *ends
        )
        arrays = rollout.actions, found, found + rollout.values
        return [torch.as_tensor(array.reshape(-1, 1), device=self._seen.device) for array in arrays]

    def _step(
        self,
        observations: torch.Tensor,
        masks: torch.Tensor,
        old_logs: torch.Tensor,
        gains: torch.Tensor,
        *drawn: torch.Tensor,
    ) -> torch.Tensor:
        """One gradient step. Returns the entropy, and the share of moves that were clipped."""
        ppo, (logs, values), odds = (
            self._config.ppo,
            self._judged(observations, masks),
            old_logs.exp(),
        )
        ratios = (logs - old_logs).clamp(max=20).exp()
        bounded = ratios.clamp(1 - ppo.clip_range, 1 + ppo.clip_range)
        objective = (odds * torch.min(ratios * gains, bounded * gains)).sum(dim=1).mean()
        entropy = -(logs.exp() * logs).sum(dim=1).mean()
        loss = -objective / _USUAL_GAIN - ppo.entropy_weight * entropy
        if drawn:
            actions, extra, returns = drawn
            sampled = torch.min(
                ratios.gather(1, actions) * extra, bounded.gather(1, actions) * extra
            )
            loss += (
                ppo.value_weight * (values - returns).square().mean() - sampled.mean() / _USUAL_GAIN
            )
        self.policy.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.policy.parameters(), ppo.max_grad_norm)
        self.policy.optimizer.step()
        return torch.stack([entropy, (odds * (ratios != bounded)).sum(dim=1).mean()]).detach()
