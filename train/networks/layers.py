"""The layers of our networks, and how they are read from an agent file."""

import numpy as np
import torch

from trefliki.agents.networks.agent_file import AgentFile
from trefliki.errors import ConfigError


def relu_stack(inputs: int, hidden: list[int], outputs: int) -> torch.nn.Sequential:
    stack = torch.nn.Sequential()
    for width in hidden:
        stack.append(torch.nn.Linear(inputs, width))
        stack.append(torch.nn.ReLU(inplace=True))
        inputs = width
    return stack.append(torch.nn.Linear(inputs, outputs))


def log_softmax(logits: torch.Tensor) -> torch.Tensor:
    """Of each row of (n, 4). On a CPU, torch is many times faster down long columns."""
    return logits.T.contiguous().log_softmax(dim=0).T


def hidden_widths(file: AgentFile, name: str) -> list[int]:
    """The widths of the hidden layers of a file's stack: none, if it has no such stack."""
    layers = sum(key.startswith(f"{name}.") for key in file.weights) // 2
    return [len(file.weights[f"{name}.{layer}.bias"]) for layer in range(layers - 1)]


@torch.no_grad()
def load_stack(stack: torch.nn.Sequential, file: AgentFile, name: str) -> None:
    """Copy a file's weights into a stack. Files hold each matrix as (inputs, outputs)."""
    layers = [module for module in stack if isinstance(module, torch.nn.Linear)]
    for depth, layer in enumerate(layers):
        weight = file.weights.get(f"{name}.{depth}.weight", np.empty(0)).T
        bias = file.weights.get(f"{name}.{depth}.bias", np.empty(0))
        if weight.shape != layer.weight.shape or bias.shape != layer.bias.shape:
            raise ConfigError(f"The {name} of start_from has layers that do not fit together.")
        layer.weight.copy_(torch.tensor(weight))
        layer.bias.copy_(torch.tensor(bias))
