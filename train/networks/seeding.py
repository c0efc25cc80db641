"""A run's random numbers. They follow from its seed and its step, so no checkpoint holds them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch

from trefliki.agents.torch.turns import alone
from trefliki.arrays import Ints
from trefliki.rules.dice import seed_key
from trefliki.train.config import Config
from trefliki.train.networks.settings import device_of


def rng_for(config: Config, purpose: str, step: int) -> np.random.Generator:
    return np.random.default_rng([seed_key(config.seed, purpose), step])


@contextmanager
def seeded_torch(config: Config, purpose: str) -> Iterator[None]:
    """Seed torch's global generators, for new layers and dropout, and put them back afterwards."""
    seed = seed_key(config.seed, purpose)
    device = device_of(config)
    with alone(), ExitStack() as changes:
        changes.callback(torch.set_rng_state, torch.get_rng_state())
        torch.default_generator.manual_seed(seed)

        if device.type != "cpu":  # `torch.manual_seed` would reseed every other device too.
            backend = getattr(torch, device.type)  # Such as `torch.cuda` or `torch.mps`.
            changes.callback(backend.set_rng_state, backend.get_rng_state(device), device)
            backend.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
        yield


def minibatches(size: int, batch_size: int, rng: np.random.Generator) -> list[Ints]:
    """The indices up to `size` in random order, in equal parts of at least `batch_size`."""
    return np.array_split(rng.permutation(size), max(size // batch_size, 1))
