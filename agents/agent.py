"""What it takes to play."""

from abc import ABC, abstractmethod
from typing import Any, Protocol, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from trefliki.engine.engine import Engine
from trefliki.engine.rows import ASK_CHOICES
from trefliki.errors import ArgumentError
from trefliki.game.board import ACTIONS
from trefliki.game.game import Game
from trefliki.game.options import Rules
from trefliki.game.positions import Positions, positions_in, positions_of, rows_of
from trefliki.game.state import State, row_of
from trefliki.support.arrays import Floats, Ints, Masks
from trefliki.support.messages import shown

# Anything that `load_agent` takes.
AgentSpec = Any
NO_ANSWER = ACTIONS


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

    def act(self, game: Game | State) -> int:
        """One of the game's legal actions."""
        return int(self.act_batch(waiting(game))[0])

    def prepare(self, rules: Rules) -> None:  # noqa: B027
        """Get ready for a table before its first game, or refuse it with an `AgentError`."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


class SeatedAgent(BatchAgent):
    """An agent as the package seats it. It answers for itself, so nobody asks what kind it is."""

    decider = ASK_CHOICES  # A baseline has its number here, and plays inside the engine.
    plays_inside = False  # It has `play_inside`, which spares the way through Python.
    is_foreseeable = False  # It is quick and keeps no state, so it can be asked what it would do.
    is_users_code = False  # Its play may depend on things that we cannot see.

    def for_rules(self, rules: Rules) -> "SeatedAgent":
        """The agent that really plays under some rules."""
        return self

    def was_trained_for(self, rules: Rules) -> bool:
        """False only where we know that it was not."""
        return True

    def fingerprint(self) -> str | None:
        """The SHA-256 of its file or its weights."""
        return None

    def fresh(self) -> "SeatedAgent":
        """The agent as it is now, safe from any state that playing would leave in it."""
        return self

    def tolerant(self) -> "SeatedAgent":
        """The same agent, which plays NO_ANSWER where it would raise for an unreadable answer."""
        return self

    def play_inside(self, engine: Engine, games: Ints, seated: Ints, number: int) -> None:
        """Play some games on, while each waits for a player who is `seated` as `number`."""
        raise NotImplementedError

    def act_in(self, game: Game) -> int:
        """Its move in a single game, as it would play it in a batch."""
        return int(self.act_batch(positions_of([game]))[0])


def waiting(game: Game | State) -> Positions:
    """The game as a batch of one, unless there is no move to choose in it."""
    if not isinstance(game, Game | State):
        raise ArgumentError(
            f"act takes a Game, such as env.unwrapped.game, not a {type(game).__name__}."
        )
    if not game.die:
        (game if isinstance(game, State) else game.state).play(0)  # Which says why not.
    return Positions.of([game]) if isinstance(game, State) else positions_of([game])


def as_positions(asked: Game | State | Positions) -> Positions:
    """Whatever the moment: before a throw, waiting for a move, or over."""
    if isinstance(asked, Game):
        return positions_of([asked])
    if isinstance(asked, State):
        return positions_in(asked.rules, row_of(asked))
    if not isinstance(asked, Positions):
        raise ArgumentError(f"Expected a Game, a State or Positions, not {shown(asked)}.")
    return positions_in(asked.rules, rows_of(asked))


class Policy(SeatedAgent):
    """Plays the legal action that it scores highest."""

    is_foreseeable = True

    @abstractmethod
    def scores(self, positions: Positions, masks: Masks) -> Floats:
        """(n, 4): the logit of each action. Those of masked ones mean nothing."""

    def act_batch(self, positions: Positions) -> Ints:
        return best_legal(*self._scored(positions))

    def probabilities(self, positions: Game | State | Positions) -> Floats:
        """How likely it was to pick each action in training: (n, 4) for `Positions`, else (4,)."""
        scores, masks = self._scored(positions)
        logits = np.where(masks, scores, -1e38)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True)) * masks
        shares: Floats = (odds / np.maximum(odds.sum(axis=1, keepdims=True), 1)).astype(np.float32)
        return shares if isinstance(positions, Positions) else shares[0]

    def _scored(self, asked: Game | State | Positions) -> tuple[Floats, Masks]:
        positions = as_positions(asked)
        self.prepare(positions.rules)
        masks = positions.action_masks()
        return self.scores(positions, masks), masks


def best_legal(scores: NDArray[Any], masks: Masks) -> Ints:
    """The legal action with the highest score, and the lowest of equals."""
    # Huge weights can overflow; a legal action must still outrank a masked one.
    actions: Ints = np.where(masks, np.fmax(scores, -1e38), -np.inf).argmax(axis=1)
    return actions
