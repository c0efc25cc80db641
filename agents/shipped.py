"""The agents inside the package, which holds a file of each for each number of players."""

from pathlib import Path
from typing import cast

from trefliki.agents.agent import Competitor
from trefliki.agents.judge import Chances, Judge
from trefliki.agents.networks.kinds import open_agent
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.game.engine.rows import Ints
from trefliki.game.options import Rules
from trefliki.game.positions import Positions

WEIGHTS = Path(__file__).with_name("weights")


class Shipped(Competitor):
    is_foreseeable = True

    def __init__(self, name: str) -> None:
        self.name = name
        self._by_players: dict[int, TrainedAgent] = {}

    def for_rules(self, rules: Rules) -> TrainedAgent:
        if rules.players not in self._by_players:
            path = WEIGHTS / f"{self.name}-{rules.players}.safetensors"
            self._by_players[rules.players] = open_agent(path, self.name)
        return self._by_players[rules.players]

    def prepare(self, rules: Rules) -> None:
        self.for_rules(rules).prepare(rules)

    def act_batch(self, positions: Positions) -> Ints:
        return self.for_rules(positions.rules).act_batch(positions)


class ShippedJudge(Shipped, Judge):
    is_foreseeable = False

    def turn_chances(self, turns: Ints, rules: Rules) -> Chances:
        return cast(Judge, self.for_rules(rules)).turn_chances(turns, rules)
