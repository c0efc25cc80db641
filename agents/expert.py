"""The agent that plays by a value network."""

import numpy as np

from trefliki.agents.agent_file import AgentFile
from trefliki.agents.judge import Chances, Judge
from trefliki.agents.network import TrainedAgent
from trefliki.agents.value_inputs import ENCODING, INPUTS
from trefliki.agents.value_network import ValueNetwork
from trefliki.errors import AgentFileError, shown
from trefliki.game.encoding import Masks
from trefliki.game.moves import CORNERS
from trefliki.game.positions import Positions
from trefliki.game.rows import Floats, Ints
from trefliki.game.rules import Rules, house_of

DEEPEST = 3


class Expert(TrainedAgent, Judge):
    """Plays the move with the best chances, looking `lookahead` throws beyond it."""

    def __init__(self, file: AgentFile, name: str) -> None:
        super().__init__(file, name, (ENCODING,))
        layers = file.layers("value", INPUTS, CORNERS)
        if len(layers) < 2:
            raise AgentFileError("its value network has no hidden layer")
        self.network = ValueNetwork(layers)
        self.lookahead = file.settings.get("lookahead", -1)
        if type(self.lookahead) is not int or not 0 <= self.lookahead <= DEEPEST:
            raise AgentFileError(f"its lookahead {shown(self.lookahead)} is not 0 to {DEEPEST}")

    def turn_chances(self, turns: Ints, rules: Rules) -> Chances:
        return self.network.chances(turns, house_of(rules), self.lookahead)

    def scores(self, positions: Positions, masks: Masks) -> Floats:
        return self.own_chances_after(positions).astype(np.float32, copy=False)
