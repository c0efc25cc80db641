"""The league as SB3's `VecEnv`, with the rewards that the config adds to those of the game."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from trefliki.agents.judge import Judge
from trefliki.agents.loading import load_judge
from trefliki.arrays import Ints
from trefliki.envs.sb3 import TreflikiVecEnv
from trefliki.envs.shaping import shaped
from trefliki.errors import ConfigError
from trefliki.game.batch import Batch
from trefliki.rules.dice import seed_key
from trefliki.train.config import Config
from trefliki.train.ppo.league import League
from trefliki.train.ppo.sections import has_own_network


def training_env(config: Config, league: League) -> VecEnv:
    ppo = config.ppo
    env: VecEnv = _LeagueVecEnv(league, seed_key(config.seed, "training"))
    if has_own_network(config):  # Of any other space, SB3 would make an image or a one-hot vector.
        env.observation_space = Box(-np.inf, np.inf, env.observation_space.shape)

    if ppo.coach is not None:
        coach = load_judge(ppo.coach, config.rules).looking_ahead(1)  # Further is too slow.
        coach.prepare(config.rules)
        env = _RegretPenalty(env, league.batch, coach, ppo.coach_weight)

    if ppo.shaping:
        if config.encoding().function:
            raise ConfigError("ppo.shaping reads our own encodings. With yours, use ppo.rewards.")
        env = shaped(env, ppo.shaping, ppo.gamma)
    return env


class _LeagueVecEnv(TreflikiVecEnv):
    def __init__(self, league: League, seed: int) -> None:
        super().__init__(league, seed=seed)
        self._league = league

    def reset(self) -> Any:
        """Learning begins with a reset. In a resumed run, that leaves the games as they stand."""
        if self._league.started:
            return self._league.observe()
        return super().reset()

    def _infos(self, games: Ints, events: Ints | None, illegal: Ints) -> list[dict[str, Any]]:
        """Nothing reads them in training, and a dict with a mask for each game is slow."""
        return [{} for _ in range(len(games))]


class _RegretPenalty(VecEnvWrapper):
    """Charges each move its regret: the winning chances that it gives away, in a coach's eyes.

    One result in a game says little about one move in it, since the dice decide far more. A coach
    that judged exactly would leave the best policy as it is, because that policy is never charged.
    """

    def __init__(self, venv: VecEnv, games: Batch, coach: Judge, weight: float) -> None:
        super().__init__(venv)
        self._games = games  # Those of `venv`, each of which waits for the learner.
        self._coach = coach
        self._weight = weight

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: NDArray[Any]) -> None:
        action_values = np.nan_to_num(self._coach.own_chances_after(self._games))
        chosen = action_values[np.arange(len(actions)), actions]
        self._regrets = (action_values.max(axis=1) - chosen).astype(np.float32)
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards - self._weight * self._regrets, dones, infos
