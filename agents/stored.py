"""Agents that live in files: a user's own, and those inside the package."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import cast

from trefliki.agents.agent import BatchAgent
from trefliki.agents.agent_file import AGENT_FILE_NAME, AgentFile, read_agent_file, unusable
from trefliki.agents.expert import Expert
from trefliki.agents.judge import Chances, Judge
from trefliki.agents.network import MlpAgent, ScorerAgent, TrainedAgent
from trefliki.errors import AgentFileError, shown
from trefliki.game.positions import Positions
from trefliki.game.rows import Ints
from trefliki.game.rules import Rules

_KINDS: dict[str, Callable[[AgentFile, str], TrainedAgent]] = {
    "mlp": MlpAgent,
    "scorer": ScorerAgent,
    "value": Expert,
}


def agent_from(file: AgentFile, name: str) -> TrainedAgent:
    if file.kind not in _KINDS:
        raise AgentFileError(f"its kind {shown(file.kind)} is none of {', '.join(_KINDS)}")
    return _KINDS[file.kind](file, name)


def open_agent(path: Path, name: str) -> TrainedAgent:
    """The agent in a file or a run folder."""
    if os.path.isdir(path):  # noqa: PTH112  # Path.is_dir raises for a name that is too long.
        path /= AGENT_FILE_NAME
    file = read_agent_file(path)
    try:
        return agent_from(file, name)
    except AgentFileError as problem:
        raise unusable(path, problem) from None


class Shipped(BatchAgent):
    """`ppo` or `expert`: the package holds one file for each number of players."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._by_players: dict[int, TrainedAgent] = {}

    def at(self, rules: Rules) -> TrainedAgent:
        """The agent that plays at this table."""
        if rules.players not in self._by_players:
            path = Path(__file__).with_name(f"{self.name}-{rules.players}.safetensors")
            self._by_players[rules.players] = open_agent(path, self.name)
        return self._by_players[rules.players]

    def prepare(self, rules: Rules) -> None:
        self.at(rules).prepare(rules)

    def act_batch(self, positions: Positions) -> Ints:
        return self.at(positions.rules).act_batch(positions)


class ShippedExpert(Shipped, Judge):
    def __init__(self) -> None:
        super().__init__("expert")

    def at(self, rules: Rules) -> Expert:
        return cast(Expert, super().at(rules))

    def turn_chances(self, turns: Ints, rules: Rules) -> Chances:
        return self.at(rules).turn_chances(turns, rules)
