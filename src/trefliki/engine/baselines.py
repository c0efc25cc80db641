"""The four yardstick players. Their definitions never change.

They live beside the rules so that the batched engine can play them without leaving compiled code.
"""

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, lowest, lowest_after, without_lowest
from trefliki.engine.threats import pursuit, threat
from trefliki.game.actions import reaches_home, victim_of
from trefliki.game.board import START, Square, Squares, progress_of
from trefliki.game.dice import one_of
from trefliki.game.options import PackedRules
from trefliki.game.rules import Position, origin

RANDOM, RUNNER, GREEDY, HEURISTIC = range(4)
BASELINES = {"random": RANDOM, "runner": RUNNER, "greedy": GREEDY, "heuristic": HEURISTIC}


@inlined
def random_landing(legal: Squares, bits: int) -> Square:
    """A uniform pick among the legal moves, or 0 if there is none."""
    return lowest_after(legal, one_of(count(legal), bits))


@inlined
def baseline_landing(
    baseline: int, position: Position, legal: Squares, bits: int, rules: PackedRules
) -> Square:
    """The move that a baseline plays."""
    if baseline == RANDOM:
        return random_landing(legal, bits)
    best, best_score = 0, -(1 << 30)
    while legal:
        landing, legal = lowest(legal), without_lowest(legal)
        score = 0 if baseline == RUNNER else _score(baseline, position, landing, rules)
        # Moves come rearmost pawn first, so a tie goes to the lowest action.
        if score >= best_score:
            best, best_score = landing, score
    return best


@inlined
def _score(baseline: int, position: Position, landing: Square, rules: PackedRules) -> int:
    sides, corner, _, die = position
    pawn, enters, comes_home = origin(landing, die), landing == START, reaches_home(landing, die)
    source, target = progress_of(pawn), progress_of(landing)
    victim, victim_progress = victim_of(sides, landing)
    if baseline == GREEDY:
        return 1000 * (victim != 0) + 500 * comes_home + 250 * enters + source
    # The heuristic's score times 60, which makes it a whole number and its ties exact.
    return (
        (victim != 0) * (victim_progress + 12) * (60 if count(rules.seated) == 2 else 30)
        + 60 * 12 * (enters + comes_home)
        + 10 * threat(pursuit(sides, corner, pawn, rules)) * (source + 12)
        - 10 * threat(pursuit(sides, corner, landing, rules)) * (target + 12)
        + 6 * source
    )
