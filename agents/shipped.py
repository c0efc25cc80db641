"""The agents inside the package, which holds a file of each for each number of players."""

from importlib.resources import as_file, files
from typing import cast

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.judge import Chances, Judge, with_lookahead
from trefliki.agents.networks.kinds import open_agent
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.policy import Policy
from trefliki.arrays import Floats, Ints, Masks
from trefliki.game.positions import Positions
from trefliki.rules.options import Rules, is_by_the_sheet


class Shipped(SeatedAgent):
    def __init__(self, name: str, lookahead: int | None = None) -> None:
        self.name = with_lookahead(name, lookahead)
        self._stem = name
        self._lookahead = lookahead
        self._opened: dict[str, TrainedAgent] = {}

    def for_rules(self, rules: Rules) -> TrainedAgent:
        # Only `expert` has studied other rules, so `master` borrows its network there.
        stem = "expert" if self._stem == "master" and not is_by_the_sheet(rules) else self._stem
        name = f"{stem}-{rules.players}.safetensors"
        if name not in self._opened:
            with as_file(files("trefliki.agents") / "weights" / name) as path:
                self._opened[name] = open_agent(path, self._stem, lookahead=self._lookahead)
        return self._opened[name]

    def choose(self, positions: Positions) -> Ints:
        return self.for_rules(positions.rules).choose(positions)

    def prepare(self, rules: Rules) -> None:
        self.for_rules(rules).prepare(rules)


class ShippedPolicy(Shipped, Policy):
    def logits(self, positions: Positions, masks: Masks) -> Floats:
        return cast(Policy, self.for_rules(positions.rules)).logits(positions, masks)


class ShippedJudge(Shipped, Judge):
    def turn_chances(self, turns: Positions) -> Chances:
        return cast(Judge, self.for_rules(turns.rules)).turn_chances(turns)
