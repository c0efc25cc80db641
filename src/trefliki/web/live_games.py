"""The games that a server holds, by their ids, and the dice that it gives them."""

import hashlib
import secrets
from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock

from trefliki.errors import TreflikiError
from trefliki.game.game import Game
from trefliki.game.record import Record, bytes_of, waits_for_move
from trefliki.inputs.messages import with_reason
from trefliki.rules.dice import seed_key
from trefliki.rules.options import Rules
from trefliki.web.live_game import LiveGame
from trefliki.web.seats import Seat

MOST_GAMES = 200


class UnknownGameError(TreflikiError):
    """No live game has this id."""


class LiveGames:
    """Past `MOST_GAMES`, the one that has been left alone for longest ends."""

    def __init__(self, seed: int | None) -> None:
        self._seed = seed
        self._dealt = 0
        self._games: OrderedDict[str, LiveGame] = OrderedDict()
        self._lock = Lock()

    def __getitem__(self, game_id: str) -> LiveGame:
        with self._lock:
            if game_id not in self._games:
                gone = UnknownGameError("The server no longer has this game. Start a new one.")
                raise with_reason(gone, "gone")
            self._games.move_to_end(game_id)
            return self._games[game_id]

    def start(self, rules: Rules, seats: Sequence[Seat]) -> str:
        """Start a game, and return its id."""
        return self._add(LiveGame(Game(rules, self._next_seed()), seats), None)

    def resume(self, record: Record, seats: Sequence[Seat], game_id: str | None) -> str:
        """Go on with a record's game, and return its id. Of two with one id, the longer stays."""
        self._leave_earlier_dice(record)
        game = record.game(self._next_seed())
        return self._add(LiveGame(game, seats, len(record.throws), waits_for_move(record)), game_id)

    def _add(self, game: LiveGame, game_id: str | None) -> str:
        game_id = game_id or secrets.token_hex(12)
        with self._lock:
            if game_id not in self._games or _length(game) > _length(self._games[game_id]):
                self._games[game_id] = game
            if len(self._games) > MOST_GAMES:
                self._games.popitem(last=False)
        return game_id

    def _next_seed(self) -> int | None:
        """The first game is the seed's own, as in `trefliki play`."""
        with self._lock:
            number = self._dealt
            self._dealt += 1
            return seed_key(self._seed, f"game {number}") if number else self._seed

    def _leave_earlier_dice(self, record: Record) -> None:
        """The record may be from an earlier server with this seed, whose dice must not repeat."""
        digest = hashlib.sha256(bytes_of(record)).hexdigest()
        with self._lock:
            self._seed = seed_key(self._seed, f"after {digest}")


def _length(game: LiveGame) -> tuple[int, bool]:
    record = game.moment.record
    return len(record.throws), waits_for_move(record)
