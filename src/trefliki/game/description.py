"""A state in plain English, for a reader who has never seen the game."""

from trefliki.rules.board import CORNER_GAP, TRACK_SQUARES, YARD, Player
from trefliki.rules.options import HOUSE_RULES, Rules, changed_options
from trefliki.rules.placement import Pawns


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
    for name, option in HOUSE_RULES.items():
        if name in changed_options(rules):
            lines.append(f"House rule: {option['help']}")
    if not rules.move_in_home:
        lines.append("A pawn in the home stays where it is.")
    return "\n".join(lines)


def pawns_text(rules: Rules, pawns: Pawns, player: Player) -> str:
    """Everyone's pawns, with the others' also on the squares as `player` counts them."""
    own_places = ", ".join(map(place_text, pawns[player]))
    lines = [f"You are {rules.characters[player]}, and have pawns in: {own_places}."]
    for seats_on in range(1, rules.players):
        other = (player + seats_on) % rules.players
        start = CORNER_GAP * (rules.corners[other] - rules.corners[player]) % TRACK_SQUARES
        places = ", ".join(_opposing_place_text(progress, start) for progress in pawns[other])
        lines.append(
            f"{rules.characters[other]}, starting on your square {start}, has pawns in: {places}."
        )
    return "\n".join(lines)


def place_text(progress: int) -> str:
    if progress == YARD:
        return "the yard"
    return f"square {progress}" if progress < TRACK_SQUARES else f"home square {progress}"


def _opposing_place_text(progress: int, start: int) -> str:
    if not 0 <= progress < TRACK_SQUARES:
        return place_text(progress)
    return f"{place_text(progress)} (your square {(progress + start) % TRACK_SQUARES})"
