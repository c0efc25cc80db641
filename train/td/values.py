"""A value network as it learns, for `td` and for PPO's critic of moves."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import torch

from trefliki.agents.export import stacked
from trefliki.agents.judge import Judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.value_network import ENCODING, INPUTS, ValueAgent, sparse_inputs
from trefliki.compiling import compiled_in_place
from trefliki.compiling.vectors import WIDTH, like, load, store
from trefliki.game.board import CORNERS
from trefliki.game.positions import Positions
from trefliki.support.arrays import Flags, Floats, Ints
from trefliki.train.config import Config
from trefliki.train.learner import device_of, lent_seed, load_stack, relu_stack, widths_in


class Samples(NamedTuple):
    """Turns to learn from, all under the same rules."""

    turns: Positions
    chances: Floats  # (n, players): the target.


class _ListedLinear(torch.nn.Linear):
    """A linear layer for inputs that are given as lists of those that are 1."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        # Laid out input by input, so that each listed one is a contiguous row.
        self.weight.data = self.weight.data.T.contiguous().T

    def forward(self, lists: tuple[Ints, Ints]) -> torch.Tensor:  # type: ignore[override]
        if self.weight.is_cpu and self.out_features % WIDTH == 0:
            return cast(torch.Tensor, cast(Any, _SumOfRows).apply(self.weight, *lists) + self.bias)
        listed, bounds = (torch.as_tensor(array, device=self.weight.device) for array in lists)
        return (
            torch.nn.functional.embedding_bag(listed, self.weight.T, bounds[:-1], mode="sum")
            + self.bias
        )


class _SumOfRows(torch.autograd.Function):
    """What `embedding_bag` does, whose gradient is several times slower on a CPU."""

    @staticmethod
    def forward(context: Any, weight: torch.Tensor, listed: Ints, bounds: Ints) -> torch.Tensor:
        context.kept, sums = (
            (weight, listed, bounds),
            weight.new_empty((len(bounds) - 1, len(weight))),
        )
        _gather(weight.detach().T.numpy(), listed, bounds, sums.numpy())
        return sums

    @staticmethod
    def backward(context: Any, pulls: torch.Tensor) -> tuple[None, None, None]:
        """It adds to the gradient in place: fresh memory of that size is slow to touch."""
        weight, listed, bounds = context.kept
        if weight.grad is None:
            weight.grad = torch.zeros_like(weight)
        _scatter(weight.grad.T.numpy(), listed, bounds, pulls.contiguous().numpy())
        return None, None, None


def _network(widths: list[int]) -> torch.nn.Sequential:
    first, *rest = widths
    layers = _ListedLinear(INPUTS, first), torch.nn.ReLU(), *relu_stack(first, rest, CORNERS)
    return torch.nn.Sequential(*layers)


def _grafted(narrow: torch.nn.Sequential, wide: torch.nn.Sequential) -> torch.nn.Sequential:
    """`wide`, made to give what `narrow` gives: its other units have no say until they learn."""
    with torch.no_grad():
        for old, new in zip(narrow.parameters(), wide.parameters(), strict=True):
            new[: len(old)] = 0
            new[tuple(map(slice, old.shape))] = old
    return wide


class ValueLearning:
    def __init__(self, config: Config, hidden: list[int], start: AgentFile | None = None) -> None:
        self._config, self._device = config, device_of(config)
        with lent_seed(config):
            self.network = _network(widths := widths_in(start, "value") if start else hidden)
            if start:
                load_stack("value", self.network, start.weights)
            if start and config.td.widen > 1:
                wide = _network([config.td.widen * width for width in widths])
                self.network = _grafted(self.network, wide)
        self.network.to(self._device)
        self.optimiser = torch.optim.Adam(self.network.parameters(), fused=True)

    def agent_file(self, lookahead: int) -> AgentFile:
        weights = stacked("value", self.network)
        return AgentFile("value", ENCODING, self._config.rules, weights, {"lookahead": lookahead})

    def judge(self) -> Judge:
        """The network as it is now, without look-ahead."""
        return ValueAgent(self.agent_file(0), "learner")

    def set_rate(self, rate: float) -> None:
        self.optimiser.param_groups[0]["lr"] = rate

    def learn(
        self, lessons: Sequence[Samples], batch_size: int, chance: np.random.Generator
    ) -> float:
        """One pass, in random order. Returns the error in the thrower's chances."""
        order = chance.permutation(sum(len(lesson.turns) for lesson in lessons))
        starts, errors = np.cumsum([0, *(len(lesson.turns) for lesson in lessons)]), []
        for picked in np.array_split(order, max(len(order) // batch_size, 1)):
            parts = [
                (lesson, picked[(start <= picked) & (picked < stop)] - start)
                for lesson, start, stop in zip(lessons, starts, starts[1:], strict=False)
            ]
            logs, chances = self.estimate(
                [Samples(one.turns[at], one.chances[at]) for one, at in parts]
            )
            self.step(-(chances * logs).sum(dim=1).mean())
            errors.append(float((logs[:, 0].detach().exp() - chances[:, 0]).square().mean()))
        return float(np.mean(errors) ** 0.5)

    def estimate(self, lessons: Sequence[Samples]) -> tuple[torch.Tensor, torch.Tensor]:
        """The logarithms of the network's chances, and the targets: (n, 4), by side."""
        parts = [_by_side(samples) for samples in lessons]
        ones, counts, chances, is_empty = map(np.concatenate, zip(*parts, strict=True))
        empty = is_empty.T
        scores = self.network((ones, np.append(0, np.cumsum(counts))))
        # On a CPU, log_softmax is many times faster across rows than along such short ones.
        logs = (
            scores.T.masked_fill(torch.as_tensor(empty, device=self._device), -1e4)
            .contiguous()
            .log_softmax(dim=0)
        )
        return logs.T, torch.as_tensor(chances, device=self._device)

    def step(self, loss: torch.Tensor) -> None:
        self.optimiser.zero_grad(set_to_none=False)
        loss.backward()
        self.optimiser.step()


def _by_side(samples: Samples) -> tuple[Ints, Ints, Floats, Flags]:
    """The inputs, and by side, clockwise from the thrower: the targets, and the empty corners."""
    turns = samples.turns
    ones, offsets = sparse_inputs(turns)
    corners = np.array(turns.rules.corners)
    sides = (corners - corners[turns.players, None]) % CORNERS
    chances = np.zeros((len(turns), CORNERS), np.float32)
    is_empty = np.ones((len(turns), CORNERS), bool)
    np.put_along_axis(chances, sides, samples.chances, axis=1)
    np.put_along_axis(is_empty, sides, False, axis=1)
    return ones, np.diff(offsets), chances, is_empty


@compiled_in_place
def _gather(rows: Floats, listed: Ints, bounds: Ints, sums: Floats) -> None:
    for place in range(len(sums)):
        for column in range(0, sums.shape[1], WIDTH):
            total = like(sums, 0)
            for at in range(bounds[place], bounds[place + 1]):
                total += load(rows, (listed[at], column))
            store(sums, (place, column), total)


@compiled_in_place
def _scatter(rows: Floats, listed: Ints, bounds: Ints, pulls: Floats) -> None:
    for place in range(len(pulls)):
        for at in range(bounds[place], bounds[place + 1]):
            for column in range(0, pulls.shape[1], WIDTH):
                store(
                    rows,
                    (listed[at], column),
                    load(rows, (listed[at], column)) + load(pulls, (place, column)),
                )
