"""Policies for `MaskablePPO`: what they share, and our scorer."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule

from trefliki.agents.export import stacked
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.scorer import SQUARES_SIZE
from trefliki.game.board import ACTIONS, PATH_SQUARES
from trefliki.game.observation import BLOCK_SIZE, BOARD_SIZE, SIDE_SIZE, SOURCE, TARGET
from trefliki.train.config import Config
from trefliki.train.learner import load_stack, relu_stack

MASKED = -1e8


class SamplingPolicy(MaskableActorCriticPolicy, ABC):
    """It samples without torch's global generator."""

    chance: np.random.Generator  # The learner sets it before each rollout.
    needs_masks: ClassVar[bool]

    @abstractmethod
    def judged(self, obs: torch.Tensor, masks: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """The log-probabilities (n, 4), and the values (n, 1)."""

    @abstractmethod
    def agent_file(self, config: Config) -> AgentFile: ...

    @abstractmethod
    def start_from(self, file: AgentFile) -> None: ...

    def log_probabilities(self, obs: torch.Tensor, masks: Any) -> torch.Tensor:
        return self.judged(obs, masks)[0]

    def drawn(self, logs: torch.Tensor) -> torch.Tensor:
        return (logs + logs.new_tensor(self.chance.gumbel(size=logs.shape))).argmax(dim=1)

    def forward(
        self, obs: torch.Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        logs, values = self.judged(obs, action_masks)
        actions = logs.argmax(dim=1) if deterministic else self.drawn(logs)
        return actions, values, logs.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: torch.Tensor, actions: torch.Tensor, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        logs, values = self.judged(obs, action_masks)
        return values, logs.gather(1, actions[:, None])[:, 0], -(logs.exp() * logs).sum(dim=1)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self.judged(obs, action_masks)[0])

    def predict_values(self, obs: Any) -> torch.Tensor:
        return self.judged(obs, None)[1]

    def add_optimiser(self, lr_schedule: Schedule) -> None:
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)


class ScorerPolicy(SamplingPolicy):
    """One small network scores each legal move. `ScorerAgent` plays the same without torch."""

    needs_masks = False  # Each block of the observation says whether its move is legal.

    def __init__(
        self,
        *spaces: Any,
        scorer: list[int],
        sees_board: bool,
        sees_squares: bool,
        critic: list[int],
        **options: Any,
    ) -> None:
        self._shape, self._sees_squares = (scorer, sees_board, critic), sees_squares
        super().__init__(*spaces, **options)

    def _build(self, lr_schedule: Schedule) -> None:
        scorer, sees_board, critic = self._shape
        self.scorer = relu_stack(BLOCK_SIZE + SQUARES_SIZE * self._sees_squares, scorer, 1)
        self.board = relu_stack(BOARD_SIZE, [], scorer[0]) if sees_board else None
        # The critic also sees the best that the throw offers: the largest value across the blocks.
        self.critic = relu_stack(BOARD_SIZE + BLOCK_SIZE, critic, 1)
        self.init_weights(self.scorer[-1], gain=0.01)
        self.add_optimiser(lr_schedule)

    def agent_file(self, config: Config) -> AgentFile:
        stacks = (stacked(stack, modules) for stack, modules in self._stacks().items())
        return AgentFile(
            "scorer", "features", config.rules, {name: one[name] for one in stacks for name in one}
        )

    def start_from(self, file: AgentFile) -> None:
        for stack, modules in self._stacks().items():
            if f"{stack}.0.weight" in file.weights:  # A file need not have a critic.
                load_stack(stack, modules, file.weights)

    def judged(self, obs: torch.Tensor, masks: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return self.log_probabilities(obs, masks), self.predict_values(obs)

    def predict_values(self, obs: Any) -> torch.Tensor:
        offered = obs[:, BOARD_SIZE:].unflatten(1, (ACTIONS, BLOCK_SIZE)).amax(dim=1)
        values: torch.Tensor = self.critic(torch.cat((obs[:, :BOARD_SIZE], offered), dim=1))
        return values

    def log_probabilities(self, obs: torch.Tensor, masks: Any) -> torch.Tensor:
        blocks = obs[:, BOARD_SIZE:].reshape(-1, BLOCK_SIZE)
        legal = blocks[:, 0].nonzero()[:, 0]
        games, actions, moves = legal // ACTIONS, legal % ACTIONS, blocks.index_select(0, legal)
        if self._sees_squares:
            squares = (moves[:, SOURCE : TARGET + 1] * PATH_SQUARES).round().long()
            ones = moves.new_zeros((len(moves), 2, SIDE_SIZE)).scatter_(2, squares[:, :, None], 1.0)
            moves = torch.cat((moves, ones.flatten(1)), dim=1)
        first, *rest = self.scorer
        hidden = first(moves)
        if self.board is not None:
            hidden = hidden + self.board(obs[:, :BOARD_SIZE]).index_select(0, games)
        for module in rest:
            hidden = module(hidden)
        # On a CPU, log_softmax is many times faster across rows than along such short ones.
        scores = obs.new_full((ACTIONS, len(obs)), MASKED)
        scores[0] /= 2  # A game that ended before the learner had a choice takes action 0.
        return scores.index_put((actions, games), hidden[:, 0]).log_softmax(dim=0).T

    def _stacks(self) -> dict[str, torch.nn.Sequential]:
        stacks = {"scorer": self.scorer, "board": self.board, "critic": self.critic}
        return {name: stack for name, stack in stacks.items() if stack is not None}
