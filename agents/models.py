"""Stable-Baselines3 models as agents. Nothing here imports torch before a model is at hand."""

import copy
import hashlib
import pickle
from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import SeatedAgent
from trefliki.errors import AgentError, ArgumentError
from trefliki.game.board import ACTIONS, CORNERS, MOST_PAWNS
from trefliki.game.encoding import Encoding
from trefliki.game.game import Game
from trefliki.game.observation import MOVER_AT, SIDE_SIZE, SIZES
from trefliki.game.positions import Positions, as_positions
from trefliki.game.state import State
from trefliki.support.arrays import Floats, Ints, Masks
from trefliki.support.messages import shown


class ModelAgent(SeatedAgent):
    """A `MaskablePPO` model, with one `predict` for a whole batch. It follows the live weights."""

    is_foreseeable = True

    def __init__(self, model: Any, own: Encoding) -> None:
        self.name, self._encoding = type(model).__name__, encoding_of(model, own)
        # The rest of a model is its training, which cannot travel to another process.
        is_stock = type(model).predict.__module__.startswith(("sb3_contrib.", "stable_baselines3."))
        self._player = model.policy if is_stock else model
        self._normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()

    def choose(self, positions: Positions) -> Ints:
        observations, masks = self._inputs(positions)
        actions, _ = self._player.predict(observations, action_masks=masks, deterministic=True)
        return np.asarray(actions, np.int64)

    def probabilities(self, positions: Game | State | Positions) -> Floats:
        """How likely it is to pick each action in training: (n, 4) for `Positions`, else (4,)."""
        observations, masks = self._inputs(positions)
        policy = getattr(self._player, "policy", self._player)
        odds = policy.get_distribution(policy.obs_to_tensor(observations)[0], masks).distribution
        shares: Floats = odds.probs.detach().cpu().numpy() * masks
        return shares if isinstance(positions, Positions) else shares[0]

    def fingerprint(self) -> str | None:
        policy = getattr(self._player, "policy", self._player)
        if not hasattr(policy, "state_dict"):  # It only imitates SB3's `predict`.
            return None
        parts = [part.cpu().numpy() for part in policy.state_dict().values()]
        if statistics := getattr(self._normaliser, "obs_rms", None):
            parts += [statistics.mean, statistics.var]
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        import cloudpickle  # type: ignore[import-untyped]

        player = copy.copy(self._player)
        if hasattr(player, "action_dist"):  # It keeps the gradients of its last batch.
            player.optimizer, player.action_dist = None, type(player.action_dist)(ACTIONS)
        # As bytes, or multiprocessing would move the live weights into shared memory.
        return self.__dict__ | {"_player": cloudpickle.dumps(player)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _player=pickle.loads(state["_player"]))  # noqa: S301

    def _inputs(self, asked: Game | State | Positions) -> tuple[NDArray[Any], Masks]:
        observations = self._encoding.observe(positions := as_positions(asked))
        if self._normaliser:
            observations = self._normaliser.normalize_obs(observations)
        return observations, positions.action_masks()


def encoding_of(model: Any, own: Encoding) -> Encoding:
    """What a model learnt on: ours if nothing shows otherwise, or else the user's `own`."""
    env, space = getattr(model, "get_env", lambda: None)(), model.observation_space
    if env is not None and env.has_attr("observation") and not _wrapper(env):
        with suppress(ArgumentError):
            if (learnt := Encoding.of(env.get_attr("observation", 0)[0])).function:
                return learnt
    name = next((name for name, size in SIZES.items() if space.shape == (size,)), None)
    if name is None:
        sizes = " or ".join(map(str, SIZES.values()))
        cause = f"another encoding: it observes {shown(space)}, and ours have {sizes} values"
    elif wrapper := _wrapper(env):
        cause = f"what the wrapper {wrapper} made of the game"
    elif not _looks_like_ours(model):
        cause = "observations that a wrapper or VecNormalize had changed"
    else:
        return Encoding(name)
    if own.function:
        return own
    raise AgentError(
        f"This model learnt on {cause}. Seated, it would get other numbers and play other moves. "
        "Train it without wrappers that stack or change observations, load it with its "
        "VecNormalize, or name a function that gives the same numbers with observation=."
    )


def _wrapper(env: Any) -> str | None:
    while hasattr(env, "venv"):
        if "stacked_obs" in vars(env):
            return type(env).__name__
        env = env.venv
    for kind in (gymnasium.ObservationWrapper, gymnasium.ActionWrapper) if env else ():
        if any(env.env_is_wrapped(kind)):
            inner = env.envs[0] if hasattr(env, "envs") else None
            while inner is not None and not isinstance(inner, kind):
                inner = getattr(inner, "env", None)
            if not isinstance(inner, gymnasium.wrappers.FlattenObservation):
                return (kind if inner is None else type(inner)).__name__
    return None


def _looks_like_ours(model: Any) -> bool:
    """By its space, and by the last observation of its training, which even a saved model keeps."""
    space = model.observation_space
    if np.any(getattr(space, "low", 0) != 0) or np.any(getattr(space, "high", 1) != 1):
        return False
    normalised = getattr(model, "get_vec_normalize_env", lambda: None)()
    last = getattr(model, "_last_original_obs" if normalised else "_last_obs", None)
    if last is None:
        return True
    sides = last[:, :MOVER_AT].reshape(-1, CORNERS, SIDE_SIZE)
    pawns = MOST_PAWNS * sides[:, :, 0] + sides[:, :, 1:].sum(axis=2)
    return bool(
        np.isin(sides[:, :, 1:], (0, 1)).all()
        and np.isin(pawns, range(MOST_PAWNS + 1)).all()
        and pawns[:, 0].all()
    )
