"""Our own policy: one network scores each move from its block, and may see the board too."""

from typing import Any

import numpy as np

from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.policy import Policy
from trefliki.arrays import Floats, Ints, Masks
from trefliki.engine.engine import engine_of
from trefliki.engine.networks.layers import Stack
from trefliki.engine.networks.scoring import UNIT_ROWS, play, score_rows
from trefliki.engine.networks.seats import play_seats
from trefliki.engine.rows import rows_of
from trefliki.errors import AgentFileError
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import SeatedBatch
from trefliki.rules.observation import BLOCK_SIZE, BOARD_SIZE, SIDE_SIZE
from trefliki.rules.options import packed

# A scorer may also see the squares that a move leaves and reaches, each as one of 45.
SQUARES_SIZE = 2 * SIDE_SIZE


def sees_squares(file: AgentFile) -> bool:
    first_layer = file.weights.get("scorer.0.weight", np.empty(0))
    return first_layer.ndim == 2 and len(first_layer) > BLOCK_SIZE


class ScorerAgent(TrainedAgent, Policy):
    plays_compiled = True

    def __init__(self, file: AgentFile, name: str) -> None:
        super().__init__(file, name, ("features",))
        inputs = BLOCK_SIZE + SQUARES_SIZE if sees_squares(file) else BLOCK_SIZE
        layers = file.layers("scorer", inputs, 1)
        if len(layers) < 2:
            raise AgentFileError("its scorer has no hidden layer")

        width = len(layers[0].bias)
        if "board.0.weight" in file.weights:
            board, *_ = file.layers("board", BOARD_SIZE, width)
            self._stack = Stack([board, *layers])
        else:  # A layer without inputs adds nothing.
            blind = np.zeros((0, width), np.float32), np.zeros(width, np.float32)
            self._stack = Stack([blind, *layers])

    def logits(self, positions: Positions, masks: Masks) -> Floats:
        logits = np.zeros(masks.shape, np.float32)
        network = self._stack.arrays(UNIT_ROWS)
        score_rows(rows_of(positions), *network, packed(positions.rules)[:], logits)
        return logits

    def play_seats(
        self,
        batch: SeatedBatch,
        games: Ints,
        seated: Ints,
        number: int,
        sampling: tuple[float, float] | None = None,
    ) -> None:
        """`sampling` is a temperature and an epsilon."""

        def network() -> tuple[Any, ...]:
            return *self._stack.arrays(UNIT_ROWS), sampling

        play_seats(play, network, engine_of(batch), games, seated, number)
