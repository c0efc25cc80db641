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
from trefliki.game.batch import Batch


class CoachedVecEnv(VecEnvWrapper):
    """`batch` holds the games of `venv`, each of which waits for the learner."""

    def __init__(self, venv: VecEnv, batch: Batch, coach: Judge, weight: float) -> None:
        super().__init__(venv)
        self._batch, self._coach, self._weight = batch, coach, weight

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: NDArray[Any]) -> None:
        games = np.arange(len(self._batch))
        chances = np.nan_to_num(self._coach.own_chances_after(self._batch))
        self._given_away = (chances.max(axis=1) - chances[games, actions]).astype(np.float32)
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards - self._weight * self._given_away, dones, infos
