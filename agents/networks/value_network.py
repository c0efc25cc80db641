"""An agent that takes its winning chances from a value network."""

import copy

from trefliki.agents.judge import Judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.engine.engine import Engine
from trefliki.engine.networks.layers import Stack
from trefliki.engine.networks.search import UNIT_ROWS, chances_of, play
from trefliki.engine.networks.seats import play_with
from trefliki.engine.networks.value_inputs import ENCODING, INPUTS
from trefliki.errors import AgentFileError
from trefliki.game.board import CORNERS
from trefliki.game.options import Rules, packed
from trefliki.support.arrays import Floats, Ints
from trefliki.support.messages import shown

DEEPEST = 3


class ValueAgent(TrainedAgent, Judge):
    """Plays the move with the best chances, looking `lookahead` throws beyond it."""

    plays_inside = True

    def __init__(self, file: AgentFile, name: str) -> None:
        super().__init__(file, name, (ENCODING,))
        self._stack = Stack(file.layers("value", INPUTS, CORNERS))
        if len(self._stack.shapes) < 2:
            raise AgentFileError("its value network has no hidden layer")
        self.lookahead = file.settings.get("lookahead", -1)
        if type(self.lookahead) is not int or not 0 <= self.lookahead <= DEEPEST:
            raise AgentFileError(f"its lookahead {shown(self.lookahead)} is not 0 to {DEEPEST}")

    def looking_ahead(self, most: int) -> Judge:
        twin = copy.copy(self)
        twin.lookahead = min(self.lookahead, most)
        return twin

    def turn_chances(self, turns: Ints, rules: Rules) -> Floats:
        return chances_of(turns, *self._network(), packed(rules))

    def play_inside(self, engine: Engine, games: Ints, seated: Ints, number: int) -> None:
        play_with(play, self._network, engine, games, seated, number)

    def _network(self) -> tuple[Floats, Ints, Floats, int]:
        return *self._stack.arrays(UNIT_ROWS), self.lookahead
