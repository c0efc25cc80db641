"""The environment as users call it. It refuses whatever can be told before the values are known."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from trefliki.errors import ArgumentError
from trefliki.game.positions import Positions
from trefliki.inputs.checks import choice
from trefliki.inputs.messages import shown
from trefliki.jax import steps
from trefliki.jax.conversion import position_of, positions_of
from trefliki.jax.state import ENV_ID, State
from trefliki.rules.board import ACTIONS
from trefliki.rules.observation import SIZES, VERSION
from trefliki.rules.options import PackedRules, Rules, describe, packed, rules_among


@dataclass(frozen=True, init=False)
class Env:
    """Trefliki as pure functions of one game, for `jax.jit`, `jax.vmap` and `jax.lax.scan`.

    It has the interface of Pgx, and the observations, actions and rewards of `v0`. Every throw
    takes a step: where no pawn can use it, the player passes with action 0. It is immutable and
    hashable, so it can be a static argument.

    Args:
        observation: `"features"` for 318 values, or `"board"` for 190.
        rules: A `trefliki.Rules`, or a dict of its options, in place of the keywords.
        **options: `players`, `pawns`, `characters`, `preset` and the house rules.

    Attributes:
        rules: The options of the game.
        observation: The name of the encoding.
    """

    rules: Rules
    observation: str

    def __init__(
        self,
        *,
        observation: str = "features",
        rules: Rules | Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        if callable(observation):
            raise ArgumentError(
                "A function of Positions cannot be traced. Give observation='board', which holds "
                "the whole position, and compute your encoding from it with jax.numpy."
            )
        self.__dict__.update(
            rules=rules_among({"rules": rules, **options}, ("rules", "observation")),
            observation=choice("observation encoding", observation, SIZES),
        )

    @property
    def id(self) -> str:
        """`"trefliki"`."""
        return ENV_ID

    @property
    def version(self) -> str:
        """That of the observations, actions and rewards: `"v0"`."""
        return VERSION

    @property
    def num_players(self) -> int:
        """From 2 to 4."""
        return self.rules.players

    @property
    def num_actions(self) -> int:
        """4, with any number of pawns."""
        return ACTIONS

    @property
    def observation_shape(self) -> tuple[int]:
        """That of one game's observation."""
        return (SIZES[self.observation],)

    def init(self, key: Array) -> State:
        """A new game, in which the starter is drawn by lot and has thrown.

        Args:
            key: A PRNG key of either style.
        """
        state: State = steps.init(key, self.rules, self._packed, self.observation)
        return state

    def step(self, state: State, action: ArrayLike, key: Array) -> State:
        """After a move and the next throw: `play`, and then `throw` with a random face.

        Args:
            state: One game.
            action: As for `play`.
            key: A PRNG key of either style, for the throw.
        """
        self._check_one_game(state)
        action = _whole_number("action", action)
        after: State = steps.step(state, action, key, self._packed, self.observation)
        return after

    def play(self, state: State, action: ArrayLike) -> State:
        """The afterstate: after a move, and before the next throw. It has the move's rewards.

        Args:
            state: One game. If that is over it stays as it is, and the rewards are 0.
            action: `k` moves the `k`-th most advanced pawn. One that is masked or out of range
                forfeits: nothing moves, and the game ends with -1 for the culprit and 0 for the
                others. Before a throw only 0 is legal, and it moves nothing.
        """
        self._check_one_game(state)
        action = _whole_number("action", action)
        afterstate: State = steps.play(state, action, self._packed, self.observation)
        return afterstate

    def throw(self, state: State, face: ArrayLike) -> State:
        """After a throw: waiting for a move, or for a pass. The rewards stay those of `play`.

        Args:
            state: One game. Unless it is before its throw, it stays as it is.
            face: What the die shows, from 1 to 6. Any other number leaves the state as it is.
        """
        self._check_one_game(state)
        face = _whole_number("face", face)
        after: State = steps.throw(state, face, self._packed, self.observation)
        return after

    def observe(self, state: State, player_id: ArrayLike | None = None) -> Array:
        """The observation of any player.

        Args:
            state: One game.
            player_id: The player's number, modulo `num_players`. By default the current player's.
        """
        self._check_one_game(state)
        player = _whole_number(
            "player_id", state.current_player if player_id is None else player_id
        )
        observation: Array = steps.observe(state, player, self._packed, self.observation)
        return observation

    def to_positions(self, states: State) -> Positions:
        """The games as `Positions`, for the rest of the package. It cannot be traced.

        `Positions` never wait with a throw that no pawn can use, so such a game is given as it will
        be after the pass. They know no forfeit either, so such a game is given as it stood.

        Args:
            states: One game, or a batch with any axes, which are flattened.
        """
        self._check_rules(states)
        return positions_of(states._position, self.rules)

    def from_positions(self, positions: Positions) -> State:
        """A batch of states, with an axis for the positions. Each new length compiles once.

        A position before its throw becomes an afterstate. A finished one has its rewards.

        Args:
            positions: Any under this environment's rules.
        """
        if not isinstance(positions, Positions):
            raise ArgumentError(
                f"from_positions takes Positions, not {shown(positions)}. For games or states, "
                "call trefliki.Positions.of first."
            )
        if positions.rules != self.rules:
            raise self._other_rules("These positions are", positions.rules)
        arrays = position_of(positions)
        states: State = steps.states_at(arrays, self.rules, self._packed, self.observation)
        return states

    @property
    def _packed(self) -> PackedRules:
        return packed(self.rules)

    def _check_one_game(self, state: State) -> None:
        self._check_rules(state)
        if shape := jnp.shape(state._stored.die):
            raise ArgumentError(
                f"This state is a batch of shape {shape}, and the function is for one game. Map it "
                "over the batch, as in jax.vmap(env.step)(states, actions, keys)."
            )

    def _check_rules(self, state: State) -> None:
        if not isinstance(state, State):
            raise ArgumentError(
                f"Expected a state from env.init or env.from_positions, not {shown(state)}."
            )
        if state._rules != self.rules:
            raise self._other_rules("This state is", state._rules)

    def _other_rules(self, subject: str, rules: Rules) -> ArgumentError:
        return ArgumentError(
            f"{subject} for {describe(rules)}, and the environment is for {describe(self.rules)}. "
            "Make an Env with the same rules."
        )


def _whole_number(name: str, value: Any) -> Array:
    """Its type and shape are known even while it is traced."""
    try:
        number = jnp.asarray(value)
    except (TypeError, ValueError, OverflowError):
        raise ArgumentError(f"{name} must be one whole number, not {shown(value)}.") from None
    if number.shape or not jnp.issubdtype(number.dtype, jnp.integer):
        raise ArgumentError(
            f"{name} must be one whole number, not {number.dtype} of shape {number.shape}. "
            "For a batch of games, use jax.vmap."
        )
    return number
