"""What the server tells the page. Every pawn and move comes with its cells, ready to be drawn."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from trefliki.agents.judge import Judge
from trefliki.arena.analysis import Analysis
from trefliki.game.board import PATH_SQUARES, YARD
from trefliki.game.game import Game
from trefliki.game.history import Throw
from trefliki.game.options import CHARACTERS, HOUSE_RULES, PRESETS, Rules
from trefliki.game.records.record import bytes_of
from trefliki.game.state import State
from trefliki.support.messages import printable
from trefliki.view.geometry import CENTRE, PATHS, pawn_cells, place_of, route, yard_centre
from trefliki.view.pieces import COLOURS, PIECE_CELLS
from trefliki.view.scenery import BOARD_CELLS, RIBBON_DROP
from trefliki.web.sitting import Moment, Seat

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
                "path": PATHS[corner],
                "ribbon": (x, y + RIBBON_DROP),
            }
        )
    return {
        "agents": agents,
        "presets": {name: asdict(Rules.preset(name)) for name in PRESETS},
        "house_rules": {name: option["choices"] for name, option in HOUSE_RULES.items()},
        "board": {"cells": BOARD_CELLS, "centre": CENTRE, "piece": PIECE_CELLS},
        "corners": corners,
        "places": [place_of(progress) for progress in range(YARD, PATH_SQUARES)],
    }


def game_answer(game_id: str, seats: Sequence[Seat], moment: Moment) -> Json:
    """The game as far as its players have seen it: a die shows only once it has been thrown."""
    steps, state, record = moment
    rules, throws = state.rules, record.throws
    return {
        "id": game_id,
        "step": steps,
        "rules": asdict(rules),
        "corners": rules.corners,
        "names": record.names,
        "people": [seat.agent is None for seat in seats],
        "agents": [seat.label for seat in seats],
        "strangers": [
            *{
                seat.label: 0
                for seat in seats
                if seat.agent and not seat.agent.was_trained_for(rules)
            }
        ],
        "pawns": pawn_cells(state),
        "progress": state.pawns,
        "player": state.player,
        "try": _try(state),
        "winner": state.winner,
        "moves": _moves(state),
        "throws": len(throws),
        "log": [_throw(throw, rules) for throw in throws[-_THROWS_IN_THE_LOG:]],
        "record": bytes_of(record).decode(),
    }


def study_answer(state: State, judge: Judge) -> Json:
    """Chances are every player's: as the state stands, and after each move."""
    after = judge.move_chances(state)
    return {
        "judge": judge.name,
        "chances": judge.chances(state),
        "moves": [move | {"chances": after[move["action"]]} for move in _moves(state)],
    }


def analysis_answer(analysis: Analysis) -> Json:
    """`pawns` and `chances` hold the start, and then what follows each throw."""
    record, rules = analysis.record, analysis.record.rules
    games = record.replay()
    states = [next(games).state]
    for throw in record.throws:
        states.append(states[-1] if throw.action is None else next(games).state)
    return {
        "rules": asdict(rules),
        "corners": rules.corners,
        "names": [printable(name) for name in record.names],
        "winner": record.winner,
        "judge": analysis.judge,
        "throws": [_throw(throw, rules) for throw in record.throws],
        "pawns": [pawn_cells(state) for state in states],
        "progress": [state.pawns for state in states],
        "chances": analysis.chances,
        "luck": analysis.luck,
        "given_away": analysis.given_away,
        "mistakes": [
            {"throw": mistake.throw, "better": _throw(mistake.better, rules), "cost": mistake.cost}
            for mistake in analysis.mistakes
        ],
        "record": bytes_of(record).decode(),
        "saved": analysis.to_json(),
    }


def _try(state: State) -> int | None:
    """Which of several tries for a six is due, if the thrower has several."""
    if state.die or state.winner is not None:
        return None
    return state.misses + 1 if state.misses or state.throw(1).misses else None


def _moves(state: State) -> list[Json]:
    return [
        _throw(Throw(state.player, state.die or 0, *move), state.rules) for move in state.moves()
    ]


def _throw(throw: Throw, rules: Rules) -> Json:
    return throw._asdict() | {
        "source": None if throw.source is None else place_of(throw.source),
        "target": None if throw.target is None else place_of(throw.target),
        "route": route(throw, rules),
    }
