"""A game on the page. A `Game` throws ahead by itself; here each throw waits to be asked for."""

import zlib
from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple

from trefliki.errors import IllegalActionError, TreflikiError
from trefliki.game.game import Game, opening_of
from trefliki.game.history import after_throw, states_through
from trefliki.game.positions import as_positions
from trefliki.game.record import Record, record_until
from trefliki.game.state import State
from trefliki.web.seats import Seat

_SECONDS_IN_LINE = 1


class StaleStepError(TreflikiError):
    """A request was made for a moment that has passed."""


class Moment(NamedTuple):
    """All that the players have seen. Its state has a die only while a person picks a pawn."""

    steps: int  # One for each throw, and one more for each move of a person.
    state: State
    record: Record

    @property
    def checksum(self) -> int:
        """It tells two lines of play apart, which browsers may have after a restart."""
        return zlib.crc32(repr((self.record.throws, self.state.die)).encode())


class LiveGame:
    """A game and who sits at it. `moment` can be read at any time, even while an agent thinks."""

    def __init__(
        self, game: Game, seats: Sequence[Seat], throws_seen: int = 0, is_thrown: bool = False
    ) -> None:
        """`is_thrown` says that the die which follows those throws has been seen as well."""
        self.seats = seats
        self._game = game
        self._stepping = Lock()

        # Steps are counted as if it had been played here, so that a page that knew it can go on.
        seen = game.history[:throws_seen]
        picks = sum(throw.action is not None and self._is_person(throw.player) for throw in seen)
        if is_thrown and self._is_person(game.player):
            self._show_choice(throws_seen + picks + 1)
        else:
            state = states_through(opening_of(game), seen)[-1]
            self._show_turn(throws_seen + picks, state, throws_seen)

    def step(self, after: int, action: int | None, checksum: int | None = None) -> Moment:
        """Make the next throw, with its move if an agent threw, or else a person's move.

        `after` and `checksum` are of the moment that the caller sees, so no click counts twice.
        """
        # Requests that queue behind a slow agent would use up the server's threads.
        if not self._stepping.acquire(timeout=_SECONDS_IN_LINE):
            raise StaleStepError("An agent is still thinking. Ask again in a moment.")
        try:
            self._check_step(after, action, checksum)
            if action is None:
                self._throw()
            else:
                self._play(action)
            return self.moment
        finally:
            self._stepping.release()

    def _check_step(self, after: int, action: int | None, checksum: int | None) -> None:
        state = self.moment.state
        is_current = after == self.moment.steps and checksum in (None, self.moment.checksum)
        if not is_current or state.winner is not None:
            raise StaleStepError("The game has moved on. Reload the page.")
        if state.die and action is None:
            raise IllegalActionError("Pick a pawn.")
        if not state.die and action is not None:
            raise IllegalActionError("Throw the die first.")

    def _throw(self) -> None:
        game = self._game
        steps, state, record = self.moment
        seen = len(record.throws)
        if seen < len(game.history):  # Nobody can use it, so the game has played it already.
            self._show_turn(steps + 1, after_throw(state, game.history[seen]), seen + 1)
        elif self._is_person(game.player):
            self._show_choice(steps + 1)
        else:
            self._play(self.seats[game.player].pick(game))

    def _play(self, action: int) -> None:
        steps, _, record = self.moment
        afterstate = self._game.state.play(action)
        self._game.play(action)
        self._show_turn(steps + 1, afterstate, len(record.throws) + 1)
        if afterstate.winner is not None:
            self._release_agents()

    def _release_agents(self) -> None:
        """Those with memory are shown the finished game."""
        game_id = as_positions(self._game).game_ids.item()
        for player, seat in enumerate(self.seats):
            if seat.agent is not None:
                seat.agent.end_game(game_id, player, self._game)

    def _show_turn(self, steps: int, before_throw: State, throws_seen: int) -> None:
        record = record_until(self._game, self._names, throws_seen)
        self.moment = Moment(steps, before_throw, record)

    def _show_choice(self, steps: int) -> None:
        self.moment = Moment(steps, self._game.state, Record.of(self._game, self._names))

    def _is_person(self, player: int) -> bool:
        return self.seats[player].agent is None

    @property
    def _names(self) -> list[str]:
        return [seat.name for seat in self.seats]
