"""Users' own policies, adapted to be seated."""

import copy
import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import Agent, BatchAgent, Competitor
from trefliki.errors import AgentError, shown, whole_number
from trefliki.game.engine.rows import Ints
from trefliki.game.game import Game, with_other_dice
from trefliki.game.observation.encoding import SIZES
from trefliki.game.options import Rules
from trefliki.game.positions import Positions

Observation = dict[str, NDArray[Any]]


class FunctionAgent(Competitor):
    """A function from the PettingZoo observation dict to an action."""

    is_users_code = True

    def __init__(self, function: Callable[[Observation], Any], encoding: str) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function, self._encoding = function, encoding

    def act_batch(self, positions: Positions) -> Ints:
        observations, masks = positions.observe(self._encoding), positions.action_masks()
        actions = np.zeros(len(positions), np.int64)
        for game in np.flatnonzero(masks.any(axis=1)):
            seen = {"observation": observations[game], "action_mask": masks[game]}
            actions[game] = _as_action(self._function(seen), self.name)
        return actions


class ObjectAgent(Competitor):
    """An object with `act(game)`. Unless it is a `BatchAgent`, it is asked game by game."""

    is_users_code = True

    def __init__(self, agent: Agent) -> None:
        name = getattr(agent, "name", None)
        self.name = name if isinstance(name, str) else type(agent).__name__
        self._agent, self._batched = agent, agent if isinstance(agent, BatchAgent) else None

    def prepare(self, rules: Rules) -> None:
        if self._batched is not None:
            self._batched.prepare(rules)

    def act_in(self, game: Game) -> int:
        return _as_action(self._agent.act(with_other_dice(game)), self.name)

    def act_batch(self, positions: Positions) -> Ints:
        if self._batched is not None:
            return self._batched.act_batch(positions)
        actions = np.zeros(len(positions), np.int64)
        for game in np.flatnonzero(positions.dice):
            actions[game] = _as_action(self._agent.act(positions.game(int(game))), self.name)
        return actions

    def fresh(self) -> Competitor:
        with suppress(Exception):  # What cannot be copied cannot go to a cluster either.
            return copy.deepcopy(self) if self._batched is None else self
        return self


class ModelAgent(Competitor):
    """A `MaskablePPO` model, with one `predict` for a whole batch."""

    is_foreseeable = True

    def __init__(self, model: Any) -> None:
        self.name = type(model).__name__
        self._model, self._encoding = model, encoding_of(model)

    def act_batch(self, positions: Positions) -> Ints:
        observations, masks = positions.observe(self._encoding), positions.action_masks()
        # `predict` expects what the model saw in training.
        if normaliser := getattr(self._model, "get_vec_normalize_env", lambda: None)():
            observations = normaliser.normalize_obs(observations)
        actions, _ = self._model.predict(observations, action_masks=masks, deterministic=True)
        return np.asarray(actions, np.int64)

    def fingerprint(self) -> str | None:
        """A digest of the weights, unless the model only imitates SB3's `predict`."""
        if not hasattr(getattr(self._model, "policy", None), "state_dict"):
            return None
        weights = self._model.policy.state_dict().values()
        return hashlib.sha256(
            b"".join(part.cpu().numpy().tobytes() for part in weights)
        ).hexdigest()


def encoding_of(model: Any) -> str:
    """The encoding that an SB3 model was made for."""
    for encoding, size in SIZES.items():
        if model.observation_space.shape == (size,):
            return encoding
    known = " or ".join(f"{size} values ({encoding!r})" for encoding, size in SIZES.items())
    raise AgentError(
        f"This model was made for another encoding: it observes {shown(model.observation_space)}, "
        f"and Trefliki-v0 gives a flat Box of {known}. Train it on Trefliki-v0."
    )


def _as_action(answer: Any, name: str) -> int:
    return whole_number(f"The action of agent {name!r}", answer, 0, 3, AgentError)
