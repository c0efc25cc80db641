"""Our own policy: one small network scores each legal move. `ScorerAgent` plays it without torch.

An observation is the board, followed by a *block* of features for each of the four actions.
"""

from typing import Any

import torch
from gymnasium import Space
from stable_baselines3.common.type_aliases import Schedule

from trefliki.agents.export import stacked
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.scorer import SQUARES_SIZE, sees_squares
from trefliki.rules.board import ACTIONS, PATH_SQUARES
from trefliki.rules.observation import BLOCK_SIZE, BOARD_SIZE, IS_LEGAL, SIDE_SIZE, SOURCE, TARGET
from trefliki.train.config import Config
from trefliki.train.networks.layers import hidden_widths, load_stack, log_softmax, relu_stack
from trefliki.train.ppo.policy import MASKED_LOGIT, ActorCritic
from trefliki.train.ppo.sections import Ppo


class ScorerPolicy(ActorCritic):
    """A `start` gives it the shape of its layers, in the place of the config's keys."""

    needs_masks = False  # The blocks say which moves are legal.

    def __init__(
        self,
        observation_space: Space[Any],
        action_space: Space[Any],
        lr_schedule: Schedule,
        config: Config,
        start: AgentFile | None,
    ) -> None:
        super().__init__(observation_space, action_space)
        ppo = _shaped_like(start, config.ppo) if start else config.ppo
        self._rules = config.rules
        self._sees_squares = ppo.scorer_sees_squares

        inputs = BLOCK_SIZE + SQUARES_SIZE if ppo.scorer_sees_squares else BLOCK_SIZE
        self.scorer = relu_stack(inputs, ppo.scorer, 1)
        # The board's share of the scorer's first layer, which all the moves of a position have.
        self.board = relu_stack(BOARD_SIZE, [], ppo.scorer[0]) if ppo.scorer_sees_board else None
        self.critic = relu_stack(BOARD_SIZE + BLOCK_SIZE, ppo.critic, 1)
        self.init_weights(self.scorer[-1], gain=0.01)
        self.add_optimiser(lr_schedule)

    def log_probs_and_values(
        self, observations: torch.Tensor, masks: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        return self.log_probs(observations, masks), self.predict_values(observations)

    def log_probs(self, observations: torch.Tensor, masks: Any) -> torch.Tensor:
        blocks = observations[:, BOARD_SIZE:].reshape(-1, BLOCK_SIZE)
        (legal,) = blocks[:, IS_LEGAL].nonzero(as_tuple=True)
        games = legal // ACTIONS
        actions = legal % ACTIONS
        moves = blocks.index_select(0, legal)
        if self._sees_squares:
            moves = _with_squares(moves)

        first_layer, *later_layers = self.scorer
        hidden = first_layer(moves)
        if self.board is not None:
            hidden = hidden + self.board(observations[:, :BOARD_SIZE]).index_select(0, games)
        for layer in later_layers:
            hidden = layer(hidden)

        logits = observations.new_full((len(observations), ACTIONS), MASKED_LOGIT)
        logits[:, 0] /= 2  # A game that ended before the learner had a choice takes action 0.
        return log_softmax(logits.index_put((games, actions), hidden.squeeze(1)))

    def predict_values(self, obs: Any) -> torch.Tensor:
        """From the board, and the best that the throw offers: each feature's largest value."""
        offered = obs[:, BOARD_SIZE:].unflatten(1, (ACTIONS, BLOCK_SIZE)).amax(dim=1)
        values: torch.Tensor = self.critic(torch.cat((obs[:, :BOARD_SIZE], offered), dim=1))
        return values

    def agent_file(self) -> AgentFile:
        weights = {}
        for name, stack in self._stacks().items():
            weights.update(stacked(name, stack))
        return AgentFile("scorer", "features", self._rules, weights)

    def load_weights(self, file: AgentFile) -> None:
        for name, stack in self._stacks().items():
            if f"{name}.0.weight" in file.weights:  # A file need not have a critic.
                load_stack(stack, file, name)

    def _stacks(self) -> dict[str, torch.nn.Sequential]:
        stacks = {"scorer": self.scorer, "board": self.board, "critic": self.critic}
        return {name: stack for name, stack in stacks.items() if stack is not None}


def _with_squares(moves: torch.Tensor) -> torch.Tensor:
    """Each move's block, followed by the squares that it leaves and reaches, one-hot."""
    squares = (moves[:, SOURCE : TARGET + 1] * PATH_SQUARES).round().long()
    one_hot = moves.new_zeros((len(moves), 2, SIDE_SIZE)).scatter_(2, squares[:, :, None], 1.0)
    return torch.cat((moves, one_hot.flatten(1)), dim=1)


def _shaped_like(file: AgentFile, ppo: Ppo) -> Ppo:
    shape = {
        "scorer": hidden_widths(file, "scorer"),
        "scorer_sees_board": "board.0.weight" in file.weights,
        "scorer_sees_squares": sees_squares(file),
        "critic": hidden_widths(file, "critic") or ppo.critic,
    }
    return ppo.model_copy(update=shape)
