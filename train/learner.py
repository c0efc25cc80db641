"""What the run loop asks of a learning method, and how it gets the learner of a config."""

from pathlib import Path
from typing import Protocol

from trefliki.agents.agent import AgentSpec
from trefliki.agents.loading import load_seated
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.errors import ConfigError
from trefliki.inputs.messages import shown
from trefliki.train.checkpoint import Saved, load_checkpoint, restored_file
from trefliki.train.config import Config
from trefliki.train.folder import CHECKPOINT
from trefliki.train.networks.settings import torch_settings, torch_threads
from trefliki.train.ppo.learner import PpoLearner
from trefliki.train.ppo.sections import has_own_network
from trefliki.train.td.learner import TdLearner
from trefliki.train.td.values import widened

__all__ = ["Learner", "make_learner", "torch_settings", "torch_threads"]


class Learner(Protocol):
    """A network that improves one rollout at a time. Make and use it inside `torch_settings`."""

    @property
    def steps(self) -> int:
        """How many it has learnt from."""

    def improve(self) -> dict[str, float]:
        """Play one rollout and learn from it. Returns figures for the log."""

    def agent_file(self) -> AgentFile:
        """A copy of the network as it is now, in the form that agents play."""

    def is_finite(self) -> bool:
        """False once the weights have diverged."""

    def state(self) -> Saved:
        """All that it needs to go on exactly, for a checkpoint."""

    def restore(self, state: Saved) -> None:
        """Go on from what `state` returned."""


def make_learner(config: Config, kept: AgentFile | None = None) -> Learner:
    """A run that resumes passes the agent that it has `kept`, in the place of `start_from`."""
    start = kept or _starting_file(config)
    if config.method == "td":
        return TdLearner(config, start)
    return PpoLearner(config, start)


def _starting_file(config: Config) -> AgentFile | None:
    if config.start_from is None:
        return None
    if config.method == "td":
        return widened(_file_of(config.start_from, "value", config), config)
    if has_own_network(config):
        return _own_network_in(config.start_from, config)
    return _file_of(config.start_from, "scorer", config)


def _file_of(spec: AgentSpec, kind: str, config: Config) -> AgentFile:
    agent = load_seated(spec).for_rules(config.rules)
    if not isinstance(agent, TrainedAgent) or agent.file.kind != kind:
        raise ConfigError(
            f"start_from = {shown(spec)} is not a {kind} network. Name an agent file that was "
            f"trained with method = {config.method!r}."
        )
    return agent.file


def _own_network_in(folder: AgentSpec, config: Config) -> AgentFile:
    if isinstance(folder, str) and Path(folder, CHECKPOINT).is_file():
        checkpoint = load_checkpoint(Path(folder, CHECKPOINT))
        kept = restored_file(checkpoint["selector"]["kept"], config.rules)
        if kept.graph:
            return kept
    raise ConfigError(
        f"start_from = {shown(folder)} must be the folder of a run with a network of your own, "
        "whose checkpoint has the weights as torch holds them."
    )
