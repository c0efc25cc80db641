"""Which observations a Stable-Baselines3 model learnt on. Seated, it must get the same."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding, encoding_for
from trefliki.inputs.messages import shown

# What leaves observations and actions alone. They go by name, since an environment in another
# process tells no more. Subclasses of Gymnasium's `RewardWrapper` count too.
_HARMLESS = {
    *("TreflikiEnv", "TreflikiVecEnv", "DummyVecEnv", "SubprocVecEnv"),
    *("PassiveEnvChecker", "OrderEnforcing", "VecCheckNan"),
    *("Monitor", "VecMonitor", "RecordEpisodeStatistics"),
    *("RecordVideo", "VecVideoRecorder", "RenderCollection", "HumanRendering"),
    *("TimeLimit", "ActionMasker", "NormalizeReward", "_ShapedEnv", "ShapedVecEnv"),
    *("FlattenObservation", "VecTransposeImage"),  # The model's space and `predict` undo these.
}
_WAYS_ON = (
    "Restore what it learnt with, as in load(path, env=VecNormalize.load(...)) for a VecNormalize. "
    "Or seat model.policy, with observation= for a function that gives the numbers it is to see."
)


class Normaliser(NamedTuple):
    """What is needed of a `VecNormalize`. Its statistics stay live."""

    statistics: Any  # With a `mean` and a `var`.
    epsilon: float
    clip: float

    def applied_to(self, observations: NDArray[Any]) -> NDArray[np.float32]:
        scaled = (observations - self.statistics.mean) / np.sqrt(self.statistics.var + self.epsilon)
        return np.asarray(np.clip(scaled, -self.clip, self.clip), np.float32)


def encoding_of(model: Any, given: Encoding) -> Encoding:
    """That of the model's environment. Without one, `given` is the user's word for it."""
    if harmful := [name for name in _layers_of(model) if name not in _harmless_names()]:
        raise AgentError(
            f"This model's environment has {harmful[0]}, which is not known to leave observations "
            "and actions alone. Seated, the model might play other moves than it learnt. Train it "
            "without that, or seat model.policy, with observation= for a function that gives the "
            "numbers it is to see."
        )

    space = model.observation_space
    learnt = setting_of(model, "observation")
    encoding = encoding_for(space.shape, given) if learnt is None else Encoding.of(learnt)
    if encoding.function:
        return encoding

    is_whole_model = hasattr(model, "get_env")
    has_our_bounds = np.all(getattr(space, "low", 0) == 0) and np.all(
        getattr(space, "high", 1) == 1
    )
    if space.shape != encoding.shape or (is_whole_model and not has_our_bounds):
        raise AgentError(
            f"This model learnt on another encoding, or behind a wrapper: it observes "
            f"{shown(space)}, and ours have 318 or 190 values from 0 to 1. {_WAYS_ON}"
        )
    return encoding


def normaliser_of(model: Any) -> Normaliser | None:
    """The one that the model learnt with, if that rescales observations."""
    wrapper = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
    had_one = _had_normaliser(model)
    if wrapper is None:
        if had_one:
            raise AgentError(f"This model learnt with a VecNormalize, and now has none. {_WAYS_ON}")
        return None

    if not wrapper.norm_obs:
        return None
    if had_one is False:
        raise AgentError(f"This model has a VecNormalize that it did not learn with. {_WAYS_ON}")
    if model.num_timesteps and wrapper.obs_rms.count < 1:
        raise AgentError(f"This model's VecNormalize is blank: it has seen nothing. {_WAYS_ON}")
    return Normaliser(wrapper.obs_rms, wrapper.epsilon, wrapper.clip_obs)


def setting_of(model: Any, name: str) -> Any:
    """A keyword of the environment that a model learns in, or None if that cannot be asked."""
    env = _env_of(model)
    return None if env is None or _is_closed(env) else env.get_attr(name, 0)[0]


def _had_normaliser(model: Any) -> bool | None:
    """None if the model does not show it. SB3 has no public names for these traces."""
    if not getattr(model, "num_timesteps", 0):
        return None
    seen = getattr(model, "_last_obs", None)
    space = model.observation_space
    if seen is not None and isinstance(space, gymnasium.spaces.Box) and space.is_bounded():
        return bool(((seen < space.low) | (seen > space.high)).any())
    if hasattr(model, "rollout_buffer"):  # Only with a normaliser does it keep the original.
        return getattr(model, "_last_original_obs", None) is not None
    return None


def _layers_of(model: Any) -> Iterator[str]:
    """The names of all the wrappers and environments, but for the model's one `VecNormalize`."""
    env = _env_of(model)
    if env is None:
        return
    while hasattr(env, "venv"):
        if env is not model.get_vec_normalize_env():
            yield type(env).__name__
        env = env.venv
    yield type(env).__name__

    if type(env).__name__ in ("DummyVecEnv", "SubprocVecEnv") and not _is_closed(env):
        for text in env.env_method("__str__"):  # Such as <Monitor<TreflikiEnv<Trefliki-v0>>>.
            yield from re.findall(r"<(\w+)(?=<| instance>)", text) or [text]


def _harmless_names() -> set[str]:
    kinds: list[Any] = [gymnasium.RewardWrapper]
    for kind in kinds:
        kinds += kind.__subclasses__()
    stock = gymnasium.RewardWrapper
    only_pay = [kind for kind in kinds if (kind.step, kind.reset) == (stock.step, stock.reset)]
    return _HARMLESS | {kind.__name__ for kind in only_pay}


def _env_of(model: Any) -> Any:
    return model.get_env() if hasattr(model, "get_env") else None


def _is_closed(env: Any) -> bool:
    """Other processes have ended then. The model is seated as if it had been loaded alone."""
    return getattr(env.unwrapped, "closed", False) is True
