"""What it takes to play."""

import copy
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Doubles, Flags, Ints, Masks
from trefliki.errors import AgentError, ArgumentError
from trefliki.game.game import Game
from trefliki.game.positions import Positions, as_positions, refuse_unthrown
from trefliki.game.seated_batch import SeatedBatch
from trefliki.game.state import State
from trefliki.game.tree import with_random_bits
from trefliki.inputs.user_code import blaming
from trefliki.rules.board import ACTIONS
from trefliki.rules.deciders import ASK_CHOICES
from trefliki.rules.dice import STRIDE, draw, random_bits, seed_key
from trefliki.rules.options import Rules
from trefliki.storage.pickles import OfThisRelease

AgentSpec = Any  # Anything that `load_agent` takes.
Place = tuple[int, int]  # A table, and a seat at it, in which one game follows another.

LOWEST_SCORE = -1e38
PASS = 0  # The action in a finished game, as the environments take it.


class Agent(Protocol):
    """Anything that picks one of a game's legal actions.

    An agent with memory also has a method `start_game(player)`, which is called with its player
    number before each game. It then sees that game alone, with its whole history, until the next
    call. If it has `end_game(game)`, that is called with the finished game.

    Such an agent is never copied. Where it is needed in several seats or games at once, give its
    class or a `functools.partial` of it, and each place gets a new one.
    """

    def act(self, game: Game, /) -> SupportsIndex:
        """One of `game.legal_actions()`.

        Args:
            game: A copy of the game, with other dice to come. It waits for this agent's move.
                In a match, only an agent with memory finds the game's `history` in it.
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
            game: A game, or a state that waits for a move. In a finished one it passes with 0.
        """
        return int(self.act_batch(as_positions(game))[0]) if has_move(game) else PASS

    def prepare(self, rules: Rules) -> None:  # noqa: B027
        """Get ready for a table before its first game, or refuse it with an `AgentError`.

        Args:
            rules: The options of the games to come.
        """

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


_ONE_HOT = np.eye(ACTIONS + 1, ACTIONS)  # The last row is that of a forfeit.


class Answers(NamedTuple):
    """What an agent plays in some positions."""

    actions: Ints  # Legal ones, or FORFEIT.
    were_illegal: Flags
    drawn_from: Doubles | None = None  # (n, 4), if the actions were drawn by chance.

    @classmethod
    def legal(cls, actions: Ints, drawn_from: Doubles | None = None) -> "Answers":
        return cls(actions, np.zeros(len(actions), bool), drawn_from)

    @property
    def probabilities(self) -> Doubles:
        """(n, 4). What a row lacks of 1 is the chance of a forfeit."""
        if self.drawn_from is not None:
            return self.drawn_from
        return _ONE_HOT.take(self.actions, axis=0)


class SeatedAgent(OfThisRelease, BatchAgent):
    """An agent as the package seats it. It answers for itself, so nobody asks what kind it is.

    A table calls `prepare`, and then `ask` for each batch of moves. An agent that always has
    one legal move overrides `choose`. One that may answer illegally, or draws by chance, overrides
    `ask`, and takes its `choose` from that. The flags below need only be set where they differ.
    """

    # How it plays.
    is_stochastic = False  # Its moves are drawn by each position's random bits.
    knows_probabilities = True  # `ask` tells the chance of each action, however often it is called.
    is_quickly_foreseen = False  # It plays one move in a position, and is quick to say which.
    knows_its_seat = True  # It may tell the corners apart. False if it sees them from its own.
    lookahead = 0  # The throws that it searches.

    # What it needs of the table.
    decider = ASK_CHOICES  # A baseline has its number here, and plays inside the batch.
    plays_compiled = False  # It has `play_seats`, which spares the way through Python.
    answers_at_once: int | None = None  # The positions that it works on together. None is any.
    has_memory = False  # Its moves depend on the game so far. It is told when games begin and end.
    needs_history = False  # It is asked about whole games, and plays a match's one after another.
    is_single = False  # It can be in only one place at a time.

    # Whose it is.
    is_users_code = False  # It is only ever called from the user's own thread.
    takes_observation = False  # The keyword `observation` says what it sees.
    can_be_probed = True  # Asking it about sample positions costs no money, and leaves no trace.

    _act_counter: int | None = None  # Of the stream from which `act` draws.

    @abstractmethod
    def choose(self, positions: Positions) -> Ints:
        """A legal action in each position that waits for a move, once it is prepared."""

    def ask(
        self, positions: Positions, on_illegal: str = "raise", games: list[Game] | None = None
    ) -> Answers:
        """As `choose`, with an illegal answer dealt with as `on_illegal` says.

        All the positions wait for a move. `games` are the same ones with their histories, where
        the table has those.
        """
        with self.choosing():
            return Answers.legal(self.choose(positions))

    def choosing(self) -> AbstractContextManager[None]:
        """Whatever is raised inside becomes an `AgentError` that names the agent."""
        return blaming(f"Agent {self.name!r}", AgentError, " while choosing a move")

    def act_batch(self, positions: Positions) -> Ints:
        positions = as_positions(positions)
        refuse_unthrown(positions, "act_batch")
        self.prepare(positions.rules)
        return self.choose(positions)

    def act(self, game: Game | State) -> int:
        if not has_move(game):
            return PASS
        positions = as_positions(game)
        self.prepare(positions.rules)
        if self.is_stochastic:  # No table draws for it here.
            positions = with_random_bits(positions, self._next_bits())
        if self.needs_history and isinstance(game, Game):
            return int(self.ask(positions, games=[game]).actions[0])
        return int(self.choose(positions)[0])

    def _next_bits(self) -> int:
        if self._act_counter is None:  # Not sooner, so that earlier copies each get their own.
            self._act_counter = seed_key(None)
        self._act_counter += STRIDE
        return random_bits(draw(self._act_counter))

    def seeded(self, seed: int) -> Self:
        """The same agent, with the draws of its `act` fixed."""
        twin = copy.copy(self)
        twin._act_counter = seed_key(seed, "agent")
        return twin

    def named(self, name: str) -> Self:
        """The same agent, under a name for errors, records and results."""
        if name == self.name:
            return self
        twin = copy.copy(self)
        twin.name = name
        return twin

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))  # Not by way of pickling, so that weights stay live.
        vars(twin).update(vars(self))
        return twin

    def for_rules(self, rules: Rules) -> "SeatedAgent":
        """The agent that really plays under some rules."""
        return self

    def was_trained_for(self, rules: Rules) -> bool:
        """False only where we know that it was not."""
        return True

    def sha256(self) -> str | None:
        """That of its file or its weights."""
        return None

    @property
    def is_known_by_hash(self) -> bool:
        """Whether its name and its `sha256` say all about its play."""
        return not self.is_users_code

    def play_seats(self, batch: SeatedBatch, games: Ints, seated: Ints, number: int) -> None:
        """Play some games on, while each waits for a player who is `seated` as `number`."""
        raise NotImplementedError

    # For agents with memory.

    def renewed(self) -> "SeatedAgent":
        """One that remembers nothing yet, unless it `is_single`."""
        return self

    def begin_game(self, game_id: int, player: int, place: Place) -> None:
        """It takes a seat."""

    def end_game(self, game_id: int, player: int, finished: Game | None) -> None:
        """It leaves that seat. `finished` is None for a game that was given up or forfeited."""


def has_move(game: Game | State) -> bool:
    """False for a finished game. A state before its throw is refused."""
    if not isinstance(game, Game | State):
        raise ArgumentError(
            f"act takes a Game, such as env.unwrapped.game, not a {type(game).__name__}."
        )
    if game.die:
        return True
    if isinstance(game, State) and game.winner is None:
        game.play(0)  # Which says why not.
    return False


def best_legal(scores: NDArray[Any], masks: Masks) -> Ints:
    """The legal action with the highest score, and the lowest of equals."""
    # Huge weights can overflow; a legal action must still outrank a masked one.
    actions: Ints = np.where(masks, np.fmax(scores, LOWEST_SCORE), -np.inf).argmax(axis=1)
    return actions
