"""A game on the page. A `Game` throws ahead by itself; here each throw waits to be asked for."""

import sys
from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple, cast

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.asking import ask
from trefliki.errors import AgentError, IllegalActionError, TreflikiError
from trefliki.game.game import Game, opening_of
from trefliki.game.records.record import Record, record_until
from trefliki.game.state import State
from trefliki.support.messages import printable
from trefliki.support.reasons import with_reason

_SECONDS_IN_LINE = 1


class StaleStepError(TreflikiError):
    """A request was made for a moment that has passed."""


class Seat(NamedTuple):
    label: str | None  # The agent's. None seats a person.
    name: str
    agent: SeatedAgent | None = None


class Moment(NamedTuple):
    """All that the players have seen. Its state has a die only while a person picks a pawn."""

    steps: int
    state: State
    record: Record


class Sitting:
    """A game and who sits at it. `moment` can be read at any time, even while an agent thinks."""

    def __init__(self, game: Game, seats: Sequence[Seat], throws: int, is_thrown: bool) -> None:
        """So many of the game's `throws` have been seen, and perhaps the die that waits."""
        self._game, self.seats, self._stepping = game, seats, Lock()
        state = opening_of(game)
        for throw in game.history[:throws]:
            state = state.throw(throw.die)
            state = state if throw.action is None else state.play(throw.action)
        is_choosing = is_thrown and seats[game.player].agent is None
        # Counted as if it had been played here, so that a page that knew the game can go on.
        picks = sum(one.action is not None and not seats[one.player].agent for one in game.history)
        self._show(throws + picks + is_choosing, game.state if is_choosing else state, throws)

    def step(self, after: int, action: int | None) -> Moment:
        """Make the next throw, with its move if an agent threw, or else a person's move.

        `after` is the number of steps that the caller has seen, so no click counts twice.
        """
        # Requests that queue behind a slow agent would use up the server's threads.
        if not self._stepping.acquire(timeout=_SECONDS_IN_LINE):
            raise StaleStepError("An agent is still thinking. Ask again in a moment.")
        try:
            self._step(after, action)
            return self.moment
        finally:
            self._stepping.release()

    def _step(self, after: int, action: int | None) -> None:
        game, (steps, state, record) = self._game, self.moment
        if after != steps or state.winner is not None:
            raise StaleStepError("The game has moved on. Reload the page.")
        if (action is None) != (state.die is None):
            raise IllegalActionError("Pick a pawn." if state.die else "Throw the die first.")
        seen = len(record.throws)
        if seen < len(game.history):
            return self._show(steps + 1, state.throw(game.history[seen].die), seen + 1)
        if action is None:
            if self.seats[game.player].agent is None:
                return self._show(steps + 1, game.state, seen)
            action = pick_of(self.seats[game.player], game)
        state = game.state.play(action)
        game.play(action)
        return self._show(steps + 1, state, seen + 1)

    def _show(self, steps: int, state: State, throws: int) -> None:
        game, names = self._game, [seat.name for seat in self.seats]
        record = Record.of(game, names) if state.die else record_until(game, names, throws)
        self.moment = Moment(steps, state, record)


def pick_of(seat: Seat, game: Game) -> int:
    try:
        return ask(cast(SeatedAgent, seat.agent), game)
    except AgentError as problem:
        raise agent_failure(problem, seat.label) from problem


def agent_failure(problem: AgentError, label: str | None) -> AgentError:
    """The page gets the gist in its own language, and the console the whole of it."""
    print(printable(str(problem), 2000), file=sys.stderr)
    cause = problem.__cause__
    reason = "agentRaised" if cause else "agentRefused"
    return with_reason(
        AgentError(str(problem)), reason, agent=label, exception=type(cause).__name__
    )
