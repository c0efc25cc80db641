"""What the server tells the page. Every pawn and move comes with its cells, ready to be drawn."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from trefliki.agents.judge import Judge
from trefliki.arena.analysis import Analysis
from trefliki.game.game import Game
from trefliki.game.history import Throw, legal_throws
from trefliki.game.record import Record, bytes_of, last_state, states_of
from trefliki.game.state import State
from trefliki.inputs.messages import printable
from trefliki.rules.board import PATH_SQUARES, YARD
from trefliki.rules.options import CHARACTERS, HOUSE_RULES, PRESETS, Rules, changed_options
from trefliki.view.geometry import CENTRE, PATHS, pawn_cells, place_of, route, yard_centre
from trefliki.view.pieces import COLOURS, PIECE_CELLS
from trefliki.view.scenery import BOARD_CELLS, RIBBON_DROP
from trefliki.web.live_game import Moment
from trefliki.web.obstacles import obstacle
from trefliki.web.seats import Seat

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
    rules = state.rules
    states = states_of(record)
    strangers = [seat for seat in seats if seat.agent and not seat.agent.was_trained_for(rules)]
    return {
        "id": game_id,
        "step": steps,
        "checksum": moment.checksum,
        "rules": asdict(rules),
        "corners": rules.corners,
        "names": record.names,
        "people": [seat.agent is None for seat in seats],
        "agents": [seat.label for seat in seats],
        "strangers": list(dict.fromkeys(seat.label for seat in strangers)),
        "pawns": pawn_cells(state),
        "progress": state.pawns,
        "player": state.player,
        "try": _try(state),
        "winner": state.winner,
        "moves": _moves(state),
        "obstacles": _obstacles(state, state.die),
        "throws": len(record.throws),
        "log": _played(record, states, first=-_THROWS_IN_THE_LOG),
        "study": study_address(states[-1], state.die),
        "record": bytes_of(record).decode(),
    }


def study_answer(turn: State, die: int | None, judge: Judge) -> Json:
    """Chances are every player's: after the throw if there is one, and after each move."""
    state = turn if die is None else turn.throw(die)
    after = judge.move_chances(state)
    return {
        "judge": judge.name,
        "chances": judge.chances(state),
        "moves": [move | {"chances": after[move["action"]]} for move in _moves(state)],
        "obstacles": _obstacles(turn, die),
        "address": study_address(turn, die),
    }


def analysis_answer(analysis: Analysis) -> Json:
    """`pawns`, `chances` and `studies` hold the start, and then an entry for each throw."""
    record = analysis.record
    rules = record.rules
    states = states_of(record)
    studies = [study_address(states[0])]
    for before, throw in zip(states[:-1], record.throws, strict=True):
        studies.append(study_address(before, throw.die))
    return {
        "rules": asdict(rules),
        "corners": rules.corners,
        "names": [printable(name) for name in record.names],
        "winner": record.winner,
        "judge": analysis.judge,
        "throws": _played(record, states),
        "pawns": [pawn_cells(state) for state in states],
        "progress": [state.pawns for state in states],
        "studies": studies,
        "study_end": study_address(states[-1], last_state(record).die),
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


def study_address(state: State, die: int | None = None) -> str | None:
    """Where the page studies a state before its throw, and the die. A finished game has none.

    It holds the whole state, as in `#study?0=41,-1&2=29,4&turn=0&die=6&misses=1&tries`: the pawns
    of each corner that plays, whose turn it is, and each house rule in force. position.js reads it.
    The die comes apart, because a state that has a usable one has forgotten its misses.
    """
    if state.winner is not None:
        return None
    corners = state.rules.corners
    parts = [
        f"{corner}={','.join(map(str, pawns))}"
        for corner, pawns in zip(corners, state.pawns, strict=True)
    ]
    parts.append(f"turn={corners[state.player]}")
    if die:
        parts.append(f"die={die}")
    if state.misses:
        parts.append(f"misses={state.misses}")
    parts += [name for name in changed_options(state.rules) if name in HOUSE_RULES]
    return "#study?" + "&".join(parts)


def _try(state: State) -> int | None:
    """Which of several tries for a six is due, if the thrower has several."""
    if state.die or state.winner is not None:
        return None
    has_several = state.misses > 0 or state.throw(1).misses > 0
    return state.misses + 1 if has_several else None


def _moves(state: State) -> list[Json]:
    return [_throw(throw, state.rules) for throw in legal_throws(state).values()]


def _obstacles(state: State, die: int | None) -> list[Json]:
    """Each of the thrower's pawns that cannot use the die, with the reason."""
    if die is None:
        return []
    own = state.pawns[state.player]
    return [
        {"pawn": pawn, "source": place_of(progress), "reason": reason}
        for pawn, progress in enumerate(own)
        if (reason := obstacle(progress, own, die, state.rules))
    ]


def _played(record: Record, states: Sequence[State], first: int = 0) -> list[Json]:
    """The throws from `first` on. `states` are the record's own."""
    throws = list(zip(states[:-1], record.throws, strict=True))
    return [
        _throw(throw, record.rules) | {"obstacles": _obstacles(before, throw.die)}
        for before, throw in throws[first:]
    ]


def _throw(throw: Throw, rules: Rules) -> Json:
    return throw._asdict() | {
        "source": None if throw.source is None else place_of(throw.source),
        "target": None if throw.target is None else place_of(throw.target),
        "route": route(throw, rules),
    }
