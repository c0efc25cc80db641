"""Our own policy: one network scores each move from its block, and may see the board too."""

import numpy as np

from trefliki.agents.agent import Policy
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.compiling import compiled_in_place, inlined
from trefliki.compiling.vectors import WIDTH, larger, like, load, store
from trefliki.engine.encoding import (
    BLOCK_SIZE,
    BOARD_SIZE,
    FEATURES_SIZE,
    SIDE_SIZE,
    write_observation,
)
from trefliki.engine.engine import Engine
from trefliki.engine.networks.layers import NO_FLOOR, OUTPUTS, Stack, dense, finish
from trefliki.engine.networks.seats import play_with, waits_for
from trefliki.engine.playing import SEATED, Tallies, Tapes, play_on
from trefliki.engine.rows import LEGAL, position_in
from trefliki.errors import AgentFileError
from trefliki.game.board import ACTIONS, PATH_SQUARES
from trefliki.game.options import PackedRules, packed
from trefliki.game.positions import Positions, rows_of
from trefliki.support.arrays import Floats, Ints, Masks

# A scorer may also see the squares that a move leaves and reaches, each as one of 45.
FROM_AND_TO = slice(4, 6)
SQUARES_SIZE = 2 * SIDE_SIZE

_FROM = FROM_AND_TO.start
_SEEN, _MOVE, _BOARD, _SCORES = range(2, 6)  # Rows to work in, after the two of `finish`.


def sees_squares(file: AgentFile) -> bool:
    return file.weights.get("scorer.0.weight", np.empty(0)).shape[:1] > (BLOCK_SIZE,)


class ScorerAgent(TrainedAgent, Policy):
    plays_inside = True

    def __init__(self, file: AgentFile, name: str) -> None:
        super().__init__(file, name, ("features",))
        layers = file.layers("scorer", BLOCK_SIZE + SQUARES_SIZE * sees_squares(file), 1)
        if len(layers) < 2:
            raise AgentFileError("its scorer has no hidden layer")
        width = len(layers[0][1])
        # The board's layer goes first. One without inputs adds nothing.
        board = np.zeros((0, width), np.float32), np.zeros(width, np.float32)
        if "board.0.weight" in file.weights:
            board = file.layers("board", BOARD_SIZE, width)[0]
        self._stack = Stack([board, *layers])

    def scores(self, positions: Positions, masks: Masks) -> Floats:
        scores = np.zeros(masks.shape, np.float32)
        _score_rows(rows_of(positions), *self._arrays(), packed(positions.rules), scores)
        return scores

    def play_inside(self, engine: Engine, games: Ints, seated: Ints, number: int) -> None:
        play_with(_play, self._arrays, engine, games, seated, number)

    def _arrays(self) -> tuple[Floats, Ints, Floats]:
        return self._stack.arrays(_SCORES + 1)


@inlined
def _score(
    rows: Ints, game: int, numbers: Floats, shapes: Ints, units: Floats, rules: PackedRules
) -> int:
    """Write each legal action's score to `units[_SCORES]`, and return the best action."""
    position, seen = position_in(rows, game), units[_SEEN]
    for column in range(0, FEATURES_SIZE, WIDTH):
        store(seen, column, like(seen, 0))
    write_observation(seen, position, rows[game, LEGAL], position.corner, True, rules)
    dense(numbers, shapes, 0, units, _SEEN, 0, _BOARD, NO_FLOOR)
    best, best_score = -1, np.float32(0)
    for action in range(ACTIONS):
        block = BOARD_SIZE + BLOCK_SIZE * action
        if seen[block]:
            store(units, (_MOVE, 0), load(seen, block))
            left = BLOCK_SIZE + int(seen[block + _FROM] * PATH_SQUARES + 0.5)
            reached = BLOCK_SIZE + SIDE_SIZE + int(seen[block + _FROM + 1] * PATH_SQUARES + 0.5)
            units[_MOVE, left] = units[_MOVE, reached] = 1
            dense(numbers, shapes, 1, units, _MOVE, 0, 0, NO_FLOOR)
            units[_MOVE, left] = units[_MOVE, reached] = 0
            for column in range(0, shapes[1, OUTPUTS], WIDTH):
                store(
                    units,
                    (0, column),
                    larger(load(units, (0, column)) + load(units, (_BOARD, column)), 0),
                )
            units[_SCORES, action] = score = units[finish(numbers, shapes, 2, units), 0]
            if best < 0 or score > best_score:
                best, best_score = action, score
    return best


@compiled_in_place
def _score_rows(
    rows: Ints, numbers: Floats, shapes: Ints, units: Floats, rules: PackedRules, scores: Floats
) -> None:
    for game in range(len(rows)):
        _score(rows, game, numbers, shapes, units, rules)
        for action in range(ACTIONS):
            scores[game, action] = units[_SCORES, action]


@compiled_in_place
def _play(
    rows: Ints,
    tapes: Tapes,
    tallies: Tallies,
    games: Ints,
    seated: Ints,
    number: int,
    numbers: Floats,
    shapes: Ints,
    units: Floats,
    rules: PackedRules,
) -> bool:
    for at in range(len(games)):
        while waits_for(number, rows, games[at], seated, rules):
            action = _score(rows, games[at], numbers, shapes, units, rules)
            if not play_on(rows, tapes, tallies, games[at], action, SEATED, rules):
                return False
    return True
