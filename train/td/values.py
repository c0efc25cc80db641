"""A value network as it learns: the agent of `td`, and PPO's afterstate critic.

It takes a *turn*, which is a position before its throw, and gives the winning chances of the four
*sides*: the corners of the board, counted clockwise from the player who throws.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from trefliki.agents.export import stacked
from trefliki.agents.judge import Judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.value_network import ENCODING, INPUTS, ValueAgent, sparse_inputs
from trefliki.arrays import Flags, Floats, Ints
from trefliki.game.positions import Positions
from trefliki.rules.board import CORNERS
from trefliki.system.threads import in_parts
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config
from trefliki.train.networks.layers import hidden_widths, load_stack, log_softmax, relu_stack
from trefliki.train.networks.seeding import minibatches, seeded_torch
from trefliki.train.networks.settings import device_of
from trefliki.train.networks.state import restore_torch, torch_state
from trefliki.train.td.factorised import factorise
from trefliki.train.td.sparse_linear import SparseLinear, SparseRows

_EMPTY_CORNER_LOGIT = -1e4
_TURNS_WORTH_THREADS = 10_000
_TURNS_AT_ONCE = 512  # `sparse_inputs` reserves room for the most ones that a turn can have.


class Samples(NamedTuple):
    """Turns to learn from, all under the same rules."""

    turns: Positions
    targets: Floats  # (n, players): winning chances.


class Dataset(NamedTuple):
    """Samples as the network takes them."""

    inputs: SparseRows
    targets: Floats  # (n, 4), by side.
    is_empty: Flags  # (n, 4): the sides at which nobody sits.

    @classmethod
    def of(cls, groups: Sequence[Samples]) -> "Dataset":
        """The groups, which may be under different rules, one after another."""
        targets, is_empty = zip(*map(_by_side, groups), strict=True)
        inputs = _inputs_of([group.turns for group in groups])
        return cls(inputs, np.concatenate(targets), np.concatenate(is_empty))

    def take(self, rows: Ints) -> "Dataset":
        targets = self.targets.take(rows, axis=0)
        return Dataset(self.inputs.take(rows), targets, self.is_empty.take(rows, axis=0))


class _ThreadedValueAgent(ValueAgent):
    """Shares a large batch among threads. A turn's chances do not depend on its batch."""

    def __init__(self, file: AgentFile, threads: int) -> None:
        super().__init__(file, "learner")
        self._threads = threads

    def turn_chances(self, turns: Positions) -> Floats:
        chances_of = super().turn_chances
        if self._threads == 1 or len(turns) < _TURNS_WORTH_THREADS:
            return chances_of(turns)
        parts = in_parts(self._threads, len(turns), lambda part: chances_of(turns[part]))
        return np.concatenate(parts)


class ValueModel:
    """The network with its optimiser. A `start` gives it its layers, in the place of `hidden`."""

    def __init__(
        self,
        config: Config,
        hidden: list[int],
        start: AgentFile | None = None,
        factorised: bool = False,
    ) -> None:
        self._rules = config.rules
        self._device = device_of(config)
        with seeded_torch(config, "weights"):
            self.network = _network_in(start) if start else _new_network(hidden)
            if factorised:
                factorise(self.network[0])
        self.network.to(self._device)
        self._optimiser = torch.optim.Adam(self.network.parameters(), fused=True)

    def agent_file(self, lookahead: int) -> AgentFile:
        weights = stacked("value", self.network)
        return AgentFile("value", ENCODING, self._rules, weights, {"lookahead": lookahead})

    def judge(self, threads: int, lookahead: int = 0) -> Judge:
        """A frozen copy that plays without torch."""
        return _ThreadedValueAgent(self.agent_file(lookahead), threads)

    def set_learning_rate(self, rate: float) -> None:
        self._optimiser.param_groups[0]["lr"] = rate

    def learn(self, groups: Sequence[Samples], batch_size: int, rng: np.random.Generator) -> float:
        """One epoch on the cross-entropy. Returns the RMS error in the thrower's chances."""
        dataset = Dataset.of(groups)
        sizes = [len(group.turns) for group in groups]
        group_of_row = np.repeat(np.arange(len(groups), dtype=np.uint8), sizes)

        squared_errors = []
        for rows in minibatches(sum(sizes), batch_size, rng):
            # Group by group: the recipes of the shipped agents summed in this order.
            batch = dataset.take(rows[group_of_row[rows].argsort(kind="stable")])
            log_probs, targets = self.predict(batch)
            self.gradient_step(-(targets * log_probs).sum(dim=1).mean())

            errors = log_probs.detach()[:, 0].exp() - targets[:, 0]
            squared_errors.append(errors.square().mean().item())
        return float(np.sqrt(np.mean(squared_errors)))

    def predict(self, batch: Dataset) -> tuple[torch.Tensor, torch.Tensor]:
        """The logarithms of the network's chances, and the batch's targets: (n, 4) each."""
        is_empty = torch.as_tensor(batch.is_empty, device=self._device)
        targets = torch.as_tensor(batch.targets, device=self._device)
        logits = self.network(batch.inputs)
        # Transposed, so that gradients are summed in the order that made the shipped agents.
        logits = logits.T.masked_fill(is_empty.T, _EMPTY_CORNER_LOGIT).T
        return log_softmax(logits), targets

    def gradient_step(self, loss: torch.Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()

    def state(self) -> Saved:
        return torch_state(self.network, self._optimiser)

    def restore(self, state: Saved) -> None:
        restore_torch(self.network, self._optimiser, state)


@torch.no_grad()
def widened(file: AgentFile, config: Config) -> AgentFile:
    """With `td.widen` times the units, and the same chances: the new ones have no say as yet."""
    with seeded_torch(config, "weights"):
        narrow = _network_in(file)
        wide = _new_network([config.td.widen * width for width in hidden_widths(file, "value")])
    for old, new in zip(narrow.parameters(), wide.parameters(), strict=True):
        new[: len(old)] = 0  # The old units do not listen to the new ones.
        new[tuple(slice(size) for size in old.shape)] = old
    return replace(file, weights=stacked("value", wide))


def _new_network(hidden: list[int]) -> torch.nn.Sequential:
    first, *rest = hidden
    return torch.nn.Sequential(
        SparseLinear(INPUTS, first), torch.nn.ReLU(), *relu_stack(first, rest, CORNERS)
    )


def _network_in(file: AgentFile) -> torch.nn.Sequential:
    network = _new_network(hidden_widths(file, "value"))
    load_stack(network, file, "value")
    return network


def _inputs_of(groups: Sequence[Positions]) -> SparseRows:
    ones = []
    counts = []
    for turns in groups:
        for start in range(0, len(turns), _TURNS_AT_ONCE):
            listed, offsets = sparse_inputs(turns[start : start + _TURNS_AT_ONCE])
            ones.append(listed.astype(np.uint16))
            counts.append(np.diff(offsets))
    offsets = np.concatenate([[0], *counts]).cumsum()
    return SparseRows(np.concatenate(ones), offsets[:-1], offsets[1:])


def _by_side(samples: Samples) -> tuple[Floats, Flags]:
    """(n, 4) each: the targets, and whether the side is empty."""
    turns = samples.turns
    corners = np.array(turns.rules.corners)
    sides_by_thrower = (corners - corners[:, None]) % CORNERS
    sides = sides_by_thrower.take(turns.players, axis=0)

    targets = np.zeros((len(turns), CORNERS), np.float32)
    np.put_along_axis(targets, sides, samples.targets, axis=1)
    is_empty = np.ones((len(turns), CORNERS), bool)
    np.put_along_axis(is_empty, sides, False, axis=1)
    return targets, is_empty
