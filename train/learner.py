"""What the run loop asks of a learning method, and the torch chores that both methods share."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from trefliki.agents.loading import load_seated
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.errors import ConfigError
from trefliki.game.dice import seed_key
from trefliki.support.arrays import Floats
from trefliki.train.checkpoint import Saved, load_checkpoint, restored_file
from trefliki.train.config import Config
from trefliki.train.folder import CHECKPOINT

_GLOBAL_GENERATOR = threading.RLock()  # A Dask worker may train on several threads.


class Learner(Protocol):
    @property
    def steps(self) -> int: ...

    def improve(self) -> dict[str, float]:
        """Play one rollout and learn from it. Returns figures for the log."""

    def agent_file(self) -> AgentFile: ...

    def is_finite(self) -> bool: ...

    def state(self) -> Saved: ...

    def restore(self, state: Saved) -> None: ...


def generator(config: Config, purpose: str, steps: int) -> np.random.Generator:
    """Chance that depends only on the seed and the step, so a checkpoint need not hold it."""
    return np.random.default_rng([seed_key(config.seed, purpose), steps])


@contextmanager
def lent_seed(config: Config, purpose: str = "weights") -> Iterator[None]:
    """torch draws new layers and dropout from its global generator, which borrows our seed."""
    devices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices):
        torch.default_generator.manual_seed(seed := seed_key(config.seed, purpose))
        if devices:
            torch.cuda.manual_seed_all(seed)
        yield


@contextmanager
def torch_settings(threads: int) -> Iterator[None]:
    """Whatever the user has set for their own work is put back afterwards."""
    before, dtype = torch.get_num_threads(), torch.get_default_dtype()
    torch.set_num_threads(threads)
    torch.set_default_dtype(torch.float32)
    # Adam's averages for rare inputs decay into denormal numbers, on which a CPU crawls.
    torch.set_flush_denormal(True)
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_default_dtype(dtype)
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
    if kind == "onnx" and (checkpoint := Path(config.start_from, CHECKPOINT)).is_file():
        kept = restored_file(load_checkpoint(checkpoint)["selector"]["kept"], config.rules)
        if kept.graph:
            return kept
    if kind == "onnx":
        raise ConfigError(
            f"start_from = {config.start_from!r} must be the folder of a run with a network of "
            "your own, whose checkpoint has the weights as torch holds them."
        )
    agent = load_seated(config.start_from).for_rules(config.rules)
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
            stored = [
                np.shape(weights.get(f"{stack}.{depth}.{part}", ())) for part in ("weight", "bias")
            ]
            if stored != [layer.weight.shape[::-1], layer.bias.shape]:
                raise ConfigError(f"The {stack} of start_from has layers that do not fit together.")
            layer.weight.copy_(torch.tensor(weights[f"{stack}.{depth}.weight"].T))
            layer.bias.copy_(torch.tensor(weights[f"{stack}.{depth}.bias"]))


def all_finite(network: torch.nn.Module) -> bool:
    return all(bool(weights.isfinite().all()) for weights in network.parameters())


def tensors_of(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Its weights and all its buffers, those too that `state_dict` leaves out."""
    return dict([*network.named_parameters(), *network.named_buffers()])


def arrays_of(network: torch.nn.Module) -> dict[str, Any]:
    return {name: one.detach().cpu().numpy().copy() for name, one in tensors_of(network).items()}


def load_arrays(network: torch.nn.Module, arrays: Mapping[str, Any]) -> None:
    tensors = tensors_of(network)
    if {name: tuple(one.shape) for name, one in tensors.items()} != {
        name: one.shape for name, one in arrays.items()
    }:
        raise ConfigError("The network's layers are not those that were stored. Put its code back.")
    for name, tensor in tensors.items():
        tensor.detach().copy_(torch.tensor(arrays[name]))


def torch_state(network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> Saved:
    return {
        "weights": arrays_of(network),
        "optimiser": {
            str(index): {name: array.cpu().numpy() for name, array in moments.items()}
            for index, moments in optimiser.state_dict()["state"].items()
        },
    }


def restore_torch(network: torch.nn.Module, optimiser: torch.optim.Optimizer, state: Saved) -> None:
    load_arrays(network, state["weights"])
    moments = {
        int(index): {name: torch.tensor(array) for name, array in arrays.items()}
        for index, arrays in state["optimiser"].items()
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    # Fused Adam ignores strides, so each moment has to be laid out as its weights are.
    for weights, kept in optimiser.state.items():
        for name in ("exp_avg", "exp_avg_sq"):
            kept[name] = torch.empty_like(weights).copy_(kept[name])
