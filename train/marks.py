"""Noticing that what a config names has changed, so that a run never mixes two things as one.

Agent files are known by their SHA-256, which the checkpoint keeps. What a user gives as an object
or an import is known by what it does, and those marks have a file in the run's folder.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from trefliki.agents.loading import load_seated
from trefliki.agents.marks import Marks, agent_marks, encoding_marks, is_unchanged, starts_marks
from trefliki.agents.naming import file_named
from trefliki.agents.networks.agent_file import file_in, read_agent_file
from trefliki.errors import ConfigError
from trefliki.game.positions import Positions
from trefliki.inputs.user_code import named_thing
from trefliki.storage.versioned import JsonResult
from trefliki.train.config import Config
from trefliki.train.folder import MARKS

Digest = tuple[str, str | None]  # An agent file's name, and its SHA-256.

STATELESS = (
    "A function for the starts must hold no state. For a curriculum, give it a parameter `steps`, "
    "which gets the steps learnt so far."
)


@dataclass(frozen=True)
class RunMarks(JsonResult):
    """Of the user's things in a config, by the keys of `Config.own_things`."""

    _kind = "marks"
    _file_name = MARKS
    marks: dict[str, Marks]
    sha256: dict[str, str]  # Of those agents among them that have weights.
    users_code: tuple[str, ...] = field(default=(), compare=False)  # What no hash knows.

    @classmethod
    def of(cls, config: Config) -> "RunMarks":
        marks = {}
        hashes = {}
        users_code = []
        agents = config.agents()
        for key, thing in config.own_things().items():
            if isinstance(thing, Positions):  # The config has their hash.
                continue
            if key not in agents:
                marks[key] = _code_marks(key, config)
                users_code.append(key)
                continue

            agent = load_seated(thing, config.encoding()).for_rules(config.rules)
            agent.prepare(config.rules)
            marks[key] = agent_marks(agent, config.rules)
            if sha256 := agent.sha256():
                hashes[key] = sha256
            if not agent.is_known_by_hash:
                users_code.append(key)
        return cls(marks, hashes, tuple(users_code))

    def write(self, folder: Path) -> None:
        if self.marks:
            self.save(folder / MARKS)

    def changed_since(self, then: "RunMarks") -> list[str]:
        return [
            key
            for key, now in self.marks.items()
            if not is_unchanged(then.marks.get(key), now)
            or then.sha256.get(key) not in (None, self.sha256.get(key))
        ]

    def check(self, folder: Path) -> None:
        """Refuse what the run in a folder did not learn with. One without marks is trusted."""
        path = folder / MARKS
        if path.exists() and (changed := self.changed_since(RunMarks.load(path))):
            raise ConfigError(
                f"{changed[0]} has changed since the run in {folder} began: it answers otherwise. "
                "Put it back as it was, or start anew in another folder. If you know that the "
                f"change makes no difference to the run, delete {path}."
            )


def marks_of_starts(config: Config) -> Marks:
    if config.starts is None or isinstance(config.starts, Positions):
        return None
    return starts_marks(named_thing(config.starts, "starts"), config.rules, config.steps)


def _code_marks(key: str, config: Config) -> Marks:
    if key == "starts":
        return marks_of_starts(config)
    if key == "ppo.observation":
        return encoding_marks(config.encoding(), config.rules)
    from trefliki.train.ppo.own_policy import network_marks  # It imports torch.

    return network_marks(config)


def agent_digests(config: Config) -> list[Digest]:
    """Of the agent files that a run goes on using."""
    digests = []
    for key, spec in config.agents().items():
        file = file_named(spec)
        if file is not None and key != "start_from":
            digests.append((Path(file).name, load_seated(spec, config.encoding()).sha256()))
    return digests


def start_digest(config: Config) -> str | None:
    """Of the agent file that a run starts from, if it is still there."""
    file = file_named(config.start_from)
    if file is not None and Path(file).exists():
        return read_agent_file(file_in(Path(file))).sha256
    return None


def refuse_changed_agents(config: Config, stored: Sequence[Digest]) -> None:
    for (name, now), (_, then) in zip(agent_digests(config), stored, strict=True):
        if now != then:
            raise changed_agent(name)


def changed_agent(name: str) -> ConfigError:
    return ConfigError(
        f"The agent {name} has changed since this run began. "
        "Put the earlier one back, or start anew in another folder."
    )
