"""From an agent file to the agent of its kind."""

import os
from collections.abc import Callable
from pathlib import Path

from trefliki.agents.networks.agent_file import (
    AGENT_FILE_NAME,
    AgentFile,
    read_agent_file,
    unusable,
)
from trefliki.agents.networks.policies import MlpAgent, ScorerAgent
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.networks.value_network import ValueAgent
from trefliki.errors import AgentFileError, shown

_KINDS: dict[str, Callable[[AgentFile, str], TrainedAgent]] = {
    "mlp": MlpAgent,
    "scorer": ScorerAgent,
    "value": ValueAgent,
}


def agent_from(file: AgentFile, name: str) -> TrainedAgent:
    if file.kind not in _KINDS:
        raise AgentFileError(f"its kind {shown(file.kind)} is none of {', '.join(_KINDS)}")
    return _KINDS[file.kind](file, name)


def open_agent(path: Path, name: str) -> TrainedAgent:
    """The agent in a file or a run folder."""
    if os.path.isdir(path):  # noqa: PTH112  # Path.is_dir raises for a name that is too long.
        path /= AGENT_FILE_NAME
    file = read_agent_file(path)
    try:
        return agent_from(file, name)
    except AgentFileError as problem:
        raise unusable(path, problem) from None
