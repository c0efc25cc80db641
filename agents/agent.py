"""What it takes to play."""

from abc import ABC, abstractmethod
from typing import Any, Protocol, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Ints, Masks
from trefliki.errors import AgentError, ArgumentError
from trefliki.game.game import Game
from trefliki.game.positions import Positions, as_positions, refuse_unthrown
from trefliki.game.seated_batch import SeatedBatch
from trefliki.game.state import State
from trefliki.rules.deciders import ASK_CHOICES
from trefliki.rules.options import Rules

AgentSpec = Any  # Anything that `load_agent` takes.
LOWEST_SCORE = -1e38


class Agent(Protocol):
    """Anything that picks one of a game's legal actions.

    An agent with memory also has a method `start_game(player)`, which is called with its player
    number before each game. It then sees that game alone, with its whole history, until the next
    call. Where it is needed in several seats or games at once, deep copies of it take the others.

    A match plays the games of a deal on the same dice, so an agent that remembers an earlier game
    knows the throws to come, and its win rate is too high. Forget each game in `start_game`.
    Measure an agent that learns across games in an environment, where no dice repeat.
    """

    def act(self, game: Game, /) -> SupportsIndex:
        """One of `game.legal_actions()`.

        Args:
            game: A copy of the game, with other dice to come. It waits for this agent's move.
        """


class BatchAgent(ABC):
    """An agent that decides for many games in one call. One game is a batch of one.

    To remember something about each game, keep it under `positions.game_ids`. A subclass that has
    `start_game` is an agent with memory like any other, and so gets batches of one.

    Attributes:
        name: What results and errors call the agent. By default it is the name of its class.
    """

    name = "BatchAgent"

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.name in [base.__name__ for base in cls.__mro__]:
            cls.name = cls.__name__

    @abstractmethod
    def act_batch(self, positions: Positions) -> Ints:
        """(n,): an action for each position. The answer for a finished game is ignored.

        Args:
            positions: Each waits for a move, or is over. `game_ids` tells their games apart.
        """

    def act(self, game: Game | State) -> int:
        """One of the legal actions in a single game.

        Args:
            game: A game that is not over, or a state that waits for a move.
        """
        return int(self.act_batch(waiting(game))[0])

    def prepare(self, rules: Rules) -> None:  # noqa: B027
        """Get ready for a table before its first game, or refuse it with an `AgentError`.

        Args:
            rules: The options of the games to come.
        """

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


class SeatedAgent(BatchAgent):
    """An agent as the package seats it. It answers for itself, so nobody asks what kind it is."""

    decider = ASK_CHOICES  # A baseline has its number here, and plays inside the batch.
    plays_compiled = False  # It has `play_seats`, which spares the way through Python.
    is_foreseeable = False  # It is quick and keeps no state, so it can be asked what it would do.
    is_users_code = False  # Its play may depend on things that we cannot see.
    knows_its_seat = True  # It may tell the corners apart. False if it sees them from its own.
    has_memory = False  # Its moves depend on the game so far. It is told when games begin and end.
    needs_history = False  # It is asked through `act_in`, about a game with its whole history.
    answers_at_once: int | None = None  # The positions that it works on together. None is any.

    @property
    def own(self) -> Any:
        """The user's function or object that plays, if there is one."""
        return None

    @abstractmethod
    def choose(self, positions: Positions) -> Ints:
        """`act_batch` without its checks, once the agent is prepared for the rules."""

    def act_batch(self, positions: Positions) -> Ints:
        positions = as_positions(positions)
        refuse_unthrown(positions, "act_batch")
        self.prepare(positions.rules)
        return self.choose(positions)

    def act(self, game: Game | State) -> int:
        positions = waiting(game)
        self.prepare(positions.rules)
        return int(self.choose(positions)[0])

    def act_in(self, game: Game) -> int:
        """Its move in a single game, as it would play it in a batch."""
        return int(self.choose(as_positions(game))[0])

    def for_rules(self, rules: Rules) -> "SeatedAgent":
        """The agent that really plays under some rules."""
        return self

    def was_trained_for(self, rules: Rules) -> bool:
        """False only where we know that it was not."""
        return True

    def fingerprint(self) -> str | None:
        """The SHA-256 of its file, its weights or its code."""
        return None

    def fresh(self) -> "SeatedAgent":
        """The agent as it is now, safe from any state that playing would leave in it."""
        return self

    def tolerant(self) -> "SeatedAgent":
        """The same agent, which plays FORFEIT where it would raise for an unreadable answer."""
        return self

    def play_seats(self, batch: SeatedBatch, games: Ints, seated: Ints, number: int) -> None:
        """Play some games on, while each waits for a player who is `seated` as `number`."""
        raise NotImplementedError

    def begin_game(self, game_id: int, player: int) -> None:
        """An agent with memory takes a seat."""

    def end_game(self, game_id: int, player: int) -> None:
        """It leaves that seat, and may forget the game."""


def refuse_memory(agent: SeatedAgent, asker: str) -> None:
    """For whatever asks about positions alone. `asker` opens a sentence, as "The exam" does."""
    if agent.has_memory:
        raise no_history(agent, asker)


def no_history(agent: SeatedAgent, asker: str) -> AgentError:
    return AgentError(
        f"Agent {agent.name!r} has memory: its moves depend on the game so far. {asker} has no "
        "histories to show it. Measure it in whole games, with evaluate or `trefliki eval`."
    )


def waiting(game: Game | State) -> Positions:
    """The game as a batch of one, unless there is no move to choose in it."""
    if not isinstance(game, Game | State):
        raise ArgumentError(
            f"act takes a Game, such as env.unwrapped.game, not a {type(game).__name__}."
        )
    if not game.die:
        state = game if isinstance(game, State) else game.state
        state.play(0)  # Which says why not.
    return as_positions(game)


def best_legal(scores: NDArray[Any], masks: Masks) -> Ints:
    """The legal action with the highest score, and the lowest of equals."""
    # Huge weights can overflow; a legal action must still outrank a masked one.
    actions: Ints = np.where(masks, np.fmax(scores, LOWEST_SCORE), -np.inf).argmax(axis=1)
    return actions
