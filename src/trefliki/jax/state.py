"""A game in JAX, with the fields that code written for Pgx expects."""

import dataclasses
from typing import Any

import jax
from jax import Array

from trefliki.jax.drawing import drawing
from trefliki.jax.rules import Position
from trefliki.jax.storing import StoredPosition, restored
from trefliki.rules.options import Rules
from trefliki.storage.files import PathLike, user_path, write_whole

ENV_ID = "trefliki"


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """A moment of a game: before a throw, waiting for a move, or over. `Env` makes it.

    It is an immutable pytree. The shapes are for one game, and `jax.vmap` puts its axis first.

    Attributes:
        current_player: () int32: who must throw or move. At the end it is the winner, or the
            player who has forfeited.
        observation: (size,) float32: what that player sees.
        legal_action_mask: (4,) bool. Where no pawn can move, action 0 is legal as a pass. Once the
            game is over all are legal, as in Pgx, and none does anything.
        rewards: (players,) float32: what the last action earned each player.
        terminated: () bool: whether somebody has won or forfeited.
        truncated: () bool: never set here. A wrapper that sets it stops the game.
    """

    current_player: Array
    observation: Array
    legal_action_mask: Array
    rewards: Array
    terminated: Array
    truncated: Array
    _step_count: Array  # Pgx's code reads it under this name.
    _stored: StoredPosition
    _rules: Rules = dataclasses.field(metadata={"static": True})

    @property
    def env_id(self) -> str:
        """The same as `Env.id`."""
        return ENV_ID

    def replace(self, **fields: Any) -> "State":
        """A copy with some fields changed.

        Args:
            **fields: Their new values, by name.
        """
        return dataclasses.replace(self, **fields)

    def to_svg(self) -> str:
        """A picture of the game, or of the first 16 games of a batch. It cannot be traced."""
        return drawing(self._position, self._rules)

    def save_svg(self, filename: PathLike) -> None:
        """Write the picture of `to_svg` to a file.

        Args:
            filename: Its path.
        """
        write_whole(user_path(filename), self.to_svg())

    @property
    def _position(self) -> Position:
        return restored(self._stored, self._rules.pawns)
