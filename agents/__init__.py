"""Players: the baselines, networks, search, and users' own policies.

Begin at `agent.py`. `loading.py` turns whatever a user gives into a `SeatedAgent`, and `lineup.py`
seats those in games. Our own agents are at the top and in `networks/`. `own.py`, `memory.py`,
`sb3/`, `torch/`, `onnx/` and `text/` adapt what users bring.
"""

from trefliki.agents.agent import Agent, BatchAgent
from trefliki.agents.export import export_agent
from trefliki.agents.loading import load_agent, mixture
from trefliki.agents.sampling import policy_agent
from trefliki.agents.text import prompt_for, read_move, text_agent
from trefliki.agents.value import value_agent

__all__ = [
    "Agent",
    "BatchAgent",
    "export_agent",
    "load_agent",
    "mixture",
    "policy_agent",
    "prompt_for",
    "read_move",
    "text_agent",
    "value_agent",
]
