"""A critic that values afterstates: the positions after a move, and before the next throw."""

import math

import numpy as np

from trefliki.game.positions import Positions
from trefliki.game.tree import afterstates
from trefliki.train.config import Config
from trefliki.train.td.self_play import self_play
from trefliki.train.td.values import ValueModel

_THROWS_A_GAME = 16
_EXPLORATION = 0.05


class AfterstateCritic(ValueModel):
    """It learns as `td` does, in short games of its own that branch off from the policy's."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, config.ppo.move_critic, factorised=config.ppo.move_critic_factors)
        self._config = config

    def improve(
        self, positions: Positions, steps: int, threads: int, rng: np.random.Generator
    ) -> float:
        """Play on after some of the moves that `positions` offer, and learn. Returns its error."""
        config = self._config
        ppo = config.ppo
        offered = afterstates(positions).positions
        if not len(offered):  # With one pawn there is never a choice.
            return 0.0

        throws = config.games * config.rollout * ppo.move_critic_throws
        starts = offered[rng.integers(len(offered), size=math.ceil(throws / _THROWS_A_GAME))]
        samples, _ = self_play(
            starts, self.judge(threads), _THROWS_A_GAME, config.trace_decay, _EXPLORATION, rng
        )

        schedule = config.learning_rate_at(steps) / config.learning_rate
        self.set_learning_rate(schedule * ppo.move_critic_rate)
        return self.learn([samples], ppo.move_critic_batch_size, rng)
