"""A game on the page. A `Game` throws ahead by itself; here each throw waits to be asked for."""

from collections.abc import Sequence

from trefliki.agents.agent import Competitor
from trefliki.agents.lineup import ask
from trefliki.errors import IllegalActionError, TreflikiError
from trefliki.game.game import Game, Throw


class StaleStepError(TreflikiError):
    """A request was made for a moment that has passed."""


class Sitting:
    """A game, who sits at it, and how much of it they have seen. A person's agent is None."""

    def __init__(
        self, game: Game, agents: Sequence[Competitor | None], names: Sequence[str]
    ) -> None:
        self.game, self.agents, self.names = game, agents, names
        self.steps = 0
        self.choosing = False  # A person has thrown, and must pick a pawn.
        self._throws_seen = 0

    @property
    def throws(self) -> tuple[Throw, ...]:
        return self.game.history[: self._throws_seen]

    @property
    def player(self) -> int:
        """Who throws or moves next; the winner once the game is over."""
        unusable = self.game.history[self._throws_seen :]
        return unusable[0].player if unusable else self.game.player

    def step(self, after: int, action: int | None) -> None:
        """Make the next throw, with its move if an agent threw, or else a person's move.

        `after` is the number of steps that the caller has seen, so no click counts twice.
        """
        game = self.game
        if after != self.steps or game.winner is not None:
            raise StaleStepError("The game has moved on. Reload the page.")
        if (action is not None) != self.choosing:
            raise IllegalActionError("Pick a pawn." if self.choosing else "Throw the die first.")
        if action is not None:
            game.play(action)
            self.choosing = False
        elif self._throws_seen == len(game.history):
            if (agent := self.agents[game.player]) is None:
                self.choosing = True
            else:
                game.play(ask(agent, game))
        self._throws_seen += not self.choosing
        self.steps += 1
