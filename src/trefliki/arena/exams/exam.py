"""`exam`: an agent's grade from its own games, and what its moves in fixed positions give away."""

from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.asking import checked_on_illegal
from trefliki.agents.memory import no_history
from trefliki.arena.entrants import enter, enter_all
from trefliki.arena.exams.choices import VERSION
from trefliki.arena.exams.examiner import Examiner, exam_rules
from trefliki.arena.exams.grade import Grade, grader_of, played_grade
from trefliki.arena.exams.losses import answer_sheet, marked
from trefliki.arena.exams.result import Exam
from trefliki.arena.options import deals_for
from trefliki.inputs.checks import count_of, switch
from trefliki.rules.dice import checked_seed
from trefliki.rules.options import Rules
from trefliki.system.threads import limited_threads, thread_count
from trefliki.version import __version__


def exam(
    agent: AgentSpec,
    positions: int | None = None,
    rules: Rules | None = None,
    judge: AgentSpec = None,
    games: int | None = None,
    *,
    seed: int = 0,
    observation: Any = "features",
    on_illegal: str = "raise",
    threads: int | None = None,
    progress: bool = False,
) -> Exam:
    """Grade an agent by its games against a judge, and mark its moves in some fixed positions.

    Args:
        agent: Anything that `load_agent` takes. One with memory only plays the games.
        positions: Ask only the first so many of `exam_positions`, for a slow agent. No game is
            played then, unless `games` is given too.
        rules: By default two players and the rule sheet, which is exam 1.
        judge: An agent that knows winning chances. Its own games give the positions, and the grade
            is played against it. By default the grade is against perfect play with two players,
            and against `"master"` with more.
        games: Those of the grade. By default 5,000 against perfect play, and otherwise 1,800.
        seed: Fixes the dice of those games.
        observation: The encoding that your own agent is called with.
        on_illegal: What follows an illegal answer. `"raise"` stops the exam, `"forfeit"` gives all
            the position's chances away, and `"random"` grades a random legal move in its place.
        threads: The most threads that our own agents work on. By default one for each core. The
            result is the same for any number, and your code is called from your thread alone.
        progress: Show a progress bar on standard error.

    Returns:
        The grade with its 95% interval, and the agent's losses in the positions.

    Raises:
        AgentError: The agent gave an illegal answer, or `judge` knows no winning chances under
            these rules.
        ArgumentError: `positions` is more than the exam has.
    """
    rules = exam_rules(rules)
    wanted = None if positions is None else count_of("positions", positions)
    deals = None if games is None else deals_for(games, rules)
    seed = checked_seed(seed)
    on_illegal = checked_on_illegal(on_illegal)
    threads = thread_count(threads)
    progress = switch("progress", progress)
    plays_games = games is not None or positions is None

    [(player, entrant)] = enter_all([agent], rules, observation)
    if player.has_memory and not plays_games:
        raise no_history(player, "With positions= and no games=, the exam")
    with limited_threads(threads):  # Any of them may have a game solved.
        player.prepare(rules)
        examiner = Examiner.of(rules, judge)
        grader = grader_of(rules, judge) if plays_games else None

    found: dict[str, Any] = {}
    if not player.has_memory:
        found |= _in_positions(player, examiner, wanted, on_illegal, threads, progress)
    if grader is not None:
        deals = deals or grader.usual_games // rules.players
        found |= played_grade(player, grader, deals, seed, on_illegal, threads, progress)._asdict()
    return Exam(
        agent=entrant,
        exam_version=VERSION,
        version=__version__,
        rules=rules,
        judge=examiner.entrant,
        is_exact=examiner.judge.is_exact,
        **found,
    )


def grade_alone(agent: AgentSpec, rules: Rules, observation: Any, games: int | None) -> Grade:
    """What `exam` gives by default, without the positions."""
    player, _ = enter(agent, rules, observation)
    player.prepare(rules)
    grader = grader_of(rules, None)
    deals = deals_for(grader.usual_games if games is None else games, rules)
    return played_grade(player, grader, deals, 0, "raise", thread_count(None), progress=False)


def _in_positions(
    player: SeatedAgent,
    examiner: Examiner,
    wanted: int | None,
    on_illegal: str,
    threads: int,
    progress: bool,
) -> dict[str, Any]:
    every = examiner.choices(threads, progress)
    available = len(every.positions)
    if not available:  # With one pawn, every move is forced.
        nothing_lost = {"mean_loss": 0.0, "mean_loss_interval": (0.0, 0.0), "losses": np.zeros(0)}
        return nothing_lost | {"best_share": 1.0, "mistakes": ()}

    count = available if wanted is None else count_of("positions", wanted, available)
    asked = every if count == available else every.part(slice(count))
    sheet = answer_sheet(player, asked.positions, on_illegal, threads, progress)
    return marked(sheet, asked, every, may_forfeit=on_illegal == "forfeit")
