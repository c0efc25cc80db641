"""`exam_positions`: which judge sets the exam under some rules, and what it asks."""

from dataclasses import dataclass, field
from typing import NamedTuple

from trefliki.agents.agent import AgentSpec
from trefliki.agents.judge import Judge
from trefliki.agents.loading import load_judge
from trefliki.arena.entrants import Entrant, enter
from trefliki.arena.exams.cache import judges_choices
from trefliki.arena.exams.choices import Choices
from trefliki.arena.exams.exam_file import SHIPPED_RULES, read_shipped
from trefliki.arrays import Doubles, Ints
from trefliki.game.positions import Positions
from trefliki.inputs.checks import switch
from trefliki.rules.options import Rules, checked_rules, is_by_the_sheet
from trefliki.solver.size import is_quickly_solved
from trefliki.system.threads import limited_threads, thread_count


@dataclass(frozen=True, eq=False)
class ExamPositions:
    """An exam's questions and answers. Below, `n` is its `len`.

    Any first part of the positions spreads over all the games and their stages. The `mean_loss` of
    an agent that has trained on them means nothing.

    Attributes:
        positions: `n` positions, each waiting for a move with two or more legal actions.
            They have no histories, and each has a game id of its own.
        move_chances: (n, 4): the mover's winning chances after each action; NaN where masked.
        games: (n,): the number of the game in which each position arose.
        judge: Who played the games and gave the chances.
        is_exact: Whether the chances are the solver's, and not a judge's estimates.
    """

    positions: Positions
    move_chances: Doubles = field(repr=False)
    games: Ints = field(repr=False)
    judge: Entrant
    is_exact: bool

    def __len__(self) -> int:
        return len(self.positions)


class Examiner(NamedTuple):
    """A judge, at the table at which it sets the exam."""

    judge: Judge
    entrant: Entrant
    rules: Rules

    @classmethod
    def of(cls, rules: Rules, spec: AgentSpec) -> "Examiner":
        if spec is None:
            return cls._best_at_hand(rules)
        examiner = cls._named(spec, rules)
        if not examiner.sets_exam_1:
            examiner.judge.prepare(rules)
        return examiner

    @property
    def sets_exam_1(self) -> bool:
        return self.judge.is_exact and _has_exam_1(self.rules)

    def choices(self, threads: int, progress: bool) -> Choices:
        if self.sets_exam_1:
            return read_shipped(self.rules)
        return judges_choices(self.judge, self.rules, threads, progress)

    @classmethod
    def _named(cls, spec: AgentSpec, rules: Rules) -> "Examiner":
        agent, entrant = enter(spec, rules)
        judge = load_judge(agent, rules)
        return cls(judge, entrant, rules)

    @classmethod
    def _best_at_hand(cls, rules: Rules) -> "Examiner":
        """It does not depend on the tables in the cache, so a grade means the same everywhere."""
        if is_quickly_solved(rules) or _has_exam_1(rules):
            return cls.of(rules, "perfect")
        # It is not prepared, which would only warn about other rules, when nobody chose it.
        return cls._named("master", rules)


def exam_positions(
    rules: Rules | None = None,
    judge: AgentSpec = None,
    *,
    threads: int | None = None,
    progress: bool = False,
) -> ExamPositions:
    """The positions that `exam` asks, in its order, with their answers.

    For training data, use `collect` with a judge, whose games have other dice.

    Args:
        rules: By default two players and the rule sheet, which is exam 1.
        judge: An agent that knows winning chances, and whose own games give the positions. By
            default it is `"perfect"` in exam 1 and for two players with up to two pawns, and
            `"master"` elsewhere.
        threads: The most threads that our own judges play on. By default one for each core.
        progress: Show a progress bar on standard error while the judge plays.

    Returns:
        The same positions every time. The games of our own judges are kept in the cache.

    Raises:
        AgentError: `judge` knows no winning chances under these rules.
    """
    threads = thread_count(threads)
    progress = switch("progress", progress)
    with limited_threads(threads):  # It may have a game solved.
        examiner = Examiner.of(exam_rules(rules), judge)
    choices = examiner.choices(threads, progress)
    return ExamPositions(
        positions=choices.positions,
        move_chances=choices.move_chances.copy(),  # Later exams must not see a user's edits.
        games=choices.games.copy(),
        judge=examiner.entrant,
        is_exact=examiner.judge.is_exact,
    )


def exam_rules(given: Rules | None) -> Rules:
    return SHIPPED_RULES if given is None else checked_rules(given)


def _has_exam_1(rules: Rules) -> bool:
    return rules.players == 2 and is_by_the_sheet(rules)
