"""What the environments with one learner share."""

from trefliki.agents.agent import AgentSpec
from trefliki.envs.episodes import LearnerEpisodes
from trefliki.game.engine.rows import Flags


class Opposed:
    _episodes: LearnerEpisodes

    @property
    def opponents(self) -> AgentSpec:
        return self._episodes.opponents

    @opponents.setter
    def opponents(self, opponents: AgentSpec) -> None:
        self.set_opponents(opponents)

    def set_opponents(self, opponents: AgentSpec) -> None:
        """Seat other opponents from each slot's next game on."""
        self._episodes.set_opponents(opponents)

    def action_masks(self) -> Flags:
        """The masks that belong to the last observations, for `MaskablePPO`."""
        self._episodes.refuse_before_reset()
        return self._episodes.masks.astype(bool)
