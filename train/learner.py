"""What the run loop asks of a learning method, and the torch chores that both methods share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np
import torch

from trefliki.agents.loading import load_competitor
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.errors import ConfigError
from trefliki.game.dice import seed_key
from trefliki.game.engine.rows import Floats
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config

_GLOBAL_GENERATOR = threading.Lock()  # A Dask worker may train on several threads.


class Learner(Protocol):
    @property
    def steps(self) -> int: ...

    def improve(self) -> dict[str, float]:
        """Play one rollout and learn from it. Returns figures for the log."""

    def agent_file(self) -> AgentFile: ...

    def state(self) -> Saved: ...

    def restore(self, state: Saved) -> None: ...


def generator(config: Config, purpose: str, steps: int) -> np.random.Generator:
    """Chance that depends only on the seed and the step, so a checkpoint need not hold it."""
    return np.random.default_rng([seed_key(config.seed, purpose), steps])


@contextmanager
def seeded_layers(config: Config) -> Iterator[None]:
    """torch draws new layers from its global generator: lend it our seed, then put it back."""
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed_key(config.seed, "weights"))
        yield


@contextmanager
def torch_settings(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    # Adam's averages for rare inputs decay into denormal numbers, on which a CPU crawls.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


def device_of(config: Config) -> torch.device:
    name = config.device
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as problem:  # Each backend fails in a way of its own.
        cause = str(problem).partition("\n")[0][:120]
        raise ConfigError(
            f"device = {config.device!r} does not work here ({cause}). "
            "The choices are cpu, auto, and any device that this torch has, such as cuda or mps."
        ) from None
    return torch.device(name)


def starting_file(config: Config, kind: str) -> AgentFile | None:
    """The agent file that the run starts from, if it names one."""
    if config.start_from is None:
        return None
    agent = load_competitor(config.start_from).for_rules(config.rules)
    if not isinstance(agent, TrainedAgent) or agent.file.kind != kind:
        raise ConfigError(
            f"start_from = {config.start_from!r} is not a {kind} network. Name an agent file "
            f"that was trained with method = {config.method!r}."
        )
    return agent.file


def widths_in(file: AgentFile, stack: str) -> list[int]:
    """The widths of a stack's hidden layers."""
    depth = sum(name.startswith(f"{stack}.") for name in file.weights) // 2
    return [len(file.weights[f"{stack}.{layer}.bias"]) for layer in range(depth - 1)]


def relu_stack(inputs: int, hidden: list[int], outputs: int) -> torch.nn.Sequential:
    modules: list[torch.nn.Module] = []
    for width in hidden:
        modules += [torch.nn.Linear(inputs, width), torch.nn.ReLU(inplace=True)]
        inputs = width
    return torch.nn.Sequential(*modules, torch.nn.Linear(inputs, outputs))


def load_stack(stack: str, modules: torch.nn.Sequential, weights: dict[str, Floats]) -> None:
    """The reverse of `stacked`."""
    layers = (module for module in modules if isinstance(module, torch.nn.Linear))
    with torch.no_grad():
        for depth, layer in enumerate(layers):
            layer.weight.copy_(torch.tensor(weights[f"{stack}.{depth}.weight"].T))
            layer.bias.copy_(torch.tensor(weights[f"{stack}.{depth}.bias"]))


def torch_state(network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> Saved:
    return {
        "weights": {name: array.cpu().numpy() for name, array in network.state_dict().items()},
        "optimiser": {
            str(index): {name: array.cpu().numpy() for name, array in moments.items()}
            for index, moments in optimiser.state_dict()["state"].items()
        },
    }


def restore_torch(network: torch.nn.Module, optimiser: torch.optim.Optimizer, state: Saved) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in state["weights"].items()})
    moments = {
        int(index): {name: torch.tensor(array) for name, array in arrays.items()}
        for index, arrays in state["optimiser"].items()
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    # Fused Adam ignores strides, so each moment has to be laid out as its weights are.
    for weights, kept in optimiser.state.items():
        for name in ("exp_avg", "exp_avg_sq"):
            kept[name] = torch.empty_like(weights).copy_(kept[name])
