"""SB3's stock `MlpPolicy`, played without torch: the whole observation in, four scores out."""

from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.policy import Policy
from trefliki.arrays import Floats, Masks
from trefliki.engine.networks.layers import Stack
from trefliki.errors import AgentFileError
from trefliki.game.positions import Positions
from trefliki.inputs.messages import shown
from trefliki.rules.board import ACTIONS
from trefliki.rules.observation import SIZES


class MlpAgent(TrainedAgent, Policy):
    takes_observation = True

    def __init__(self, file: AgentFile, name: str) -> None:
        super().__init__(file, name, tuple(SIZES))
        self._stack = Stack(file.layers("policy", SIZES[file.encoding], ACTIONS))
        self._activation = file.settings.get("activation", "")
        if self._activation not in ("relu", "tanh"):
            raise AgentFileError(f"its activation {shown(self._activation)} is not relu or tanh")

    def logits(self, positions: Positions, masks: Masks) -> Floats:
        observations = positions.observe(self.file.encoding)
        return self._stack.forward(observations, self._activation)[:, :ACTIONS]
