"""Learning the value network of `expert` by self-play."""

import numpy as np
import torch

from trefliki.agents.export import stacked
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.value_inputs import ENCODING, INPUTS
from trefliki.agents.networks.value_network import ValueAgent
from trefliki.compiling import compiled
from trefliki.game.board import CORNERS
from trefliki.game.engine.rows import Ints
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config
from trefliki.train.learner import (
    all_finite,
    device_of,
    generator,
    lent_seed,
    load_stack,
    relu_stack,
    restore_torch,
    torch_state,
    widths_in,
)
from trefliki.train.td.games import Lesson, opening_turns, other_rules, play_lesson


class _ListedLinear(torch.nn.Linear):
    """A linear layer for inputs that are given as lists of those that are 1."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        # Laid out input by input, so that each listed one is a contiguous row.
        self.weight.data = self.weight.data.T.contiguous().T

    def forward(self, lists: tuple[torch.Tensor, torch.Tensor]) -> torch.Tensor:  # type: ignore[override]
        listed, starts = lists
        return (
            torch.nn.functional.embedding_bag(listed, self.weight.T, starts, mode="sum") + self.bias
        )


class TdLearner:
    @staticmethod
    def kind(config: Config) -> str:
        return "value"

    def __init__(self, config: Config, start: AgentFile | None) -> None:
        self._config, self._device = config, device_of(config)
        first, *rest = widths_in(start, "value") if start else config.td.hidden
        with lent_seed(config):
            self._network = torch.nn.Sequential(
                _ListedLinear(INPUTS, first), torch.nn.ReLU(), *relu_stack(first, rest, CORNERS)
            )
        if start:
            load_stack("value", self._network, start.weights)
        self._network.to(self._device)
        self._optimiser = torch.optim.Adam(self._network.parameters(), fused=True)
        self.steps = 0

        others = int(config.games * config.td.other_rules)
        groups = [(config.rules, config.games - others)]
        groups += [(rules, others) for rules in other_rules(config.rules) if others]
        chance = generator(config, "starters", 0)
        self._games = [(rules, opening_turns(rules, games, chance)) for rules, games in groups]

    def improve(self) -> dict[str, float]:
        config, chance = self._config, generator(self._config, "td", self.steps)
        network = ValueAgent(self.agent_file(), "learner").looking_ahead(0)
        playing = self._games[:1]
        if len(self._games) > 1:
            playing.append(self._games[chance.integers(1, len(self._games))])
        lessons = [play_lesson(*group, network, config, chance) for group in playing]
        lesson = Lesson(*map(np.concatenate, zip(*lessons, strict=True)))

        self._optimiser.param_groups[0]["lr"] = rate = config.learning_rate_at(self.steps)
        starts, order = (
            np.cumsum(lesson.lengths) - lesson.lengths,
            chance.permutation(len(lesson.lengths)),
        )
        errors = [
            self._learn(lesson, starts, picked)
            for picked in np.array_split(order, max(len(order) // config.batch_size, 1))
        ]
        self.steps += len(order)
        return {"train/learning_rate": rate, "train/value_error": float(np.mean(errors)) ** 0.5}

    def _learn(self, lesson: Lesson, starts: Ints, picked: Ints) -> float:
        """One gradient step. Returns the mean squared error of the thrower's chances."""
        listed, offsets, seated, chances = (
            torch.as_tensor(array, device=self._device)
            for array in (
                *_gathered(lesson.inputs, starts[picked], lesson.lengths[picked]),
                lesson.seated[picked],
                lesson.chances[picked],
            )
        )
        scores = self._network((listed, offsets)).masked_fill(seated == 0, -1e4)
        logs = scores.log_softmax(dim=1)
        self._optimiser.zero_grad()
        (-(chances * logs).sum(dim=1).mean()).backward()
        self._optimiser.step()
        return float((logs[:, 0].detach().exp() - chances[:, 0]).square().mean())

    def agent_file(self) -> AgentFile:
        settings = {"lookahead": self._config.td.lookahead}
        return AgentFile(
            "value", ENCODING, self._config.rules, stacked("value", self._network), settings
        )

    def is_finite(self) -> bool:
        return all_finite(self._network)

    def state(self) -> Saved:
        return {
            "steps": self.steps,
            "games": [turns for _, turns in self._games],
            **torch_state(self._network, self._optimiser),
        }

    def restore(self, state: Saved) -> None:
        self.steps = state["steps"]
        for (_, turns), stored in zip(self._games, state["games"], strict=True):
            turns[:] = stored
        restore_torch(self._network, self._optimiser, state)


@compiled
def _gathered(inputs: Ints, starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Some of the lists in `inputs`, end to end, and where each now starts."""
    listed, offsets = np.empty(lengths.sum(), np.int64), np.cumsum(lengths) - lengths
    for place in range(len(starts)):
        for item in range(lengths[place]):
            listed[offsets[place] + item] = inputs[starts[place] + item]
    return listed, offsets
