"""The shipped networks, with a file for each number of players, and `perfect`."""

from importlib.resources import as_file, files
from typing import Any, cast

from numpy.typing import NDArray

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.judge import Chances, Judge, with_lookahead
from trefliki.agents.networks.kinds import open_agent
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.policy import Policy
from trefliki.arrays import Ints, Masks
from trefliki.errors import AgentError, RulesError
from trefliki.game.positions import Positions
from trefliki.rules.options import Rules, is_by_the_sheet
from trefliki.solver.solution import Solution, solve_unless_large, turn_chances


class Shipped(SeatedAgent):
    def __init__(self, name: str, lookahead: int | None = None) -> None:
        self.name = with_lookahead(name, lookahead)
        self._stem = name
        self._lookahead = lookahead
        self._opened: dict[str, TrainedAgent] = {}

    def for_rules(self, rules: Rules) -> TrainedAgent:
        return self._file_for(rules).named(self.name)

    def _file_for(self, rules: Rules) -> TrainedAgent:
        # Only `expert` has studied other rules, so `master` borrows its network there.
        stem = "expert" if self._stem == "master" and not is_by_the_sheet(rules) else self._stem
        name = f"{stem}-{rules.players}.safetensors"
        if name not in self._opened:
            with as_file(files("trefliki.agents") / "weights" / name) as path:
                self._opened[name] = open_agent(path, self._stem, lookahead=self._lookahead)
        return self._opened[name]

    def choose(self, positions: Positions) -> Ints:
        return self._file_for(positions.rules).choose(positions)

    def prepare(self, rules: Rules) -> None:
        self._file_for(rules).prepare(rules)


class ShippedPolicy(Shipped, Policy):
    def logits(self, positions: Positions, masks: Masks) -> NDArray[Any]:
        return cast(Policy, self._file_for(positions.rules)).logits(positions, masks)


class ShippedJudge(Shipped, Judge):
    def turn_chances(self, turns: Positions) -> Chances:
        return cast(Judge, self._file_for(turns.rules)).turn_chances(turns)


class Perfect(Judge):
    """Plays the move with the best exact chances. A small game is solved first."""

    name = "perfect"
    is_exact = True
    knows_its_seat = False

    def __init__(self) -> None:
        self._solutions: dict[Rules, Solution] = {}

    def prepare(self, rules: Rules) -> None:
        if rules not in self._solutions:
            try:
                self._solutions[rules] = solve_unless_large(rules)
            except RulesError as problem:
                raise AgentError(f"Agent 'perfect' cannot play here. {problem}") from None

    def turn_chances(self, turns: Positions) -> Chances:
        self.prepare(turns.rules)
        return turn_chances(self._solutions[turns.rules], turns)

    def __getstate__(self) -> dict[str, Any]:
        """A copy opens the tables again, on whichever machine it lands."""
        return super().__getstate__() | {"_solutions": {}}
