"""Noticing that what a config names has changed, so that a run never mixes two things as one.

Agent files are known by their SHA-256, which the checkpoint keeps. The user's own code is known by
its fingerprint, which has a file in the run's folder.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from trefliki.agents.loading import is_path
from trefliki.agents.networks.agent_file import file_in, read_agent_file
from trefliki.arena.entrants import enter
from trefliki.errors import ArgumentError, ConfigError
from trefliki.game.positions import Positions
from trefliki.game.starts import Starts
from trefliki.inputs.identity import fingerprint, has_changed
from trefliki.inputs.user_code import resolved
from trefliki.storage.versioned import JsonResult
from trefliki.train.config import Config
from trefliki.train.folder import FINGERPRINTS

Digest = tuple[str, str | None]  # An agent file's name, and its SHA-256.


@dataclass(frozen=True)
class Fingerprints(JsonResult):
    """Of the user's code in a config, by the keys of `Config.own_code`."""

    _kind = "fingerprints"
    _file_name = FINGERPRINTS
    code: dict[str, str | None]

    @classmethod
    def of(cls, config: Config) -> "Fingerprints":
        """Take them before the code runs, since an object may change as it is used."""
        return cls({key: _fingerprint(spec) for key, spec in config.own_code().items()})

    def write(self, folder: Path) -> None:
        if self.code:
            self.save(folder / FINGERPRINTS)

    def check(self, folder: Path) -> None:
        """Refuse code that the run in a folder did not learn with. In doubt, give a notice."""
        path = folder / FINGERPRINTS
        stored = Fingerprints.load(path).code if path.exists() else {}
        changes = {key: has_changed(stored.get(key), now) for key, now in self.code.items()}

        changed = [key for key, change in changes.items() if change]
        if changed:
            raise ConfigError(
                f"{changed[0]} has changed since the run in {folder} began. Put its earlier code "
                "and arguments back, or start anew in another folder. If you know that the change "
                f"makes no difference to the run, delete {path}."
            )
        unknown = [key for key, change in changes.items() if change is None]
        if unknown:
            warnings.warn(
                f"Cannot tell whether {' and '.join(unknown)} changed since the run in {folder} "
                "began. The run is used as it is. If there was a change, start anew in another "
                "folder.",
                stacklevel=3,
            )


def _fingerprint(spec: object) -> str | None:
    try:
        thing = resolved(spec, "code")
    except ArgumentError:  # Whatever needs the code will say why it does not load.
        return None
    if isinstance(thing, Positions):
        thing = Starts(thing, thing.rules).fingerprint()
    return fingerprint(thing)


def agent_digests(config: Config) -> list[Digest]:
    """Of the agent files that a run goes on using."""
    digests = []
    for spec in filter(is_path, config.agent_specs(but="start_from")):
        _, entrant = enter(spec, config.rules, config.encoding())
        digests.append((Path(spec).name, entrant.sha256))
    return digests


def start_digest(config: Config) -> str | None:
    """Of the agent file that a run starts from, if it is still there."""
    spec = config.start_from
    if spec and is_path(spec) and Path(spec).exists():
        return read_agent_file(file_in(Path(spec))).sha256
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
