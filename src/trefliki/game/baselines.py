"""The four yardstick players. Their definitions never change.

They live beside the rules so that the batched engine can play them without leaving compiled code.
"""

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, lowest, without_lowest
from trefliki.game.actions import captures, progress_of, victim_of
from trefliki.game.dice import one_of
from trefliki.game.moves import HOME, START, TRACK, House, Sides, origin
from trefliki.game.threats import threat

RANDOM, RUNNER, GREEDY, HEURISTIC = range(4)
BASELINES = {"random": RANDOM, "runner": RUNNER, "greedy": GREEDY, "heuristic": HEURISTIC}


@inlined
def random_landing(legal: int, whim: int) -> int:
    """A uniform pick among the legal moves, or 0 if there is none. It has no loop to vectorise."""
    skipped = one_of(count(legal), whim)
    legal &= legal - int(skipped > 0)
    legal &= legal - int(skipped > 1)
    legal &= legal - int(skipped > 2)
    return lowest(legal)


@inlined
def baseline_landing(
    baseline: int, sides: Sides, corner: int, die: int, legal: int, whim: int, house: House
) -> int:
    """The move that a baseline plays."""
    if baseline == RANDOM:
        return random_landing(legal, whim)
    best, best_score = 0, -(1 << 30)
    while legal:
        landing = lowest(legal)
        legal = without_lowest(legal)
        score = 0
        if baseline == GREEDY:
            score = _greedy_score(sides, landing, die)
        elif baseline == HEURISTIC:
            score = _heuristic_score(sides, corner, landing, die, house)
        # Moves come rearmost pawn first, so a tie goes to the lowest action.
        if score >= best_score:
            best, best_score = landing, score
    return best


@inlined
def _reaches_home(landing: int, die: int) -> bool:
    return (landing & HOME != 0) & (origin(landing, die) & TRACK != 0)


@inlined
def _greedy_score(sides: Sides, landing: int, die: int) -> int:
    return (
        1000 * captures(sides, landing)
        + 500 * _reaches_home(landing, die)
        + 250 * (landing == START)
        + progress_of(origin(landing, die))
    )


@inlined
def _heuristic_score(sides: Sides, corner: int, landing: int, die: int, house: House) -> int:
    """The heuristic's score times 60, which makes it a whole number and its ties exact."""
    pawn = origin(landing, die)
    source, target = progress_of(pawn), progress_of(landing)
    victim, victim_progress = victim_of(sides, landing)
    capture_weight = 60 if count(house.seated) == 2 else 30
    return (
        (victim != 0) * (victim_progress + 12) * capture_weight
        + 60 * 12 * (landing == START)
        + 60 * 12 * _reaches_home(landing, die)
        + 10 * threat(sides, corner, pawn, house) * (source + 12)
        - 10 * threat(sides, corner, landing, house) * (target + 12)
        + 6 * source
    )
