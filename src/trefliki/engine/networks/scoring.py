"""The forward pass of a scorer, which gives each legal move a logit.

Layer 0 reads the board, and layer 1 one move's block and squares. Their sum goes through the rest.
"""

import math

import numpy as np

from trefliki.arrays import Floats, Ints
from trefliki.compiling import compiled_in_place, inlined
from trefliki.compiling.vectors import WIDTH, larger, load, store
from trefliki.engine.encoding import write_blocks, write_board
from trefliki.engine.networks.layers import LINEAR, OUTPUTS, RELU, Network, dense, floor_of
from trefliki.engine.networks.seats import waits_for
from trefliki.engine.playing import Deciders, Tallies, Tapes, play_on
from trefliki.engine.rows import LEGAL, RANDOM_BITS, position_in
from trefliki.engine.sampling import drawn_action, exploring_action
from trefliki.rules.board import ACTIONS, PATH_SQUARES
from trefliki.rules.deciders import NO_ACTION
from trefliki.rules.observation import BLOCK_SIZE, BOARD_SIZE, IS_LEGAL, SIDE_SIZE, SOURCE, TARGET
from trefliki.rules.options import BareRules, PackedRules

# The rows of the units. The hidden layers take turns in rows 0 and 1.
_OBSERVATION, _MOVE, _BOARD, _SCORES = range(2, 6)
UNIT_ROWS = 6


@compiled_in_place
def score_rows(
    rows: Ints, numbers: Floats, shapes: Ints, units: Floats, bare: BareRules, scores: Floats
) -> None:
    for game in range(len(rows)):
        _score_moves(rows, game, Network(numbers, shapes, units), PackedRules(*bare))
        for action in range(ACTIONS):
            scores[game, action] = units[_SCORES, action]


@compiled_in_place
def play(
    rows: Ints,
    tapes: Tapes,
    tallies: Tallies | None,
    deciders: Deciders,
    games: Ints,
    seated: Ints,
    number: int,
    numbers: Floats,
    shapes: Ints,
    units: Floats,
    sampling: tuple[float, float] | None,
    bare: BareRules,
) -> bool:
    """For `play_seats`. `sampling` is a temperature and an epsilon. numba leaves a None out."""
    rules = PackedRules(*bare)
    for at in range(len(games)):
        game = games[at]
        while waits_for(number, rows, game, seated, rules):
            action = _score_moves(rows, game, Network(numbers, shapes, units), rules)
            if sampling is not None:
                action = _sampled(rows, game, units, action, *sampling)
            if not play_on(rows, tapes, tallies, deciders, game, action, rules):
                return False
    return True


@inlined
def _sampled(
    rows: Ints, game: int, units: Floats, best: int, temperature: float, epsilon: float
) -> int:
    """The action that `agents/sampling.py` would draw, once the moves are scored."""
    explored = exploring_action(rows, game, epsilon)
    if explored != NO_ACTION:
        return explored
    if not temperature:
        return best

    weights = (
        _weight(units, 0, best, temperature),
        _weight(units, 1, best, temperature),
        _weight(units, 2, best, temperature),
        _weight(units, 3, best, temperature),
    )
    return drawn_action(weights, rows[game, RANDOM_BITS])  # type: ignore[arg-type]


@inlined
def _weight(units: Floats, action: int, best: int, temperature: float) -> float:
    """An action's term of the softmax, beside 1 for the best one."""
    if action == best:
        return 1.0
    if not units[_OBSERVATION, BOARD_SIZE + BLOCK_SIZE * action + IS_LEGAL]:
        return 0.0
    lead = np.float64(units[_SCORES, best]) - np.float64(units[_SCORES, action])
    return math.exp(-lead / temperature) if lead >= 0 else 0.0  # Huge weights can give NaN.


@inlined
def _score_moves(rows: Ints, game: int, network: Network, rules: PackedRules) -> int:
    """Write each legal action's score to the units, and return the best action."""
    position = position_in(rows, game)
    observation = network.units[_OBSERVATION]
    write_board(observation, position, position.corner, rules)
    write_blocks(observation, position, rows[game, LEGAL], rules)
    dense(network, 0, _OBSERVATION, _BOARD, LINEAR)

    best = -1
    best_score = np.float32(0)
    for action in range(ACTIONS):
        block = BOARD_SIZE + BLOCK_SIZE * action
        if observation[block + IS_LEGAL]:
            score = _score_block(network, block)
            network.units[_SCORES, action] = score
            if best < 0 or score > best_score:
                best = action
                best_score = score
    return best


@inlined
def _score_block(network: Network, block: int) -> np.float32:
    units = network.units
    # After its block, a move has its two squares one-hot. A smaller layer does not read them.
    source = BLOCK_SIZE + int(units[_OBSERVATION, block + SOURCE] * PATH_SQUARES + 0.5)
    target = BLOCK_SIZE + SIDE_SIZE + int(units[_OBSERVATION, block + TARGET] * PATH_SQUARES + 0.5)
    store(units, (_MOVE, 0), load(units, (_OBSERVATION, block)))
    units[_MOVE, source] = 1
    units[_MOVE, target] = 1
    dense(network, 1, _MOVE, 0, LINEAR)
    units[_MOVE, source] = 0
    units[_MOVE, target] = 0

    for column in range(0, network.shapes[1, OUTPUTS], WIDTH):
        sums = load(units, (0, column)) + load(units, (_BOARD, column))
        store(units, (0, column), larger(sums, RELU))
    row = 0
    for layer in range(2, len(network.shapes)):
        dense(network, layer, row, 1 - row, floor_of(network, layer))
        row = 1 - row
    score: np.float32 = units[row, 0]
    return score
