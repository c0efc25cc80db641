"""Why a pawn cannot use a throw. The rules are asked what would have to be different for it to."""

from collections.abc import Sequence

from trefliki.rules.board import SIX, START, YARD
from trefliki.rules.options import HOUSE_RULES, PackedRules, Rules, packed
from trefliki.rules.rules import landings


def obstacle(progress: int, own: Sequence[int], die: int, rules: Rules) -> str | None:
    """What stops the pawn at `progress` among its player's `own`, or None if it can move.

    That is the name of a house rule which demands another move, or else one of `startTaken`,
    `ownPawn`, `needsSix`, `overshoots` and `staysHome`.
    """
    in_force = packed(rules)
    if _can_move(progress, own, die, in_force):
        return None

    for name, option in HOUSE_RULES.items():
        switched_off = in_force._replace(**{name: int(option["choices"][0])})
        if _can_move(progress, own, die, switched_off):
            return name

    alone = [progress]
    if _can_move(progress, alone, die, in_force):
        return "startTaken" if progress == YARD else "ownPawn"
    if any(_can_move(progress, alone, face, in_force) for face in range(1, SIX + 1)):
        return "needsSix" if progress == YARD else "overshoots"
    return "staysHome"


def _can_move(progress: int, own: Sequence[int], die: int, rules: PackedRules) -> bool:
    side = sum(1 << pawn for pawn in own if pawn != YARD)
    landing = START if progress == YARD else 1 << (progress + die)
    return (landings(side, die, rules) & landing) != 0
