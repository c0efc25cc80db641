"""A sweep's runs on a Dask cluster, whose workers share no disk with us."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trefliki.agents.naming import file_named, import_named
from trefliki.agents.networks.agent_file import ONNX_FILE_NAME, file_in
from trefliki.arena.entrants import enter
from trefliki.errors import ClusterError
from trefliki.inputs.user_code import AT_HAND, resolved
from trefliki.storage.files import write_whole
from trefliki.storage.versioned import from_json
from trefliki.system.cluster import run_jobs
from trefliki.system.progress import progress_bar
from trefliki.train.folder import CHECKPOINT, CONFIG, REPORT, RESULT, VERSIONS, describe_run
from trefliki.train.report import Report
from trefliki.train.sweeps.job import Job

Files = dict[str, bytes]  # By relative path.


def run_on_cluster(
    jobs: list[Job], scheduler: str, progress: bool
) -> Iterator[tuple[Job, str | None]]:
    """Yield each job once its folder has come back, with why it failed if it did."""
    parcels = [Parcel.of(job) for job in jobs]
    code: list[Any] = []
    for parcel in parcels:
        code += parcel.job.config.own_things().values()
        code += parcel.code.values()

    finishing = run_jobs(Parcel.run, parcels, scheduler, code)
    with (
        closing(finishing),
        progress_bar(f"{len(jobs)} runs", len(jobs), progress) as show_progress,
    ):
        for done, (index, (files, failure)) in enumerate(finishing, start=1):
            _unpack(jobs[index], files)
            show_progress(done)
            yield jobs[index], failure


@dataclass(frozen=True)
class Parcel:
    """A job with all that its config names.

    Attributes:
        agents: The files of each agent, by its path in the config.
        code: The classes and functions, by their `"module:name"`.
        progress: The files that the run goes on from, if it was begun here.
    """

    job: Job
    agents: dict[str, Files]
    code: dict[str, Any]
    progress: Files

    @classmethod
    def of(cls, job: Job) -> "Parcel":
        agents = {}
        for spec in filter(None, map(file_named, job.config.agents().values())):
            agent = file_in(Path(spec))
            paths = [agent]
            if spec == job.config.start_from and agent.name == ONNX_FILE_NAME:
                paths.append(agent.with_name(CHECKPOINT))  # It has the weights as torch holds them.
            agents[spec] = _read_files(Path(spec).parent, paths)

        names = filter(None, map(import_named, job.config.own_things().values()))
        code = {name: resolved(name, "name") for name in names}

        saved = [job.folder / name for name in (CONFIG, VERSIONS, CHECKPOINT)]
        progress = _read_files(job.folder, [path for path in saved if path.exists()])
        return cls(job, agents, code, progress)

    def run(self) -> tuple[Files, str | None]:
        """On a worker: train in a temporary folder. Returns the run's files, and why it failed."""
        AT_HAND.set(self.code)
        with tempfile.TemporaryDirectory() as temporary:
            places = {}
            for number, (spec, files) in enumerate(self.agents.items()):
                parent = Path(temporary, str(number))
                _write_files(parent, files)
                places[spec] = str(parent / Path(spec.replace("\\", "/")).name)

            config = self.job.config.with_files(places.__getitem__)
            folder = Path(temporary, "run")
            _write_files(folder, self.progress)
            failure = replace(self.job, config=config, folder=folder).run()
            paths = [path for path in folder.rglob("[!.]*") if path.is_file()]
            return _read_files(folder, paths), failure


def _unpack(job: Job, files: Files) -> None:
    """Write the folder that a worker sent. The result goes last, because it marks the end."""
    describe_run(job.folder, job.config)  # First, so that the folder is known as a run's.
    naming_agents = (CONFIG, REPORT, RESULT)  # The worker knew them by temporary paths.
    _write_files(job.folder, {name: files[name] for name in files if name not in naming_agents})
    describe_run(job.folder, job.config)  # The worker's versions name its own folder.

    if REPORT in files:
        report = from_json(files[REPORT], "a worker's report", "report", Report, ClusterError)
        _with_our_names(report, job).save(job.folder / REPORT)
        job.write_result()


def _with_our_names(report: Report, job: Job) -> Report:
    config = job.config
    agent_name = str(file_in(job.folder))

    results = {}
    opponents = config.final_opponents().items()
    for (name, spec), result in zip(opponents, report.results.values(), strict=True):
        _, opponent = enter(spec, config.rules, config.encoding())
        agent = replace(result.agent, name=agent_name)
        results[name] = replace(result, agent=agent, against=opponent)

    exam = report.exam and replace(report.exam, agent=replace(report.exam.agent, name=agent_name))
    return Report(results, exam)


def _read_files(folder: Path, paths: list[Path]) -> Files:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        write_whole(folder / name, content)
