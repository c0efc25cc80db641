"""Policy networks that play from an agent file, without torch."""

import numpy as np

from trefliki.agents.agent import Policy
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.layers import forward
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.errors import AgentFileError, shown
from trefliki.game.board import ACTIONS, PATH_SQUARES
from trefliki.game.engine.rows import Floats
from trefliki.game.observation.encoding import BLOCK_SIZE, BOARD_SIZE, SIDE_SIZE, SIZES, Masks
from trefliki.game.positions import Positions

# A scorer may also see the squares that a move leaves and reaches, each as one of 45.
FROM_AND_TO = slice(4, 6)
SQUARES_SIZE = 2 * SIDE_SIZE
_ONE_HOT = np.eye(SIDE_SIZE, dtype=np.float32)


class MlpAgent(TrainedAgent, Policy):
    """SB3's stock `MlpPolicy`: the whole observation in, four scores out."""

    def __init__(self, file: AgentFile, name: str) -> None:
        super().__init__(file, name, tuple(SIZES))
        self._layers = file.layers("policy", SIZES[file.encoding], ACTIONS)
        self._activation = file.settings.get("activation", "")
        if self._activation not in ("relu", "tanh"):
            raise AgentFileError(f"its activation {shown(self._activation)} is not relu or tanh")

    def scores(self, positions: Positions, masks: Masks) -> Floats:
        return forward(positions.observe(self.file.encoding), self._layers, self._activation)


def sees_squares(file: AgentFile) -> bool:
    return file.weights.get("scorer.0.weight", np.empty(0)).shape[:1] > (BLOCK_SIZE,)


class ScorerAgent(TrainedAgent, Policy):
    """Our own policy: one network scores each move from its block, and may see the board too."""

    def __init__(self, file: AgentFile, name: str) -> None:
        super().__init__(file, name, ("features",))
        self._sees_squares = sees_squares(file)
        inputs = BLOCK_SIZE + SQUARES_SIZE * self._sees_squares
        self._first, *self._rest = file.layers("scorer", inputs, 1)
        if not self._rest:
            raise AgentFileError("its scorer has no hidden layer")
        sees_board = "board.0.weight" in file.weights
        self._board = sees_board and file.layers("board", BOARD_SIZE, self._first.outputs)[0]

    def scores(self, positions: Positions, masks: Masks) -> Floats:
        observations = positions.observe("features")
        games, actions = np.nonzero(masks)
        blocks = observations[:, BOARD_SIZE:].reshape(-1, ACTIONS, BLOCK_SIZE)[games, actions]
        if self._sees_squares:
            squares = np.rint(blocks[:, FROM_AND_TO] * PATH_SQUARES).astype(np.int64)
            blocks = np.hstack((blocks, _ONE_HOT[squares].reshape(-1, SQUARES_SIZE)))
        hidden = self._first(blocks)
        if self._board:
            hidden += self._board(observations)[games]
        scores = np.zeros(masks.shape, np.float32)
        scores[games, actions] = forward(np.maximum(hidden, 0, out=hidden), self._rest)[:, 0]
        return scores
