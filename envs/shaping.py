"""Potential-based reward shaping (Ng, Harada and Russell, 1999), which keeps the best policy."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from trefliki.arrays import Floats
from trefliki.envs.vector import self_play_env
from trefliki.errors import ArgumentError, ResetNeededError
from trefliki.inputs.checks import real_array, real_number
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming, name_of
from trefliki.rules.board import CORNERS, MOST_PAWNS, PATH_SQUARES
from trefliki.rules.observation import MOVER_AT, SIDE_SIZE, SIZES

Potential = Callable[[Floats], Any]

_STEPS = np.arange(SIDE_SIZE, dtype=np.float32) / (MOST_PAWNS * PATH_SQUARES)


def lead(observations: Floats) -> Floats:
    """The learner's progress less that of the best opponent, from -1 to 1."""
    if observations.shape[1:] not in [(size,) for size in SIZES.values()] or observations.min() < 0:
        raise ArgumentError(
            "The default potential needs the environment's own observations. Apply shaped first, "
            "and wrappers that change observations around it."
        )
    runs = observations[:, :MOVER_AT].reshape(-1, CORNERS, SIDE_SIZE) @ _STEPS
    ahead: Floats = runs[:, 0] - runs[:, 1:].max(axis=1)
    return ahead


def shaped(
    env: Any, scale: float = 1.0, gamma: float = 1.0, potential: Potential | None = None
) -> Any:
    """Wrap Trefliki-v0, its vector form or an SB3 `VecEnv` so that each step also pays progress.

    A step earns `scale * (gamma * potential(after) - potential(before))` on top of its reward, and
    the potential of a finished game is 0.

    Args:
        env: The environment, inside any wrapper that changes observations.
        scale: The weight of the potential.
        gamma: The discount that the learner uses.
        potential: From (n, size) observations to (n,) numbers. By default the lead in the race,
            which needs one of our encodings.
    """
    scale = real_number("scale", scale, 0, 10**9)
    gamma = real_number("gamma", gamma, 0, 1)
    if potential is None and _has_own_encoding(env):
        raise ArgumentError(
            "The default potential reads the board or the features encoding, and this environment "
            "has another. Give potential=, a function from its observations to numbers."
        )
    if isinstance(env, gymnasium.Env):
        return _ShapedEnv(env, scale, gamma, potential)
    if isinstance(env, VectorEnv) and not isinstance(env.unwrapped, self_play_env):
        return _ShapedVectorEnv(env, Shaping(scale, gamma, potential))
    if hasattr(env, "step_wait"):
        from trefliki.envs.sb3 import ShapedVecEnv

        return ShapedVecEnv(env, Shaping(scale, gamma, potential))
    raise ArgumentError(
        f"shaped takes a Gymnasium or SB3 environment with one learner, not {shown(env)}."
    )


def _has_own_encoding(env: Any) -> bool:
    """It asks for a flag, since Gymnasium's `get_attr("observation")` would call the function."""
    inner: Any = getattr(env, "unwrapped", None)
    if hasattr(inner, "get_attr"):
        return any(inner.get_attr("has_own_encoding"))
    return getattr(inner, "has_own_encoding", False)


class Shaping:
    """The bonus for a batch of episodes. It remembers the potential that each last had."""

    def __init__(self, scale: float, gamma: float, potential: Potential | None) -> None:
        self._scale = scale
        self._gamma = gamma
        self._potential = potential or lead
        self._last: Floats | None = None

    def start(self, observations: Any) -> None:
        self._last = self._measured(observations)

    def bonus(self, observations: Any, terminated: Any) -> Floats:
        if self._last is None:
            raise ResetNeededError("Shaping starts with an episode. Call reset() on the wrapper.")
        before = self._last
        self._last = self._measured(observations)
        earned: Floats = np.where(terminated, 0, self._gamma * self._last) - before
        return earned

    def bonus_across_resets(
        self, observations: Any, last: dict[Any, Any], terminated: Any
    ) -> Floats:
        """Where some games were dealt again in the step, and ended with `last` observations."""
        reached = np.array(observations)
        for game, observation in last.items():
            reached[game] = observation
        earned = self.bonus(reached, terminated)
        self.start(observations)
        return earned

    def _measured(self, observations: Any) -> Floats:
        if self._potential is lead:
            return self._scale * lead(observations).astype(np.float32)
        culprit = f"The potential {name_of(self._potential)}"
        with blaming(culprit):
            returned = self._potential(observations)
        with np.errstate(over="ignore"):
            values = real_array(culprit, returned, ArgumentError).astype(np.float32)
        games = len(observations)
        if not np.isfinite(values).all():
            raise ArgumentError(f"{culprit} returned NaN or infinity.")
        if values.size != games:
            raise ArgumentError(
                f"potential must return one number for each of its {games} observations, "
                f"not an array of shape {values.shape}."
            )
        return self._scale * values.reshape(games)


# Stored specs name this class.
class _ShapedEnv(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: Any, scale: float, gamma: float, potential: Potential | None) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, scale=scale, gamma=gamma, potential=potential
        )
        gymnasium.Wrapper.__init__(self, env)
        self._shaping = Shaping(scale, gamma, potential)

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**arguments)
        self._shaping.start(observation[None])
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        bonus = float(self._shaping.bonus(observation[None], terminated)[0])
        return observation, float(reward) + bonus, terminated, truncated, info


class _ShapedVectorEnv(VectorWrapper):
    def __init__(self, env: Any, shaping: Shaping) -> None:
        super().__init__(env)
        self._same_step = env.metadata.get("autoreset_mode") == AutoresetMode.SAME_STEP
        self._shaping = shaping
        self._ended = np.zeros(self.num_envs, bool)

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        # Read first: Gymnasium's own vector environments take it out of the options.
        where = (arguments.get("options") or {}).get("reset_mask")
        observations, infos = self.env.reset(**arguments)
        self._shaping.start(observations)
        self._ended[slice(None) if where is None else where] = False
        return observations, infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        ended = terminated | truncated
        if self._same_step:
            last = {game: infos["final_obs"][game] for game in np.flatnonzero(ended)}
            bonus = self._shaping.bonus_across_resets(observations, last, terminated)
        else:
            bonus = np.where(self._ended, 0, self._shaping.bonus(observations, terminated))
            self._ended = ended
        return observations, rewards + bonus, terminated, truncated, infos
