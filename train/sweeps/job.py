"""One run of a sweep, here or on a worker that shares no disk with us."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trefliki.agents.loading import is_path
from trefliki.agents.networks.agent_file import ONNX_FILE_NAME, file_in
from trefliki.arena import Evaluation
from trefliki.arena.entrants import enter
from trefliki.errors import AgentError, ArgumentError, ClusterError, ConfigError
from trefliki.storage.files import write_whole
from trefliki.storage.versioned import from_json
from trefliki.support.user_code import AT_HAND, is_import, resolved
from trefliki.train.checkpoint import load_checkpoint
from trefliki.train.config import Config
from trefliki.train.config_file import config_text
from trefliki.train.digests import changed_agent, refuse_changed_agents, start_digest
from trefliki.train.folder import CHECKPOINT, CONFIG, RESULT, check_folder
from trefliki.train.run import report


@dataclass(frozen=True)
class Job:
    config: Config
    folder: Path

    @property
    def finished(self) -> bool:
        return (self.folder / RESULT).exists()

    def result(self) -> Evaluation:
        return Evaluation.load(self.folder / RESULT)

    def check(self) -> None:
        """Refuse work in the folder that was done with another config, or with other agents."""
        config = self.config
        check_folder(self.folder, config, resume=self.folder.is_dir())
        if (self.folder / CHECKPOINT).exists():
            refuse_changed_agents(config, saved := load_checkpoint(self.folder / CHECKPOINT))
            if saved["origin"] and start_digest(config) not in (None, saved["origin"]):
                raise changed_agent(str(config.start_from))
        if self.finished:
            now = enter(config.selection.against, config.rules, config.encoding())[1]
            if now.sha256 != self.result().against.sha256:
                raise changed_agent(now.name)

    def rehearse(self, here: bool) -> None:
        """Find a mistake in the config now, not after hours of other runs."""
        from trefliki.train.training import Training

        if not self.folder.is_dir():
            # A worker may have a device that this machine lacks.
            Training(self.config if here else self.config.changed({"device": "cpu"}))

    def run(self, progress: bool = False) -> str | None:
        """Train from any checkpoint, and measure the agent. Returns why, if it fails."""
        from trefliki.train.training import run_training

        try:
            run_training(self.config, lambda: self.folder, self.folder.is_dir(), progress)
            result = report(self.folder, self.config.selection.against, self.config)
        except (ConfigError, AgentError, ArgumentError) as problem:
            return str(problem)
        result.save(self.folder / RESULT)
        return None

    def parcel(self) -> "Parcel":
        files = {}
        for spec in filter(is_path, self.config.agent_specs()):
            paths = [file_in(Path(spec))]
            if spec == self.config.start_from and paths[0].name == ONNX_FILE_NAME:
                paths.append(paths[0].with_name(CHECKPOINT))
            files[spec] = {
                path.relative_to(Path(spec).parent).as_posix(): path.read_bytes() for path in paths
            }
        code = {spec: resolved(spec, "name") for spec in self.config.code() if is_import(spec)}
        return Parcel(self.config, files, code)

    def unpack(self, files: dict[str, bytes]) -> None:
        """Take in the run folder that a worker sent. The result goes last: it marks the end."""
        files = files | {CONFIG: config_text(self.config).encode()}
        if RESULT in files:  # The worker knew the agents by temporary paths, and no module's hash.
            result = from_json(
                files[RESULT], "A worker's result", "evaluation", Evaluation, ClusterError
            )
            against = enter(
                self.config.selection.against, self.config.rules, self.config.encoding()
            )[1]
            agent = replace(result.agent, name=str(self.folder / Path(result.agent.name).name))
            files[RESULT] = replace(result, agent=agent, against=against).to_json().encode()
        for name in sorted(files, key=lambda name: (name == RESULT, name != CONFIG)):
            write_whole(self.folder / name, files[name])


@dataclass(frozen=True)
class Parcel:
    """A config, with the files of each agent and the code that it names."""

    config: Config
    agents: dict[str, dict[str, bytes]]
    code: dict[str, Any]

    def run(self) -> tuple[dict[str, bytes], str | None]:
        """Train in a temporary folder. Returns its files, and why it failed."""
        AT_HAND.set(self.code)
        with tempfile.TemporaryDirectory() as temporary:
            here = {}
            for number, (spec, files) in enumerate(self.agents.items()):
                here[spec] = str(Path(temporary, str(number), Path(spec.replace("\\", "/")).name))
                for name, content in files.items():
                    write_whole(Path(temporary, str(number), name), content)
            moved = self.config.changed(
                self.config.renamed_agents(lambda spec: here.get(spec, spec))
            )
            job = Job(moved, Path(temporary, "run"))
            failure = job.run()
            paths = (path for path in job.folder.rglob("[!.]*") if path.is_file())
            return {
                path.relative_to(job.folder).as_posix(): path.read_bytes() for path in paths
            }, failure
