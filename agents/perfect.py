"""The agent that plays by the solver's tables."""

from typing import Any

from trefliki.agents.judge import Chances, Judge
from trefliki.errors import AgentError, RulesError
from trefliki.game.positions import Positions
from trefliki.rules.options import Rules
from trefliki.solver.solution import Solution, solve_unless_large, turn_chances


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

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy opens the tables again, on whichever machine it lands."""
        return Perfect, ()
