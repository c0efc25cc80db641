"""A game as it was played: to keep, replay and analyse."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from trefliki.errors import RecordError
from trefliki.game.game import Game, opening_of
from trefliki.game.history import Throw, states_through
from trefliki.game.state import State
from trefliki.inputs.messages import shown
from trefliki.rules.board import Player
from trefliki.rules.options import Rules
from trefliki.rules.placement import Pawns
from trefliki.storage.files import PathLike, read_bytes, user_path, write_whole

SIZE_LIMIT = 1 << 20


@dataclass(frozen=True)
class Record:
    """The rules, who played, and every throw and move. Make one with `of` or `load`.

    Attributes:
        rules: The options of the game.
        names: Who played, one name for each player.
        throws: The game's `history`.
        winner: The player who won, or None if the game was not finished.
    """

    rules: Rules
    names: tuple[str, ...]
    throws: tuple[Throw, ...] = field(repr=False)
    winner: int | None
    _opening: tuple[Pawns, Player] = field(repr=False)
    _waiting_die: int = field(repr=False)  # 0 at the end, and where it stops before a throw.

    @classmethod
    def of(cls, game: Game, names: Iterable[str] | None = None) -> "Record":
        """The record of a game so far, finished or not.

        Args:
            game: The game, such as `env.unwrapped.game`.
            names: One for each player. By default they are the characters' own.
        """
        if not isinstance(game, Game):
            raise RecordError(f"Expected a Game, such as env.unwrapped.game, not {shown(game)}.")
        if game.winner is not None and not game.history:
            raise RecordError(
                "This game ended in a batch, which keeps no history. "
                "Take it out with batch.game(index) before its end, and play on from there."
            )
        opening = opening_of(game)
        return cls(
            rules=game.rules,
            names=_checked_names(names, game.rules),
            throws=game.history,
            winner=game.winner,
            _opening=(opening.pawns, opening.player),
            _waiting_die=game.die,
        )

    @classmethod
    def load(cls, path: PathLike) -> "Record":
        """Read a record, and check every throw of it against the rules.

        Args:
            path: A JSON file of up to 1 MiB.
        """
        return record_from(read_bytes(path, "record", SIZE_LIMIT, RecordError), str(path))

    def save(self, path: PathLike) -> None:
        """Write the record as JSON.

        Args:
            path: The file, which is replaced whole or not at all.
        """
        write_whole(user_path(path), bytes_of(self))

    def game(self, seed: int | None = None) -> Game:
        """The game where the record ends, with its history.

        Args:
            seed: Fixes any dice that are still to come.
        """
        [game] = deque(self._play_through(seed), maxlen=1)
        return game

    def replay(self) -> Iterator[Game]:
        """A game of its own before each move, and one more where the record ends."""
        return (game.copy() for game in self._play_through(0))

    def _play_through(self, seed: int | None) -> Iterator[Game]:
        """The same game again and again, as it stands before each move and at the end."""
        dice = [throw.die for throw in self.throws]
        if self._waiting_die:
            dice.append(self._waiting_die)
        game = Game(self.rules, seed, *self._opening, dice)
        for throw in self.throws:
            if throw.action is not None:
                yield game
                game.play(throw.action)
        yield game


def states_of(record: Record) -> list[State]:
    """The state before each throw, and the one that follows the last."""
    return states_through(State(record.rules, *record._opening), record.throws)


def last_state(record: Record) -> State:
    """Where the record ends, with its die if one was thrown."""
    state = states_of(record)[-1]
    return state.throw(record._waiting_die) if record._waiting_die else state


def record_until(game: Game, names: Iterable[str], throws: int) -> Record:
    """The record up to a throw that nobody has seen. Only unusable ones may follow in the game."""
    return replace(Record.of(game, names), throws=game.history[:throws], _waiting_die=0)


def waits_for_move(record: Record) -> bool:
    return record._waiting_die != 0


def record_from(content: bytes, source: str) -> Record:
    """The record that a file holds. `source` is what messages call the file."""
    from trefliki.game.record_file import parsed  # It loads pydantic.

    names, opening, throws, end = parsed(content, source)
    return Record(
        rules=opening.rules,
        names=_checked_names(names, opening.rules),
        throws=throws,
        winner=end.winner,
        _opening=(opening.pawns, opening.player),
        _waiting_die=end.die or 0,
    )


def bytes_of(record: Record) -> bytes:
    from trefliki.game.record_file import Content, text_of

    opening = State(record.rules, *record._opening)
    text = text_of(Content(record.names, opening, record.throws, last_state(record)))
    # A name made from a path may hold half a surrogate pair, which JSON can only escape.
    content = text.encode(errors="backslashreplace")
    if len(content) > SIZE_LIMIT:
        raise RecordError(
            f"This record would be over the limit of {SIZE_LIMIT // 1024:,} KiB, and could not be "
            "loaded again. Give it shorter names, or record from a later position."
        )
    return content


def _checked_names(names: Any, rules: Rules) -> tuple[str, ...]:
    if names is None:
        return rules.characters
    is_list = isinstance(names, Iterable) and not isinstance(names, str | Mapping)
    listed = tuple(names) if is_list else ()
    if len(listed) != rules.players or not all(isinstance(name, str) for name in listed):
        raise RecordError(
            f"names must be {rules.players} strings, one for each player, not {shown(names)}."
        )
    return listed
