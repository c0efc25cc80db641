"""What it takes to play."""

from abc import ABC, abstractmethod
from typing import Any, Protocol, SupportsIndex

from trefliki.errors import ArgumentError, IllegalActionError
from trefliki.game.game import Game
from trefliki.game.positions import Positions, positions_of
from trefliki.game.rows import Ints
from trefliki.game.rules import Rules

# Anything that `load_agent` takes.
AgentSpec = Any


class Agent(Protocol):
    """Anything that picks one of a game's legal actions."""

    def act(self, game: Game, /) -> SupportsIndex: ...


class BatchAgent(ABC):
    """An agent that decides for many games in one call. One game is a batch of one."""

    name = "BatchAgent"

    def __init_subclass__(cls, **options: Any) -> None:
        """Errors and results call an agent by its class, unless it has a name of its own."""
        super().__init_subclass__(**options)
        if cls.name in [base.__name__ for base in cls.__mro__]:
            cls.name = cls.__name__

    @abstractmethod
    def act_batch(self, positions: Positions) -> Ints:
        """An action for each position. The answer for a finished game is ignored."""

    def act(self, game: Game) -> int:
        """One of the game's legal actions."""
        return int(self.act_batch(positions_of([running(game)]))[0])

    def prepare(self, rules: Rules) -> None:  # noqa: B027
        """Get ready for a table before its first game, or refuse it with an `AgentError`."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


def running(game: Game) -> Game:
    """The game, unless there is no move to choose in it."""
    if not isinstance(game, Game):
        raise ArgumentError(
            f"act takes a Game, such as env.unwrapped.game, not a {type(game).__name__}."
        )
    if game.winner is not None:
        raise IllegalActionError(f"The game is over: player {game.winner} has won.")
    return game
