"""One run of a sweep."""

from dataclasses import dataclass
from pathlib import Path

from trefliki.arena.entrants import enter
from trefliki.arena.results import Evaluation
from trefliki.errors import AgentError, ArgumentError, ConfigError
from trefliki.train.checkpoint import load_checkpoint
from trefliki.train.config import Config
from trefliki.train.fingerprints import (
    Fingerprints,
    changed_agent,
    refuse_changed_agents,
    start_digest,
)
from trefliki.train.folder import CHECKPOINT, REPORT, RESULT, check_folder
from trefliki.train.launch import complete_run
from trefliki.train.report import Report, measure_run

_CURE = (
    "To carry the sweep on, give it its earlier config and values in their earlier order. New "
    "seeds may be added, and new values at the end of the first list of another key. Or choose "
    "another --out."
)


@dataclass(frozen=True)
class Job:
    """A config, and the folder that has its run or will have it."""

    config: Config
    fingerprints: Fingerprints
    folder: Path

    def has_result(self) -> bool:
        return (self.folder / RESULT).exists()

    def has_result_and_report(self) -> bool:
        """Then nothing is left to do. An earlier release's sweep wrote the result alone."""
        return self.has_result() and (self.folder / REPORT).exists()

    def result(self) -> Evaluation:
        """The final match against `selection.against`."""
        return Evaluation.load(self.folder / RESULT)

    def check(self) -> None:
        """Refuse work in the folder that was done with another config, code or agent."""
        config = self.config
        check_folder(self.folder, config, resume=self.folder.is_dir(), cure=_CURE)

        has_checkpoint = (self.folder / CHECKPOINT).exists()
        if has_checkpoint or self.has_result():
            self.fingerprints.check(self.folder)

        if has_checkpoint:
            checkpoint = load_checkpoint(self.folder / CHECKPOINT)
            refuse_changed_agents(config, checkpoint["digests"])
            then = checkpoint["origin"]
            now = start_digest(config)
            if then and now and then != now:
                raise changed_agent(str(config.start_from))

        if self.has_result():
            _, opponent = enter(config.selection.against, config.rules, config.encoding())
            if opponent.sha256 != self.result().against.sha256:
                raise changed_agent(opponent.name)

    def run(self, progress: bool = False) -> str | None:
        """Do what is left of the run. Returns why, if it fails."""
        try:
            if self.has_result():
                measure_run(self.folder, self.config, progress).save(self.folder / REPORT)
            else:
                complete_run(self.folder, self.config, self.fingerprints, progress=progress)
                self.write_result()
        except (ConfigError, AgentError, ArgumentError) as problem:
            return str(problem)
        return None

    def write_result(self) -> None:
        report = Report.load(self.folder)
        report.results[self.config.selection.against].save(self.folder / RESULT)
