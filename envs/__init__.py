"""The environments, and their registration with PettingZoo and Gymnasium."""

from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from trefliki.envs.aec import env, raw_env
from trefliki.envs.episodes import LearnerEpisodes
from trefliki.envs.parallel import parallel_env
from trefliki.envs.shaping import shaped
from trefliki.extras import require

if TYPE_CHECKING:
    from trefliki.envs.sb3 import TreflikiVecEnv

__all__ = ["env", "parallel_env", "raw_env", "sb3_vec_env", "shaped"]


def sb3_vec_env(
    num_envs: int = 1024, seed: int | None = None, render_mode: str | None = None, **options: Any
) -> "TreflikiVecEnv":
    """A Stable-Baselines3 `VecEnv` on the batched engine. The options are those of Trefliki-v0."""
    require("train", "sb3_vec_env")
    from trefliki.envs.sb3 import TreflikiVecEnv

    return TreflikiVecEnv(LearnerEpisodes(num_envs, False, **options), seed, render_mode)


def _register() -> None:
    zoo_id, gym_id = "trefliki/trefliki-v0", "Trefliki-v0"
    if zoo_id not in pettingzoo.aec_registry:
        pettingzoo.register("aec", zoo_id, "trefliki:env")
    if zoo_id not in pettingzoo.parallel_registry:
        pettingzoo.register("parallel", zoo_id, "trefliki:parallel_env")
    if gym_id not in gymnasium.registry:
        gymnasium.register(
            gym_id,
            entry_point="trefliki.envs.single:TreflikiEnv",
            vector_entry_point="trefliki.envs.vector:TreflikiVectorEnv",
        )


_register()
