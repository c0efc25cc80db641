"""A model or a policy of Stable-Baselines3 in a seat."""

import copy
import hashlib
import inspect
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import Place, SeatedAgent, best_legal
from trefliki.agents.asking import UsersAgent
from trefliki.agents.policy import Policy
from trefliki.agents.sb3.inputs import encoding_of, normaliser_of, setting_of
from trefliki.arrays import Flags, Floats, Ints, Masks
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.game import Game
from trefliki.game.positions import Positions
from trefliki.game.tree import masked
from trefliki.inputs.checks import as_array
from trefliki.inputs.messages import shown
from trefliki.rules.board import ACTIONS

HiddenState = tuple[NDArray[Any], ...]  # Each array is (layers, games, units).

_LIBRARIES = ("sb3_contrib.", "stable_baselines3.")


class Memory(NamedTuple):
    """What a recurrent model's `predict` takes beside the observations."""

    state: HiddenState | None
    episode_start: Flags


def is_model(thing: Any) -> bool:
    """Whether something is a model or a policy of SB3, or imitates one."""
    return hasattr(thing, "predict") and hasattr(thing, "observation_space")


def model_agent(model: Any, given: Encoding) -> "ModelAgent":
    """A model or a policy as an agent, with its memory if it is recurrent."""
    is_recurrent = hasattr(getattr(model, "policy", model), "lstm_actor")
    return (RecurrentModelAgent if is_recurrent else ModelAgent)(model, given)


class ModelAgent(UsersAgent, Policy):
    """Plays what `predict` says, in one call for a whole batch. It follows the live weights.

    Where a model without masks names an illegal action, it plays the legal one that it scores
    highest.
    """

    takes_observation = True

    def __init__(self, model: Any, given: Encoding) -> None:
        self.name = type(model).__name__
        self.encoding = encoding_of(model, given)
        self.normaliser = normaliser_of(model)
        self.knows_its_seat = self.encoding.function is not None

        # SB3's own models hand `predict` on to their policies. The rest of them is their training.
        self._player = getattr(model, "policy", model) if _has_stock_predict(model) else model
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self.has_logits = hasattr(self.policy, "get_distribution")
        self.knows_probabilities = _has_stock_predict(model) and not self.has_memory

        actions = gymnasium.spaces.Discrete(ACTIONS)
        space = getattr(model, "action_space", actions)
        if not isinstance(space, gymnasium.spaces.Discrete) or space.n != ACTIONS:
            raise AgentError(
                f"This {self.name} acts in {shown(space)}, and the game has {actions}."
            )
        if not (self._takes_masks or self.has_logits or q_network_of(self.policy) is not None):
            raise AgentError(
                f"A {self.name} takes no action masks, and gives no score for each action as DQN, "
                "PPO and A2C do. Seat a function that picks among the legal actions."
            )

    @property
    def policy(self) -> Any:
        return getattr(self._player, "policy", self._player)

    def answers(self, positions: Positions, games: list[Game] | None) -> Any:
        actions, state = self._predict(positions, None)
        if state is not None:
            raise AgentError(
                f"The predict of this {self.name} returns a state, and only the memory of "
                "RecurrentPPO's policies is kept. Seat an object with start_game and act."
            )
        return actions

    def logits(self, positions: Positions, masks: Masks) -> Floats:
        return self.scores(positions, self._memory_in(positions))

    def scores(self, positions: Positions, memory: Memory | None = None) -> Floats:
        """(n, 4): the logits of a policy, or the action values of a Q-network."""
        policy = self.policy
        with self._playing():
            observations, _ = policy.obs_to_tensor(self._observe(positions))
            if memory is not None:
                scores = _recurrent_logits(policy, observations, memory)
            elif q_network_of(policy) is not None:
                scores = action_values(policy, observations)
            else:
                scores = policy.get_distribution(observations).distribution.logits
        return self.without_nan(scores.cpu().numpy(), positions)

    def sha256(self) -> str | None:
        if not self._uses_torch():
            return None
        arrays = [tensor.cpu().numpy() for tensor in self.policy.state_dict().values()]
        if self.normaliser:
            arrays += [self.normaliser.statistics.mean, self.normaliser.statistics.var]
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    @property
    def is_known_by_hash(self) -> bool:
        return _has_stock_predict(self._player) and self.encoding.function is None

    def __getstate__(self) -> dict[str, Any]:
        if not self._uses_torch():
            return super().__getstate__()
        from trefliki.agents.sb3.pickling import packed

        return super().__getstate__() | {"_player": packed(self._player)}

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state)
        if isinstance(self._player, bytes):
            from trefliki.agents.sb3.pickling import unpacked

            self._player = unpacked(self._player)

    def _predict(self, positions: Positions, memory: Memory | None) -> tuple[Any, Any]:
        """What it answers in each position, and a recurrent model's next state."""
        options: dict[str, Any] = {} if memory is None else memory._asdict()
        if self._takes_masks:
            options["action_masks"] = positions.action_masks()
        observations = self._observe(positions)
        with self._playing():
            answer, state = self._player.predict(observations, deterministic=True, **options)

        actions = as_array(answer)
        are_actions = actions.shape == (len(positions),) and actions.dtype.kind in "iu"
        if are_actions and not self._takes_masks:
            answer = self._best_legal(actions.astype(np.int64), positions, memory)
        return answer, state

    def _best_legal(self, actions: Ints, positions: Positions, memory: Memory | None) -> Ints:
        is_illegal = masked(positions, actions)
        if not is_illegal.any():
            return actions

        scores = self.scores(positions, memory)
        if not are_best(actions, scores):
            raise AgentError(
                f"The predict of this {self.name} does not pick the action that its policy scores "
                "highest, so its best legal action is unknown. Let predict take action_masks."
            )
        return np.where(is_illegal, best_legal(scores, positions.action_masks()), actions)

    def _memory_in(self, positions: Positions) -> Memory | None:
        return None

    def _observe(self, positions: Positions) -> Any:
        observations = self.encoding.observe(positions)
        return self.normaliser.applied_to(observations) if self.normaliser else observations

    def _uses_torch(self) -> bool:
        return hasattr(self.policy, "state_dict")

    def _playing(self) -> AbstractContextManager[None]:
        if not self._uses_torch():
            return nullcontext()
        from trefliki.agents.torch.module import playing

        return playing(self.policy)


class RecurrentModelAgent(ModelAgent):
    """Keeps the hidden state of each seat of each game. It sees no forced moves, as in training."""

    is_quickly_foreseen = False
    can_be_probed = False
    has_memory = True

    def __init__(self, model: Any, given: Encoding) -> None:
        super().__init__(model, given)
        if setting_of(model, "skip_forced") is False:
            raise AgentError(
                f"This recurrent {self.name} learnt with skip_forced=False, and a seated agent is "
                "not shown its forced moves, so its memory would differ. Train with the default."
            )
        self._states: dict[tuple[int, int], HiddenState] = {}  # By game id and player.

    def renewed(self) -> SeatedAgent:
        twin = copy.copy(self)
        twin._states = {}
        return twin

    def begin_game(self, game_id: int, player: int, place: Place) -> None:
        self._states.pop((game_id, player), None)

    def end_game(self, game_id: int, player: int, finished: Game | None) -> None:
        self._states.pop((game_id, player), None)

    def choose(self, positions: Positions) -> Ints:
        # Whoever calls `act_batch` from a loop of their own announces no ends.
        for game_id in positions.game_ids[positions.over].tolist():
            for player in range(positions.rules.players):
                self.end_game(game_id, player, None)
        return super().choose(positions)

    def answers(self, positions: Positions, games: list[Game] | None) -> Ints:
        masks = positions.action_masks()
        actions: Ints = masks.argmax(axis=1)
        has_choice = masks.sum(axis=1) > 1
        if has_choice.any():
            choices = positions[has_choice]
            actions[has_choice], state = self._predict(choices, self._memory_in(choices))
            for at, seat in enumerate(_seats(choices)):
                self._states[seat] = tuple(np.array(array[:, at]) for array in state)
        return actions

    def _memory_in(self, positions: Positions) -> Memory:
        states = [self._states.get(seat) for seat in _seats(positions)]
        episode_start = np.array([state is None for state in states])
        if episode_start.all():
            return Memory(None, episode_start)

        blank = tuple(np.zeros_like(array) for array in next(filter(None, states)))
        by_array = zip(*(state or blank for state in states), strict=True)
        return Memory(tuple(np.stack(arrays, axis=1) for arrays in by_array), episode_start)


def q_network_of(policy: Any) -> Any:
    """The Q-network of DQN's or QR-DQN's policy, or None. A Q-network is a policy to SB3, too."""
    for name in ("q_net", "quantile_net"):
        if hasattr(policy, name):
            return getattr(policy, name) if hasattr(policy, f"{name}_target") else policy
    return None


def action_values(policy: Any, observations: Any) -> Any:
    """(n, 4), for a tensor of observations. QR-DQN's are the means of its quantiles."""
    values = q_network_of(policy)(observations)
    return values.mean(dim=1) if values.ndim == 3 else values


def are_best(actions: Ints, scores: Floats) -> bool:
    """Whether each action has the highest score of its row, but for rounding."""
    chosen = scores[np.arange(len(scores)), actions]
    return np.allclose(chosen, scores.max(axis=1), rtol=1e-4, atol=1e-5)


def _has_stock_predict(model: Any) -> bool:
    method = getattr(model.predict, "__func__", None)
    return method is not None and method.__module__.startswith(_LIBRARIES)


def _seats(positions: Positions) -> Iterator[tuple[int, int]]:
    return zip(positions.game_ids.tolist(), positions.players.tolist(), strict=True)


def _recurrent_logits(policy: Any, observations: Any, memory: Memory) -> Any:
    import torch

    layers, _, units = policy.lstm_hidden_state_shape
    blank = np.zeros((layers, len(observations), units))
    like = {"dtype": torch.float32, "device": policy.device}
    state = tuple(torch.as_tensor(array, **like) for array in memory.state or (blank, blank))
    episode_starts = torch.as_tensor(memory.episode_start, **like)
    distribution, _ = policy.get_distribution(observations, state, episode_starts)
    return distribution.distribution.logits
