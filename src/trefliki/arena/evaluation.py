"""`evaluate`: one agent against a table of another."""

from trefliki.agents.agent import AgentSpec
from trefliki.arena.entrants import enter
from trefliki.arena.match import Deals, Match, batches
from trefliki.arena.results import Evaluation
from trefliki.arena.tally import Tally
from trefliki.errors import whole_number
from trefliki.game.dice import seed_key
from trefliki.game.rules import Rules
from trefliki.progress import progress_bar


def evaluate(
    agent: AgentSpec,
    against: AgentSpec = "heuristic",
    *,
    rules: Rules | None = None,
    games: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    luck_adjusted: bool = False,
    observation: str = "features",
    progress: bool = False,
) -> Evaluation:
    """Play an agent against a table of another."""
    rules = Rules() if rules is None else rules
    games = whole_number("games", 12_000 if games is None else games, 1)
    player, entrant = enter(agent, rules, observation)
    opponent, rival = enter(against, rules, observation)
    match, tally = Match(player, opponent, rules, seed_key(seed, "match")), Tally()
    count = -(-games // rules.players)
    with progress_bar("Playing", count, progress) as report:
        for numbers in batches(range(count)):
            deals = Deals(match, numbers)
            deals.play()
            tally += Tally.of(deals)
            report(numbers.stop)
    return tally.result(entrant, rival, rules, seed)
