"""The `Batch` on which the environments and the matches run."""

import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Doubles, Flags, Floats, Ints, Masks
from trefliki.engine.encoding import WRITERS, masks_of, observed
from trefliki.engine.engine import Engine, Lots
from trefliki.engine.playing import Deciders
from trefliki.engine.reading import write_results
from trefliki.engine.rows import (
    CAPTURES,
    DIE,
    GAME_ID,
    LEGAL,
    OPEN_COLUMNS,
    POSITION_COLUMNS,
    RANDOM_BITS,
    STREAM,
    TALLY_BITS,
    THROWS,
    position_at,
)
from trefliki.engine.sampling import seat_lots
from trefliki.engine.tree import read_tapes, taped_tallies
from trefliki.game.batch import Batch
from trefliki.game.game import Game, game_on
from trefliki.game.positions import Positions, positions_in
from trefliki.game.seeding import Seeds
from trefliki.game.set_up import SetUp
from trefliki.rules.board import ACTIONS
from trefliki.rules.deciders import NO_ACTION
from trefliki.rules.dice import one_of
from trefliki.rules.observation import SIZES
from trefliki.rules.options import Rules

FORFEIT = ACTIONS  # In the place of the action that a player failed to give.
# Checkpoints hold these columns of a game's row, with its deciders in the place of its id.
_STORED_COLUMNS = [*range(POSITION_COLUMNS), LEGAL, RANDOM_BITS, STREAM, THROWS, GAME_ID, CAPTURES]
_STORED_DECIDERS = _STORED_COLUMNS.index(GAME_ID)


class Transcript(NamedTuple):
    """One entry for each throw of some games, game by game."""

    games: Ints
    turns: Positions  # Before the throw.
    faces: Ints
    actions: Ints  # NO_ACTION where the move was forced, or there was none.

    def part(self, throws: Flags) -> "Transcript":
        return Transcript(
            self.games[throws], self.turns[throws], self.faces[throws], self.actions[throws]
        )

    def choices(self) -> "Transcript":
        """The throws after which there was a choice."""
        return self.part(self.actions != NO_ACTION)

    def thrown(self) -> Positions:
        return self.turns.throw(self.faces)


class SeatedBatch(Batch):
    """A batch in which baselines and forced moves play by themselves, and that can keep count.

    The cycle is `deal`, perhaps `place` or `arrange`, `seat`, and then `advance` again and again.
    A list of games is an int64 array of slots, without repeats. Nothing here is checked.
    """

    def __init__(
        self,
        rules: Rules,
        size: int,
        threads: int = 1,
        keeps_history: bool = False,
        counts_events: bool = False,
    ) -> None:
        self._run_on(Engine(rules, size, threads, keeps_history, counts_events))
        self.slots = self._engine.every_game
        self._openings = np.zeros((size if keeps_history else 0, OPEN_COLUMNS), np.int64)
        self._live: Game | None = None
        self._last_shown: dict[int, Game] = {}

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state)
        if self._live is not None:  # A `Game` is pickled as a value, with an engine of its own.
            self._live._follow(self._engine, self._live._opening)

    # Dealing.

    def seed(self, seed: Seeds, games: Ints) -> None:
        self._seeding.start(seed, games)

    def deal(self, games: Ints) -> Lots:
        """Set out the next game of the seed in some slots."""
        self._release_live_game()
        return self._seeding.deal_next(self._engine, games)

    def _release_live_game(self) -> None:
        """Whoever else still holds it keeps the game as it ended."""
        if self._live is not None:
            reference = weakref.ref(self._live)
            self._live = None
            if held := reference():
                held._detach()

    def deal_numbered(self, games: Ints, key: int, numbers: Ints) -> Lots:
        """Set out some games of a key. Those with the same number have the same dice."""
        self._seeding.keys[games] = key
        self._seeding.numbers[games] = numbers
        return self._engine.deal(games, self._seeding.keys, self._seeding.numbers)

    def place(self, games: Ints, openings: Positions, picks: Ints | None = None) -> None:
        """Let games that were just dealt begin from some positions, or from `picks` among them."""
        rows = openings._rows
        self._engine.place(games, rows if picks is None else rows.take(picks, axis=0))

    def arrange(self, game: int, set_up: SetUp) -> None:
        set_up.arrange(self._engine, game)

    # Playing.

    def decider_words(self, by_player: Ints) -> Deciders:
        """From (..., players) deciders to one word for each table, as `seat` takes them."""
        return self._engine.decider_words(by_player)

    def seat(self, games: Ints, words: Deciders) -> None:
        """Say who decides in games that are set out. Their histories begin here."""
        self._engine.deciders.put(games, words)
        if len(self._openings) and not self.is_live:
            self._openings[games] = self._rows[games, :OPEN_COLUMNS]

    def advance(self, games: Ints, actions: Ints | None = None, by_hand: bool = False) -> bool:
        """Play an action or NO_ACTION in some games, and on until each ends or asks somebody.

        Returns False, with nothing played, if any is illegal. A finished game takes action 0.
        `by_hand` stops a live game at every move, whoever is seated.
        """
        return self._engine.advance(games, actions, by_hand)

    def drawn_by_lot(self, choices: int) -> Ints:
        """(size,): a pick from `range(choices)` in each game, which uses up no dice."""
        return one_of(choices, self._rows[:, RANDOM_BITS])  # type: ignore[arg-type, return-value]

    def lots_by_player(self, games: Ints) -> Doubles:
        """(games, players): a number from 0 to 1 for each seat, which uses up no dice."""
        return seat_lots(self._rows, games, self._rules.players)

    # Looking.

    def for_movers(self, games: Ints) -> Positions:
        """Some games, as an agent is asked about them."""
        return positions_in(self._rules, self._rows[games, :OPEN_COLUMNS])

    def set_observers(self, games: Ints, players: Ints | int) -> None:
        """Show some games to these players from now on, in place of their movers."""
        if not len(self._observers):
            self._observers = np.zeros(len(self), np.int64)
        self._observers.put(games, self._engine.corners.take(players))

    def observed(
        self, encoding: str, allows_pass: bool = False, corners: Ints | None = None
    ) -> tuple[Floats, Masks]:
        """`observe` and `masks` in one pass, on the batch's threads."""
        observers = self._observers if corners is None else corners
        engine = self._engine
        return observed(self._rows, observers, encoding, engine.bare, allows_pass, engine.threads)

    def observed_alone(self, encoding: str, masks: Masks) -> Floats:
        """The same for a batch of one game, with `allows_pass`. It fills `masks`."""
        out = np.empty((1, SIZES[encoding]), np.float32)
        WRITERS[encoding](out, masks, self._rows, self._observers, True, self._engine.bare)
        observation: Floats = out[0]
        return observation

    def observed_in(self, games: Ints, encoding: str) -> tuple[Floats, Masks]:
        """The same for some games alone, with `allows_pass`."""
        observers = self._observers.take(games) if len(self._observers) else self._observers
        return observed(
            self._rows.take(games, axis=0), observers, encoding, self._engine.bare, True
        )

    def masks(self, allows_pass: bool = False, corners: Ints | None = None) -> Masks:
        """As `action_masks`, perhaps from other corners. To pass is action 0 without a move."""
        return masks_of(self._rows, self._observers if corners is None else corners, allows_pass)

    # Counting.

    def results(
        self, seats: Ints, win: float, loss: float, but: Ints
    ) -> tuple[Ints, Flags, Doubles]:
        """`winners`, `over`, and what each of (size, seats) players has earned by the result.

        The games in `but` count as running.
        """
        winners = np.empty(len(seats), np.int64)
        over = np.empty(len(seats), bool)
        rewards = np.zeros(seats.shape)
        write_results(winners, over, rewards, self._rows, seats, win, loss, but, self._engine.bare)
        return winners, over, rewards

    def captures(self) -> Ints:
        """(size, players): the captures that each player has made."""
        return _shares(self._rows[:, CAPTURES, None], self._engine.corners)

    def take_events(self, players: Ints, but: Ints) -> Ints:
        """(size, seats, EVENTS): the events of (size, seats) players since the last call.

        The games in `but` keep theirs for the next call.
        """
        tallies = cast(Ints, self._engine.tallies)
        events = _shares(tallies[:, None], self._engine.corners.take(players)[:, :, None])
        events[but] = 0
        kept = tallies[but]
        tallies.fill(0)
        tallies[but] = kept
        return events

    # History.

    def keep_history(self) -> None:
        """Of the games that are seated from now on."""
        if not self._engine.tapes.size:
            self._engine.lengthen_tapes()
            self._openings = np.zeros((len(self), OPEN_COLUMNS), np.int64)

    def go_live(self) -> None:
        """Let a `Game` follow the one game of this batch, which was just set out, to its end."""
        self._live = game_on(self._engine)

    def is_live_game_over(self) -> bool:
        return not self._rows.item(DIE)

    @property
    def is_live(self) -> bool:
        return self._live is not None

    def game_with_history(self, slot: int) -> Game:
        """The live game, or else a copy of one game with the same dice to come."""
        if self._live is not None:
            return self._live
        game = game_on(self._engine.alone(slot), position_at(self._openings, slot))
        earlier = self._last_shown.get(slot)
        if earlier is not None and earlier._rows.item(GAME_ID) == game._rows.item(GAME_ID):
            game._told = earlier._told  # So that only the latest throws have to be read.
        self._last_shown[slot] = game
        return game

    def transcript(self) -> Transcript:
        """A game that is not over was forfeited. It ends with its waiting throw, and FORFEIT."""
        forfeited = np.flatnonzero(~self.over)
        throws = self.throws
        tapes = self._engine.tapes
        tapes[forfeited, throws[forfeited]] = self._rows[forfeited, DIE]
        throws[forfeited] += 1

        games = np.repeat(self.slots, throws)
        turns, faces, actions = read_tapes(self._openings, tapes, games, self._engine.packed)
        actions[np.cumsum(throws)[forfeited] - 1] = FORFEIT
        return Transcript(games, positions_in(self._rules, turns), faces, actions)

    def event_rewards(self, transcript: Transcript, weights: Doubles) -> Doubles:
        """(throws, players): what each throw of the whole `transcript` earns by its events."""
        tallies = taped_tallies(transcript.turns._rows, self._engine.tapes, transcript.games)
        earned = np.zeros((len(tallies), self._rules.players))
        for event in np.flatnonzero(weights):
            earned += weights[event] * _shares(tallies[:, event, None], self._engine.corners)
        return earned

    # Checkpoints.

    def saved(self) -> dict[str, NDArray[Any]]:
        """The games in progress, and those to come."""
        rows = self._rows[:, _STORED_COLUMNS]
        rows[:, _STORED_DECIDERS] = self._engine.deciders
        arrays: dict[str, NDArray[Any]] = {"rows": rows}
        arrays["keys"] = self._seeding.keys
        arrays["numbers"] = self._seeding.numbers
        if self._engine.tallies is not None:
            arrays["events"] = self._engine.tallies
        if self._engine.tapes.size:
            arrays["tapes"] = self._engine.tapes
            arrays["openings"] = self._openings
        return arrays

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        engine = self._engine
        engine.rows[:, _STORED_COLUMNS] = arrays["rows"]
        engine.deciders[:] = arrays["rows"][:, _STORED_DECIDERS]
        engine.rows[:, GAME_ID] = engine.next_id + engine.every_game
        engine.next_id += len(self)
        self._seeding.keys[:] = arrays["keys"]
        self._seeding.numbers[:] = arrays["numbers"]
        self._seeding.started = True
        if self._engine.tallies is not None:
            self._engine.tallies[:] = arrays["events"]
        if "tapes" in arrays:
            self._engine.tapes = arrays["tapes"].copy()
            self._openings = arrays["openings"].copy()


def numbered_games(
    rules: Rules, key: int, numbers: Ints, threads: int = 1, keeps_history: bool = False
) -> tuple[SeatedBatch, Lots]:
    """Some games of a key, set out for a `Lineup` to play. Equal numbers have the same dice."""
    batch = SeatedBatch(rules, len(numbers), threads, keeps_history)
    return batch, batch.deal_numbered(batch.slots, key, numbers)


def _shares(tallies: Ints, corners: Ints) -> Ints:
    return (tallies >> (TALLY_BITS * corners)) & ((1 << TALLY_BITS) - 1)
