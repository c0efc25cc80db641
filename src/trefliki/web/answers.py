"""What the server tells the page. Every pawn and move comes with its cells, ready to be drawn."""

from dataclasses import asdict
from typing import Any

from trefliki.errors import printable
from trefliki.game.game import Game, Throw, legal_moves
from trefliki.game.options import CHARACTERS, HOUSE_RULES, PRESETS, Rules
from trefliki.play.analysis import Analysis
from trefliki.view.geometry import CENTRE, pawn_cells, place_of, route, yard_centre
from trefliki.view.pieces import COLOURS, PIECE_CELLS
from trefliki.view.scenery import BOARD_CELLS, RIBBON_DROP
from trefliki.web.sitting import Sitting

Json = dict[str, Any]
_THROWS_IN_THE_LOG = 30


def setup_answer(agents: list[str]) -> Json:
    yards = pawn_cells(Game(Rules(len(CHARACTERS)), seed=0))
    corners = []
    for corner, character in enumerate(CHARACTERS):
        x, y = yard_centre(corner)
        corners.append(
            {
                "character": character,
                "colour": COLOURS[corner],
                "yard": yards[corner],
                "ribbon": (x, y + RIBBON_DROP),
            }
        )
    return {
        "agents": agents,
        "presets": {name: asdict(Rules.preset(name)) for name in PRESETS},
        "house_rules": {name: option["choices"] for name, option in HOUSE_RULES.items()},
        "board": {"cells": BOARD_CELLS, "centre": CENTRE, "piece": PIECE_CELLS},
        "corners": corners,
    }


def game_answer(game_id: str, sitting: Sitting) -> Json:
    """The game as far as its players have seen it: a die shows only once it has been thrown."""
    game, rules, throws = sitting.game, sitting.game.rules, sitting.throws
    moves = legal_moves(game).values() if sitting.choosing else ()
    return {
        "id": game_id,
        "step": sitting.steps,
        "rules": asdict(rules),
        "corners": rules.corners,
        "names": sitting.names,
        "people": [agent is None for agent in sitting.agents],
        "pawns": pawn_cells(game),
        "player": sitting.player,
        "winner": game.winner,
        "moves": [_throw(move, rules) for move in moves],
        "throws": len(throws),
        "log": [_throw(throw, rules) for throw in throws[-_THROWS_IN_THE_LOG:]],
    }


def analysis_answer(analysis: Analysis) -> Json:
    """`pawns` and `chances` hold the start, and then what follows each throw."""
    record, rules = analysis.record, analysis.record.rules
    games = record.replay()
    pawns = [pawn_cells(next(games))]
    for throw in record.throws:
        pawns.append(pawns[-1] if throw.action is None else pawn_cells(next(games)))
    return {
        "corners": rules.corners,
        "names": [printable(name) for name in record.names],
        "winner": record.winner,
        "judge": analysis.judge,
        "throws": [_throw(throw, rules) for throw in record.throws],
        "pawns": pawns,
        "chances": analysis.chances,
        "luck": analysis.luck,
        "given_away": analysis.given_away,
        "mistakes": [
            {"throw": mistake.throw, "better": _throw(mistake.better, rules), "cost": mistake.cost}
            for mistake in analysis.mistakes
        ],
    }


def _throw(throw: Throw, rules: Rules) -> Json:
    return throw._asdict() | {
        "source": None if throw.source is None else place_of(throw.source),
        "target": None if throw.target is None else place_of(throw.target),
        "route": route(throw, rules),
    }
