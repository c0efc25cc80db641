"""`evaluate`: one agent against a table of another."""

from contextlib import nullcontext

from trefliki.agents.agent import AgentSpec
from trefliki.arena.entrants import enter
from trefliki.arena.luck.luck import Luck
from trefliki.arena.match import Match, deals_for, portions
from trefliki.arena.precision import deals_for_precision, half_width_of
from trefliki.arena.results import Evaluation
from trefliki.arena.totals import Totals
from trefliki.errors import ArgumentError, FolderError, whole_number
from trefliki.game.dice import seed_key
from trefliki.game.options import Rules, checked_rules
from trefliki.progress import progress_bar
from trefliki.storage.files import PathLike
from trefliki.storage.folders import locked_folder


def evaluate(
    agent: AgentSpec,
    against: AgentSpec = "heuristic",
    *,
    rules: Rules | None = None,
    games: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    luck_adjusted: bool | AgentSpec = False,
    save_games: PathLike | None = None,
    observation: str = "features",
    progress: bool = False,
) -> Evaluation:
    """Play an agent against a table of another, in every seat with the same dice.

    Args:
        agent: Anything that `load_agent` takes.
        against: The same, for every other seat. `"perfect"` adds `against_perfect` to the result.
        rules: By default four players and the rule sheet.
        games: By default 12,000. Rounded up to a multiple of the number of players.
        precision: In place of `games`: the half-width that the interval may have, in percentage
            points. With `luck_adjusted`, it is that interval's.
        seed: Fixes the dice.
        luck_adjusted: Also estimate the win rate with the dice's share taken out. True judges
            luck by `expert`; `"perfect"` or the file of a value network names another judge.
        save_games: A folder that gets a record of every game.
        observation: The encoding that a function is called with.
        progress: Show a progress bar on standard error.
    """
    rules = checked_rules(Rules() if rules is None else rules)
    seed = whole_number("seed", seed, 0)
    if games is not None and precision is not None:
        raise ArgumentError("Give either games or precision: each one settles the other.")
    half_width = None if precision is None else half_width_of(precision)
    count = deals_for(games, rules)
    player, entrant = enter(agent, rules, observation)
    opponent, rival = enter(against, rules, observation)
    luck = Luck(luck_adjusted, rules) if luck_adjusted else None
    match, totals = Match(player, opponent, rules, seed_key(seed, "match")), Totals()
    with nullcontext() if save_games is None else locked_folder(save_games) as folder:
        if folder and any(folder.glob("game-*.json")):
            raise FolderError(f"{folder} already holds saved games. Choose another folder.")
        # This may solve a table, which has a progress bar of its own.
        for seated in (player, opponent):
            seated.prepare(rules)
        if half_width:
            count = deals_for_precision(match, half_width, seed, luck, progress)
        with progress_bar(f"{count * rules.players:,} games", count, progress) as report:
            for numbers in portions(range(count)):
                totals += Totals.play(match, numbers, luck, folder)
                report(numbers.stop)
    return totals.result(entrant, rival, rules, seed, luck)
