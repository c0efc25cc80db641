"""From an agent file to the agent of its kind."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from trefliki.agents.judge import with_lookahead
from trefliki.agents.networks.agent_file import (
    AgentFile,
    file_in,
    read_agent_file,
    unusable,
)
from trefliki.agents.networks.mlp import MlpAgent
from trefliki.agents.networks.scorer import ScorerAgent
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.networks.value_network import ValueAgent
from trefliki.agents.onnx.agent import OnnxAgent
from trefliki.errors import AgentFileError
from trefliki.game.encoding import Encoding
from trefliki.inputs.messages import shown

_KINDS: dict[str, Callable[[AgentFile, str], TrainedAgent]] = {
    "mlp": MlpAgent,
    "scorer": ScorerAgent,
    "value": ValueAgent,
}


def agent_from(file: AgentFile, name: str, own: Encoding | None = None) -> TrainedAgent:
    if file.graph:
        return OnnxAgent(file, name, own or Encoding("features"))
    if file.kind not in _KINDS:
        raise AgentFileError(f"its kind {shown(file.kind)} is none of {', '.join(_KINDS)}")
    return _KINDS[file.kind](file, name)


def open_agent(
    path: Path, name: str, own: Encoding | None = None, lookahead: int | None = None
) -> TrainedAgent:
    """The agent in a file or a run folder."""
    path = file_in(path)
    file = read_agent_file(path)
    if lookahead is not None:
        file = replace(file, settings=file.settings | {"lookahead": lookahead})
    try:
        return agent_from(file, with_lookahead(name, lookahead), own)
    except AgentFileError as problem:
        raise unusable(path, problem) from None
