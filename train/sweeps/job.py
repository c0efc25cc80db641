"""One run of a sweep, here or on a worker that shares no disk with us."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from trefliki.agents.loading import is_path
from trefliki.agents.networks.agent_file import AGENT_FILE_NAME
from trefliki.arena import Evaluation
from trefliki.storage.files import write_whole
from trefliki.train.checkpoint import load_checkpoint
from trefliki.train.config import Config
from trefliki.train.config_file import config_text, load_config
from trefliki.train.folder import CHECKPOINT, CONFIG
from trefliki.train.run import report

RESULT = "result.json"


@dataclass(frozen=True)
class Job:
    config: Config
    folder: Path

    @property
    def finished(self) -> bool:
        return (self.folder / RESULT).exists()

    def result(self) -> Evaluation:
        return Evaluation.load(self.folder / RESULT)

    def curve(self) -> list[dict[str, float]]:
        return list(load_checkpoint(self.folder / CHECKPOINT)["selector"]["curve"])

    def rehearse(self, here: bool) -> None:
        """Find a mistake in the config now, not after hours of other runs."""
        from trefliki.train.training import Training

        if not self.folder.is_dir():
            # A worker may have a device that this machine lacks.
            config = self.config if here else self.config.model_copy(update={"device": "cpu"})
            Training(config, self.folder, resume=False)

    def run(self, progress: bool = False) -> None:
        """Train in the folder, from its checkpoint if it has one, and measure the agent."""
        from trefliki.train.training import run_training

        run_training(self.config, self.folder, self.folder.is_dir(), progress)
        result = report(self.folder / AGENT_FILE_NAME, self.config.selection.against, self.config)
        write_whole(self.folder / RESULT, result.to_json())

    def parcel(self) -> "Parcel":
        paths = {spec: Path(spec) for spec in self.config.agent_specs() if is_path(spec)}
        files = {
            spec: (path / AGENT_FILE_NAME if path.is_dir() else path).read_bytes()
            for spec, path in paths.items()
        }
        return Parcel(self.config, files)

    def unpack(self, files: dict[str, bytes]) -> None:
        """Take in the run folder that a worker sent. The result goes last: it marks the end."""
        files = files | {CONFIG: config_text(self.config).encode()}
        for name in sorted(files, key=lambda name: (name == RESULT, name != CONFIG)):
            write_whole(self.folder / name, files[name])


@dataclass(frozen=True)
class Parcel:
    """A config, and the content of each agent file that it names."""

    config: Config
    agents: dict[str, bytes]

    def run(self) -> dict[str, bytes]:
        """Train in a temporary folder, and return its files."""
        with tempfile.TemporaryDirectory() as temporary:
            here = {}
            for number, (spec, content) in enumerate(self.agents.items()):
                write_whole(path := Path(temporary, str(number), Path(spec).name), content)
                here[spec] = str(path)
            moved = self.config.renamed_agents(lambda spec: here.get(spec, spec))
            job = Job(load_config(self.config.model_dump(), moved), Path(temporary, "run"))
            job.run()
            files = (path for path in job.folder.rglob("[!.]*") if path.is_file())
            return {path.relative_to(job.folder).as_posix(): path.read_bytes() for path in files}
