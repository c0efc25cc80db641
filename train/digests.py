"""The agent files of a run, which are known by their hashes and not by their paths."""

from pathlib import Path

from trefliki.agents.loading import is_path
from trefliki.agents.networks.agent_file import file_in, read_agent_file
from trefliki.arena.entrants import enter
from trefliki.errors import ConfigError
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config


def digests(config: Config) -> list[tuple[str, str | None]]:
    """Of those that a run goes on using. A user's own code may be mended in mid-run."""
    files = filter(is_path, config.agent_specs(but="start_from"))
    return [
        (Path(spec).name, enter(spec, config.rules, config.encoding())[1].sha256) for spec in files
    ]


def start_digest(config: Config) -> str | None:
    """Of the one that it starts from."""
    if (
        not config.start_from
        or not is_path(config.start_from)
        or not Path(config.start_from).exists()
    ):
        return None
    return read_agent_file(file_in(Path(config.start_from))).sha256


def refuse_changed_agents(config: Config, saved: Saved) -> None:
    for (name, digest), (_, earlier) in zip(digests(config), saved["digests"], strict=True):
        if digest != earlier:
            raise changed_agent(name)


def changed_agent(name: str) -> ConfigError:
    return ConfigError(
        f"The agent {name} has changed since this run began. "
        "Put the earlier one back, or start anew in another folder."
    )
