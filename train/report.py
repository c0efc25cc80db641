"""The final measurement of a run's agent: its matches and its grade."""

from dataclasses import dataclass
from pathlib import Path

from trefliki.agents.networks.agent_file import file_in
from trefliki.arena.evaluation import evaluate
from trefliki.arena.exams.exam import exam
from trefliki.arena.exams.result import Exam
from trefliki.arena.results import Evaluation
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
    opponents = config.final_opponents()
    results = {}
    with progress_bar("Final matches", len(opponents), progress) as show_progress:
        for name, opponent in opponents.items():
            results[name] = evaluate(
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
    if (folder / RESULT).exists():  # All that an older sweep measured.
        return Report({config.selection_name(): Evaluation.load(folder / RESULT)})
    return Report({})
