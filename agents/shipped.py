"""The agents inside the package, which holds a file of each for each number of players."""

from pathlib import Path
from typing import cast

from trefliki.agents.agent import Policy, SeatedAgent
from trefliki.agents.judge import Chances, Judge
from trefliki.agents.networks.kinds import open_agent, with_lookahead
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.game.options import Rules, is_by_the_sheet
from trefliki.game.positions import Positions
from trefliki.support.arrays import Floats, Ints, Masks

WEIGHTS = Path(__file__).with_name("weights")


class Shipped(SeatedAgent):
    def __init__(self, name: str, lookahead: int | None = None) -> None:
        self._stem, self._lookahead, self.name = name, lookahead, with_lookahead(name, lookahead)
        self._opened: dict[str, TrainedAgent] = {}

    def for_rules(self, rules: Rules) -> TrainedAgent:
        # Only `expert` has studied other rules, so `master` borrows its network there.
        stem = "expert" if self._stem == "master" and not is_by_the_sheet(rules) else self._stem
        if (name := f"{stem}-{rules.players}.safetensors") not in self._opened:
            self._opened[name] = open_agent(WEIGHTS / name, self._stem, lookahead=self._lookahead)
        return self._opened[name]

    def act_batch(self, positions: Positions) -> Ints:
        return self.for_rules(positions.rules).act_batch(positions)

    def prepare(self, rules: Rules) -> None:
        self.for_rules(rules).prepare(rules)


class ShippedPolicy(Shipped, Policy):
    def scores(self, positions: Positions, masks: Masks) -> Floats:
        return cast(Policy, self.for_rules(positions.rules)).scores(positions, masks)


class ShippedJudge(Shipped, Judge):
    def turn_chances(self, turns: Ints, rules: Rules) -> Chances:
        return cast(Judge, self.for_rules(rules)).turn_chances(turns, rules)
