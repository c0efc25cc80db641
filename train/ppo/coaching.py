"""A dense reward beside the result: a charge for the winning chances that each move gives away.

One result in a game says little about one move in it, since the dice decide far more. A coach that
judged exactly would leave the best policy as it is, because that policy is never charged.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from trefliki.agents.judge import Judge
from trefliki.engine.engine import Engine
from trefliki.game.positions import positions_in


class CoachedVecEnv(VecEnvWrapper):
    """`engine` holds the games of `venv`, each of which waits for the learner."""

    def __init__(self, venv: VecEnv, engine: Engine, coach: Judge, weight: float) -> None:
        super().__init__(venv)
        self._engine, self._coach, self._weight = engine, coach, weight

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: NDArray[Any]) -> None:
        games = self._engine.every_game
        chances = np.nan_to_num(
            self._coach.own_chances_after(positions_in(self._engine.rules, self._engine.rows))
        )
        self._given_away = (chances.max(axis=1) - chances[games, actions]).astype(np.float32)
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards - self._weight * self._given_away, dones, infos
