"""Every throw of some deals. The engine keeps no history, so they are replayed from their dice."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.arena.match import Deals
from trefliki.compiling import compiled
from trefliki.compiling.bits import without_lowest
from trefliki.game.actions import landing_of
from trefliki.game.dice import STRIDE, draw, face, first_counter, whim
from trefliki.game.moves import CORNERS, House, has_won, landings, play_throw
from trefliki.game.rows import CORNER, DIE, LEGAL, OPEN_COLUMNS, OWN, WHIM, Ints

NO_CHOICE = -1


class Transcript(NamedTuple):
    """One entry for each throw, game by game."""

    games: Ints
    rows: Ints  # The position, as `Positions` holds it.
    misses: Ints
    actions: Ints  # NO_CHOICE where the move was forced, or there was none.

    def part(self, throws: NDArray[np.bool_]) -> "Transcript":
        return Transcript(*(column[throws] for column in self))


def play_transcribed(deals: Deals) -> Transcript:
    games, actions = [np.empty(0, np.int64)], [np.empty(0, np.int64)]

    def note(agent: int, asked: Ints, answers: Ints) -> None:
        games.append(asked)
        actions.append(answers.copy())  # A user's agent may fill the same array again.

    deals.play(note)
    engine = deals.engine
    choices = np.concatenate(actions)[np.argsort(np.concatenate(games), kind="stable")]
    throws = np.repeat(engine.every_game, engine.throws())
    starters = engine.corners[deals.firsts]
    replayed = _replay(deals.match.key, deals.numbers, starters, choices, len(throws), engine.house)
    return Transcript(throws, *replayed)


@compiled
def _replay(
    key: int, numbers: Ints, starters: Ints, choices: Ints, throws: int, house: House
) -> tuple[Ints, Ints, Ints]:
    rows = np.empty((throws, OPEN_COLUMNS), np.int64)
    missed, actions = np.empty(throws, np.int64), np.full(throws, NO_CHOICE)
    at = chosen = 0
    for game in range(len(numbers)):
        counter = first_counter(key, numbers[game])
        sides, corner, misses = (0, 0, 0, 0), starters[game], 0
        while not has_won(sides[0], house):
            drawn = draw(counter)
            die = face(drawn)
            landing = legal = landings(sides[0], die, house)
            if without_lowest(legal):
                actions[at] = choices[chosen]
                landing = landing_of(sides[0], legal, die, actions[at])
                chosen += 1
            for side in range(CORNERS):
                rows[at, OWN + side] = sides[side]
            rows[at, CORNER], rows[at, DIE], rows[at, LEGAL] = corner, die, legal
            rows[at, WHIM], missed[at] = whim(drawn), misses
            sides, corner, misses = play_throw(sides, corner, misses, die, landing, house)
            counter += STRIDE
            at += 1
    return rows, missed, actions
