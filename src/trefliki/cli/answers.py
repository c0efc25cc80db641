"""The commands on the right answer: `exam`, `exploit` and `solve`."""

from dataclasses import dataclass
from functools import partial
from json import dumps
from typing import Annotated, Any

import typer

from trefliki.cli.options import (
    AnyAgent,
    EncodingName,
    Json,
    OnIllegal,
    Threads,
    number,
    show,
    with_rules,
)
from trefliki.inputs.messages import printable
from trefliki.rules.options import Rules, describe, stored_options
from trefliki.system.stopping import note_on_stop

ExamJudge = Annotated[
    str | None,
    typer.Option(help="Whose games and chances set the exam.  [default: perfect or master]"),
]


@dataclass(frozen=True)
class _Report:
    lines: list[str]
    figures: dict[str, Any]

    def __str__(self) -> str:
        return "\n".join(printable(line, 1000) for line in self.lines)

    def to_json(self) -> str:
        return dumps(self.figures, indent=2)


@with_rules(players=2)
def exam_command(
    agent: AnyAgent,
    rules: Rules,
    positions: Annotated[
        int | None, number("Ask only so many, and play no games unless --games says so.")
    ] = None,
    judge: ExamJudge = None,
    games: Annotated[int | None, number("Games for the grade.  [default: 5000 or 1800]")] = None,
    seed: Annotated[int, number("Fixes the dice of those games.")] = 0,
    observation: EncodingName = "features",
    on_illegal: OnIllegal = "raise",
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Grade an agent against perfect play, and mark its moves in fixed positions."""
    from trefliki.arena import exam

    work = partial(
        exam,
        agent,
        positions,
        rules,
        judge,
        games,
        seed=seed,
        observation=observation,
        on_illegal=on_illegal,
        threads=threads,
        progress=True,
    )
    show(work, json)


@with_rules(players=2)
def exploit_command(
    agent: AnyAgent,
    rules: Rules,
    observation: EncodingName = "features",
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Compute exactly how much an agent can be beaten by, with two players and up to 3 pawns."""
    from trefliki.arena import best_response

    def work() -> _Report:
        response = best_response(
            agent, rules=rules, observation=observation, threads=threads, progress=True
        )
        lines = [
            f"The best response to {agent}: {describe(rules)}",
            f"It wins exactly {response.win_rate:.4%}, over both seats and both starters.",
            f"The exploitability of {agent} is {100 * response.exploitability:.4f} points.",
        ]
        figures = {
            "agent": agent,
            "rules": stored_options(rules),
            "win_rate": response.win_rate,
            "exploitability": response.exploitability,
        }
        return _Report(lines, figures)

    show(work, json)


def show_exact_match(
    agent: str, against: str | list[str], rules: Rules, observation: str, json: bool
) -> None:
    """What `trefliki eval --exact` does."""
    from trefliki.arena import exact_win_rate

    def work() -> _Report:
        rate = exact_win_rate(agent, against, rules=rules, observation=observation, progress=True)
        lines = [
            f"{agent} against {against}: {describe(rules)}",
            f"It wins exactly {rate:.4%}, over both seats and both starters.",
        ]
        figures = {
            "agent": agent,
            "against": against,
            "rules": stored_options(rules),
            "win_rate": rate,
        }
        return _Report(lines, figures)

    show(work, json)


@with_rules(players=2, needs="pawns")
def solve_command(rules: Rules, threads: Threads = None, json: Json = False) -> None:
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
