"""One run of a sweep."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trefliki.agents.loading import load_seated
from trefliki.agents.marks import copied
from trefliki.agents.naming import file_named, import_named
from trefliki.agents.sb3.agent import is_model
from trefliki.arena.results import Evaluation
from trefliki.errors import AgentError, ArgumentError, ConfigError, FolderError
from trefliki.inputs.user_code import AT_HAND, resolved
from trefliki.train.checkpoint import load_checkpoint
from trefliki.train.config import Config
from trefliki.train.folder import CHECKPOINT, REPORT, RESULT, check_folder
from trefliki.train.launch import complete_run
from trefliki.train.marks import (
    STATELESS,
    RunMarks,
    changed_agent,
    refuse_changed_agents,
    start_digest,
)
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
    marks: RunMarks
    folder: Path

    def has_result(self) -> bool:
        return (self.folder / RESULT).exists()

    def has_result_and_report(self) -> bool:
        """Then nothing is left to do. An older sweep may lack the report, or a played grade."""
        if not (self.has_result() and (self.folder / REPORT).exists()):
            return False
        exam = Report.load(self.folder).exam
        return exam is not None and exam.games is not None

    def result(self) -> Evaluation:
        """The final match against `selection.against`."""
        return Evaluation.load(self.folder / RESULT)

    def check(self, resume: bool) -> None:
        """Refuse work in the folder that was done with another config, code or agent."""
        config = self.config
        check_folder(self.folder, config, resume=True, cure=_CURE)

        has_checkpoint = (self.folder / CHECKPOINT).exists()
        if has_checkpoint or self.has_result():
            if self.marks.users_code and not resume:
                raise FolderError(
                    f"{self.folder} holds a run with your own {self.marks.users_code[0]}. To use "
                    "its runs again, give the sweep resume=True or --resume. Or choose another "
                    "--out."
                )
            self.marks.check(self.folder)

        if has_checkpoint:
            checkpoint = load_checkpoint(self.folder / CHECKPOINT)
            refuse_changed_agents(config, checkpoint["digests"])
            then = checkpoint["origin"]
            now = start_digest(config)
            if then and now and then != now:
                raise changed_agent(str(config.start_from))

        if self.has_result() and file_named(config.selection.against):
            opponent = load_seated(config.selection.against, config.encoding())
            if opponent.sha256() != self.result().against.sha256:
                raise changed_agent(opponent.name)

    def run(self, progress: bool = False) -> str | None:
        """Do what is left of the run. Returns why, if it fails."""
        self._refuse_drift()
        try:
            with own_copies(self.config) as config:
                if self.has_result():
                    measure_run(self.folder, config, progress).save(self.folder / REPORT)
                else:
                    complete_run(self.folder, config, self.marks, progress=progress)
                    self.write_result()
        except (ConfigError, AgentError, ArgumentError) as problem:
            return str(problem)
        return None

    def write_result(self) -> None:
        report = Report.load(self.folder)
        report.results[self.config.selection_name()].save(self.folder / RESULT)

    def _refuse_drift(self) -> None:
        """A closure or a global variable is shared by all the runs, since it cannot be copied."""
        now = RunMarks.of(self.config)
        drifted = now.changed_since(self.marks)
        if "starts" in drifted or "starts" in self.marks.changed_since(now):
            raise ConfigError(f"The starts have changed since the sweep began. {STATELESS}")
        if drifted:
            raise ConfigError(
                f"{drifted[0]} has changed since the sweep began, so its runs would not be alike. "
                "Keep what changes inside the object, of which each run gets a copy."
            )


@contextmanager
def own_copies(config: Config) -> Iterator[Config]:
    """The config with a copy of each of the user's objects, also of those that it imports."""
    copies: dict[int, Any] = {}  # An object that two keys share stays one.

    def copy_of(thing: Any) -> Any:
        if id(thing) not in copies:
            copies[id(thing)] = (
                thing if is_model(thing) else copied(thing)
            )  # Play changes no model.
        return copies[id(thing)]

    imports = filter(None, map(import_named, config.own_things().values()))
    token = AT_HAND.set({name: copy_of(resolved(name, "name")) for name in imports})
    code = {key: copy_of(value) for key, value in config.named_code().items()}
    try:
        yield config.changed(code).with_agents(copy_of)
    finally:
        AT_HAND.reset(token)
