"""The environments, and their registration with PettingZoo and Gymnasium."""

from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from trefliki.envs.aec import env, raw_env
from trefliki.envs.conventions import GYMNASIUM_ID, PETTINGZOO_ID
from trefliki.envs.episodes import LearnerEpisodes
from trefliki.envs.gae import advantages
from trefliki.envs.parallel import parallel_env
from trefliki.envs.settings import BATCHED, USUAL_OPPONENT, WITH_OPPONENTS, Settings
from trefliki.envs.shaping import shaped
from trefliki.envs.vector import self_play_env
from trefliki.inputs.checks import count_of
from trefliki.system.extras import require

if TYPE_CHECKING:
    from trefliki.envs.sb3 import TreflikiVecEnv

__all__ = ["advantages", "env", "parallel_env", "raw_env", "sb3_vec_env", "self_play_env", "shaped"]


def sb3_vec_env(
    num_envs: int = 1024, seed: int | None = None, render_mode: str | None = None, **options: Any
) -> "TreflikiVecEnv":
    """Many games of Trefliki-v0 as a Stable-Baselines3 `VecEnv`, in one process.

    Args:
        num_envs: How many games are played side by side.
        seed: Fixes the games, from the first `reset` on.
        render_mode: `"ansi"` or `"rgb_array"`.
        **options: The keywords of the single environment, and `max_episode_steps` and `threads`.
    """
    require("train", "sb3_vec_env")
    from trefliki.envs.sb3 import TreflikiVecEnv

    settings = Settings(options, (*WITH_OPPONENTS, *BATCHED))
    opponents = options.get("opponents", USUAL_OPPONENT)
    episodes = LearnerEpisodes(settings, count_of("num_envs", num_envs), opponents)
    return TreflikiVecEnv(episodes, seed, render_mode)


def _register() -> None:
    if hasattr(pettingzoo, "register"):  # Its registry came with 1.27, which AgileRL rules out.
        if PETTINGZOO_ID not in pettingzoo.aec_registry:
            pettingzoo.register("aec", PETTINGZOO_ID, "trefliki:env")
        if PETTINGZOO_ID not in pettingzoo.parallel_registry:
            pettingzoo.register("parallel", PETTINGZOO_ID, "trefliki:parallel_env")
    if GYMNASIUM_ID not in gymnasium.registry:
        gymnasium.register(
            GYMNASIUM_ID,
            entry_point="trefliki.envs.single:TreflikiEnv",
            vector_entry_point="trefliki.envs.vector:TreflikiVectorEnv",
        )


_register()
