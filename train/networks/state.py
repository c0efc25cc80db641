"""A network and its optimiser as NumPy arrays, which is how a checkpoint holds them."""

from collections.abc import Mapping
from typing import Any

import torch

from trefliki.errors import ConfigError
from trefliki.train.checkpoint import Saved


def all_finite(network: torch.nn.Module) -> bool:
    return all(bool(weights.isfinite().all()) for weights in network.parameters())


def tensors_of(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Its weights and all its buffers, those too that `state_dict` leaves out."""
    return dict([*network.named_parameters(), *network.named_buffers()])


def arrays_of(network: torch.nn.Module) -> dict[str, Any]:
    return {name: _copied(tensor) for name, tensor in tensors_of(network).items()}


def load_arrays(network: torch.nn.Module, arrays: Mapping[str, Any]) -> None:
    tensors = tensors_of(network)
    shapes = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    if shapes != {name: array.shape for name, array in arrays.items()}:
        raise ConfigError("The network's layers are not those that were stored. Put its code back.")
    for name, tensor in tensors.items():
        tensor.detach().copy_(torch.tensor(arrays[name]))


def torch_state(network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> Saved:
    moments = {
        str(index): {name: _copied(tensor) for name, tensor in tensors.items()}
        for index, tensors in optimiser.state_dict()["state"].items()
    }
    return {"weights": arrays_of(network), "optimiser": moments}


def restore_torch(network: torch.nn.Module, optimiser: torch.optim.Optimizer, state: Saved) -> None:
    load_arrays(network, state["weights"])

    moments = {
        int(index): {name: torch.tensor(array) for name, array in arrays.items()}
        for index, arrays in state["optimiser"].items()
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})

    # Fused Adam ignores strides, so each moment has to be laid out as its weights are.
    for weights, loaded in optimiser.state.items():
        for name in ("exp_avg", "exp_avg_sq"):
            loaded[name] = torch.empty_like(weights).copy_(loaded[name])


def _copied(tensor: torch.Tensor) -> Any:
    return tensor.detach().cpu().numpy().copy()
