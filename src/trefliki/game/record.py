"""A game as it was played: to keep, replay and analyse."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from trefliki.errors import RecordError, shown
from trefliki.files import PathLike, decode, read_bytes, user_path, write_whole
from trefliki.game.game import Game, Throw, opening_of
from trefliki.game.placement import Pawns
from trefliki.game.record_file import checked_names, game_in, text_of
from trefliki.game.rules import Rules

SIZE_LIMIT = 1 << 20


@dataclass(frozen=True)
class Record:
    """The rules, who played, and every throw and move. Make one with `of` or `load`.

    Attributes:
        rules: The options of the game.
        names: Who played, one name for each player.
        throws: The game's `history`.
        winner: None if the game was not finished.
    """

    rules: Rules
    names: tuple[str, ...]
    throws: tuple[Throw, ...] = field(repr=False)
    winner: int | None
    _opening: tuple[Pawns, int] = field(repr=False)
    _waiting_die: int = field(repr=False)

    @classmethod
    def of(cls, game: Game, names: Iterable[str] | None = None) -> "Record":
        """The game so far, finished or not. The names are the characters' own by default."""
        if not isinstance(game, Game):
            raise RecordError(f"Expected a Game, such as env.unwrapped.game, not {shown(game)}.")
        throws, rules = game.history, game.rules
        if game.winner is not None and not throws:
            raise RecordError(
                "This game ended in a batch, which keeps no history. "
                "Take it out with batch.game(index) before its end, and play on from there."
            )
        names = rules.characters if names is None else checked_names(names, rules)
        return cls(rules, names, throws, game.winner, opening_of(game), game.die)

    @classmethod
    def load(cls, path: PathLike) -> "Record":
        """Read a record of up to 1 MiB, and check every throw of it against the rules."""
        return record_from(read_bytes(path, "record", SIZE_LIMIT, RecordError), str(path))

    def save(self, path: PathLike) -> None:
        write_whole(user_path(path), bytes_of(self))

    def game(self, seed: int | None = None) -> Game:
        """The game where the record ends, with its history. `seed` fixes any dice still to come."""
        game = self._start(seed)
        for throw in self.throws:
            if throw.action is not None:
                game.play(throw.action)
        return game

    def replay(self) -> Iterator[Game]:
        """A game of its own before each move, and one more where the record ends."""
        game = self._start(0)
        for throw in self.throws:
            if throw.action is not None:
                yield game.copy()
                game.play(throw.action)
        yield game

    def _start(self, seed: int | None) -> Game:
        dice = [throw.die for throw in self.throws]
        if self.winner is None:
            dice.append(self._waiting_die)
        return Game(self.rules, seed, *self._opening, dice)


def record_from(content: bytes, source: str) -> Record:
    """The record that a file holds. `source` is what messages call the file."""
    return Record.of(*game_in(decode(content, source, RecordError), source))


def bytes_of(record: Record) -> bytes:
    # A name made from a path may hold half a surrogate pair, which JSON can only escape.
    content = text_of(record.game(0), record.names).encode(errors="backslashreplace")
    if len(content) > SIZE_LIMIT:
        raise RecordError(
            f"This record would be over the limit of {SIZE_LIMIT // 1024:,} KiB, and could not be "
            "loaded again. Give it shorter names, or record from a later position."
        )
    return content
