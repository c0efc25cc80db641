"""Which observations a Stable-Baselines3 model learnt on. Seated, it must get the same."""

import warnings
from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np

from trefliki.errors import AgentError, ArgumentError
from trefliki.game.encoding import Encoding
from trefliki.inputs.messages import shown
from trefliki.rules.board import CORNERS, MOST_PAWNS
from trefliki.rules.observation import MOVER_AT, SIDE_SIZE, SIZES
from trefliki.rules.options import Rules

_CHANGING_WRAPPERS = (gymnasium.ObservationWrapper, gymnasium.ActionWrapper)


def encoding_of(model: Any, own: Encoding) -> Encoding:
    """That of the model's environment, or else the user's `own`, or else ours of the right size."""
    _notice_lost_normaliser(model)
    wrapper = _changing_wrapper(_env_of(model))
    if wrapper is None and (learnt := setting_of(model, "observation")) is not None:
        with suppress(ArgumentError):  # Another environment may have an attribute of that name.
            encoding = Encoding.of(learnt)
            if encoding.function or _looks_like_ours(model, encoding):
                return encoding

    space = model.observation_space
    ours = our_encoding_of_shape(space.shape)
    if ours is None:
        sizes = " or ".join(map(str, SIZES.values()))
        cause = f"another encoding: it observes {shown(space)}, and ours have {sizes} values"
    elif wrapper:
        cause = f"what the wrapper {wrapper} made of the game"
    elif not _looks_like_ours(model, ours):
        cause = "an encoding of your own, or on observations that a wrapper or VecNormalize changed"
    else:
        return own if can_stand_in(own, space.shape) else ours

    if own.function:
        return own
    raise AgentError(
        f"This model learnt on {cause}. Seated, it would get other numbers and play other moves. "
        "Train it without wrappers that stack or change observations, load it with its "
        "VecNormalize, or name a function that gives the same numbers with observation=."
    )


def our_encoding_of_shape(shape: tuple[int, ...] | None) -> Encoding | None:
    return next((Encoding(name) for name, size in SIZES.items() if shape == (size,)), None)


def can_stand_in(own: Encoding, shape: tuple[int, ...]) -> bool:
    """Whether a user's function has this shape at some table. If not, it is for another agent."""
    if own.function is None:
        return False
    for players in range(2, CORNERS + 1):
        with suppress(ArgumentError):  # It need not work at every table.
            if Encoding(own.function).shape_under(Rules(players)) == shape:
                return True
    return False


def setting_of(model: Any, name: str) -> Any:
    """An attribute of the environment that a model learns in, or None if it has no such thing."""
    env = _env_of(model)
    if env is None or not env.has_attr(name):
        return None
    return env.get_attr(name, 0)[0]


def normaliser_of(model: Any) -> Any:
    """The model's `VecNormalize`, or None."""
    return model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None


def _env_of(model: Any) -> Any:
    return model.get_env() if hasattr(model, "get_env") else None


def _notice_lost_normaliser(model: Any) -> None:
    """Loading a model with another environment wipes the trace that `_looks_like_ours` reads."""
    is_on_policy = hasattr(model, "rollout_buffer")  # The others always keep an original.
    had_one = is_on_policy and getattr(model, "_last_original_obs", None) is not None
    if had_one and getattr(model, "_last_obs", None) is None and not normaliser_of(model):
        warnings.warn(
            "This model learnt with a VecNormalize, and was loaded without it. Unless that had "
            "norm_obs=False, it now plays other moves. Load it with env=VecNormalize.load(...).",
            stacklevel=4,
        )


def _changing_wrapper(env: Any) -> str | None:
    """The name of a wrapper that changes observations or actions, if a `VecEnv` has one."""
    if env is None:
        return None
    from stable_baselines3.common.vec_env import VecFrameStack, unwrap_vec_wrapper

    if unwrap_vec_wrapper(env, VecFrameStack):
        return VecFrameStack.__name__

    inner = env.unwrapped
    if not hasattr(inner, "envs"):  # They are in other processes, and tell only their kinds.
        kinds = (kind for kind in _CHANGING_WRAPPERS if any(inner.env_is_wrapped(kind)))
        return next((kind.__name__ for kind in kinds), None)

    layer = inner.envs[0]
    while isinstance(layer, gymnasium.Wrapper):
        is_harmless = isinstance(layer, gymnasium.wrappers.FlattenObservation)
        if isinstance(layer, _CHANGING_WRAPPERS) and not is_harmless:
            return type(layer).__name__
        layer = layer.env
    return None


def _looks_like_ours(model: Any, encoding: Encoding) -> bool:
    """By the model's space, and by the last observation of its training."""
    space = model.observation_space
    if space.shape != encoding.shape:
        return False
    if np.any(getattr(space, "low", 0) != 0) or np.any(getattr(space, "high", 1) != 1):
        return False

    # SB3 has no public name for it, and it is the only trace that a wrapper leaves in a saved
    # model. If the name goes, such a model is seated unchecked.
    last = getattr(model, "_last_original_obs" if normaliser_of(model) else "_last_obs", None)
    if last is None:
        return True

    sides = last[:, :MOVER_AT].reshape(-1, CORNERS, SIDE_SIZE)
    yards = sides[:, :, 0]
    squares = sides[:, :, 1:]
    pawns = MOST_PAWNS * yards + squares.sum(axis=2)
    are_whole = np.isin(squares, (0, 1)).all() and np.isin(pawns, range(MOST_PAWNS + 1)).all()
    observer_has_pawns = pawns[:, 0].all()
    return bool(are_whole and observer_has_pawns)
