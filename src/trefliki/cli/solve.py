"""`trefliki solve`"""

from json import dumps

from trefliki.cli.options import Json, Threads, with_rules
from trefliki.inputs.messages import printable
from trefliki.rules.options import Rules, describe, stored_options
from trefliki.system.stopping import note_on_stop


@with_rules(players=2, needs="pawns")
def command(rules: Rules, threads: Threads = None, json: Json = False) -> None:
    """Solve a game for two players, and keep its table in the cache."""
    from trefliki.solver import solve

    with note_on_stop("Repeat the command to carry on."):
        solution = solve(rules, progress=True, threads=threads)
    if json:
        found = {
            "states": solution.states,
            "first_player_wins": solution.first_player_wins,
            "rules": stored_options(rules),
            "table": str(solution.path),
        }
        print(dumps(found, indent=2))
    else:
        print(f"Solved: {describe(rules)}, {solution.states:,} states.")
        print(f"With perfect play, the first to throw wins {solution.first_player_wins:.4%}.")
        print(f"The table is {printable(str(solution.path), 1000)}")
