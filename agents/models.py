"""Stable-Baselines3's models and policies as agents. Nothing here imports torch before it must."""

import copy
import hashlib
import inspect
import io
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import cloudpickle  # type: ignore[import-untyped]
import gymnasium
import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import SeatedAgent, best_legal
from trefliki.agents.model_inputs import encoding_of, normaliser_of, setting_of
from trefliki.agents.policy import legal_softmax
from trefliki.arrays import Flags, Floats, Ints
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.game import Game
from trefliki.game.positions import Positions, as_positions
from trefliki.game.state import State
from trefliki.game.tree import masked
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming
from trefliki.rules.board import ACTIONS

HiddenState = tuple[NDArray[Any], ...]  # Each array is (layers, games, units).

_LIBRARIES = ("sb3_contrib.", "stable_baselines3.")
_ONLY_FOR_TRAINING = ("env", "optimizer", "replay_buffer", "rollout_buffer")


class Memory(NamedTuple):
    """What a recurrent model's `predict` takes beside the observations."""

    state: HiddenState | None
    episode_start: Flags


def is_model(thing: Any) -> bool:
    """Whether something is a model or a policy of SB3, or imitates one."""
    return hasattr(thing, "predict") and hasattr(thing, "observation_space")


def model_agent(model: Any, own: Encoding) -> "ModelAgent":
    """A model or a policy as an agent, with its memory if it is recurrent."""
    agent = ModelAgent(model, own)
    return RecurrentModelAgent(model, own) if agent.returns_a_state() else agent


class ModelAgent(SeatedAgent):
    """Plays what `predict` says, in one call for a whole batch. It follows the live weights.

    Where a model without masks names an illegal action, it plays the legal one that it scores
    highest.
    """

    is_foreseeable = True
    is_users_code = True
    _takes_masks = True

    def __init__(self, model: Any, own: Encoding) -> None:
        self.name = type(model).__name__
        self._encoding = encoding_of(model, own)
        self.knows_its_seat = self._encoding.function is not None
        self._normaliser = normaliser_of(model)
        # SB3's own models hand `predict` on to their policies. The rest of them is their training.
        self._player = getattr(model, "policy", model) if _has_stock_predict(model) else model
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters

        actions = gymnasium.spaces.Discrete(ACTIONS)
        space = getattr(model, "action_space", actions)
        if not isinstance(space, gymnasium.spaces.Discrete) or space.n != ACTIONS:
            raise AgentError(
                f"This {self.name} acts in {shown(space)}, and the game has {actions}."
            )
        if not self._takes_masks and not self._has_scores():
            raise AgentError(
                f"A {self.name} takes no action masks, and gives no score for each action as DQN, "
                "PPO and A2C do. Seat a function that picks among the legal actions."
            )

    @property
    def encoding(self) -> Encoding:
        return self._encoding

    @property
    def policy(self) -> Any:
        return getattr(self._player, "policy", self._player)

    def choose(self, positions: Positions) -> Ints:
        actions, _ = self._predict(positions, None)
        return actions

    def probabilities(self, positions: Game | State | Positions) -> Floats:
        """The policy's probability of each legal action, with 0 for the masked ones.

        Args:
            positions: `Positions` give (n, 4), and a `Game` or a `State` gives (4,).
        """
        if not hasattr(self.policy, "get_distribution"):
            raise AgentError(f"A {self.name} has no probabilities: it plays its best action.")
        asked = as_positions(positions)
        probs = legal_softmax(self.scores(asked, self._memory_in(asked)), asked.action_masks())
        return probs if isinstance(positions, Positions) else probs[0]

    def scores(self, positions: Positions, memory: Memory | None = None) -> Floats:
        """(n, 4): the logits of a policy, or the action values of a Q-network."""
        policy = self.policy
        with self._playing():
            policy.set_training_mode(False)
            observations, _ = policy.obs_to_tensor(self._observe(positions))
            if memory is not None:
                scores = _recurrent_logits(policy, observations, memory)
            elif q_network_of(policy) is not None:
                scores = action_values(policy, observations)
            else:
                scores = policy.get_distribution(observations).distribution.logits
        found: Floats = scores.cpu().numpy()
        return found

    def returns_a_state(self) -> bool:
        """Whether the model is recurrent. One with a `predict` of its own is asked once to see."""
        if hasattr(self.policy, "lstm_actor"):
            return True
        predict = self._player.predict
        if _has_stock_predict(self._player) or "state" not in inspect.signature(predict).parameters:
            return False

        space = self._player.observation_space
        blank = np.zeros((1, *space.shape), space.dtype)
        masks = {"action_masks": np.ones((1, ACTIONS), np.int8)} if self._takes_masks else {}
        with blaming(f"The predict of {self.name}", AgentError), self._playing():
            _, state = predict(blank, deterministic=True, **masks)
        return state is not None

    def fingerprint(self) -> str | None:
        if not self._uses_torch():
            return None
        arrays = [tensor.cpu().numpy() for tensor in self.policy.state_dict().values()]
        if statistics := getattr(self._normaliser, "obs_rms", None):
            arrays += [statistics.mean, statistics.var]
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))  # Not through `__getstate__`, so the weights stay live.
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        player = _WeightsForAnyMachine(self._player) if self._uses_torch() else self._player
        # As bytes, or multiprocessing would move the live weights into shared memory.
        return vars(self) | {"_player": cloudpickle.dumps(player)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _player=pickle.loads(state["_player"]))  # noqa: S301

    def _predict(self, positions: Positions, memory: Memory | None) -> tuple[Ints, Any]:
        """An action for each position, and a recurrent model's next state."""
        options: dict[str, Any] = {} if memory is None else memory._asdict()
        if self._takes_masks:
            options["action_masks"] = positions.action_masks()
        observations = self._observe(positions)
        with self._playing():
            answer, state = self._player.predict(observations, deterministic=True, **options)

        actions = np.asarray(answer, np.int64)
        if not self._takes_masks:
            actions = self._made_legal(actions, positions, memory)
        return actions, state

    def _made_legal(self, actions: Ints, positions: Positions, memory: Memory | None) -> Ints:
        is_illegal = masked(positions, actions)
        if not is_illegal.any():
            return actions

        scores = self.scores(positions, memory)
        if np.isnan(scores).any():
            raise AgentError(f"Agent {self.name!r} scored a move as NaN. Check its network.")
        if not are_best(actions, scores):
            raise AgentError(
                f"The predict of this {self.name} does not pick the action that its policy scores "
                "highest, so its best legal action is unknown. Let predict take action_masks."
            )
        return np.where(is_illegal, best_legal(scores, positions.action_masks()), actions)

    def _memory_in(self, positions: Positions) -> Memory | None:
        return None

    def _observe(self, positions: Positions) -> Any:
        observations = self._encoding.observe(positions)
        return self._normaliser.normalize_obs(observations) if self._normaliser else observations

    def _has_scores(self) -> bool:
        return hasattr(self.policy, "get_distribution") or q_network_of(self.policy) is not None

    def _uses_torch(self) -> bool:
        return hasattr(self.policy, "state_dict")

    @contextmanager
    def _playing(self) -> Iterator[None]:
        """Without gradients and in full precision, whatever the caller has set."""
        if not self._uses_torch():
            yield
            return
        import torch

        with (
            torch.no_grad(),
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False),
        ):
            yield


class RecurrentModelAgent(ModelAgent):
    """Keeps the hidden state of each seat of each game. It sees no forced moves, as in training."""

    is_foreseeable = False
    has_memory = True

    def __init__(self, model: Any, own: Encoding) -> None:
        super().__init__(model, own)
        if setting_of(model, "skip_forced") is False:
            raise AgentError(
                f"This recurrent {self.name} learnt with skip_forced=False, and a seated agent is "
                "not shown its forced moves, so its memory would differ. Train with the default."
            )
        self._states: dict[tuple[int, int], HiddenState] = {}  # By game id and player.

    def begin_game(self, game_id: int, player: int) -> None:
        self._states.pop((game_id, player), None)

    def end_game(self, game_id: int, player: int) -> None:
        self._states.pop((game_id, player), None)

    def fresh(self) -> SeatedAgent:
        twin = copy.copy(self)
        twin._states = {}
        return twin

    def choose(self, positions: Positions) -> Ints:
        # Whoever calls `act_batch` from a loop of their own announces no ends.
        for game_id in positions.game_ids[positions.over].tolist():
            for player in range(positions.rules.players):
                self.end_game(game_id, player)

        masks = positions.action_masks()
        actions: Ints = masks.argmax(axis=1)
        has_choice = masks.sum(axis=1) > 1
        if has_choice.any():
            choices = positions[has_choice]
            actions[has_choice], state = self._predict(choices, self._memory_in(choices))
            self._remember(choices, state)
        return actions

    def _memory_in(self, positions: Positions) -> Memory:
        states = [self._states.get(seat) for seat in _seats(positions)]
        episode_start = np.array([state is None for state in states])
        if episode_start.all():
            return Memory(None, episode_start)

        blank = tuple(np.zeros_like(array) for array in next(filter(None, states)))
        by_array = zip(*(state or blank for state in states), strict=True)
        return Memory(tuple(np.stack(arrays, axis=1) for arrays in by_array), episode_start)

    def _remember(self, positions: Positions, state: Any) -> None:
        games = (len(positions),)
        if not isinstance(state, tuple) or any(np.shape(one)[1:2] != games for one in state):
            raise AgentError(
                f"The recurrent {self.name} must return its state as SB3 does: a tuple of arrays "
                f"of shape (layers, games, units), not {shown(state)}."
            )
        for at, seat in enumerate(_seats(positions)):
            self._states[seat] = tuple(np.array(array[:, at]) for array in state)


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


class _WeightsForAnyMachine:
    """Is unpickled as the model, without its training, and on the CPU: workers may have no GPU."""

    def __init__(self, player: Any) -> None:
        self._player = _without_training(player)

    def __reduce__(self) -> tuple[Any, ...]:
        import torch

        file = io.BytesIO()
        torch.save(self._player, file, pickle_module=cloudpickle)
        return _loaded_on_cpu, (file.getvalue(),)


def _without_training(player: Any) -> Any:
    """A shallow copy of a model or a policy."""
    twin = copy.copy(player)
    attributes = vars(twin)
    for name in attributes.keys() & _ONLY_FOR_TRAINING:
        attributes[name] = None
    if "action_dist" in attributes:  # It keeps the gradients of its last batch.
        twin.action_dist = type(twin.action_dist)(ACTIONS)
    if "policy" in attributes:
        twin.policy = _without_training(twin.policy)
    if "device" in attributes:
        import torch

        twin.device = torch.device("cpu")
    return twin


def _loaded_on_cpu(content: bytes) -> Any:
    import torch

    return torch.load(io.BytesIO(content), map_location="cpu", weights_only=False)
