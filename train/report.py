"""The final measurement of a run's agent: its matches and its grade."""

from dataclasses import dataclass
from pathlib import Path

from trefliki.agents.networks.agent_file import file_in
from trefliki.arena.evaluation import evaluate
from trefliki.arena.exams.grading import Exam, exam
from trefliki.arena.results import Evaluation
from trefliki.rules.deciders import BASELINES
from trefliki.rules.dice import seed_key
from trefliki.storage.versioned import JsonResult
from trefliki.system.progress import progress_bar
from trefliki.system.threads import limited_threads
from trefliki.train.config import Config
from trefliki.train.folder import REPORT, RESULT


@dataclass(frozen=True)
class Report(JsonResult):
    """What `report.json` holds. `Run` describes the fields."""

    _kind = "report"
    _file_name = REPORT
    results: dict[str, Evaluation]
    exam: Exam | None = None


def measure_run(folder: Path, config: Config, progress: bool) -> Report:
    """Measure a run's agent on games that neither training nor selection has seen."""
    agent = file_in(folder)
    with limited_threads(config.thread_count()):
        results = _final_matches(agent, config, progress)
        grade = exam(agent, rules=config.rules, observation=config.encoding(), progress=progress)
    return Report(results, grade)


def _final_matches(agent: Path, config: Config, progress: bool) -> dict[str, Evaluation]:
    opponents = dict.fromkeys([*BASELINES, config.selection.against])
    results = {}
    with progress_bar("Final matches", len(opponents), progress) as show_progress:
        for opponent in opponents:
            results[opponent] = evaluate(
                agent,
                opponent,
                rules=config.rules,
                games=config.report_games,
                seed=seed_key(config.seed, "report"),
                observation=config.encoding(),
            )
            show_progress(len(results))
    return results


def report_in(folder: Path, config: Config) -> Report:
    """A folder's report. That of a run which has not finished is empty."""
    if (folder / REPORT).exists():
        return Report.load(folder)
    if (folder / RESULT).exists():  # All that a sweep measured until 0.3.
        return Report({config.selection.against: Evaluation.load(folder / RESULT)})
    return Report({})
