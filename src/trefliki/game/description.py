"""A state in plain English, for a reader who has never seen the game."""

from trefliki.game.board import CORNER_GAP, TRACK_SQUARES, YARD, Player
from trefliki.game.options import HOUSE_RULES, Rules, changed_options
from trefliki.game.placement import Pawns


def rules_text(rules: Rules) -> str:
    lines = [
        f"This is Trefliki, a Ludo game for {rules.players} players with {rules.pawns} pawn(s) "
        "each.",
        "Each player counts squares from its own start: 0 to 39 are the shared track, and 40 to 43 "
        "its own home, where nobody else comes.",
        "A player throws one die and moves one pawn that far. Only a six brings a pawn from the "
        "yard onto square 0, and every six earns another throw.",
        "Pawns jump over each other, but never share a square. Landing on an opponent sends that "
        "pawn back to its yard. There are no safe squares.",
        "A pawn needs the exact throw for a free home square. Whoever first has all pawns home "
        "wins.",
    ]
    changed = changed_options(rules)
    lines += [
        f"House rule: {option['help']}" for name, option in HOUSE_RULES.items() if name in changed
    ]
    return "\n".join(
        lines if rules.move_in_home else [*lines, "A pawn in the home stays where it is."]
    )


def pawns_text(rules: Rules, pawns: Pawns, player: Player) -> str:
    """Everyone's pawns, with the others' also on the squares as `player` counts them."""
    lines = []
    for other in (*range(player, rules.players), *range(player)):
        shift = CORNER_GAP * (rules.corners[other] - rules.corners[player])
        places = [
            place_text(at)
            + (
                f" (your square {(at + shift) % TRACK_SQUARES})"
                if shift and 0 <= at < TRACK_SQUARES
                else ""
            )
            for at in pawns[other]
        ]
        who = (
            f"{rules.characters[other]}, starting on your square {shift % TRACK_SQUARES},"
            if shift
            else f"You are {rules.characters[other]}, and"
        )
        lines.append(f"{who} {'has' if shift else 'have'} pawns in: {', '.join(places)}.")
    return "\n".join(lines)


def place_text(progress: int) -> str:
    return (
        "the yard"
        if progress == YARD
        else f"{'home ' * (progress >= TRACK_SQUARES)}square {progress}"
    )
