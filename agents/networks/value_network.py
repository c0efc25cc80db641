"""An agent that takes its winning chances from a value network."""

import copy

import numpy as np

from trefliki.agents.judge import MOST_LOOKAHEAD, Judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.arrays import Floats, Ints
from trefliki.engine.engine import engine_of
from trefliki.engine.networks.layers import Stack
from trefliki.engine.networks.search import UNIT_ROWS, chances_of, play
from trefliki.engine.networks.seats import play_seats
from trefliki.engine.networks.value_inputs import ENCODING, INPUTS, ones_of
from trefliki.engine.rows import rows_of
from trefliki.errors import AgentFileError
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import SeatedBatch
from trefliki.inputs.messages import shown
from trefliki.rules.board import CORNERS
from trefliki.rules.options import packed

__all__ = ["ENCODING", "INPUTS", "ValueAgent", "sparse_inputs"]


class ValueAgent(TrainedAgent, Judge):
    """Plays the move with the best chances, looking `lookahead` throws beyond it.

    The network has a logit for each of the four corners, clockwise from the player who throws.
    """

    plays_compiled = True

    def __init__(self, file: AgentFile, name: str) -> None:
        super().__init__(file, name, (ENCODING,))
        self._stack = Stack(file.layers("value", INPUTS, CORNERS))
        if len(self._stack.shapes) < 2:
            raise AgentFileError("its value network has no hidden layer")
        self.lookahead = file.settings.get("lookahead", -1)
        if type(self.lookahead) is not int or not 0 <= self.lookahead <= MOST_LOOKAHEAD:
            raise AgentFileError(
                f"its lookahead {shown(self.lookahead)} is not 0 to {MOST_LOOKAHEAD}"
            )

    def looking_ahead(self, most: int) -> Judge:
        twin = copy.copy(self)
        twin.lookahead = min(self.lookahead, most)
        return twin

    def turn_chances(self, turns: Positions) -> Floats:
        corners = np.array(turns.rules.corners)
        return chances_of(rows_of(turns), corners, *self._network(), packed(turns.rules)[:])

    def play_seats(self, batch: SeatedBatch, games: Ints, seated: Ints, number: int) -> None:
        play_seats(play, self._network, engine_of(batch), games, seated, number)

    def _network(self) -> tuple[Floats, Ints, Floats, int]:
        return *self._stack.arrays(UNIT_ROWS), self.lookahead


def sparse_inputs(turns: Positions) -> tuple[Ints, Ints]:
    """The inputs that are 1, as `embedding_bag` takes them: indices, and (n + 1,) offsets."""
    return ones_of(rows_of(turns), packed(turns.rules))
