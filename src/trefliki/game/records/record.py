"""A game as it was played: to keep, replay and analyse."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from trefliki.errors import RecordError
from trefliki.game.board import Player
from trefliki.game.game import Game, Throw, opening_of
from trefliki.game.options import Rules
from trefliki.game.placement import Pawns
from trefliki.storage.files import PathLike, read_bytes, user_path, write_whole
from trefliki.support.messages import shown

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
    _opening: tuple[Pawns, Player] = field(repr=False)
    _waiting_die: int = field(repr=False)  # 0 at the end, and where it stops before a throw.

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
        listed = rules.characters if names is None else ()
        if isinstance(names, Iterable) and not isinstance(names, str | Mapping):
            listed = tuple(names)
        if len(listed) != rules.players or not all(isinstance(name, str) for name in listed):
            raise RecordError(
                f"names must be {rules.players} strings, one for each player, not {shown(names)}."
            )
        opening = opening_of(game)
        return cls(rules, listed, throws, game.winner, (opening.pawns, opening.player), game.die)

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
        if self._waiting_die:
            dice.append(self._waiting_die)
        return Game(self.rules, seed, *self._opening, dice)


def record_from(content: bytes, source: str) -> Record:
    """The record that a file holds. `source` is what messages call the file."""
    from trefliki.game.records.record_file import game_in  # It loads pydantic.

    game, names, before_throw = game_in(content, source)
    return (
        Record.of(game, names) if before_throw is None else record_until(game, names, before_throw)
    )


def record_until(game: Game, names: Iterable[str], throws: int) -> Record:
    """The record up to a throw that nobody has seen. Only unusable ones may follow in the game."""
    return replace(Record.of(game, names), throws=game.history[:throws], _waiting_die=0)


def waits_for_move(record: Record) -> bool:
    return record._waiting_die != 0


def bytes_of(record: Record) -> bytes:
    from trefliki.game.records.record_file import text_of

    # A name made from a path may hold half a surrogate pair, which JSON can only escape.
    text = text_of(record.game(0), record.names, len(record.throws), record._waiting_die)
    content = text.encode(errors="backslashreplace")
    if len(content) > SIZE_LIMIT:
        raise RecordError(
            f"This record would be over the limit of {SIZE_LIMIT // 1024:,} KiB, and could not be "
            "loaded again. Give it shorter names, or record from a later position."
        )
    return content
