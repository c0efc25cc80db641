"""One game, played move by move."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, SupportsIndex

from trefliki.errors import IllegalActionError, PositionError, shown, whole_number
from trefliki.game.actions import action_of, landing_of, progress_of, victim_of
from trefliki.game.dice import STRIDE, Stream, draw, face, first_counter, lots, seed_key, whim
from trefliki.game.moves import (
    ACTIONS,
    CORNERS,
    SIX,
    Sides,
    has_won,
    landings,
    origin,
    play_throw,
    turned,
)
from trefliki.game.placement import Pawns, pawns_of, sides_of
from trefliki.game.rules import Rules, house_of


class Throw(NamedTuple):
    """A throw that has been played. The last four fields are None if it could not be used."""

    player: int
    die: int
    action: int | None = None
    source: int | None = None  # The pawn's progress before the move; -1 is the yard.
    target: int | None = None  # Its progress after the move.
    captured: int | None = None  # The player who lost a pawn, if any did.


class Position(NamedTuple):
    """A game at rest, in the words of `moves`. When it is over, `die` and `legal` are 0."""

    sides: Sides
    corner: int
    die: int
    legal: int


class Game:
    """A game of Trefliki. It always rests on a legal move: unusable throws are played through.

    Args:
        rules: The options. By default four players and the rule sheet.
        seed: Fixes the dice and the lot for the first throw.
        pawns: A position to start from: for each player, the progress of each pawn.
        first: The player who throws first, in place of the lot.
        dice: The first throws. The seeded die takes over after them.
    """

    _sides: Sides
    _corner: int
    _die: int
    _legal: int

    def __init__(
        self,
        rules: Rules | None = None,
        seed: int | Stream | None = None,
        pawns: Sequence[Sequence[int]] | None = None,
        first: int | None = None,
        dice: Iterable[int] = (),
    ) -> None:
        self._rules = rules = Rules() if rules is None else rules
        self._house = house_of(rules)
        stream = seed if isinstance(seed, Stream) else Stream(first_counter(seed_key(seed), 0))
        self._counter = stream.counter
        if first is None:
            first = lots(self._counter, rules.players)[0]
        corner = rules.corners[whole_number("first", first, 0, rules.players - 1, PositionError)]
        sides = (0, 0, 0, 0) if pawns is None else sides_of(pawns, rules)
        if not isinstance(dice, Iterable):
            raise PositionError(f"dice must be a list of throws such as [6, 3], not {shown(dice)}.")
        self._script = [whole_number("A die", die, 1, SIX, PositionError) for die in dice][::-1]
        self._log: list[tuple[Sides, int, int, int]] = []
        self._throw_until_usable(turned(sides, corner), corner, 0)

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def pawns(self) -> Pawns:
        """For each player, the progress of each pawn, falling. -1 is the yard."""
        return pawns_of(self._sides, self._corner, self._rules)

    @property
    def player(self) -> int:
        """Who must move; the winner once the game is over."""
        return self._rules.corners.index(self._corner)

    @property
    def die(self) -> int:
        """The throw that waits to be played; 0 once the game is over."""
        return self._die

    @property
    def winner(self) -> int | None:
        return None if self._legal else self.player

    @property
    def history(self) -> tuple[Throw, ...]:
        """Every throw played so far, the unusable ones too. The waiting one is `die`."""
        return tuple(self._described(*entry) for entry in self._log)

    def legal_actions(self) -> list[int]:
        """The legal actions, rising. Empty only when the game is over."""
        own, legal, die = self._sides[0], self._legal, self._die
        return [action for action in range(ACTIONS) if landing_of(own, legal, die, action)]

    def play(self, action: SupportsIndex) -> None:
        """Move a pawn, then throw on until somebody can move or the game is over."""
        if type(action) is not int:
            action = whole_number("An action", action, 0, ACTIONS - 1, IllegalActionError)
        sides, corner, die = self._sides, self._corner, self._die
        landing = landing_of(sides[0], self._legal, die, action)
        if not landing:
            raise IllegalActionError(self._refusal(action))
        self._log.append((sides, corner, die, landing))
        sides, corner, misses = play_throw(sides, corner, 0, die, landing, self._house)
        if has_won(sides[0], self._house):
            self._sides, self._corner, self._die, self._legal = sides, corner, 0, 0
        else:
            self._throw_until_usable(sides, corner, misses)

    def copy(self) -> "Game":
        """An independent game that continues with the same dice."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _script=self._script[:], _log=self._log[:])
        return twin

    __copy__ = copy

    def __repr__(self) -> str:
        if self.winner is not None:
            return f"<Game won by player {self.winner}: {self.pawns}>"
        return f"<Game: player {self.player} to play a {self.die} in {self.pawns}>"

    def _repr_png_(self) -> bytes:
        """The board, which a notebook shows."""
        from trefliki.view.picture import png

        return png(self)

    def _throw_until_usable(self, sides: Sides, corner: int, misses: int) -> None:
        house = self._house
        while True:
            if self._script:
                die = self._script.pop()
            else:
                die = face(draw(self._counter))
                self._counter += STRIDE
            if legal := landings(sides[0], die, house):
                self._sides, self._corner, self._die, self._legal = sides, corner, die, legal
                return
            self._log.append((sides, corner, die, 0))
            sides, corner, misses = play_throw(sides, corner, misses, die, 0, house)

    def _described(self, sides: Sides, corner: int, die: int, landing: int) -> Throw:
        player_at = self._rules.corners.index
        if not landing:
            return Throw(player_at(corner), die)
        corners_on = victim_of(sides, landing)[0]
        return Throw(
            player=player_at(corner),
            die=die,
            action=action_of(sides[0], landing, die),
            source=progress_of(origin(landing, die)),
            target=progress_of(landing),
            captured=player_at((corner + corners_on) % CORNERS) if corners_on else None,
        )

    def _refusal(self, action: int) -> str:
        if self.winner is not None:
            return f"The game is over: player {self.winner} has won. Start a new one."
        return (
            f"Action {action} is not legal for player {self.player} with a {self.die} and pawns "
            f"at {self.pawns[self.player]}. The legal actions are {self.legal_actions()}."
        )


# What the rest of the package needs of a game, kept off the class that users see.


def position_of(game: Game) -> Position:
    return Position(game._sides, game._corner, game._die, game._legal)


def opening_of(game: Game) -> tuple[Pawns, int]:
    """The `pawns` and `first` that the game started from."""
    sides, corner = game._log[0][:2] if game._log else position_of(game)[:2]
    return pawns_of(sides, corner, game.rules), game.rules.corners.index(corner)


def game_at(rules: Rules, position: Position, stream: Stream) -> Game:
    """A game without history that rests on a position, and throws on from `stream`."""
    game = object.__new__(Game)
    game._rules, game._house, game._counter = rules, house_of(rules), stream.counter
    game._script, game._log = [], []
    game._sides, game._corner, game._die, game._legal = position
    return game


def with_other_dice(game: Game) -> Game:
    """A copy that is safe to show to an agent, since it has other dice to come."""
    twin = game.copy()
    twin._script, twin._counter = [], draw(~game._counter)
    return twin


def whim_of(game: Game) -> int:
    """The chance that the batched engine would give a random player in this position."""
    # Scripted throws leave the counter where it is, and still need a fresh chance each.
    return whim(draw(game._counter - STRIDE * (1 + len(game._script))))
