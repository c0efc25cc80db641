"""A model for another process: without its training, and on the CPU, since that may have no GPU."""

import copy
import io
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import torch

from trefliki.rules.board import ACTIONS

_ONLY_FOR_TRAINING = ("env", "_vec_normalize_env", "optimizer", "replay_buffer", "rollout_buffer")


def packed(player: Any) -> bytes:
    """As bytes, or multiprocessing would move the live weights into shared memory."""
    file = io.BytesIO()
    torch.save(_without_training(player), file, pickle_module=cloudpickle)
    return file.getvalue()


def unpacked(content: bytes) -> Any:
    """What `packed` made, inside a pickle that the user is opening."""
    return torch.load(io.BytesIO(content), map_location="cpu", weights_only=False)


def _without_training(player: Any) -> Any:
    """A shallow copy of a model or a policy."""
    twin = copy.copy(player)
    attributes = vars(twin)
    for name in attributes.keys() & _ONLY_FOR_TRAINING:
        attributes[name] = None
    if "action_dist" in attributes:  # It keeps the gradients of its last batch.
        twin.action_dist = type(twin.action_dist)(ACTIONS)
    if "policy" in attributes:
        twin.policy = _without_training(twin.policy)
    if "device" in attributes:
        twin.device = torch.device("cpu")
    return twin
